"""Judges custom resources: by the conditions of kstatus, and by those of the Gateway API and Argo Rollouts."""

from __future__ import annotations

from .._model.manifest import Object, dig, group_of
from .conditions import FAILED, PROGRESSING, UNSEEN, Health, code, condition, entries, is_stale, is_true, observed

_STANDARD = ("Stalled", "Reconciling", "Ready")
_GATEWAY_GROUPS = ("gateway.networking.k8s.io", "gateway.networking.x-k8s.io")
_GATEWAY_FAULTS = {
    "Accepted": "it is not accepted",
    "ResolvedRefs": "its references are not resolved",
    "Programmed": "it is not programmed",
}
_DEGRADING = ("InvalidSpec", "RolloutAborted", "ProgressDeadlineExceeded")


def custom_health(item: Object) -> Health:
    if group_of(item) in _GATEWAY_GROUPS:
        return _gateway_api(item)
    if (group_of(item), item["kind"]) == ("argoproj.io", "Rollout") and dig(item, "status", "phase"):
        return _rollout(item)
    return _standard(item)


def has_reported(item: Object, before: Object) -> bool:
    """Says whether the operator has answered the change from `before`, which is empty for a new resource."""
    reports = (item.get("status"), *_all_conditions(item))
    if any(observed(each) and not is_stale(each, item) for each in reports):
        return True
    return any(condition(item, name) not in ({}, condition(before, name)) for name in _STANDARD)


def has_stale_status(item: Object) -> bool:
    """A status that names no generation itself is as new as its newest condition."""
    status = item.get("status")
    return is_stale(status if observed(status) else max(_all_conditions(item), key=observed, default={}), item)


def _standard(item: Object) -> Health:
    stalled, reconciling, ready = (condition(item, name) for name in _STANDARD)
    if is_true(item, "Stalled") and not is_stale(stalled, item):
        return Health(FAILED, f"it is stalled{code(stalled)}", hopeless=True)
    if is_true(item, "Reconciling"):
        return Health(PROGRESSING, f"it is reconciling{code(reconciling)}")
    if is_stale(ready, item) or is_true(item, "Stalled"):
        return UNSEEN
    if ready and not is_true(item, "Ready"):
        return Health(PROGRESSING, f"it is not ready{code(ready)}")
    return Health()


def _all_conditions(item: Object) -> list[Object]:
    """A route has conditions for each of its parents, and a policy for each of its ancestors."""
    status = item.get("status")
    holders = (status, *entries(status, "parents"), *entries(status, "ancestors"))
    return [each for holder in holders for each in entries(holder, "conditions")]


def _gateway_api(item: Object) -> Health:
    """A refusal is no failure yet, since a route is also refused until its Gateway or its Service exists."""
    found = [each for name in _GATEWAY_FAULTS for each in _all_conditions(item) if each.get("type") == name]
    # The entry of a parent that the route has left may stay for good.
    current = [each for each in found if not is_stale(each, item)]
    if found and not current:
        return UNSEEN
    faults = []
    for each in current:
        if str(each.get("status")) != "True":
            # The CRD's default is Unknown, and stays without a controller. Many clusters never give an address.
            is_default = each.get("status") == "Unknown" and not observed(each)
            optional = is_default or each.get("reason") == "AddressNotAssigned"
            faults.append(Health(PROGRESSING, _GATEWAY_FAULTS[each["type"]] + code(each), optional=optional))
    return min(faults, key=lambda each: each.optional, default=Health())


def _rollout(item: Object) -> Health:
    status = item["status"]
    if status["phase"] == "Healthy":
        return Health()
    if status["phase"] == "Degraded":
        cause = next((each for each in entries(status, "conditions") if each.get("reason") in _DEGRADING), {})
        return Health(FAILED, f"it is degraded{code(cause)}")
    if status["phase"] == "Paused":
        return Health(PROGRESSING, "it is paused", optional=True)
    return Health(PROGRESSING, "it is rolling out")
