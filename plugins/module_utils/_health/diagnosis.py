"""Looks up what an operator would after a failure: what is not ready, the containers' logs, and the warnings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from .._base.errors import Failure
from .._kube.cluster import POD, SECRET, Cluster, Kind
from .._model.clock import seconds_at
from .._model.manifest import Object, Ref, dig, name_of
from .._secrets.secrecy import mask_inline, secret_data
from .._secrets.secrets import Secrets
from .mirror import Mirror
from .pods import Trouble, secrets_used_by
from .rollout import Unready

_EVENT = Kind("v1", "Event", "events", True)
# Together these make one screen.
_OBJECTS, _CONTAINERS, _LOG_LINES, _WARNINGS, _WIDTH = 5, 3, 10, 5, 240
_FETCHED_LINES, _FETCHED_BYTES = 100, 1 << 20  # more than is shown, so that a secret of many lines is masked whole
_UNPRINTABLE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SAID_BETTER_BY_THE_POD = ("BackOff", "FailedScheduling", "InspectFailed")


class Log(NamedTuple):
    """Nothing in it is masked yet."""

    trouble: Trouble
    text: str
    secrets: frozenset[str]  # all that the pod was given from Secrets, which the chart may know nothing of


Logs = dict[tuple[object, ...], Log]  # by `signature`


def signature(owner: Unready, trouble: Trouble) -> tuple[object, ...]:
    """The replicas of one workload that end in the same way count as one."""
    return owner.ref, trouble.container, dig(trouble.exit, "exitCode")


def read_log(trouble: Trouble, cluster: Cluster) -> Log | None:
    """Returns None if the log cannot be read, or the Secrets that are needed to mask it."""
    namespace, limits = (
        trouble.pod["metadata"]["namespace"],
        {"tailLines": _FETCHED_LINES, "limitBytes": _FETCHED_BYTES},
    )
    query = {"container": trouble.container, "previous": str(trouble.restarted).lower(), **limits}
    with suppress(Failure):
        content = cluster.api.read_bytes(f"{POD.path(namespace, name_of(trouble.pod))}/log", query)
        whole = content if len(content) < _FETCHED_BYTES else content.rpartition(b"\n")[0]  # or a secret is cut in two
        used = (cluster.get(SECRET, namespace, name) for name in secrets_used_by(trouble.pod))
        return Log(trouble, whole.decode(errors="replace"), frozenset(secret_data(filter(None, used))))
    return None


def diagnose(
    unready: Sequence[Unready], named: Ref | None, saved: Logs, since: float, mirror: Mirror, secrets: Secrets
) -> list[str]:
    """The error has already `named` one object. `saved` holds the logs of hooks that Helm may have deleted."""
    rest = [each for each in unready if each.ref != named]
    lines = [f"Not ready: {each}" for each in rest[:_OBJECTS]]
    lines += [f"Not ready: {len(rest) - _OBJECTS} more objects"] if len(rest) > _OBJECTS else []
    troubles = {signature(each, x): x for each in unready for x in reversed(each.troubles) if x.container}
    troubles = {**{key: log.trouble for key, log in saved.items()}, **troubles}
    ended = {key[:2] for key, each in troubles.items() if each.exit}
    troubles = {key: each for key, each in troubles.items() if each.exit or key[:2] not in ended}
    chosen = sorted(troubles, key=lambda key: not troubles[key].exit)[:_CONTAINERS]
    logs = {key: read_log(troubles[key], mirror.cluster) or saved.get(key) for key in chosen}
    given_to_pods = (text for log in logs.values() if log for text in log.secrets)
    scrub = secrets.plus(given_to_pods, names=(str(each.ref) for each in unready)).mask_text
    details = {each.troubles[0].detail: each.troubles[0] for each in unready[:_OBJECTS] if each.troubles}
    lines += [f"Pod {name_of(x.pod)} says: {detail}" for detail, x in details.items() if detail]
    for key, log in logs.items():
        lines += _container(troubles[key], log, scrub)
    with suppress(Failure):
        lines += _warnings(unready, since, mirror, details)
    return [_shortened(mask_inline(scrub(line))) for line in lines]


def _shortened(line: str) -> str:
    """A line is cut only after it has been masked."""
    plain = _UNPRINTABLE.sub("", line).replace("\n", " ")
    return plain if len(plain) <= _WIDTH else f"{plain[:_WIDTH]}..."


def _container(trouble: Trouble, log: Log | None, scrub: Callable[[str], str]) -> Iterator[str]:
    pod, end = trouble.pod, trouble.exit
    is_init = any(each["name"] == trouble.container for each in pod["spec"].get("initContainers", ()))
    subject = f"{'Init container' if is_init else 'Container'} {trouble.container} of {name_of(pod)}"
    keys = ("reason", "message") if log else ("reason",)  # the message may be the log's end, and needs its masks
    cause = ": ".join(str(end[key]) for key in keys if end.get(key)) if end else ""
    state = f"exited with code {end['exitCode']} ({cause})" if end else trouble.text
    lines = [x for x in scrub(_UNPRINTABLE.sub("", log.text)).split("\n") if x.strip()][-_LOG_LINES:] if log else []
    heading = "ends:" if lines else "is empty." if log else "cannot be read."
    yield f"{subject} {state}. Its log {heading}"
    yield from (f"  | {line}" for line in lines)


def _warnings(unready: Sequence[Unready], since: float, mirror: Mirror, said: Iterable[str]) -> list[str]:
    """Returns the latest warning of each kind on what is not ready. A ReplicaSet's tell why no pod is made."""
    found = [each.live for each in unready if each.live]
    sets = [x for each in found if each["kind"] == "Deployment" for x in mirror.owned("ReplicaSet", each)]
    subjects = [*found, *sets, *(x.pod for each in unready for x in each.troubles)]
    uids, namespaces = ({each["metadata"].get(key) for each in subjects} - {None} for key in ("uid", "namespace"))
    events = [x for namespace in sorted(namespaces) for x in mirror.cluster.select(_EVENT, namespace)]
    latest = {
        (each["involvedObject"].get("kind"), each.get("reason")): each
        for each in sorted(events, key=_time)
        if each.get("type") == "Warning" and each["involvedObject"].get("uid") in uids and _time(each) >= since
        if each.get("reason") not in _SAID_BETTER_BY_THE_POD
        if not (each.get("reason") == "Failed" and any(said))  # the pod's status says the same
    }
    return [
        f"Warning on {kind} {each['involvedObject']['name']}: {reason}: {each.get('message')}"
        for (kind, reason), each in list(latest.items())[-_WARNINGS:]
    ]


def _time(event: Object) -> float:
    last = event.get("lastTimestamp") or dig(event, "series", "lastObservedTime")
    return seconds_at(last or event["metadata"]["creationTimestamp"])
