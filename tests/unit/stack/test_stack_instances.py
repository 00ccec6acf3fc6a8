"""An instance lets a stack prune across namespaces, but never what may be another environment's."""

import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._stack.ownership import find_ownership, shared_mark


def chart_of(key):
    return key.name.rpartition("-")[2]


def deploy(found, text, declared=True, charts=chart_of):
    """Returns what is pruned and what is unproved."""
    listed = {Key(*each.split("/")) for each in text.split()}
    ownership = find_ownership("shop", "eu", listed, found, declared, charts)
    for key in ownership.unlisted:
        del found[key]
    found.update({key: {**ownership.marks, **shared_mark(found.get(key, {}), ownership.marks)} for key in listed})
    return list(map(str, ownership.unlisted)), list(map(str, ownership.unproved))


def test_a_part_that_is_replaced_in_a_new_namespace_is_pruned():
    found = {}
    deploy(found, "shop/web old/queue")
    assert deploy(found, "shop/web new/stream") == (["old/queue"], [])


@pytest.mark.parametrize(
    ("declared_before", "declared", "charts"),
    [(False, True, chart_of), (True, False, chart_of), (True, True, lambda key: None)],
    ids=["record-of-a-host-or-an-old-version", "host-named-like-the-instance", "unknown-chart"],
)
def test_without_proof_a_replaced_part_is_only_listed(declared_before, declared, charts):
    found = {}
    deploy(found, "shop/web old/queue", declared_before)
    assert (stamp.DECLARED in found[Key("old", "queue")]) == declared_before
    assert deploy(found, "shop/web new/stream", declared, charts) == ([], ["old/queue"])


@pytest.mark.parametrize("playbook", ["@/web", "@/web @/db", "@/web mon/agent", "@/@-web mon/agent", "@/a @-data/@-db"])
def test_one_playbook_with_one_instance_never_prunes_its_other_namespaces(playbook):
    draw, found = random.Random(1), {}
    for _ in range(20):
        assert deploy(found, playbook.replace("@", draw.choice(["dev", "staging", "prod"])))[0] == []
