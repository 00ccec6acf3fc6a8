"""Judges whether an object is ready, by the rules of kstatus. A reason quotes no message, which may be secret."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from .._model.clock import seconds_at
from .._model.drift_rules import DriftIgnoreRule, may_vanish
from .._model.manifest import Object, Ref, dig, group_of, is_terminating

READY, PROGRESSING, FAILED = "ready", "progressing", "failed"
JOB_PATIENCE = 60  # seconds; Helm does not wait for Jobs, and a chart may count on that for a long one
_BUILT_IN_GROUP = re.compile(r"[^.]*|[^.]+\.k8s\.io|(rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io")


class Health(NamedTuple):
    state: str = READY
    reason: str = ""
    hopeless: bool = False  # no waiting can mend it
    holds_until: float = math.inf  # by the server's clock; from then on, `wait` goes on without it

    def holds(self, now: float, timed_out: bool) -> bool:
        """Says whether `wait` still insists on the object."""
        return self.holds_until == math.inf or (now < self.holds_until and not timed_out)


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
    observed, generation = dig(item, "status", "observedGeneration"), dig(item, "metadata", "generation")
    rule = _RULES.get((group_of(item), item["kind"]), _custom)
    # Some operators write a hash there. A Pod's status is its kubelet's, and true whatever the generation.
    if rule is not _pod and isinstance(observed, int) and generation and observed < generation:
        return _progressing("its controller has not seen the change yet")
    return rule(item)


def condition(item: Object, name: str) -> Object:
    """Returns the condition of that type, or an empty map if there is none."""
    entries = dig(item, "status", "conditions")
    return next((x for x in (entries if isinstance(entries, list) else ()) if dig(x, "type") == name), {})


def is_true(item: Object, name: str) -> bool:
    return str(condition(item, name).get("status")) == "True"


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
    exempt = wanted if strategy.get("type") == "OnDelete" else dig(strategy, "rollingUpdate", "partition") or 0
    updated = _count(item, "updatedReplicas") + exempt
    return _replicas(wanted, _count(item, "readyReplicas"), updated, _count(item, "replicas") - wanted)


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
        return Health(FAILED, f"it has failed{_code(condition(item, 'Failed'))}", hopeless=True)
    if is_true(item, "Complete") or item["spec"].get("suspend"):
        return Health()
    if failed := _count(item, "failed"):
        return _progressing(f"it is retrying, after {failed} failed")
    started = dig(item, "status", "startTime") or item["metadata"]["creationTimestamp"]
    return Health(PROGRESSING, "it has not finished", holds_until=seconds_at(started) + JOB_PATIENCE)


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
        pending = Health(PROGRESSING, "its load balancer has no address", holds_until=0)
        return Health() if dig(item, "status", "loadBalancer", "ingress") else pending
    return Health()


def _custom(item: Object) -> Health:
    generation = dig(item, "metadata", "generation") or 0
    found = {name: entry for name in ("Stalled", "Reconciling", "Ready") if (entry := condition(item, name))}
    seen = {name: entry.get("observedGeneration") for name, entry in found.items()}
    stale = {name for name, number in seen.items() if isinstance(number, int) and 0 < number < generation}
    if "Stalled" not in stale and is_true(item, "Stalled"):
        return Health(FAILED, f"it is stalled{_code(found['Stalled'])}", hopeless=True)
    if is_true(item, "Reconciling"):
        return _progressing(f"it is reconciling{_code(found['Reconciling'])}")
    if "Ready" in stale or is_true(item, "Stalled"):
        return _progressing("its controller has not seen the change yet")
    if "Ready" in found and not is_true(item, "Ready"):
        return _progressing(f"it is not ready{_code(found['Ready'])}")
    return Health()


def _code(entry: Object) -> str:
    reason = str(entry.get("reason") or "")
    return f" ({reason})" if re.fullmatch("[A-Za-z]{1,64}", reason) else ""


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
