"""Does with the collection what a user would for one step: saves a plan, runs the task, and follows its advice."""

from __future__ import annotations

import json
import time
from dataclasses import replace
from functools import partial

from tools import pairings

from . import arguments, inventory, product, role
from .arguments import Task
from .conductor import Conductor
from .evidence import ADVICE, Act, Credit
from .history import UNDO, Step, whole
from .product import Reply, Result
from .stage import Stage

_MOST_REFUSALS = 3


def run_task(step: Step, stage: Stage, act: Act | None = None) -> Act:
    """After a refusal that prints a line for allow_deletes, the user adds that line and runs the task again."""
    act, before = act or Act(), stage.ours.state
    for _ in range(_MOST_REFUSALS + 1):
        if step.has("saved_plan"):
            _run(step, stage, act, saves=True)
            act.dry_runs.append(("saving the plan", stage.ours.state))
        if not (step.has("saved_plan") and act.result.get("failed")):
            _run(step, stage, act)
        advice = ADVICE.findall(str(act.result.get("msg"))) if act.result.get("failed") else []
        given = set(arguments.allowed_deletes(step, act.named))
        named = sorted({name for line in advice for name in json.loads(line)} - given)
        # Advice that follows a failure is for the way back, and no refusal.
        if not named or (step.has("rollback_all") and stage.ours.state.revised_since(before)):
            break
        act.dry_runs.append(("a refusal", stage.ours.state))
        act.named += named
    act.allowed = [*act.named]
    return act


def repeat(step: Step, stage: Stage, first: Act) -> Result:
    """Runs the same task again, with the same plan and another record. Its output is added to the first one's."""
    again = Act(named=first.allowed, revision=first.revision, run=first.run, by_name=first.by_name)
    _run(replace(_without(step, "kill", "parallel"), note="a repeat"), stage, again)
    first.output += again.output
    return again.result


def on_helm_3(step: Step, stage: Stage, first: Act) -> Result:
    helm = next(each.helm for each in pairings.selected() if each.major == 3)
    plain = _without(step, "role", "saved_plan", "kill")
    module, options = arguments.task(plain, stage.target, first.allowed)
    reply = _run_module(Task(module, {**options, "binary_path": str(helm)}), plain, stage, _Bystander(plain, stage))
    stage.ours.settle()
    return reply.result


def credits_of(stage: Stage) -> dict[tuple[str, int], list[Credit]]:
    """Returns the runs that the playbook `history` would show for each revision."""
    keys = (key.split("/") for key in sorted(set(map(whole, stage.ours.state.releases))))
    releases = [{"namespace": stage.ours.namespace(namespace), "name": name} for namespace, name in keys]
    if not releases:
        return {}
    result = product.run("_history", {"releases": releases}, stage.environment, lambda: None).result
    if result.get("failed"):
        raise RuntimeError(f"The history could not be read: {result}")
    found: dict[tuple[str, int], list[Credit]] = {}
    for run in result["runs"]:
        for change in run["changes"]:
            key = f"{change['namespace']}/{change['name']}".removeprefix(f"{stage.ours.prefix}-")
            for number in change["revisions"]:
                found.setdefault((key, number), []).append(Credit(run["type"], run["id"], run["record"]))
    return found


class _Bystander:
    """Does the controllers' part while a run lasts, and the conductor's."""

    def __init__(self, step: Step, stage: Stage, conducts: bool = False) -> None:
        self._side, self._namespaces = stage.ours, {release.namespace for release in step.releases}
        self._next_look = time.monotonic() + 1
        self.conductor = Conductor(stage.programs, step if conducts else None, self._pending)

    def __call__(self) -> None:
        self.conductor.look()
        if time.monotonic() > self._next_look:
            self._side.write_statuses(self._namespaces)
            self._next_look = time.monotonic() + 0.7

    def _pending(self) -> set[str]:
        return self._side.pending(self._namespaces)


def _run(step: Step, stage: Stage, act: Act, saves: bool = False) -> None:
    if step.action == "rollback":
        task = arguments.rollback_task(step, stage.target, act.revision, act.named)
    elif step.action == UNDO and not step.has("role"):
        task = arguments.undo_task(step, stage.target, act.run, act.by_name, act.named)
    else:
        task = arguments.task(step, stage.target, act.named)
    bystander = _Bystander(step, stage, conducts=not saves)
    run = partial(_run_role, undo=act.run) if step.has("role") else _run_module
    with bystander.conductor as conductor:
        reply = run(task, step, stage, bystander, saves)
    stage.ours.settle()
    plans = sorted((stage.target.folder / "plans").glob("*")) if saves else []
    act.result, act.killed = reply.result, conductor.killed
    act.output += "\n".join([reply.output, conductor.commands, *(path.read_text() for path in plans)])


def _run_module(task: Task, step: Step, stage: Stage, bystander: _Bystander, saves: bool = False) -> Reply:
    plan = stage.target.folder / "plans" / "plan.json"
    plan.parent.mkdir(exist_ok=True)
    modes = {"_ansible_check_mode": step.has("check"), "_ansible_diff": step.diff, "_ansible_module_name": task.module}
    options = {**arguments.with_plan(task, step, plan, saves), **modes}
    return product.run(task.module, options, stage.environment, bystander)


def _run_role(
    task: Task, step: Step, stage: Stage, bystander: _Bystander, saves: bool = False, undo: str = ""
) -> Reply:
    folder, words = inventory.write(step, task, stage.target, stage.pairing.python)
    if saves:
        words.append("chartlayers.helm.plan")
    else:
        words += ["chartlayers.helm.rollback", "-e", f"app_undo={undo}"] if undo else ["play.yml"]
        words += [*(["--diff"] if step.diff else []), *(["--check"] if step.has("check") else [])]
        words += ["-e", "app_require_plan=true"] if step.has("saved_plan") else []
    return role.run(stage.pairing, folder, words, stage.environment, bystander)


def _without(step: Step, *options: str) -> Step:
    return replace(step, options=tuple(option for option in step.options if option not in options))
