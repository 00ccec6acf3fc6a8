import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._model.drift_rules import DriftIgnoreRule
from ansible_collections.chartlayers.helm.plugins.module_utils._model.fields import (
    ListKey,
    differing,
    dropped,
    overlay,
    spell,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import Ref

KEYS = st.sampled_from("abc")


def containers(inner):
    named = st.dictionaries(KEYS, inner, min_size=1).map(lambda d: [{"name": k, "v": v} for k, v in d.items()])
    return st.dictionaries(KEYS, inner) | st.lists(inner, max_size=3) | named


OBJECTS = st.dictionaries(KEYS, st.recursive(st.sampled_from([0, 1, "", "x"]), containers, max_leaves=8))


@given(OBJECTS, OBJECTS)
def test_overlay_of_the_differences_leaves_none_and_changes_neither_object(wanted, live):
    originals = copy.deepcopy((wanted, live))
    repaired = overlay(live, wanted, list(differing(wanted, live)))
    assert list(differing(wanted, repaired)) == []
    assert (wanted, live) == originals


@pytest.mark.parametrize(
    ("wanted", "live", "fields"),
    [
        ({"a": 1}, {"a": 1, "defaulted": 2}, []),
        ({"a": "", "b": {}, "c": None, "d": []}, {}, []),
        ({"a": False, "b": 0}, {}, ["a", "b"]),
        ({"data": {"a": "1"}}, {}, ["data.a"]),
        ({"args": ["a"]}, {"args": ["a", "b"]}, ["args"]),
        ({"env": [{"name": "A", "v": 1}]}, {"env": [{"name": "injected"}, {"name": "A", "v": 2}]}, ["env[name=A].v"]),
        ({"env": [{"name": "A", "v": 1}]}, {"env": []}, ["env[name=A]"]),
        (
            {"m": [{"name": "v", "mountPath": "/a"}]},
            {"m": [{"name": "w", "mountPath": "/a"}]},
            ["m[mountPath=/a].name"],
        ),
    ],
)
def test_only_what_the_chart_states_can_differ(wanted, live, fields):
    assert [spell(field) for field in differing(wanted, live)] == fields


def test_dropped_labels_go_one_by_one_and_other_fields_whole():
    old = {"labels": {"a": "1"}, "probe": {"path": "/"}, "env": [{"name": "A"}, {"name": "B"}], "size": 1}
    new = {"env": [{"name": "B"}], "size": 2}
    assert [spell(field) for field in dropped(old, new)] == ["labels.a", "probe", "env[name=A]"]


IMAGE = ("spec", "containers", ListKey("name", "web"), "image")


@pytest.mark.parametrize(
    ("waiver", "covered"),
    [
        (DriftIgnoreRule(kind="pod"), True),
        (DriftIgnoreRule(kind="Pod", name="other"), False),
        (DriftIgnoreRule(name="w*", namespace="shop"), True),
        (DriftIgnoreRule(fields=["spec.containers"]), True),
        (DriftIgnoreRule(fields=["spec.contain"]), False),
        (DriftIgnoreRule(fields=["spec.containers[name=web].image"]), True),
        (DriftIgnoreRule(fields=["spec.containers[name=db].image"]), False),
        (DriftIgnoreRule(fields=["spec.containers[*].image"]), True),
        (DriftIgnoreRule(fields=[".spec.containers.image"]), True),
    ],
)
def test_waiver_matches_kinds_names_and_paths(waiver, covered):
    ref = Ref("", "Pod", "shop", "web")
    assert waiver.covers(ref, IMAGE) == covered
    assert waiver.covers(ref) == (covered and not waiver.fields)
