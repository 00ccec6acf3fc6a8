"""Objects as they were written for old Kubernetes versions."""

import base64

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding
from hypothesis import strategies as st

LABELS = {"app": "web", "chart": "web-1.0.0", "heritage": "Tiller"}


def old(api_version, kind, name="web", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def pod(labels=LABELS, restart="Always", **container):
    containers = [{"name": "web", "image": "web:1", **container}]
    return {"metadata": {"labels": dict(labels)}, "spec": {"restartPolicy": restart, "containers": containers}}


def workload(api_version, kind="Deployment", name="web", **spec):
    return old(api_version, kind, name, spec={"template": pod(), **spec})


def definition(group="example.com", **spec):
    names = {"kind": "Widget", "plural": "widgets"}
    spec = {"group": group, "version": "v1", "names": names, **spec}
    return old("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", f"widgets.{group}", spec=spec)


def _request():
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string("CN=web"))
    request = builder.sign(Ed25519PrivateKey.from_private_bytes(bytes(32)), None)
    return base64.b64encode(request.public_bytes(Encoding.PEM)).decode()


_SERVICE = {"name": "web", "namespace": "default"}
_WEBHOOK = {"name": "check.example.com", "clientConfig": {"service": _SERVICE}}
_WEBHOOKS = [_WEBHOOK, {**_WEBHOOK, "failurePolicy": "Fail", "sideEffects": "NoneOnDryRun"}]
_RULES = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
_BINDING = {"roleRef": {"kind": "ClusterRole", "name": "view"}, "subjects": [{"kind": "User", "name": "*"}]}
_REVIEW = {"group": ["staff"], "resourceAttributes": {"verb": "get"}}
_TOPOLOGY = {"kubernetes.io/hostname": "one", "topology.kubernetes.io/zone": "a", "rack": "b"}
_PATHS = [{"backend": {"serviceName": "web", "servicePort": "http"}}]
_POLICY = {
    "matchConstraints": {
        "resourceRules": [{"apiGroups": ["a"], "apiVersions": ["v1"], "resources": ["b"], "operations": ["CREATE"]}]
    },
    "validations": [{"expression": "true"}],
}
_SPECS = {
    "batch/v1beta1 CronJob": {"schedule": "0 0 * * *", "jobTemplate": {"spec": {"template": pod(restart="Never")}}},
    "policy/v1beta1 PodDisruptionBudget": {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}},
    "autoscaling/v2beta1 HorizontalPodAutoscaler": {
        "scaleTargetRef": {"apiVersion": "extensions/v1beta1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 3,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "targetAverageUtilization": 80}}],
    },
    "extensions/v1beta1 Ingress": {
        "backend": {"serviceName": "web", "servicePort": 80},
        "rules": [{"host": "a.example.com"}, {"http": {"paths": _PATHS}}],
    },
    "extensions/v1beta1 NetworkPolicy": {"podSelector": {}},
    "networking.k8s.io/v1beta1 IngressClass": {"controller": "example.com/ingress"},
    "admissionregistration.k8s.io/v1beta1 ValidatingAdmissionPolicy": _POLICY,
    "admissionregistration.k8s.io/v1beta1 ValidatingAdmissionPolicyBinding": {
        "policyName": "web",
        "validationActions": ["Warn"],
    },
    "flowcontrol.apiserver.k8s.io/v1beta1 FlowSchema": {"priorityLevelConfiguration": {"name": "web"}},
    "flowcontrol.apiserver.k8s.io/v1beta2 PriorityLevelConfiguration": {
        "type": "Limited",
        "limited": {"assuredConcurrencyShares": 5, "limitResponse": {"type": "Reject"}},
    },
    "certificates.k8s.io/v1beta1 CertificateSigningRequest": {"signerName": "example.com/a", "request": _request()},
    "authentication.k8s.io/v1beta1 TokenReview": {"token": "none"},
    "authorization.k8s.io/v1beta1 SubjectAccessReview": _REVIEW,
    "authorization.k8s.io/v1beta1 LocalSubjectAccessReview": {
        **_REVIEW,
        "resourceAttributes": {"verb": "get", "namespace": "default"},
    },
    "authorization.k8s.io/v1beta1 SelfSubjectAccessReview": {"resourceAttributes": {"verb": "get"}},
    "authorization.k8s.io/v1beta1 SelfSubjectRulesReview": {"namespace": "default"},
    "coordination.k8s.io/v1beta1 Lease": {"holderIdentity": "web"},
    "storage.k8s.io/v1beta1 CSIDriver": {"attachRequired": False},
    "storage.k8s.io/v1beta1 CSINode": {"drivers": []},
    "storage.k8s.io/v1beta1 VolumeAttachment": {
        "attacher": "example.com",
        "nodeName": "one",
        "source": {"persistentVolumeName": "web"},
    },
}
_OBJECTS = [
    *(old(*head.split(), spec=spec) for head, spec in _SPECS.items()),
    workload("extensions/v1beta1"),
    workload("extensions/v1beta1", "DaemonSet"),
    workload("extensions/v1beta1", "ReplicaSet"),
    workload("apps/v1beta1", "StatefulSet", serviceName="web"),
    definition("example.k8s.io", validation={"openAPIV3Schema": {"properties": {"spec": {"type": "array"}}}}),
    old("apps/v1beta2", "ControllerRevision", revision=1, data={"spec": {}}),
    old("rbac.authorization.k8s.io/v1beta1", "Role", rules=_RULES),
    old("rbac.authorization.k8s.io/v1beta1", "ClusterRole", rules=_RULES),
    old("rbac.authorization.k8s.io/v1alpha1", "RoleBinding", **_BINDING),
    old("rbac.authorization.k8s.io/v1beta1", "ClusterRoleBinding", **_BINDING),
    old("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", webhooks=_WEBHOOKS),
    old("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", webhooks=_WEBHOOKS),
    old(
        "apiregistration.k8s.io/v1beta1",
        "APIService",
        "v1.example.com",
        spec={"group": "example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1},
    ),
    old(
        "discovery.k8s.io/v1beta1",
        "EndpointSlice",
        addressType="IPv4",
        endpoints=[{"addresses": ["10.0.0.1"], "topology": _TOPOLOGY}],
    ),
    old(
        "events.k8s.io/v1beta1",
        "Event",
        type="Normal",
        action="Start",
        reason="Started",
        involvedObject={"kind": "Pod", "name": "web", "namespace": "default"},
        deprecatedFirstTimestamp="2019-07-01T00:00:00Z",
        deprecatedSource={"component": "example.com/web", "host": "one"},
    ),
    old("scheduling.k8s.io/v1beta1", "PriorityClass", value=1),
    old("node.k8s.io/v1beta1", "RuntimeClass", handler="web"),
    old("storage.k8s.io/v1beta1", "StorageClass", provisioner="example.com/disk"),
    old("storage.k8s.io/v1beta1", "CSIStorageCapacity", storageClassName="web"),
]
# One old object of each kind that has a successor.
EXAMPLES = {item["kind"]: item for item in _OBJECTS}


def _schema(inner):
    branches = st.lists(inner, min_size=1, max_size=2)
    return st.fixed_dictionaries(
        {},
        optional={
            "type": st.sampled_from(["object", "array", "string", "integer", "int"]),
            "properties": st.dictionaries(st.sampled_from(["a", "b", "metadata", "kind"]), inner, max_size=3),
            "additionalProperties": st.booleans() | inner,
            "items": inner | branches,
            "anyOf": branches,
            "oneOf": branches,
            "not": inner,
            "required": st.just(["a"]),
            "description": st.just("Text."),
        },
    )


_LEAVES = [
    {},
    {"type": "string"},
    {"type": "integer", "minimum": 1},
    {"required": ["b"]},
    {"pattern": "^(?!x)"},
    {"enum": ["x", None]},
    {"$ref": "#/definitions/other"},
    {"type": "array", "uniqueItems": True},
    {"anyOf": [{"type": "string"}, {"type": "integer"}]},
]
loose_schemas = st.recursive(st.sampled_from(_LEAVES), _schema, max_leaves=8)
