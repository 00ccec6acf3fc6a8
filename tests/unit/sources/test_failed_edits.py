"""An edit whose value has the wrong type does not reach the chart as a key with a sign."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.misread import refuse_misread_values
from tests.unit.sources.test_edited_values import NO_HELM, chart_of, resolved

CHART = chart_of({"prefixes": {"kube-": None}}, sub=chart_of({"global": {"team-": "a"}}, "sub"))


def check(*layers):
    values = resolved(CHART, *layers).values
    refuse_misread_values(CHART, values, (), NO_HELM)
    return values.merged(4)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("tolerations+: {key: a}", "tolerations+"),
        ("pod: {args+: --verbose}", "pod.args+"),
        ("env-: TZ", "env-"),
        ("replicas=: 3", "replicas="),
        ("sidecars+: [{name: a, args+: x}]", "sidecars+.0.args+"),
    ],
)
def test_a_forgotten_dash_is_refused_with_nothing_below_too(text, key):
    with pytest.raises(Failure) as raised:
        check(text)
    assert f"site.yaml, line 1: {key}: The chart would get a key" in str(raised.value)


def test_keys_that_are_meant_with_their_sign_pass():
    plain = {"grades": {"A+": 4.3}, "prefixes": {"kube-": "x"}, "global": {"team-": "b"}, "l": [{"args+": "x"}]}
    assert check(plain, {"m=": {"long+": 1}}, {"m": {"long+": 2}}) == {**plain, "m": {"long+": 2}}
