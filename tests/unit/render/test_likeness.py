"""Two renders tell what is random, so that only the rest is compared with a stored revision."""

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._render.likeness import same_but_for_chance

WORDS = st.text("abc", min_size=1, max_size=3)


def rendered(drawn, fixed):
    data = {"password": drawn, "file": f"password={drawn}\nmode={fixed['line']}\n", "mode": fixed["key"]}
    return [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": fixed["name"]}, "data": data},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": f"job-{drawn}"}},
    ]


FIXED = st.fixed_dictionaries(dict.fromkeys(("line", "key", "name"), st.sampled_from("xy")))


@given(st.lists(WORDS, min_size=3, max_size=3, unique=True), FIXED, FIXED)
def test_renders_are_like_a_revision_exactly_if_all_that_is_not_random_is_the_same(drawn, now, then):
    first, second, stored = rendered(drawn[0], now), rendered(drawn[1], now), rendered(drawn[2], then)
    assert same_but_for_chance(first, second, stored) == (now == then)
