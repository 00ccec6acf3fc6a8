"""Lists the kinds that a version of Kubernetes serves unless its administrator changes that."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .._base.errors import Failure
from .._kube.cluster import Kind
from .._model.manifest import Object, dig, is_crd

DEFAULT_VERSION = "1.34.0"  # fixed, so that a render does not depend on the installed Helm
_OLDEST, _STILL = 16, 1000

# Each row has the API, the first and the last minor version that serve it, and its kinds. A star marks a kind that has
# no namespace.
_ADMISSION = "*MutatingWebhookConfiguration *ValidatingWebhookConfiguration"
_FLOW_CONTROL = "*FlowSchema *PriorityLevelConfiguration"
_RBAC = "*ClusterRole *ClusterRoleBinding Role RoleBinding"
_REVIEWS = "LocalSubjectAccessReview *SelfSubjectAccessReview *SelfSubjectRulesReview *SubjectAccessReview"
_BUILT_IN = (
    ("v1", 0, _STILL, "Binding *ComponentStatus ConfigMap Endpoints Event LimitRange *Namespace *Node"),
    ("v1", 0, _STILL, "*PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota"),
    ("v1", 0, _STILL, "Secret Service ServiceAccount"),
    ("admissionregistration.k8s.io/v1", 0, _STILL, _ADMISSION),
    ("admissionregistration.k8s.io/v1", 30, _STILL, "*ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1beta1", 0, 21, _ADMISSION),
    ("apiextensions.k8s.io/v1", 0, _STILL, "*CustomResourceDefinition"),
    ("apiextensions.k8s.io/v1beta1", 0, 21, "*CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", 0, _STILL, "*APIService"),
    ("apiregistration.k8s.io/v1beta1", 0, 21, "*APIService"),
    ("apps/v1", 0, _STILL, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("authentication.k8s.io/v1", 0, _STILL, "*TokenReview"),
    ("authentication.k8s.io/v1", 28, _STILL, "*SelfSubjectReview"),
    ("authentication.k8s.io/v1beta1", 0, 21, "*TokenReview"),
    ("authorization.k8s.io/v1", 0, _STILL, _REVIEWS),
    ("authorization.k8s.io/v1beta1", 0, 21, _REVIEWS),
    ("autoscaling/v2", 23, _STILL, "HorizontalPodAutoscaler"),
    ("autoscaling/v1", 0, _STILL, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta2", 0, 25, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta1", 0, 24, "HorizontalPodAutoscaler"),
    ("batch/v1", 0, _STILL, "Job"),
    ("batch/v1", 21, _STILL, "CronJob"),
    ("batch/v1beta1", 0, 24, "CronJob"),
    ("certificates.k8s.io/v1", 19, _STILL, "*CertificateSigningRequest"),
    ("certificates.k8s.io/v1beta1", 0, 21, "*CertificateSigningRequest"),
    ("coordination.k8s.io/v1", 0, _STILL, "Lease"),
    ("coordination.k8s.io/v1beta1", 0, 21, "Lease"),
    ("discovery.k8s.io/v1", 21, _STILL, "EndpointSlice"),
    ("discovery.k8s.io/v1beta1", 17, 24, "EndpointSlice"),
    ("events.k8s.io/v1", 19, _STILL, "Event"),
    ("events.k8s.io/v1beta1", 0, 24, "Event"),
    ("extensions/v1beta1", 0, 21, "Ingress"),
    ("flowcontrol.apiserver.k8s.io/v1", 29, _STILL, _FLOW_CONTROL),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 26, 31, _FLOW_CONTROL),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 23, 28, _FLOW_CONTROL),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 20, 25, _FLOW_CONTROL),
    ("networking.k8s.io/v1", 0, _STILL, "NetworkPolicy"),
    ("networking.k8s.io/v1", 19, _STILL, "Ingress *IngressClass"),
    ("networking.k8s.io/v1", 33, _STILL, "*IPAddress *ServiceCIDR"),
    ("networking.k8s.io/v1beta1", 0, 21, "Ingress"),
    ("networking.k8s.io/v1beta1", 18, 21, "*IngressClass"),
    ("node.k8s.io/v1", 20, _STILL, "*RuntimeClass"),
    ("node.k8s.io/v1beta1", 0, 24, "*RuntimeClass"),
    ("policy/v1", 21, _STILL, "PodDisruptionBudget"),
    ("policy/v1beta1", 0, 24, "PodDisruptionBudget *PodSecurityPolicy"),
    ("rbac.authorization.k8s.io/v1", 0, _STILL, _RBAC),
    ("rbac.authorization.k8s.io/v1beta1", 0, 21, _RBAC),
    ("resource.k8s.io/v1", 34, _STILL, "*DeviceClass ResourceClaim ResourceClaimTemplate *ResourceSlice"),
    ("scheduling.k8s.io/v1", 0, _STILL, "*PriorityClass"),
    ("scheduling.k8s.io/v1beta1", 0, 21, "*PriorityClass"),
    ("storage.k8s.io/v1", 0, _STILL, "*StorageClass *VolumeAttachment"),
    ("storage.k8s.io/v1", 17, _STILL, "*CSINode"),
    ("storage.k8s.io/v1", 18, _STILL, "*CSIDriver"),
    ("storage.k8s.io/v1", 24, _STILL, "CSIStorageCapacity"),
    ("storage.k8s.io/v1", 34, _STILL, "*VolumeAttributesClass"),
    ("storage.k8s.io/v1beta1", 0, 21, "*CSIDriver *CSINode *StorageClass *VolumeAttachment"),
    ("storage.k8s.io/v1beta1", 21, 26, "CSIStorageCapacity"),
)
_UNSCOPED = {name[1:] for row in _BUILT_IN for name in row[-1].split() if name.startswith("*")}
_VERSION = re.compile(r"v?1\.(\d+)(\.\d+)?([-+][\w.+-]+)?")
_API = re.compile(r"((?:[a-z0-9.-]+/)?v\d+[a-z0-9]*)(?:/([A-Z]\w*))?")


class Apis:
    """This is what a cluster serves. It never changes."""

    def __init__(self, version: str, kinds: dict[str, dict[str, Kind]]) -> None:
        self.version, self.kinds = version, kinds

    @classmethod
    def of(cls, kube_version: str | None, api_versions: Iterable[str]) -> Apis:
        found = _VERSION.fullmatch(kube_version or DEFAULT_VERSION)
        if not found or int(found[1]) < _OLDEST:
            raise Failure(
                f'kube_version (app_kube_version in the role) is "{kube_version}". '
                f'Write a version of Kubernetes from 1.{_OLDEST} on, in quotes, such as "1.30" or "1.30.2".'
            )
        kinds: dict[str, dict[str, Kind]] = {}
        for api, first, last, names in _BUILT_IN:
            if first <= int(found[1]) <= last:
                kinds.setdefault(api, {}).update((x, guessed_kind(api, x)) for x in names.replace("*", "").split())
        for text in api_versions:
            named = _API.fullmatch(text)
            if not named:
                raise Failure(
                    f'api_versions (app_api_versions in the role) holds "{text}". '
                    "Write group/version or group/version/Kind, such as monitoring.coreos.com/v1/ServiceMonitor."
                )
            served = kinds.setdefault(named[1], {})
            if named[2]:
                served[named[2]] = guessed_kind(named[1], named[2])
        return cls(f"v1.{found[1]}{found[2] or '.0'}{found[3] or ''}", kinds)

    def with_kinds(self, more: Iterable[Kind]) -> Apis:
        kinds = {api: dict(served) for api, served in self.kinds.items()}
        for kind in more:
            kinds.setdefault(kind.api_version, {})[kind.name] = kind
        return Apis(self.version, kinds)


def guessed_kind(api_version: str, name: str) -> Kind:
    """No real server gets the plural, so it only has to differ from that of the other kinds."""
    return Kind(api_version, name, f"{name.lower()}s", name not in _UNSCOPED)


def kinds_defined_by(objects: Iterable[Object]) -> Iterator[Kind]:
    for crd in filter(is_crd, objects):
        group, name = dig(crd, "spec", "group"), str(dig(crd, "spec", "names", "kind"))
        versions = [each.get("name") for each in dig(crd, "spec", "versions") or () if dig(each, "served")]
        for version in filter(None, (*versions, dig(crd, "spec", "version"))):
            yield guessed_kind(f"{group}/{version}", name)._replace(namespaced=dig(crd, "spec", "scope") != "Cluster")
