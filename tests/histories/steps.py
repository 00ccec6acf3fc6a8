"""Takes each kind of step on our side. An action returns a module's result, or None if it found nothing to act on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import charts, product
from .history import CONFIG, NAMESPACE, RESOURCE, SECRET, WIDGETS, Item, Ref, Release, Step
from .plain import Done, PlainHelm
from .product import Result
from .side import Side

_EDITS: dict[str, object] = {
    SECRET: {"data": {"note": "bWluZQ=="}},
    CONFIG: {"data": {"note": "mine"}},
    RESOURCE: {"spec": {"note": "mine", "backup": {"retention": "7d"}}},
}


@dataclass(frozen=True)
class Stage:
    ours: Side
    twin: Side
    helm: PlainHelm  # It acts on our side.
    environment: Mapping[str, str]
    folder: Path


def run_module(step: Step, stage: Stage, other_helm: Path | None = None) -> Result:
    entries = [_entry(release, step, stage) for release in step.releases]
    name, arguments = "helm_install", entries[0]
    if step.stack:
        stack = f"{stage.ours.prefix}-{step.stack.partition('@')[0]}"
        # One release at a time makes a history repeatable.
        name, arguments = "helm_stack", {"name": stack, "releases": entries, "prune": "prune" in step.options}
    arguments |= {"state": "absent" if step.action == "absent" else "present", "parallel": 1}
    arguments |= {"_ansible_check_mode": "check" in step.options, "_ansible_module_name": name}
    arguments |= {"_ansible_diff": True, "diff_detail": "full"} if product.validates() else {}
    arguments |= {"binary_path": str(other_helm)} if other_helm else {}
    waits = "rollback_on_failure" in step.options and "check" not in step.options
    waiting = {release.namespace for release in step.releases if waits}
    result = product.run(name, arguments, stage.environment, lambda: stage.ours.bind_volumes(waiting))
    stage.ours.settle()
    return result


def roll_back(step: Step, stage: Stage, revision: int | None = None) -> Result | None:
    """A repeat names the `revision` of the first run, which is by then further back."""
    release = step.releases[0]
    revisions = stage.ours.state.releases.get(release.key, ())
    if len(revisions) <= step.back or not product.has("release_rollback"):
        return None
    revision = revision or revisions[-1 - step.back].number
    arguments = {"name": release.name, "namespace": stage.ours.namespace(release.namespace), "revision": revision}
    modes = {"_ansible_check_mode": "check" in step.options, "_ansible_diff": True}
    result = product.run("release_rollback", {**arguments, **modes}, stage.environment, lambda: None)
    stage.ours.settle()
    return {**result, "target": revision}


def repeat(step: Step, stage: Stage, first: Result) -> Result:
    return (roll_back(step, stage, first["target"]) if step.action == "rollback" else run_module(step, stage)) or {}


def helm_upgrade(step: Step, stage: Stage) -> Result:
    return _result(stage.helm.upgrade(step.releases[0], "take_ownership" in step.options))


def helm_rollback(step: Step, stage: Stage) -> Result | None:
    key = step.releases[0].key
    revisions = stage.ours.state.releases.get(key, ())
    return _result(stage.helm.rollback(key, revisions[-1 - step.back].number)) if len(revisions) > step.back else None


def helm_uninstall(step: Step, stage: Stage) -> Result | None:
    key = step.releases[0].key
    return _result(stage.helm.uninstall(key)) if key in stage.ours.state.releases else None


def create_by_hand(step: Step, stage: Stage) -> Result | None:
    item, ref = _target(step)
    needs = {Ref(NAMESPACE, "", ref.namespace), *([WIDGETS] if ref.kind == RESOURCE else [])}
    if any(ref in side.state.objects for side in (stage.ours, stage.twin)):
        return None
    return _by_hand(stage, needs, lambda side: side.create(item, ref.namespace))


def edit_by_hand(step: Step, stage: Stage) -> Result | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.patch(ref, _EDITS[ref.kind])) if ref.kind in _EDITS else None


def keep_by_hand(step: Step, stage: Stage) -> Result | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.patch(ref, {"metadata": {"annotations": charts.KEEP}}))


def delete_by_hand(step: Step, stage: Stage) -> Result | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.delete(ref))


ACTIONS: dict[str, Callable[[Step, Stage], Result | None]] = {
    "deploy": run_module,
    "absent": run_module,
    "rollback": roll_back,
    "helm upgrade": helm_upgrade,
    "helm rollback": helm_rollback,
    "helm uninstall": helm_uninstall,
    "hand create": create_by_hand,
    "hand edit": edit_by_hand,
    "hand keep": keep_by_hand,
    "hand delete": delete_by_hand,
}


def _entry(release: Release, step: Step, stage: Stage) -> dict[str, Any]:
    left_out = {"check", "prune", *([] if product.lists_deletes() else ["protect_data"])}
    entry: dict[str, Any] = {"name": release.name, "namespace": stage.ours.namespace(release.namespace)}
    entry |= {option: True for option in step.options if option not in left_out}
    entry["timeout"] = "60s"  # The server closes the tester's connection when that has been idle for 90 seconds.
    if release.split:
        entry |= {"split": True, "prune": step.action == "deploy"}
    if step.action == "deploy":
        chart = charts.write(release, stage.ours.prefix, stage.folder, awkward=product.validates())
        entry |= {"chart": str(chart), "create_namespace": True}
        # The dry run would foresee this failure, and Helm would never get halfway.
        entry |= {"server_validation": False} if release.fails == "amid" and product.validates() else {}
    return entry


def _result(done: Done) -> Result:
    return {"failed": bool(done.error), "msg": done.error}


def _target(step: Step) -> tuple[Item, Ref]:
    namespace, _, text = step.target.partition("/")
    item = Item.parse(text)
    return item, item.ref(namespace)


def _by_hand(stage: Stage, needs: set[Ref], act: Callable[[Side], None]) -> Result | None:
    """Acts on both sides, or on ours alone if the twin has lost what that needs."""
    if not needs <= set(stage.ours.state.objects):
        return None
    for side in (stage.ours, stage.twin):
        if needs <= set(side.state.objects):
            act(side)
            side.settle()
    return {}
