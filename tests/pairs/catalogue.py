"""The objects that a manifest is drawn from, each with the fields that may vary.

A path is dotted, and a number in it is a place in a list. OWN becomes the name of the side's namespace, and PORT_A
and PORT_B become node ports that only this side uses.
"""

from __future__ import annotations

from typing import Any, NamedTuple

Object = dict[str, Any]
ABSENT = "(absent)"
GROUP = "pairs.example.com"


class Bad(NamedTuple):
    """The server never accepts this value, so the manifest that a release starts from does not get it."""

    value: Any


class Template(NamedTuple):
    api_version: str
    kind: str
    body: Object
    choices: dict[str, list[Any]]
    weight: float = 1

    @property
    def plural(self) -> str:
        name = self.kind.lower()
        return f"{name}es" if name.endswith("s") else f"{name[:-1]}ies" if name.endswith("y") else f"{name}s"


def _pod(**more: Any) -> Object:
    return {"containers": [{"name": "main", "image": "a"}], **more}


def _pod_choices(at: str) -> dict[str, list[Any]]:
    def env(*entries: Any) -> list[Object]:
        return [{"name": name, "value" if isinstance(x, str) else "valueFrom": x} for name, x in entries]

    node, main = {"fieldRef": {"fieldPath": "spec.nodeName"}}, f"{at}.containers.0"
    tcp, udp = {"containerPort": 53, "name": "tcp"}, {"containerPort": 53, "name": "udp", "protocol": "UDP"}
    return {
        f"{main}.image": ["a", "b", Bad("")],
        f"{main}.env": [
            *(ABSENT, None, [], env(("A", "1")), env(("A", "")), env(("A", node)), env(("B", "1"), ("A", "2"))),
            *(env(("A", "1"), ("B", "1"), ("A", "2")), Bad([{"name": "A", "value": 1}])),
        ],
        f"{main}.ports": [
            *(ABSENT, [tcp], [tcp, udp], [{**tcp, "containerPort": 80}], [{**tcp, "name": "other"}]),
            Bad([{"containerPort": 99999}]),
        ],
        f"{main}.resources": [
            ABSENT,
            {},
            {"limits": {"cpu": "1000m"}},
            {"limits": {"cpu": 3}},
            {"requests": {"cpu": 2}},
        ],
        f"{main}.livenessProbe": [ABSENT, {"tcpSocket": {"port": 80}}, {"httpGet": {"port": 80}}, Bad({})],
        f"{at}.volumes": [ABSENT, [{"name": "v", "emptyDir": {}}], [{"name": "v", "configMap": {"name": "c"}}]],
        f"{at}.imagePullSecrets": [ABSENT, [], [{"name": "a"}], [{"name": None}]],
        f"{at}.nodeSelector": [ABSENT, {}, {"disk": "fast"}],
    }


def _workload(kind: str, choices: dict[str, list[Any]], weight: float = 1, **spec: Any) -> Template:
    template = {"metadata": {"labels": {"app": "a", "tier": "a"}}, "spec": _pod()}
    body = {"spec": {"selector": {"matchLabels": {"app": "a"}}, "template": template, **spec}}
    common: Object = {
        "spec.selector.matchLabels": [{"app": "a"}, {"app": "a", "tier": "a"}],
        "spec.unheardOf": [ABSENT, 1],
    }
    return Template("apps/v1", kind, body, {**common, **_pod_choices("spec.template.spec"), **choices}, weight)


def _hook(api_version: str, kind: str, body: Object, choices: dict[str, list[Any]], weight: float) -> Template:
    events = ["pre-install,pre-upgrade", "post-install,post-upgrade", "pre-upgrade,pre-rollback", "post-rollback"]
    policies = ["before-hook-creation", "hook-succeeded", "hook-failed"]
    marks = [{"helm.sh/hook": event, "helm.sh/hook-delete-policy": x} for event in events for x in policies]
    body = {**body, "metadata": {"annotations": marks[0]}}
    return Template(api_version, kind, body, {**choices, "metadata.annotations": marks}, weight)


_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
_JOB = {"spec": {"template": {"spec": _pod(restartPolicy="Never")}}}
_RBAC = "rbac.authorization.k8s.io"
_WEB = {"name": "web", "port": 80}
_SERVICE: dict[str, list[Any]] = {
    "spec.type": [ABSENT, "ClusterIP", "NodePort", "LoadBalancer"],
    "spec.clusterIP": [ABSENT, "", None, "None"],
    "spec.externalTrafficPolicy": [ABSENT, ABSENT, "Local"],
    "spec.sessionAffinity": [ABSENT, "None", "ClientIP"],
    "spec.selector": [ABSENT, {"app": "a"}],
    "spec.unheardOf": [ABSENT, ABSENT, 1],
    "spec.ports": [
        *(
            [_WEB],
            [{"port": 80}],
            [{**_WEB, "port": 81}],
            [{**_WEB, "nodePort": None}],
            [_WEB, {"name": "b", "port": 81}],
        ),
        *([_WEB, {"name": "udp", "port": 80, "protocol": "UDP"}], Bad([{"port": 99999}]), Bad([{"port": "80"}])),
    ],
}
_NODE_PORTS = [[{**_WEB, **x}] for x in ({}, {"nodePort": "PORT_A"}, {"nodePort": "PORT_B"}, {"port": 81})]
_NODE_SERVICE = Template(
    "v1",
    "Service",
    {"spec": {"type": "NodePort", "ports": [_WEB]}},
    {"spec.ports": _NODE_PORTS, "spec.type": ["NodePort", "NodePort", "LoadBalancer", "ClusterIP"]},
    0.5,
)
_TEXTS = [{"a": "1"}, {"a": "2"}, {"a": "1", "b": "1"}, {"a": None}, {}, ABSENT, Bad({"a": 1})]
_STRATEGIES = [ABSENT, {}, {"type": "RollingUpdate"}, {"rollingUpdate": {"maxUnavailable": 1}}]

