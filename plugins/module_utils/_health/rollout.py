"""Puts together what is not ready in a revision: its objects and hooks, each with the troubles of its pods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._model.clock import seconds_at
from .._model.drift_rules import DriftIgnoreRule
from .._model.manifest import Object, Ref, dig, is_terminating, name_of
from .claims import unbound_health
from .conditions import PROGRESSING, READY, Health
from .mirror import Mirror
from .pods import Trouble, makes_pods, pods_of, required_volumes, trouble_of
from .rules import Unhealthy, health_of, unhealthy

Pairs = Sequence[tuple[Ref, Object]]
_BLOCKS = "is of an earlier revision, and blocks the rollout until you delete it"


class Unready(NamedTuple):
    ref: Ref
    live: Object | None
    health: Health
    troubles: tuple[Trouble, ...] = ()  # the worst first
    is_hook: bool = False

    @property
    def reason(self) -> str:
        return "; ".join([self.health.reason, *map(str, self.troubles[:1])])

    @property
    def holds(self) -> bool:
        """Says whether `wait` insists on the object. It goes on without an optional one only once its pods run."""
        troubled = (x.stuck or x.crashes or dig(x.pod, "status", "phase") == "Pending" for x in self.troubles)
        return not self.health.optional or any(troubled)

    def __str__(self) -> str:
        return f"{'hook ' * self.is_hook}{self.ref}: {self.reason}"


def unhealthy_objects(
    refs: Iterable[Ref], live: Mapping[Ref, Object | None], ignored: Sequence[DriftIgnoreRule], mirror: Mirror
) -> Unhealthy:
    """Only a claim that is not bound makes the mirror ask the server anything."""
    found = dict(unhealthy(refs, live, ignored))
    for ref, health in found.items():
        if ref[:2] == ("", "PersistentVolumeClaim") and (claim := live[ref]):
            found[ref] = unbound_health(claim, health, mirror)
    return {ref: health for ref, health in found.items() if health.state != READY}


def unready_objects(
    objects: Pairs, live: Mapping[Ref, Object | None], ignored: Sequence[DriftIgnoreRule], mirror: Mirror
) -> list[Unready]:
    """A workload that counts itself ready is not so while one of its pods has only just come back from a crash."""
    found, result = unhealthy_objects(dict(objects), live, ignored, mirror), []
    for ref, item in live.items():
        troubles = _troubles(item, mirror) if item and makes_pods(item) else ()
        if ref in found:
            result.append(Unready(ref, item, found[ref], troubles))
        elif crashing := tuple(each for each in troubles if each.crashes and _counts(item or {})):
            result.append(Unready(ref, item, Health(PROGRESSING, "it is not steady"), crashing))
    return sorted(result, key=_gravity, reverse=True)


def unfinished_hooks(hooks: Pairs, since: float, mirror: Mirror) -> list[Unready]:
    """Returns the Jobs and Pods that Helm has made for these hooks since that time, unless they have succeeded."""
    result = []
    for ref, item in _made_for(hooks, mirror):
        if seconds_at(item["metadata"]["creationTimestamp"]) < since:
            continue
        health = hook_health(item)
        if health.state != READY:
            troubles = _troubles(item, mirror, leaving_too=True)
            result.append(Unready(ref._replace(name=name_of(item)), item, health, troubles, is_hook=True))
    return sorted(result, key=_gravity, reverse=True)


def hook_health(item: Object) -> Health:
    """A hook that is a Job or a Pod is done only when it has ended."""
    if item["kind"] == "Pod" and dig(item, "status", "phase") not in ("Succeeded", "Failed"):
        return Health(PROGRESSING, "it has not finished")
    return health_of(item)


def _made_for(hooks: Pairs, mirror: Mirror) -> Iterator[tuple[Ref, Object]]:
    for ref, hook in hooks:
        key = "name" if ref.name else "generateName"
        found = mirror.all_like(ref, hook) if ref[:2] in (("batch", "Job"), ("", "Pod")) else ()
        yield from ((ref, each) for each in found if each["metadata"].get(key) == dig(hook, "metadata", key))


def _counts(item: Object) -> bool:
    return item["kind"] != "Job" and not item["spec"].get("paused")


def _troubles(item: Object, mirror: Mirror, leaving_too: bool = False) -> tuple[Trouble, ...]:
    now, (current, older) = mirror.cluster.api.now(), pods_of(item, mirror.owned)
    pods = [pod for pod in current if leaving_too or not is_terminating(pod)]
    if item["kind"] not in ("Job", "Pod"):  # an evicted pod stays for weeks, long after it was replaced
        pods = [pod for pod in pods if dig(pod, "status", "phase") != "Failed"]
    found = [_with_volumes(each, mirror) for each in (trouble_of(pod, now) for pod in pods) if each]
    if leaving_too:  # a hook that hangs is running and ready
        hanging = [x for x in pods if dig(x, "status", "phase") == "Running" and not trouble_of(x, now)]
        found += [Trouble(pod, "is running", container=pod["spec"]["containers"][0]["name"]) for pod in hanging]
    if item["kind"] == "StatefulSet" and not found:
        stuck = (each for each in (trouble_of(pod, now) for pod in older if not is_terminating(pod)) if each)
        found = [Trouble(each.pod, _BLOCKS) for each in stuck if each.stuck or each.crashes]
    found.sort(key=lambda each: name_of(each.pod))
    return tuple(sorted(found, key=_weight, reverse=True))


def _with_volumes(trouble: Trouble, mirror: Mirror) -> Trouble:
    pod = trouble.pod
    if dig(pod, "status", "phase") == "Pending" and pod["spec"].get("nodeName") and not trouble.container:
        for kind, name in required_volumes(pod):
            existing = mirror.named(kind, pod["metadata"]["namespace"])
            if existing is not None and name not in existing:
                return Trouble(pod, f"cannot find its {kind} {name}", stuck=True)
    return trouble


def _weight(trouble: Trouble) -> tuple[bool, bool, bool, bool]:
    return trouble.hopeless, bool(trouble.exit), trouble.stuck, bool(trouble.container)


def _gravity(unready: Unready) -> tuple[bool, ...]:
    return (unready.health.hopeless, *(_weight(unready.troubles[0]) if unready.troubles else ()))
