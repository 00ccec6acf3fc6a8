"""Runs the hooks that follow a wait which Helm did not finish, in Helm's order and by its delete policies."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress

from .._base.errors import Failure
from .._base.process import Meanwhile
from .._deletion.guard import DELETE_AFTER, REPLACE_BEFORE
from .._health.conditions import FAILED, READY, Health
from .._health.readiness import Rejected, give_up, timed_out
from .._health.rollout import Pairs, Unready, hook_health
from .._health.waiting import wait_until_gone
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.manifest import Object, Ref, dig, in_namespace, is_crd, name_of, objects_of, parse
from .._model.record import Record
from .context import Tools

_ASK = 0.5  # seconds between two questions to the server
_DELETED = Health(FAILED, "it was deleted before it finished", hopeless=True)


def run_hooks(record: Record, event: str, watch: Sequence[Meanwhile], tools: Tools) -> None:
    """A hook that fails is left to the recovery, which reads its log before it carries out hook-failed."""
    hooks = [each for each in record.payload.get("hooks") or () if event in (each.get("events") or ())]
    spent: list[tuple[Ref, Object]] = []
    for hook in sorted(hooks, key=lambda each: (each.get("weight", 0), each.get("name", ""))):
        tools.cluster.rediscover()  # the release, or the hook before, may have defined the kind
        text = hook["manifest"].removesuffix("\n") + "\n"  # Helm 3 stores it without the newline that it applies
        pairs = tools.cluster.identify(objects_of(parse(text, hook["path"])), record.key.namespace)
        policies = hook.get("delete_policies") or [REPLACE_BEFORE]
        if REPLACE_BEFORE in policies:
            wait_until_gone(_delete(pairs, tools), tools.monitor.policy.helm.timeout, tools.cluster)
        made = []
        for ref, item in pairs:
            write = tools.writer.apply if record.server_side and ref.name else tools.writer.create
            live = write(in_namespace(item, ref.namespace))
            made.append((ref._replace(name=name_of(live)), live))
        try:
            for ref, live in made:
                if ref[:2] in (("batch", "Job"), ("", "Pod")):
                    _await_end(ref, live, watch, tools)
        except Rejected:
            with suppress(Failure):  # left in place, they would keep a rollback or plain Helm from making them again
                _delete(spent, tools)
            raise
        if DELETE_AFTER in policies:
            spent += made
    wait_until_gone(_delete(spent, tools), tools.monitor.policy.helm.timeout, tools.cluster)


def _await_end(ref: Ref, live: Object, watch: Sequence[Meanwhile], tools: Tools) -> None:
    policy = tools.monitor.policy
    deadline = time.monotonic() + policy.helm.timeout
    while (health := hook_health(live)).state != READY:
        unready = Unready(ref, live, health, is_hook=True)
        if health.hopeless:
            raise give_up(unready)
        if time.monotonic() > deadline:
            raise timed_out([unready], policy)
        tools.cluster.api.runner.pause(_ASK)
        for look in watch:
            look()
        try:
            newer = tools.cluster.reread(live)
        except ApiFailure as error:
            if not error.retryable:
                raise
            continue
        if newer is None:
            last = _as_deleted(live, tools.cluster)
            if last is None or (health := hook_health(last)).state == READY:  # Helm 3 takes any deletion for a success
                return
            raise give_up(unready._replace(health=health if health.hopeless else _DELETED))
        live = newer


def _as_deleted(seen: Object, cluster: Cluster) -> Object | None:
    """With ttlSecondsAfterFinished, a Job can fail and go between two questions. A watch can replay its end."""
    kind, metadata = cluster.kind_of(seen), seen["metadata"]
    with suppress(ApiFailure):
        for event in cluster.changes(kind, metadata["namespace"], metadata["resourceVersion"], False) if kind else ():
            if event.get("type") == "DELETED" and dig(event, "object", "metadata", "uid") == metadata["uid"]:
                return dict(event["object"])
    return None


def _delete(hooks: Pairs, tools: Tools) -> Pairs:
    """Returns the objects that it has deleted. Helm never deletes a hook that is a CRD."""
    found = tools.cluster.live(pair for pair in hooks if not is_crd(pair[1]))
    going = [(ref, live) for ref, live in found.items() if live]
    for _, live in going:
        tools.writer.delete(live)
    return going
