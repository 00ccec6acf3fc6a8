"""Judges whether an object is ready, by the rules of kstatus. A reason quotes no message, which may be secret."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from .._model.drift_rules import DriftIgnoreRule, may_vanish
from .._model.manifest import Object, Ref, dig, group_of, is_terminating
from .conditions import FAILED, PROGRESSING, READY, UNSEEN, Health, code, condition, is_stale, is_true
from .custom import custom_health

_BUILT_IN_GROUP = re.compile(r"[^.]*|[^.]+\.k8s\.io|(rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io")

Unhealthy = Mapping[Ref, Health]


def has_health(ref: Ref) -> bool:
    """Other objects, such as a ConfigMap, are ready as soon as they exist."""
    return bool(ref.name) and (ref[:2] in _RULES or not _BUILT_IN_GROUP.fullmatch(ref.group))


def unhealthy(refs: Iterable[Ref], live: Mapping[Ref, Object | None], ignored: Sequence[DriftIgnoreRule]) -> Unhealthy:
    """An object that `live` lacks could not be read, and is not judged."""
    found = {}
    for ref in (each for each in refs if each in live and has_health(each)):
        item = live[ref]
        if item and not is_terminating(item):
            found[ref] = health_of(item)
        elif ref[:2] in _RULES and not may_vanish(ref) and not any(rule.covers(ref) for rule in ignored):
            found[ref] = Health(FAILED, "it is being deleted" if item else "it does not exist", hopeless=True)
    return {ref: health for ref, health in found.items() if health.state != READY}


def overall(found: Unhealthy) -> str:
    return FAILED if any(each.state == FAILED for each in found.values()) else PROGRESSING if found else READY


def health_of(item: Object) -> Health:
    rule = _RULES.get((group_of(item), item["kind"]), custom_health)
    # A Pod's status is its kubelet's, and true whatever the generation.
    if rule is not _pod and is_stale(item.get("status"), item):
        return UNSEEN
    return rule(item)


def _progressing(reason: str) -> Health:
    return Health(PROGRESSING, reason)


def _count(item: Object, name: str) -> int:
    return int(dig(item, "status", name) or 0)


def _replicas(wanted: int, ready: int, updated: int, old: int) -> Health:
    if ready < wanted:
        return _progressing(f"{ready} of {wanted} ready")
    if updated < wanted:
        return _progressing(f"{updated} of {wanted} updated")
    return _progressing(f"{ready} of {wanted + old} ready, and {old} must go") if old > 0 else Health()


def _deployment(item: Object) -> Health:
    wanted, updated = item["spec"].get("replicas", 1), _count(item, "updatedReplicas")
    old = _count(item, "replicas") - updated
    # The counts include old pods, so only those beyond them are surely the new ones.
    ready = max(0, _count(item, "availableReplicas") - old)
    health = _replicas(wanted, ready, updated, max(old, updated - wanted))
    if item["spec"].get("paused") or health.state == READY:  # Helm does not wait for a paused one either
        return Health()
    if condition(item, "Progressing").get("reason") == "ProgressDeadlineExceeded":  # it may yet recover
        return Health(FAILED, f"{health.reason}, past its progress deadline")
    refused = is_true(item, "ReplicaFailure")
    return _progressing(f"{health.reason}; its pods cannot be created") if refused else health


def _stateful_set(item: Object) -> Health:
    wanted, strategy = item["spec"].get("replicas", 1), dig(item, "spec", "updateStrategy") or {}
    by_hand = strategy.get("type") == "OnDelete"
    exempt = wanted if by_hand else dig(strategy, "rollingUpdate", "partition") or 0
    ready = _count(item, "availableReplicas" if item["spec"].get("minReadySeconds") else "readyReplicas")
    health = _replicas(wanted, ready, _count(item, "updatedReplicas") + exempt, _count(item, "replicas") - wanted)
    # Its pods may need a person, as a sealed Vault's do. Neither kstatus nor Helm waits for them.
    return health._replace(optional=by_hand and _count(item, "replicas") > 0)


def _daemon_set(item: Object) -> Health:
    if not dig(item, "status", "observedGeneration"):
        return _progressing("its controller has not seen it yet")
    wanted, by_hand = _count(item, "desiredNumberScheduled"), dig(item, "spec", "updateStrategy", "type") == "OnDelete"
    return _replicas(
        wanted, _count(item, "numberAvailable"), wanted if by_hand else _count(item, "updatedNumberScheduled"), 0
    )


def _replica_set(item: Object) -> Health:
    wanted = item["spec"].get("replicas", 1)
    return _replicas(wanted, _count(item, "availableReplicas"), wanted, _count(item, "replicas") - wanted)


def _job(item: Object) -> Health:
    if is_true(item, "Failed"):
        return Health(FAILED, f"it has failed{code(condition(item, 'Failed'))}", hopeless=True)
    if is_true(item, "Complete") or item["spec"].get("suspend"):
        return Health()
    if failed := _count(item, "failed"):
        return _progressing(f"it is retrying, after {failed} failed")
    return _progressing("it has not finished")


def _pod(item: Object) -> Health:
    phase = dig(item, "status", "phase")
    if phase == "Failed":
        return Health(FAILED, "it has failed", hopeless=True)
    return Health() if phase == "Succeeded" or is_true(item, "Ready") else _progressing("0 of 1 ready")


def _claim(item: Object) -> Health:
    phase = dig(item, "status", "phase")
    if phase == "Lost":
        return Health(FAILED, "its volume is lost", hopeless=True)
    return Health() if phase == "Bound" else _progressing("it is not bound to a volume")


def _service(item: Object) -> Health:
    """Helm 3 waits for a load balancer's address. Helm 4 does not, and many clusters never give one."""
    if item["spec"].get("type") == "LoadBalancer" and not item["spec"].get("externalIPs"):
        pending = Health(PROGRESSING, "its load balancer has no address", optional=True)
        return Health() if dig(item, "status", "loadBalancer", "ingress") else pending
    return Health()


_RULES: dict[tuple[str, str], Callable[[Object], Health]] = {
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("", "ReplicationController"): _replica_set,
    ("batch", "Job"): _job,
    ("", "Pod"): _pod,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Service"): _service,
}
