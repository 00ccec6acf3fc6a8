"""An edit of a stored manifest changes just what it is meant to, and can be undone from its text alone."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.yaml.writer import write_document
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import name_of, objects_of, parse
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest_edits import edited, unedited

TEXTS = st.text(st.sampled_from('a \n\r"#-\\\x85\u2028é'), max_size=12)
GROUPS = st.lists(st.lists(st.tuples(st.sampled_from("abcd"), TEXTS), min_size=1, max_size=3), max_size=4)


def manifest(groups):
    """A group of several objects is a List."""
    text = ""
    for group in groups:
        items = [{"kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": value}} for name, value in group]
        text += "---\n# Source: app/a.yaml\n" + write_document(
            {"kind": "List", "items": items} if group[1:] else items[0]
        )
    return text


@given(GROUPS, GROUPS, st.sets(st.sampled_from("abcd")))
def test_helm_sees_the_edit_and_undoing_gives_the_same_bytes(own, lent, withheld):
    before, borrowed = manifest(own), parse(manifest(lent))
    after = edited(before, lambda item: name_of(item) in withheld, borrowed)
    left = [item for item in objects_of(parse(before)) if name_of(item) not in withheld]
    assert objects_of(parse(after)) == [*objects_of(borrowed), *left]
    assert unedited(after) == before
