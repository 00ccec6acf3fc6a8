"""Waits until a revision's objects are ready. Helm's own wait lets too much pass, and differs between its versions."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from .._base.errors import Failure, Warn
from .._kube.api import ApiFailure
from .._model.manifest import Object, objects_of
from .._model.policy import ReleasePolicy
from .._model.record import Record
from .conditions import condition
from .mirror import Mirror
from .monitor import Monitor
from .patience import Patience
from .pods import makes_pods, pods_of, time_to_trust
from .rollout import Unready, unready_objects
from .rules import Unhealthy, has_health

_LOOK, _ASK = 0.2, 1  # seconds between two looks at the mirror, and between two questions to the server
GRACE = 20  # seconds for an object that the change did not touch; it may recover through another, such as a Secret


class Rejected(Failure):
    """The revision did not become ready, or did not pass its tests. The message names the object that is `blamed`."""

    def __init__(self, message: str, blamed: Unready | None) -> None:
        super().__init__(message)
        self.blamed = blamed


def give_up(unready: Unready, is_kept: bool = False) -> Rejected:
    if unready.health.hopeless or any(each.hopeless for each in unready.troubles):
        if unready.ref.kind != "Job" or unready.is_hook:
            advice = "Correct that, and run again."
        elif is_kept:  # a missing Job is no drift, so only Helm makes it again
            advice = (
                "To run the Job again, delete it and deploy a change, such as a new value: "
                "an unchanged release does not make it again. To go on without the Job, name it in wait_ignore."
            )
        else:
            advice = "Delete the Job or correct it, and run again."
        return Rejected(f"{unready}. Waiting cannot mend it. {advice}", unready)
    return Rejected(f"{unready}. fail_fast gave it up. Remove the cause, and run again.", unready)


def timed_out(unready: Sequence[Unready], policy: ReleasePolicy) -> Rejected:
    advice = "Remove the cause or raise timeout, and run again."
    if unready[0].ref.kind == "Job" and not unready[0].is_hook:
        advice += " To let the Job run on unwatched, name it in wait_ignore."
    return Rejected(f"{unready[0]}, after {policy.helm.timeout:g} s. {advice}", unready[0])


def wait_until_ready(
    record: Record,
    changed: bool,
    monitor: Monitor,
    warn: Warn,
    fail_fast: bool = True,
    spent: float = 0,
    is_kept: bool = False,
) -> Unhealthy:
    """Returns the objects that the wait goes on without.

    `changed` says that this run has written to the release. Helm may have `spent` some seconds of the timeout.
    `is_kept` says that an earlier run made the revision, so a failure brings no upgrade in the next run.
    """
    cluster, policy, key, mirror = monitor.cluster, monitor.policy, monitor.key, monitor.mirror
    pairs = cluster.identify(objects_of(record.manifest), key.namespace)
    pairs = [pair for pair in pairs if has_health(pair[0])]
    patience = Patience(monitor.started, policy.fail_fast_after if fail_fast else None)
    deadline, pause = time.monotonic() + policy.helm.timeout - spent, cluster.api.runner.pause
    graceful_until = cluster.api.now() + GRACE
    trusted: set[tuple[str, str]] = set()
    fresh = changed  # the mirror may be a moment behind Helm, so it never has the last word on a change
    while True:
        is_late = time.monotonic() > deadline
        try:
            live = cluster.live(pairs) if fresh else mirror.live(pairs)
            unready = unready_objects(pairs, live, policy.drift_ignore, mirror)
        except ApiFailure as error:
            if is_late or not error.retryable:
                raise
            pause(_ASK)
            continue
        now = cluster.api.now()
        awaited = {ref: item for ref, item in live.items() if not monitor.ignores(ref)}
        silent = {each.ref: each for each in monitor.yet_to_report(awaited, now) if changed and not is_late}
        reported = [each for each in unready if each.ref in awaited and each.ref not in silent]
        holding = [*(each for each in reported if each.holds), *silent.values()]
        judged = (x for x in reported if now >= graceful_until or not monitor.is_untouched(x))
        lost = next((x for x in judged if patience.is_exhausted(x.health, x.troubles, now)), None)
        monitor.show(holding)
        if holding and not (lost or is_late):
            pause(_ASK if fresh else _LOOK)
            fresh = False
        elif not fresh and (changed or live.keys() != dict(pairs).keys()):
            fresh = True
        elif lost or holding:
            raise give_up(lost, is_kept) if lost else timed_out(holding, policy)
        elif not is_late and (seconds := _time_to_trust(awaited.values(), trusted, mirror)):
            pause(seconds)
        else:
            break
    for each in reported:
        warn(f"Release {key}: wait goes on without {each}. To wait for it, name it in wait_for.")
    return {each.ref: each.health for each in unready}


def _time_to_trust(objects: Iterable[Object | None], trusted: set[tuple[str, str]], mirror: Mirror) -> float:
    """Returns how long the pods that have only just become ready must be watched, and adds them to `trusted`."""
    workloads = (each for each in objects if each and makes_pods(each) and each["kind"] != "Job")
    pods = (pod for each in workloads for pod in pods_of(each, mirror.owned)[0])
    new = {(x["metadata"]["uid"], str(condition(x, "Ready").get("lastTransitionTime"))): x for x in pods}
    seconds = [time_to_trust(pod, mirror.cluster.api.now()) for start, pod in new.items() if start not in trusted]
    trusted.update(new)
    return max(seconds, default=0)
