"""A release's or a subchart's own `global`, beside the one that all share."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.stack import lost_values
from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import generated_text
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer
from tests.unit.sources.test_edited_values import chart_of, file, final, resolved

SHARED = {"global": {"l": ["g"], "m": {"g": 1}, "tag": "shared"}}


def section(*layers):
    return Layer("override.yaml", generated_text(layers, [])).section("web")


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({"global": {"l+": ["own"]}}, {**SHARED["global"], "l": ["g", "own"]}),
        ({"global": {"l-": ["g"]}}, {**SHARED["global"], "l": []}),
        ({"global": {"m=": {"own": 1}}}, {**SHARED["global"], "m": {"own": 1}}),
        ({"global=": {"own": 1}}, {"own": 1}),
    ],
)
def test_a_release_edits_the_shared_global_of_its_own_layer_as_that_of_a_lower_one(own, expected):
    for layers in ([{**SHARED, "web": own}], [SHARED, {"web": own}]):
        assert final(chart_of({}), section(*layers)) == {"global": expected}


@pytest.mark.parametrize("unrelated", [{}, {"db": {"args+": ["x"]}}])
def test_a_plain_key_loses_to_the_shared_global_with_a_finding_whatever_else_is_edited(unrelated):
    own = {"web": {"global": {"tag": "own", "m": {"more": 1}}}}
    for layers in ([{**SHARED, **own}], [SHARED, own], [own, SHARED]):
        values = resolved(chart_of({}), section(*layers, unrelated)).values
        assert values.merged(4)["global"] == {**SHARED["global"], "m": {"g": 1, "more": 1}}
        assert [each[:2] for each in lost_values(values)] == [("overruled", "global.tag")]


def test_a_hotfix_on_top_edits_a_global_once():
    own = {"global": {"tag": "hot", "l+": ["hot"]}}
    values = resolved(chart_of({}), section(SHARED, {"web": own}), Layer.inline("override", own)).values
    assert values.merged(4)["global"] == {**SHARED["global"], "l": ["g", "hot"], "tag": "hot"}
    assert not list(lost_values(values))


def test_a_subcharts_global_that_helm_would_overrule_is_refused_as_an_edit_and_found_as_a_plain_key():
    chart = chart_of({"global": {"m": {"a": 1}}}, sub=chart_of({"global": {"l": ["a"], "own": ["a"]}}, "sub"))
    for edit in ({"l+": ["x"]}, {"m=": {"x": 1}}):
        with pytest.raises(Failure, match="Move the edit to the top-level global"):
            resolved(chart, {"global": {"l+": ["b"]}}, {"sub": {"global": edit}})
    inputs = resolved(chart, file({"global": {"l": ["b"]}, "sub": {"global": {"l": ["x"], "own+": ["x"]}}}))
    assert inputs.values.merged(4)["sub"]["global"]["own"] == ["a", "x"]
    assert [each[:2] for each in find_mistakes(chart, inputs.values, 4)] == [("overruled", "sub.global.l")]
