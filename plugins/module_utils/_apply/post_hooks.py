"""Runs the hooks that follow a wait which Helm did not finish, in Helm's order and by its delete policies."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.process import Meanwhile
from .._deletion.guard import DELETE_AFTER, REPLACE_BEFORE
from .._health.conditions import READY
from .._health.readiness import give_up
from .._health.rollout import Pairs, Unready, hook_health
from .._health.waiting import wait_until
from .._model.manifest import Object, Ref, in_namespace, is_crd, name_of, objects_of, parse
from .._model.record import Record
from .context import Tools


def run_hooks(record: Record, event: str, watch: Sequence[Meanwhile], tools: Tools) -> None:
    """A hook that fails is left to the recovery, which reads its log before it carries out hook-failed."""
    hooks = [each for each in record.payload.get("hooks") or () if event in (each.get("events") or ())]
    spent: list[tuple[Ref, Object]] = []
    for hook in sorted(hooks, key=lambda each: (each.get("weight", 0), each.get("name", ""))):
        tools.cluster.rediscover()  # the release, or the hook before, may have defined the kind
        pairs = tools.cluster.identify(objects_of(parse(hook["manifest"], hook["path"])), record.key.namespace)
        policies = hook.get("delete_policies") or [REPLACE_BEFORE]
        if REPLACE_BEFORE in policies:
            _delete(pairs, tools)
        made = []
        for ref, item in pairs:
            write = tools.writer.apply if record.server_side and ref.name else tools.writer.create
            live = write(in_namespace(item, ref.namespace))
            made.append((ref._replace(name=name_of(live)), live))
        _await_end(made, watch, tools)
        if DELETE_AFTER in policies:
            spent += made
    _delete(spent, tools)


def _await_end(made: Pairs, watch: Sequence[Meanwhile], tools: Tools) -> None:
    running = [pair for pair in made if pair[0][:2] in (("batch", "Job"), ("", "Pod"))]

    def obstacle() -> str | None:
        for look in watch:
            look()
        for ref, live in tools.cluster.live(running).items():
            if live and (health := hook_health(live)).state != READY:
                unready = Unready(ref, live, health, is_hook=True)
                if health.hopeless:
                    raise give_up(unready)
                return str(unready)
        return None

    wait_until(obstacle, tools.monitor.policy.helm.timeout, tools.cluster)


def _delete(hooks: Pairs, tools: Tools) -> None:
    """Helm never deletes a hook that is a CRD."""
    found = tools.cluster.live(pair for pair in hooks if not is_crd(pair[1]))
    going = [(ref, live) for ref, live in found.items() if live]
    for _, live in going:
        tools.writer.delete(live)

    def obstacle() -> str:
        return ", ".join(f"{ref} is still there" for ref, live in tools.cluster.live(going).items() if live)

    wait_until(obstacle, tools.monitor.policy.helm.timeout, tools.cluster)
