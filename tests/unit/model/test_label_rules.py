"""What namespace_labels accepts."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.namespace_labels import (
    checked_labels,
    refuse_disagreement,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key


def test_valid_labels_pass_and_a_null_is_left_out():
    labels = {"pod-security.kubernetes.io/enforce-version": "v1.30", "Team_1": "", "x" * 63: "y" * 63}
    assert checked_labels({**labels, "given-up": None}) == labels


@pytest.mark.parametrize("value", [True, 1.3, 7, ["a"], {"a": "b"}])
def test_a_value_that_yaml_did_not_read_as_a_string_is_refused(value):
    with pytest.raises(Failure, match=r"for inject that is not a string\. Put it in quotes"):
        checked_labels({"inject": value})


@pytest.mark.parametrize("name", ["", "a b", "/a", "a/", "a/b/c", "Example.com/a", "-a", "x" * 64, "aéa", "a\n"])
def test_an_invalid_name_is_refused(name):
    with pytest.raises(Failure, match="not the name of a label"):
        checked_labels({name: "a"})


@pytest.mark.parametrize("value", ["a b", "a/b", "-a", "x" * 64])
def test_an_invalid_value_is_refused_and_not_quoted(value):
    with pytest.raises(Failure, match="that no label can have") as raised:
        checked_labels({"team": value})
    assert value not in str(raised.value)


def test_the_label_that_the_server_overwrites_is_refused():
    with pytest.raises(Failure, match="only Kubernetes sets"):
        checked_labels({"kubernetes.io/metadata.name": "other"})


def test_releases_disagree_only_within_one_namespace():
    web = (Key("shop", "web"), {"team": "a"})
    agreeing = [web, (Key("shop", "db"), {"team": "a"}), (Key("shop", "job"), {"team": None})]
    refuse_disagreement([*agreeing, (Key("other", "web"), {"team": "b"})])
    with pytest.raises(Failure, match="shop/web and shop/db want different values for the label team"):
        refuse_disagreement([web, (Key("shop", "db"), {"team": "b"})])
