"""What each rule makes of an old object. test_legacy_objects.py asks a real server whether it agrees."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.convert import convert, is_removed
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.rules import RULES
from tests.support.legacy import EXAMPLES, definition, loose_schemas, old, pod, workload

UNLIMITED = 2**31 - 1
PRESERVE = "x-kubernetes-preserve-unknown-fields"
ANYTHING = {PRESERVE: True, "nullable": True}


class Server:
    """Serves the given versions, or else the newest of every kind that still exists. It publishes no schemas."""

    def __init__(self, *versions):
        self.versions = versions

    def serves(self, api_version, kind):
        if self.versions:
            return api_version in self.versions
        return kind in EXAMPLES and api_version == RULES[kind].versions[0]

    def schemas(self, api_version):
        return {}


def converted(item):
    return convert(item, Server()).item


def schema_of(item):
    return converted(item)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


@pytest.mark.parametrize(
    ("served", "expected"),
    [
        (["autoscaling/v2", "autoscaling/v2beta2"], "autoscaling/v2"),
        (["autoscaling/v2beta2"], "autoscaling/v2beta2"),
        (["autoscaling/v2", "autoscaling/v2beta1"], "autoscaling/v2beta1"),
    ],
)
def test_an_object_moves_to_the_newest_served_version_only_when_its_own_is_gone(served, expected):
    item = old("autoscaling/v2beta1", "HorizontalPodAutoscaler")
    assert convert(item, Server(*served)).item["apiVersion"] == expected


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (old("batch/v1beta1", "CronJob"), True),
        (old("batch/v1", "CronJob"), False),
        (old("example.com/v1beta1", "Deployment"), False),
        (old("example.com/v1", "Widget"), False),
        ({}, False),
    ],
)
def test_only_built_in_apis_count_as_removed(item, expected):
    assert is_removed(item, Server()) is expected


def test_an_api_that_is_too_new_for_the_cluster_is_not_removed():
    assert not is_removed(old("batch/v1", "CronJob"), Server("batch/v1beta1"))


ONE_AT_A_TIME = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}}
FOR_EVER = {"revisionHistoryLimit": UNLIMITED, "progressDeadlineSeconds": UNLIMITED}
OWN = {"strategy": {"type": "Recreate"}, "revisionHistoryLimit": 0, "progressDeadlineSeconds": 5}


@pytest.mark.parametrize(
    ("version", "kind", "spec", "expected"),
    [
        ("extensions/v1beta1", "Deployment", {"rollbackTo": {"revision": 1}}, {"strategy": ONE_AT_A_TIME, **FOR_EVER}),
        ("extensions/v1beta1", "Deployment", OWN, OWN),
        ("apps/v1beta1", "Deployment", {}, {"revisionHistoryLimit": 2}),
        ("apps/v1beta2", "Deployment", {}, {}),
        ("extensions/v1beta1", "DaemonSet", {"templateGeneration": 1}, {"updateStrategy": {"type": "OnDelete"}}),
        ("apps/v1beta2", "DaemonSet", {}, {}),
        ("apps/v1beta1", "StatefulSet", {"updateStrategy": None}, {"updateStrategy": {"type": "OnDelete"}}),
        ("apps/v1beta2", "StatefulSet", {}, {}),
        ("extensions/v1beta1", "ReplicaSet", {}, {}),
    ],
)
def test_a_workload_keeps_the_defaults_of_its_own_version(version, kind, spec, expected):
    selector = {"matchLabels": {"app": "web"}}
    assert converted(workload(version, kind, **spec))["spec"] == {"template": pod(), "selector": selector, **expected}


def test_a_selector_that_the_chart_gives_is_kept():
    selector = {"matchExpressions": [{"key": "chart", "operator": "Exists"}]}
    assert converted(workload("apps/v1beta1", selector=selector))["spec"]["selector"] == selector


@pytest.mark.parametrize("label", ["chart", "helm.sh/chart", "app.kubernetes.io/version", "appVersion", "date"])
def test_a_made_selector_is_the_same_for_the_next_version_of_the_chart(label):
    templates = [pod({"app": "web", "candidate": "a", label: value}) for value in ("1.0", "1.1")]
    selectors = [converted(workload("apps/v1beta1", template=each))["spec"]["selector"] for each in templates]
    assert selectors == [{"matchLabels": {"app": "web", "candidate": "a"}}] * 2


def test_a_selector_uses_a_version_label_if_there_is_no_other():
    item = workload("apps/v1beta1", template=pod({"version": "a"}))
    assert converted(item)["spec"]["selector"] == {"matchLabels": {"version": "a"}}


@pytest.mark.parametrize("selector", [{}, {"matchLabels": None}, {"app": "misplaced"}])
def test_a_budget_that_matched_no_pod_does_not_start_to_match_all(selector):
    result = convert(old("policy/v1beta1", "PodDisruptionBudget", spec={"selector": selector}), Server())
    assert result.item["spec"] == {}
    assert "matched no pod" in result.warnings[0]


SELECTOR, SERVICE = {"matchLabels": {"queue": "a"}}, {"kind": "Service", "name": "web"}


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        (
            "resource",
            {"name": "cpu", "targetAverageUtilization": 80},
            {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
        ),
        (
            "pods",
            {"metricName": "hits", "selector": SELECTOR, "targetAverageValue": "1k"},
            {
                "metric": {"name": "hits", "selector": SELECTOR},
                "target": {"type": "AverageValue", "averageValue": "1k"},
            },
        ),
        (
            "object",
            {"metricName": "hits", "target": SERVICE, "targetValue": 0, "averageValue": 5},
            {
                "metric": {"name": "hits"},
                "describedObject": SERVICE,
                "target": {"type": "AverageValue", "averageValue": 5},
            },
        ),
        (
            "external",
            {"metricName": "depth", "metricSelector": SELECTOR, "targetValue": 9},
            {"metric": {"name": "depth", "selector": SELECTOR}, "target": {"type": "Value", "value": 9}},
        ),
    ],
)
def test_each_kind_of_metric_gets_its_target(source, before, after):
    item = old("autoscaling/v2beta1", "HorizontalPodAutoscaler", spec={"metrics": [{source: before}]})
    assert converted(item)["spec"]["metrics"] == [{source: after}]


def test_an_autoscaler_of_a_served_version_follows_its_workload_to_the_new_group():
    target = {"apiVersion": "extensions/v1beta1", "kind": "Deployment", "name": "web"}
    result = converted(old("autoscaling/v1", "HorizontalPodAutoscaler", spec={"scaleTargetRef": target}))
    assert result["apiVersion"] == "autoscaling/v1"
    assert result["spec"]["scaleTargetRef"] == {**target, "apiVersion": "apps/v1"}


def test_ingress_backends_name_a_port_by_number_or_by_name():
    path = {"backend": {"service": {"name": "web", "port": {"name": "http"}}}, "pathType": "ImplementationSpecific"}
    assert converted(EXAMPLES["Ingress"])["spec"] == {
        "defaultBackend": {"service": {"name": "web", "port": {"number": 80}}},
        "rules": [{"host": "a.example.com"}, {"http": {"paths": [path]}}],
    }


def test_webhooks_keep_their_old_defaults_and_get_distinct_names():
    result = convert(EXAMPLES["ValidatingWebhookConfiguration"], Server())
    first, second = result.item["webhooks"]
    assert (first["failurePolicy"], first["matchPolicy"], first["timeoutSeconds"]) == ("Ignore", "Exact", 30)
    assert (first["admissionReviewVersions"], first["sideEffects"]) == (["v1beta1"], "None")
    assert (second["failurePolicy"], second["sideEffects"]) == ("Fail", "NoneOnDryRun")
    assert first["name"] != second["name"]
    assert result.warnings == ["webhooks[0].sideEffects was not declared: dry runs will now call this webhook"]


@pytest.mark.parametrize(
    ("kind", "key", "expected"),
    [
        ("EndpointSlice", "endpoints", [{"addresses": ["10.0.0.1"], "nodeName": "one", "zone": "a"}]),
        ("SubjectAccessReview", "spec", {"groups": ["staff"], "resourceAttributes": {"verb": "get"}}),
        ("RoleBinding", "subjects", [{"kind": "Group", "name": "system:authenticated"}]),
        ("Event", "eventTime", "2019-07-01T00:00:00.000000Z"),
    ],
)
def test_renamed_fields_keep_their_values(kind, key, expected):
    assert converted(EXAMPLES[kind])[key] == expected


@pytest.mark.parametrize(("shares", "expected"), [(5, {"nominalConcurrencyShares": 5}), (0, {})])
def test_concurrency_shares_are_renamed_and_zero_still_means_the_default(shares, expected):
    spec = {"limited": {"assuredConcurrencyShares": shares}}
    item = old("flowcontrol.apiserver.k8s.io/v1beta2", "PriorityLevelConfiguration", spec=spec)
    assert converted(item)["spec"]["limited"] == expected


def test_a_pod_security_policy_is_dropped_only_where_no_version_of_it_is_served():
    item = old("extensions/v1beta1", "PodSecurityPolicy")
    assert convert(item, Server("policy/v1beta1")).item["apiVersion"] == "policy/v1beta1"
    result = convert(item, Server())
    assert result.item is None
    assert "Pod Security Admission" in result.warnings[0]


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (old("settings.k8s.io/v1alpha1", "PodPreset"), "no API that replaces it"),
        (workload("apps/v1beta1", template=pod({})), "neither spec.selector nor pod labels"),
        (old("certificates.k8s.io/v1beta1", "CertificateSigningRequest"), "spec.signerName"),
        (old("events.k8s.io/v1beta1", "Event", type="Normal"), "needs action, reason"),
        (old("extensions/v1beta1", "Ingress", spec={"rules": "all"}), '"rules" is not a list'),
        (definition(version=None), "neither spec.version nor spec.versions"),
        ({**EXAMPLES["MutatingWebhookConfiguration"], "webhooks": [{"sideEffects": "Some"}]}, "side effects"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(item, reason):
    with pytest.raises(Failure, match=f"^{item['kind']} {item['metadata']['name']} .*{reason}"):
        converted(item)


def test_what_a_definition_said_once_is_said_for_each_version_that_has_none_of_its_own():
    versions = [{"name": "v1", "served": True, "storage": True}, {"name": "v2", "subresources": {"scale": {}}}]
    column = {"name": "Size", "type": "string"}
    item = definition(
        versions=versions,
        subresources={"status": {}},
        additionalPrinterColumns=[{**column, "JSONPath": ".spec.size"}],
        preserveUnknownFields=True,
    )
    shared = {
        "additionalPrinterColumns": [{**column, "jsonPath": ".spec.size"}],
        "schema": {"openAPIV3Schema": {"type": "object", PRESERVE: True}},
    }
    spec = converted(item)["spec"]
    assert spec.keys() == {"group", "names", "scope", "versions"}
    assert spec["versions"] == [
        {**versions[0], **shared, "subresources": {"status": {}}},
        {**versions[1], **shared, "served": False, "storage": False},
    ]


def test_a_conversion_webhook_moves_and_keeps_its_review_version():
    client = {"service": {"name": "web", "namespace": "default"}}
    item = definition(conversion={"strategy": "Webhook", "webhookClientConfig": client})
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1beta1"]}
    assert converted(item)["spec"]["conversion"] == {"strategy": "Webhook", "webhook": webhook}


@pytest.mark.parametrize(("group", "marked"), [("app.k8s.io", True), ("cluster.x-k8s.io", False)])
def test_only_a_protected_group_is_marked_as_unapproved(group, marked):
    assert ("annotations" in converted(definition(group))["metadata"]) is marked


@pytest.mark.parametrize(
    ("before", "after", "warns"),
    [
        ({"type": "integer", "minimum": 1}, {"type": "integer", "minimum": 1}, False),
        ({"properties": {"a": {}}}, {"properties": {"a": ANYTHING}, **ANYTHING}, False),
        ({"type": "array"}, {"type": "array", "items": ANYTHING}, False),
        ({"type": "object", "additionalProperties": True}, {"type": "object", PRESERVE: True}, False),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, {"x-kubernetes-int-or-string": True}, False),
        ({"oneOf": [{"required": ["a"]}]}, {"oneOf": [{"required": ["a"]}], **ANYTHING}, False),
        ({"oneOf": [{"type": "string"}, {"type": "array"}]}, ANYTHING, True),
        ({"type": "string", "pattern": "^(?!a)"}, {"type": "string"}, True),
        ({"$ref": "#/definitions/size"}, ANYTHING, True),
    ],
)
def test_a_schema_keeps_the_checks_that_it_can_and_warns_of_the_others(before, after, warns):
    item = definition(validation={"openAPIV3Schema": {"properties": {"spec": before}}})
    assert schema_of(item)["properties"]["spec"] == after
    assert bool(convert(item, Server()).warnings) is warns


@given(loose_schemas)
def test_no_node_of_a_converted_schema_prunes(schema):
    waiting = [schema_of(definition(validation={"openAPIV3Schema": {"properties": {"spec": schema}}}))]
    while waiting:
        node = waiting.pop()
        assert node.get(PRESERVE) or node.get("x-kubernetes-int-or-string") or node["type"] != "object"
        waiting += [
            *node.get("properties", {}).values(),
            *filter(None, map(node.get, ("items", "additionalProperties"))),
        ]


@given(st.sampled_from(list(EXAMPLES.values())))
def test_converting_leaves_the_input_alone_and_a_second_time_changes_nothing(item):
    before = copy.deepcopy(item)
    once = converted(item)
    assert item == before
    assert once != item
    assert convert(once, Server()) == (once, [], [])
