"""Waits for named objects to exist, to meet a condition or to have a value in a field."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate

from .._base.errors import Failure
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster, Kind
from .._model.manifest import Object, Ref, is_custom, is_terminating, name_of
from .._model.merge import scalars
from .._model.policy import WaitCondition
from .conditions import entries, is_stale, observed
from .custom import has_stale_status
from .monitor import Monitor


def wait_until(obstacle: Callable[[], str | None], timeout: float, cluster: Cluster) -> None:
    """Asks at growing intervals until `obstacle` names none."""
    deadline, interval = time.monotonic() + timeout, 0.05
    while found := obstacle():
        if time.monotonic() > deadline:
            raise Failure(f"After {timeout:g} s, {found}. Remove the cause or raise timeout, and run again.")
        cluster.api.runner.pause(interval)
        interval = min(interval * 1.5, 2)


def wait_until_gone(deleted: Sequence[tuple[Ref, Object]], timeout: float, cluster: Cluster) -> None:
    def obstacle() -> str:
        return ", ".join(f"{ref} is still there" for ref, live in cluster.live(deleted).items() if live)

    wait_until(obstacle, timeout, cluster)


def wait_for_conditions(conditions: Sequence[WaitCondition], timeout: float, monitor: Monitor) -> None:
    cluster = monitor.cluster

    def obstacles() -> str:
        try:
            return "; ".join(filter(None, (_obstacle(each, cluster) for each in conditions)))
        except ApiFailure as error:
            if not error.retryable:
                raise
            return str(error).rstrip(".")

    _let_operators_report(conditions, timeout, monitor)
    wait_until(obstacles, timeout, cluster)


def _let_operators_report(conditions: Sequence[WaitCondition], timeout: float, monitor: Monitor) -> None:
    """A status that passed before the change may be left from then. As for `wait`, silence is no failure."""
    cluster, deadline = monitor.cluster, time.monotonic() + timeout
    resources = [(ref, item) for ref, item in monitor.before.items() if item and is_custom(ref.group)]
    while time.monotonic() < deadline:
        try:
            doubted = [pair for pair in resources if any(_passes_by_status(x, *pair, cluster) for x in conditions)]
            if not (doubted and monitor.yet_to_report(cluster.live(doubted), cluster.api.now())):
                return
        except ApiFailure as error:
            if not error.retryable:
                raise
        cluster.api.runner.pause(0.5)


def _passes_by_status(wanted: WaitCondition, ref: Ref, item: Object, cluster: Cluster) -> bool:
    if not (wanted.condition or _is_in_status(wanted.field or "")):
        return False
    if not fnmatchcase(ref.name, wanted.name) or ref.namespace not in ("", wanted.namespace):
        return False
    kind = _kind(wanted, cluster)
    if not kind or (kind.api_version.rpartition("/")[0], kind.name) != (ref.group, ref.kind):
        return False
    return not _lack(wanted, item)


def _is_in_status(field: str) -> bool:
    return field.partition(".")[0] == "status"


def _kind(wanted: WaitCondition, cluster: Cluster) -> Kind | None:
    return cluster.search(wanted.kind, wanted.api_version.rpartition("/")[0] if wanted.api_version else None)


def _obstacle(wanted: WaitCondition, cluster: Cluster) -> str | None:
    kind = _kind(wanted, cluster)
    if not kind:
        cluster.rediscover()  # an operator may be about to define it
        return f'the cluster knows no kind "{wanted.kind}" (for "{wanted.name}")'
    place = f"{kind.name} {wanted.namespace}/" if kind.namespaced else f"{kind.name} "
    if re.search(r"[*?[]", wanted.name):
        # An old pod on its way out must neither hold the wait nor satisfy it.
        listed = (each for each in cluster.select(kind, wanted.namespace) if not is_terminating(each))
        found = [each for each in listed if fnmatchcase(name_of(each), wanted.name)]
    else:
        found = list(filter(None, [cluster.get(kind, wanted.namespace, wanted.name)]))
    for item in found:
        if lack := _lack(wanted, item):
            return f"{place}{name_of(item)} {lack}"
    return None if found else f"{place}{wanted.name} does not exist"


def _lack(wanted: WaitCondition, item: Object) -> str | None:
    if wanted.condition and not meets(item, wanted.condition):
        return f"does not meet the condition {wanted.condition}"
    if not wanted.field or has_value(item, wanted.field, wanted.value):
        return None
    if _is_in_status(wanted.field) and has_stale_status(item):
        return f"has a status from before its last change, so {wanted.field} does not count"
    if wanted.value is None:
        return f"lacks a value in {wanted.field} that is not empty, false or 0"
    return f"lacks the value in {wanted.field}"  # either value may be secret


def meets(item: Object, condition: str) -> bool:
    """A status that describes an earlier generation of the object does not count."""
    name, _, wanted = condition.lower().partition("=")
    return any(
        (str(entry.get("type")).lower(), str(entry.get("status")).lower()) == (name, wanted or "true")
        and not is_stale(entry if observed(entry) else item["status"], item)
        for entry in entries(item.get("status"), "conditions")
    )


def has_value(item: Object, field: str, wanted: str | int | None) -> bool:
    """With no `wanted` value, any will do but "", false and 0. A list or a map has each value that it holds."""
    dotted = re.sub(r"\[(\d+)\]", r".\1", field)
    if _is_in_status(field) and has_stale_status(item):
        return False
    # The path is joined and the field is not split, since a label's key has dots of its own.
    values = [x for path, x in scalars(item) if x is not None and dotted in accumulate(path, "{}.{}".format)]
    if wanted is None:
        return any(values)
    # YAML reads True as a boolean, where a condition holds that text. And `-e` gives a text for a boolean.
    return any(
        str(value).lower() == str(wanted).lower() if bool in (type(value), type(wanted)) else str(value) == str(wanted)
        for value in values
    )