TEMPLATES = {
    "deployment": _workload(
        "Deployment",
        {
            "spec.replicas": [ABSENT, None, 1, 4, Bad("two")],
            "spec.strategy": [*_STRATEGIES, *[{"type": "Recreate"}] * 2],
        },
        2.5,
    ),
    "daemons": _workload("DaemonSet", {"spec.updateStrategy": [*_STRATEGIES, {"type": "OnDelete"}]}, 0.5),
    "database": _workload(
        "StatefulSet",
        {
            "spec.serviceName": [ABSENT, "a", "b"],
            "spec.podManagementPolicy": [ABSENT, "OrderedReady", "Parallel"],
            "spec.updateStrategy": [ABSENT, {}, {"type": "RollingUpdate"}, {"type": "OnDelete"}],
            "spec.volumeClaimTemplates.0.metadata.labels": [ABSENT, {"version": "1"}, {"version": "2"}],
            "spec.volumeClaimTemplates.0.spec.storageClassName": [ABSENT, None, "standard"],
            "spec.volumeClaimTemplates.0.spec.resources.requests.storage": ["2Gi", "2048Mi", "1Gi", "3Gi"],
        },
        1.5,
        volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": _CLAIM}],
    ),
    "job": Template(
        "batch/v1",
        "Job",
        _JOB,
        {
            "spec.template.spec.containers.0.image": ["a", "b"],
            "spec.template.spec.containers.0.env": [ABSENT, None, []],
            "spec.template.metadata.labels": [ABSENT, {}, {"version": "1"}, {"version": "2"}],
            "spec.backoffLimit": [ABSENT, 6, 1],
            "spec.completions": [ABSENT, None, 1, 2],
        },
    ),
    "cron": Template(
        "batch/v1",
        "CronJob",
        {"spec": {"schedule": "0 0 * * *", "jobTemplate": _JOB}},
        {"spec.schedule": ["0 0 * * *", "@daily", Bad("never")], **_pod_choices("spec.jobTemplate.spec.template.spec")},
        0.4,
    ),
    "pod": Template("v1", "Pod", {"spec": _pod()}, _pod_choices("spec"), 0.5),
    "service": Template("v1", "Service", {"spec": {"ports": [_WEB]}}, _SERVICE, 2),
    "front": _NODE_SERVICE,
    "back": _NODE_SERVICE,
    "claim": Template(
        "v1",
        "PersistentVolumeClaim",
        {"spec": _CLAIM},
        {
            "spec.resources.requests.storage": ["2Gi", "2048Mi", "1Gi", "3Gi", "3Gi", "5Gi"],
            "spec.storageClassName": [ABSENT, ABSENT, ABSENT, None, "", "standard", "standard", "OWN"],
            "spec.volumeName": [*[ABSENT] * 8, "", None],
            "spec.accessModes": [["ReadWriteOnce"], ["ReadWriteOnce"], ["ReadWriteMany"]],
        },
        3,
    ),
    "class": Template(
        "storage.k8s.io/v1",
        "StorageClass",
        {"provisioner": "example.com/none"},
        {"allowVolumeExpansion": [ABSENT, False, True, True], "reclaimPolicy": [ABSENT, "Delete", "Retain"]},
        0.7,
    ),
    "range": Template(
        "v1",
        "LimitRange",
        {"spec": {"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": "2Gi"}}]}},
        {"spec.limits.0.max.storage": ["2Gi", "4Gi", "9Gi"]},
        0.5,
    ),
    "parameters": Template("v1", "ConfigMap", {"data": {"most": "2"}}, {"data.most": ["2", "9"]}, 0.5),
    "settings": Template("v1", "ConfigMap", {}, {"data": _TEXTS, "immutable": [ABSENT, False, True]}),
    "secret": Template(
        "v1",
        "Secret",
        {},
        {
            "stringData": _TEXTS,
            "data": [ABSENT, None, {"a": "MQ=="}, {"c": "MQ=="}, Bad({"c": "not base64!"})],
            "immutable": [ABSENT, ABSENT, True],
            "type": [ABSENT, "", "Opaque", "example.com/own"],
        },
        2,
    ),
    "binding": Template(
        f"{_RBAC}/v1",
        "RoleBinding",
        {"roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": "a"}},
        {
            "roleRef.name": ["a", "b"],
            "roleRef.apiGroup": [_RBAC, "", ABSENT],
            "subjects": [ABSENT, [{"kind": "ServiceAccount", "name": "a"}], Bad([{"kind": "Nobody", "name": "a"}])],
        },
        0.5,
    ),
    "budget": Template(
        "policy/v1",
        "PodDisruptionBudget",
        {"spec": {"selector": {"matchLabels": {"app": "a"}}}},
        {"spec.minAvailable": [ABSENT, None, 1], "spec.maxUnavailable": [ABSENT, None, "50%"]},
        0.5,
    ),
    "widget": Template(
        f"{GROUP}/v1",
        "Widget",
        {"spec": {"engine": "a", "size": 2}},
        {
            "spec.engine": ["a", "b", Bad(ABSENT)],
            "spec.size": [2, 1, 3, Bad("large")],
            "spec.least": [ABSENT, None, 1, 5],
            "spec.most": [ABSENT, 3, 9],
            "spec.tags": [ABSENT, [], ["a"], ["a", "b"]],
            "spec.unheardOf": [ABSENT, ABSENT, 1],
        },
        2,
    ),
    "hooked-settings": _hook("v1", "ConfigMap", {}, {"data": _TEXTS, "immutable": [ABSENT, True]}, 0.7),
    "hooked-service": _hook("v1", "Service", {"spec": {"ports": [_WEB]}}, _SERVICE, 0.4),
    "hooked-job": _hook("batch/v1", "Job", _JOB, {"spec.template.spec.containers.0.image": ["a", "b", Bad("")]}, 0.4),
}
_SIZE, _CLASS = "spec.resources.requests.storage", "spec.storageClassName"
# These changes are common, or need two fields to change together, which chance would seldom bring about. Each gives
# its paths a value before and a value after.
MOVES: list[dict[str, dict[str, tuple[Any, Any]]]] = [
    {"claim": {_SIZE: ("2Gi", "3Gi")}},
    {"claim": {_CLASS: (ABSENT, "standard")}},
    {"claim": {_SIZE: ("2Gi", "3Gi"), _CLASS: ("OWN", "OWN")}, "class": {"allowVolumeExpansion": (False, True)}},
    {"claim": {_SIZE: ("2Gi", "3Gi")}, "range": {"spec.limits.0.max.storage": ("2Gi", "4Gi")}},
    {"deployment": {"spec.replicas": (1, 4)}, "parameters": {"data.most": ("2", "9")}},
    {"deployment": {"spec.replicas": (1, 4)}, "parameters": {"data.most": ("9", "2")}},
    {"deployment": {"spec.strategy": (ABSENT, {"type": "Recreate"})}},
    {
        "back": {"spec.ports": (_NODE_PORTS[1], _NODE_PORTS[2])},
        "front": {"spec.ports": (_NODE_PORTS[0], _NODE_PORTS[1])},
    },
    {"secret": {"stringData": (_TEXTS[2], _TEXTS[0]), "immutable": (True, True)}},
    {"widget": {"spec.size": (2, 3)}},
]
# The first of each bears on the second, so a manifest often gets both.
COMPANIONS = {"class": "claim", "range": "claim", "parameters": "deployment", "front": "back"}


