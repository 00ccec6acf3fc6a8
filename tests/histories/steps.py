"""Takes each kind of step on our side. An action returns None if it found nothing to act on."""

from __future__ import annotations

from collections.abc import Callable

from . import charts, labels, layers
from .evidence import Act
from .history import CONFIG, NAMESPACE, RESOURCE, SECRET, UNDO, WIDGETS, Item, Ref, Step, whole
from .plain import Done, flags_of
from .side import KEPT_BY_HAND, Side
from .stage import Stage
from .user import credits_of, run_task

_EDITS: dict[str, object] = {
    SECRET: {"data": {"note": "bWluZQ=="}},
    CONFIG: {"data": {"note": "mine"}},
    RESOURCE: {"spec": {"note": "mine", "backup": {"retention": "7d"}}},
}


def roll_back(step: Step, stage: Stage) -> Act | None:
    revisions = stage.ours.state.releases.get(step.releases[0].key, ())
    return run_task(step, stage, Act(revision=revisions[-1 - step.back].number)) if len(revisions) > step.back else None


def undo(step: Step, stage: Stage) -> Act | None:
    """A killed run gave no id, so the user looks that up in the history."""
    run = stage.ledger.to_undo(step)
    if not run:
        return None
    installed = set(map(whole, stage.ours.state.releases))
    are_installed = all(each.key in installed for each in step.releases)  # otherwise "last" is refused
    name = "last" if stage.ledger.is_last(run) and are_installed and step.salt % 3 else run.id
    if not name:
        found, releases = credits_of(stage), stage.ours.state.releases
        stored = ((key, x.number) for key in run.made for x in releases.get(key, ()) if x.uid == run.made[key][0].uid)
        name = next((credit.id for each in stored for credit in found.get(each, ())), None)
    if step.stack:
        can_be_named = step.has("instance") and run.step.has("instance") and not step.has("only")
    else:
        can_be_named = not stage.ledger.was_stacked(step.releases[0].key)
    act = Act(undoes=run, run=name or "", by_name=can_be_named and step.salt % 2 == 0)
    act.dropped = bool(stage.ledger.ever_listed(step.stack) & installed - step.listed)
    return run_task(step, stage, act) if name else None


def helm_upgrade(step: Step, stage: Stage) -> Act:
    release = step.releases[0]
    files = [f"--values={stage.target.file(tree)}" for tree in layers.of(step, release).values()]
    return _result(stage.helm.upgrade(release, step.has("take_ownership"), [*flags_of(step), *files]))


def helm_rollback(step: Step, stage: Stage) -> Act | None:
    key = step.releases[0].key
    revisions = stage.ours.state.releases.get(key, ())
    return _result(stage.helm.rollback(key, revisions[-1 - step.back].number)) if len(revisions) > step.back else None


def helm_uninstall(step: Step, stage: Stage) -> Act | None:
    key = step.releases[0].key
    return _result(stage.helm.uninstall(key)) if key in stage.ours.state.releases else None


def create_by_hand(step: Step, stage: Stage) -> Act | None:
    item, ref = _target(step)
    needs = {Ref(NAMESPACE, "", ref.namespace), *([WIDGETS] if ref.kind == RESOURCE else [])}
    if any(ref in side.state.objects for side in (stage.ours, stage.twin)):
        return None
    return _by_hand(stage, needs, lambda side: side.create(item, ref.namespace))


def edit_by_hand(step: Step, stage: Stage) -> Act | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.patch(ref, _EDITS[ref.kind])) if ref.kind in _EDITS else None


def keep_by_hand(step: Step, stage: Stage) -> Act | None:
    ref = _target(step)[1]
    marks = {"metadata": {"annotations": charts.KEEP, "labels": {KEPT_BY_HAND: "true"}}}
    return _by_hand(stage, {ref}, lambda side: side.patch(ref, marks))


def delete_by_hand(step: Step, stage: Stage) -> Act | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.delete(ref))


def label_by_hand(step: Step, stage: Stage) -> Act | None:
    ref = _target(step)[1]
    return _by_hand(stage, {ref}, lambda side: side.patch(ref, {"metadata": {"labels": labels.by_hand(step)}}))


ACTIONS: dict[str, Callable[[Step, Stage], Act | None]] = {
    "deploy": run_task,
    "absent": run_task,
    "rollback": roll_back,
    UNDO: undo,
    "helm upgrade": helm_upgrade,
    "helm rollback": helm_rollback,
    "helm uninstall": helm_uninstall,
    "hand create": create_by_hand,
    "hand edit": edit_by_hand,
    "hand keep": keep_by_hand,
    "hand delete": delete_by_hand,
    "hand label": label_by_hand,
}


def _result(done: Done) -> Act:
    return Act({"failed": bool(done.error), "msg": done.error})


def _target(step: Step) -> tuple[Item, Ref]:
    namespace, _, text = step.target.partition("/")
    item = Item.parse(text)
    return item, item.ref(namespace)


def _by_hand(stage: Stage, needs: set[Ref], act: Callable[[Side], None]) -> Act | None:
    """Acts on both sides, or on ours alone if the twin has lost what that needs."""
    if not needs <= set(stage.ours.state.objects):
        return None
    for side in (stage.ours, stage.twin):
        if needs <= set(side.state.objects):
            act(side)
            side.settle()
    return Act()
