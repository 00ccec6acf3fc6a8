"""Converted objects against a real API server. Writes are dry runs, so no webhook or API service is registered."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._kube.cluster import connect
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.convert import convert, is_removed
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.rules import RULES
from ansible_collections.chartlayers.helm.plugins.module_utils._model.request import Connection
from tests.support.legacy import EXAMPLES, definition, loose_schemas, old, pod, workload
from tools import pairings
from tools.layout import KUBERNETES

STRICT = {"dryRun": "All", "fieldValidation": "Strict", "fieldManager": "test"}


@pytest.fixture(scope="module")
def server(cluster):
    options = Connection(kubeconfig=str(cluster.kubeconfig), kubectl_path=str(KUBERNETES / "kubectl"))
    with (
        Helm(str(pairings.selected()[0].helm)) as client,
        connect(options, client.path, client.runner, client.files, print) as connected,
    ):
        yield connected


def accepted(server, item):
    """What the server would store, by server-side apply as under Helm 4."""
    kind = server.kind_of(item)
    if kind.name.endswith("Review"):
        return server.api.request("POST", kind.path("default"), {**item, "metadata": {}}, STRICT)
    path = kind.path("default", item["metadata"]["name"])
    return server.api.request("PATCH", path, item, STRICT, {"Content-Type": "application/apply-patch+yaml"})


def test_every_kind_with_a_successor_has_an_example(server):
    assert EXAMPLES.keys() == {kind for kind, rule in RULES.items() if server.serves(rule.versions[0], kind)}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_server_accepts_each_converted_kind_and_no_field_is_lost_on_the_way(server, kind):
    assert is_removed(EXAMPLES[kind], server)
    result = convert(EXAMPLES[kind], server)
    assert accepted(server, result.item)["apiVersion"] == RULES[kind].versions[0]
    assert not [warning for warning in result.warnings if "no such field" in warning]


@settings(max_examples=150)
@given(loose_schemas)
def test_the_server_accepts_any_converted_schema(server, schema):
    item = convert(definition("loose.example.com", validation={"openAPIV3Schema": schema}), server).item
    assert accepted(server, item)["spec"]["versions"] == item["spec"]["versions"]


def variable(name, value):
    return {"name": name, "value": value}


@pytest.mark.parametrize(
    ("before", "after", "warns"),
    [
        ({"securityContext": {"fsGroup": 1, "runAsUser": 2}}, {"securityContext": {"runAsUser": 2}}, True),
        (
            {"env": [variable("A", 80), variable("B", True)]},
            {"env": [variable("A", "80"), variable("B", "true")]},
            False,
        ),
        ({"env": [None, variable("A", "1"), {"name": None}]}, {"env": [variable("A", "1")]}, False),
        ({"env": [variable("A", "/a"), variable("A", "$(A):/b")]}, {"env": [variable("A", "/a:/b")]}, True),
        ({"args": ["-n", None, 1]}, {"args": ["-n", "", "1"]}, False),
        ({"tty": "true", "ports": [{"containerPort": "80"}]}, {"tty": True, "ports": [{"containerPort": 80}]}, False),
        ({"env": {}, "resources": [], "stdin": ""}, {}, False),
        ({"ports": [{"containerPort": 80}] * 2}, {"ports": [{"containerPort": 80}]}, False),
        (
            {"ports": [{"containerPort": 80}, {"containerPort": 80, "protocol": "TCP", "name": "http"}]},
            {"ports": [{"containerPort": 80, "protocol": "TCP", "name": "http"}]},
            True,
        ),
    ],
)
def test_what_server_side_apply_refuses_in_a_served_kind_is_repaired(server, before, after, warns):
    item = {**old("v1", "Pod"), "spec": pod(**before)["spec"]}
    with pytest.raises(Failure):
        accepted(server, item)
    result = convert(item, server)
    assert result.item["spec"] == pod(**after)["spec"]
    assert bool(result.warnings) is warns
    accepted(server, result.item)


def test_host_aliases_for_one_address_are_joined(server):
    aliases = [{"ip": "10.0.0.1", "hostnames": [name]} for name in "ab"]
    result = convert(old("v1", "Pod", spec={**pod()["spec"], "hostAliases": aliases}), server)
    assert accepted(server, result.item)["spec"]["hostAliases"] == [{"ip": "10.0.0.1", "hostnames": ["a", "b"]}]


def test_a_null_entry_of_a_secret_stays_as_an_empty_one(server):
    assert accepted(server, convert(old("v1", "Secret", data={"key": None}), server).item)["data"] == {"key": ""}


@pytest.mark.parametrize(("item", "version"), [(workload(None), "apps/v1"), (old("", "ConfigMap"), "v1")])
def test_a_missing_api_version_is_found_from_the_kind(server, item, version):
    assert accepted(server, convert(item, server).item)["apiVersion"] == version


@pytest.mark.parametrize(
    ("container", "reason"),
    [
        ({"args": [{"hunter2": "hunter2"}]}, r"args\[0\] must be of type string"),
        ({"volumeMounts": [{"name": name, "mountPath": "/hunter2"} for name in "ab"]}, "the same mountPath"),
    ],
)
def test_a_fault_that_has_no_safe_repair_is_refused_without_its_value(server, container, reason):
    with pytest.raises(Failure, match=f"^Deployment web .*{reason}") as caught:
        convert(workload("apps/v1beta1", template=pod(**container)), server)
    assert "hunter2" not in str(caught.value)


def test_notes_name_fields_and_never_values(server):
    env = [variable("A", "hunter2"), variable("A", 271828)]
    result = convert(workload("apps/v1beta1", template=pod(env=env, password="hunter2")), server)
    notes = " ".join(result.changes + result.warnings)
    assert "containers[0].password" in notes
    assert "hunter2" not in notes
    assert "271828" not in notes


def test_a_custom_resource_loses_nothing_but_unknown_metadata(server):
    item = old("example.com/v1", "Widget", spec={"size": None, "list": [1, 1]}, extra=1)
    assert convert({**item, "metadata": {"name": "web", "colour": "red"}}, server).item == item


def test_a_sound_object_is_returned_as_it_is(server):
    item = workload("apps/v1", selector={"matchLabels": {"app": "web"}}, strategy=None)
    assert convert(item, server) == (item, [], [])


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=1000)
@given(
    st.sampled_from(list(EXAMPLES.values())),
    st.integers(0, 1000),
    st.sampled_from([None, "", "a", 0, 1.5, True, [], {}, ["a"], [[]], [None], {"a": None}, {"a": {"b": 1}}]),
)
def test_any_damage_to_an_object_is_converted_or_refused_and_never_crashes(server, example, place, junk):
    item = json.loads(json.dumps(example))
    found = list(places(item))
    parent, key = found[place % len(found)]
    parent[key] = junk
    before = copy.deepcopy(item)
    try:
        outcome = json.dumps(convert(item, server).item)
    except Failure as error:
        outcome = str(error)
    assert outcome.startswith("{") or "cannot be converted" in outcome
    assert item == before