def _rule(rule: str) -> Object:
    return {"x-kubernetes-validations": [{"rule": rule}]}


_WIDGET = {
    "type": "object",
    "required": ["engine"],
    **_rule("!has(self.least) || !has(self.most) || self.least <= self.most"),
    "properties": {
        "engine": {"type": "string", **_rule("self == oldSelf")},
        "size": {"type": "integer", **_rule("self >= oldSelf")},
        "least": {"type": "integer"},
        "most": {"type": "integer"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
}
_SCHEMA = {"openAPIV3Schema": {"type": "object", "properties": {"spec": _WIDGET}}}
_ADMISSION = "/apis/admissionregistration.k8s.io/v1"
_DEPLOYMENTS = {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["deployments"]}
# Every cluster starts with these, each under the path that it is posted to.
FIXTURES: dict[str, Object] = {
    "/apis/storage.k8s.io/v1/storageclasses": {
        "metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "provisioner": "example.com/none",
        "allowVolumeExpansion": True,
    },
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions": {
        "metadata": {"name": f"widgets.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": _SCHEMA}],
        },
    },
    f"{_ADMISSION}/validatingadmissionpolicies": {
        "metadata": {"name": "replicas"},
        "spec": {
            "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
            "matchConstraints": {"resourceRules": [_DEPLOYMENTS]},
            "validations": [{"expression": "object.spec.replicas <= int(params.data.most)"}],
        },
    },
    f"{_ADMISSION}/validatingadmissionpolicybindings": {
        "metadata": {"name": "replicas"},
        "spec": {
            "policyName": "replicas",
            "validationActions": ["Deny"],
            "paramRef": {"name": "the-parameters", "parameterNotFoundAction": "Allow"},
        },
    },
}
