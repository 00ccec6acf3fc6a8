"""The merge of layers whose keys end in +, - or =."""

import copy
import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.edits import apply_edits
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import merge
from ansible_collections.chartlayers.helm.plugins.module_utils._model.stacked import apart, together

A, B = {"name": "A", "value": "1"}, {"name": "B", "value": "2"}
MOUNTS = [{"name": "data", "path": "/a"}, {"name": "data", "path": "/b"}]


def edited(*layers, **options):
    return apply_edits(layers, lambda setter: f"layer {setter.layer}", **options)


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([{"l": [1]}, {"l+": [1, 2]}], {"l": [1, 1, 2]}),
        ([{"l+": [1]}], {"l": [1]}),
        ([{"l": [1]}, {"l": None}, {"l+": [2]}], {"l": [2]}),
        ([{"l": {}}, {"l+": [2]}], {"l": [2]}),
        ([{"l": [1]}, {"l+": None}], {"l": [1]}),
        ([{"l": [A, B]}, {"l+": [{"name": "A", "x": 1}]}], {"l": [{**A, "x": 1}, B]}),
        ([{"l": [A]}, {"l+": [{"name": "A", "value": None}]}], {"l": [{"name": "A"}]}),
        ([{"l": [A]}, {"l+": MOUNTS}], {"l": [A, *MOUNTS]}),
        ([{"l": [{"name": "c", "e": [A]}]}, {"l+": [{"name": "c", "e+": [B]}]}], {"l": [{"name": "c", "e": [A, B]}]}),
        ([{"l": [A, B, 3]}, {"l-": ["A", {"name": "B"}, 3.0]}], {"l": []}),
        ([{"l": MOUNTS}, {"l-": MOUNTS[:1]}], {"l": MOUNTS[1:]}),
        ([{"l": MOUNTS}, {"l-": ["data"]}], {"l": []}),
        ([{"l": [A, B]}, {"l+": [{"name": "A"}], "l-": ["A"]}], {"l": [B, {"name": "A"}]}),
        ([{"m": {"a": 1}}, {"m=": {"b": 2}}, {"m": {"c": 3}}], {"m": {"b": 2, "c": 3}}),
        ([{"options=": {"a": 1}}], {"options": {"a": 1}}),
        ([{"m=": {"A+": [1]}}, {"m": {"A+": [2]}}], {"m": {"A+": [2]}}),
    ],
)
def test_a_layer_edits_what_lies_below_it(layers, expected):
    given = copy.deepcopy(layers)
    assert edited(*layers).values == expected
    assert layers == given


@pytest.mark.parametrize(
    "layer",
    [
        {"c": [1], "c++": [2], "+": [3]},
        {"YQ==": {"a": 1}, "dXNlcjE=": {"a": 1}, "YWI=": "x"},
        {"grades": {"A": 4, "A+": 4.3, "A-": 3.7}, "annotations": {"example.com/x-": "y", "--flag=": "z"}},
        {"list": [{"env+": [1], "map=": {}}]},
    ],
)
def test_keys_that_only_end_in_a_sign_stay_plain(layer):
    assert edited(layer, layer).values == together([layer, layer]) == layer


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"a": "s3cret"}, {"a+": ["s3cret"]}], 'layer 1: a+: + edits a list, but "a" is a string in layer 0'),
        ([{"a": {"b": 1}}, {"a-": ["b"]}], "with null for a key to remove"),
        ([{"a": [1]}, {"a+": "s3cret"}], "layer 1: a+: + takes a list, but this is a string"),
        ([{"a": [1]}, {"a-": [1, "s3cret"]}], "layer 1: a-.1: The list below has no such entry"),
        ([{"a": [1]}, {"a-": [True]}], "no such entry"),
        ([{"m": {"a-": [1]}}], "layer 0: m.a-.0: No list with entries lies below"),
        ([{"a": {}}, {"a=": 1}], "= takes a map, but this is a number"),
        ([{"a": MOUNTS}, {"a+": [{"name": "data"}]}], "Several entries have this name"),
        ([{"a": MOUNTS[:1]}, {"a+": MOUNTS}], "a+.1: Several entries have this name"),
    ],
)
def test_a_bad_edit_names_its_place_and_quotes_no_value(layers, message):
    with pytest.raises(Failure) as failure:
        edited(*layers)
    assert message in str(failure.value)
    assert "s3cret" not in str(failure.value)


def test_each_entry_and_field_keeps_the_layer_that_wrote_it():
    setters = edited({"l": [A, B]}, {"l-": ["A"]}, {"l+": [7, {"name": "B", "x": 1}]}).setters
    assert setters["l", "0", "value"][:2] == (0, ("l", "1", "value"))
    assert setters["l", "0", "x"][:2] == (2, ("l+", "1", "x"))
    assert setters["l", "1"][:2] == (2, ("l+", "0"))


def test_values_for_a_chart_keep_their_edits_in_order():
    parts = [{"l+": [1]}, {"l-": [2]}, {"l+": [3]}]
    result = edited(*({"values": each} for each in parts), left_for_later=lambda path: path == ("values",))
    assert apart(result.values["values"]) == parts


def drawn(draw, depth=3):
    leaves = [None, 0, True, "", "x", [], [1, {"k+": [2]}], {}]
    keys = draw.sample(["a", "b", "c", "c++", "YQ=="], draw.randint(1, 4))
    return {key: drawn(draw, depth - 1) if depth and draw.random() < 0.5 else draw.choice(leaves) for key in keys}


def test_without_signs_the_merge_is_the_plain_one():
    for seed in range(200):
        draw = random.Random(seed)
        layers = [drawn(draw) for _ in range(4)]
        result = edited(*layers)
        assert (result.values, together(layers), result.layers) == (merge(layers), merge(layers), layers), seed


def test_an_entry_without_a_name_is_added_as_it_is_written():
    """Otherwise `tolerations+` in an entry of `patches+` would pass for a patch that replaces the tolerations."""
    patch = {"target": {}, "patch": {"spec": {"tolerations+": [{"key": "spot"}]}}}
    assert edited({"patches+": [patch]}).values == {"patches": [patch]}
