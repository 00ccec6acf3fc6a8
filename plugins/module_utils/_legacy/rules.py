"""Every API that Kubernetes removed, what replaces it, and the function that rewrites the object."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from . import control, networking, workloads
from . import crds as definitions
from .draft import Draft


class Rule(NamedTuple):
    versions: tuple[str, ...]  # newest first; all but the first are gone from today's Kubernetes
    rewrite: Callable[[Draft], None] | None = None  # None if only apiVersion changes


def _group(name: str, *versions: str) -> tuple[str, ...]:
    return tuple(f"{name}.k8s.io/{version}" for version in versions or ("v1", "v1beta1"))


_APPS = ("apps/v1", "apps/v1beta2", "apps/v1beta1", "extensions/v1beta1")
_NETWORKING = (*_group("networking"), "extensions/v1beta1")
_RBAC = _group("rbac.authorization", "v1", "v1beta1", "v1alpha1")
_STORAGE = _group("storage", "v1", "v1beta1", "v1alpha1")
_FLOW_CONTROL = _group("flowcontrol.apiserver", "v1", "v1beta3", "v1beta2", "v1beta1", "v1alpha1")

RULES = {
    "Deployment": Rule(_APPS, workloads.deployment),
    "DaemonSet": Rule(_APPS, workloads.daemon_set),
    "StatefulSet": Rule(_APPS, workloads.stateful_set),
    "ReplicaSet": Rule(_APPS, workloads.replica_set),
    "ControllerRevision": Rule(_APPS),
    "CronJob": Rule(("batch/v1", "batch/v1beta1", "batch/v2alpha1"), workloads.cron_job),
    "PodDisruptionBudget": Rule(("policy/v1", "policy/v1beta1"), workloads.disruption_budget),
    "HorizontalPodAutoscaler": Rule(
        ("autoscaling/v2", "autoscaling/v2beta2", "autoscaling/v2beta1"), workloads.autoscaler
    ),
    "PodSecurityPolicy": Rule(("policy/v1beta1", "extensions/v1beta1")),
    "Ingress": Rule(_NETWORKING, networking.ingress),
    "IngressClass": Rule(_group("networking")),
    "NetworkPolicy": Rule(_NETWORKING),
    "EndpointSlice": Rule(_group("discovery"), networking.endpoint_slice),
    "CustomResourceDefinition": Rule(_group("apiextensions"), definitions.definition),
    "Role": Rule(_RBAC),
    "ClusterRole": Rule(_RBAC),
    "RoleBinding": Rule(_RBAC, control.role_binding),
    "ClusterRoleBinding": Rule(_RBAC, control.role_binding),
    "MutatingWebhookConfiguration": Rule(_group("admissionregistration"), control.webhooks),
    "ValidatingWebhookConfiguration": Rule(_group("admissionregistration"), control.webhooks),
    "ValidatingAdmissionPolicy": Rule(_group("admissionregistration")),
    "ValidatingAdmissionPolicyBinding": Rule(_group("admissionregistration")),
    "APIService": Rule(_group("apiregistration")),
    "FlowSchema": Rule(_FLOW_CONTROL),
    "PriorityLevelConfiguration": Rule(_FLOW_CONTROL, control.priority_level),
    "CertificateSigningRequest": Rule(_group("certificates"), control.signing_request),
    "TokenReview": Rule(_group("authentication")),
    "SubjectAccessReview": Rule(_group("authorization"), control.access_review),
    "LocalSubjectAccessReview": Rule(_group("authorization"), control.access_review),
    "SelfSubjectAccessReview": Rule(_group("authorization")),
    "SelfSubjectRulesReview": Rule(_group("authorization")),
    "Event": Rule(_group("events"), control.event),
    "Lease": Rule(_group("coordination")),
    "PriorityClass": Rule(_group("scheduling", "v1", "v1beta1", "v1alpha1")),
    "RuntimeClass": Rule(_group("node")),
    "StorageClass": Rule(_STORAGE),
    "CSIDriver": Rule(_STORAGE),
    "CSINode": Rule(_STORAGE),
    "CSIStorageCapacity": Rule(_STORAGE),
    "VolumeAttachment": Rule(_STORAGE),
    # Nothing replaces these.
    "PodPreset": Rule(_group("settings", "v1alpha1")),
    "InitializerConfiguration": Rule(_group("admissionregistration", "v1alpha1")),
    "AuditSink": Rule(_group("auditregistration", "v1alpha1")),
    "ThirdPartyResource": Rule(("extensions/v1beta1",)),
}

# Kinds that an application runs without, and what the user loses.
DROPPED = {"PodSecurityPolicy": "Kubernetes no longer enforces it. Label the namespace for Pod Security Admission"}
