"""Runs stack_rollback: its options become a request, and the deployment's own path does the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .._apply.give_back import give_back
from .._base.errors import Failure
from .._base.text import one_line
from .._model.manifest import Ref
from .._model.record import Key
from .._model.request import ReleaseRequest
from .._model.run_note import UNDO
from .._plan.give_back import still_taken
from .._plan.undo import Undo, UndoRequest, resolve_undo
from .._review.review import prepared
from .engine import Engine, started
from .entry import Task
from .nested import stack_entries, stack_entry
from .options import OPERATION, RUN
from .recording import author_of
from .requests import release_request
from .results import Outcomes, Result, unless_failed
from .run_report import run_report
from .selection import selected

SHARED = ("namespace", "server_validation", *OPERATION)  # the task's own options, which are defaults for its entries
_RETURNED = (
    *("changed", "failed", "name", "namespace", "action", "revision", "status", "chart", "chart_version"),
    *("app_version", "health", "unhealthy", "drift", "deletes", "not_validated", "msg", "blocked_by"),
)


def undo_run(task: Task) -> Result:
    options = {**{name: option.get("default") for name, option in RUN.items()}, **task.options}
    if not options["undo"].strip():
        raise Failure(
            "undo is empty. Give the id of a run, or last. A deployment that returns no run made no revision."
        )
    if not (options["name"] or options["releases"]):
        raise Failure("Neither name nor releases is set. Name the stack, or the release.")
    author = author_of(options, task.warn, UNDO)
    with started(task._replace(options=options)) as engine:
        request = _request(task, author.host, engine.cluster.kubeconfig.namespace)
        undo = resolve_undo(request, engine.cluster, engine.store, task.check_mode, task.warn)
        stack, outcomes = engine.converge(undo.stack, author)
        given_back, errors = _give_back(undo, outcomes, engine)
    has_work = bool(given_back or errors) or any(each.changed or each.error for each in outcomes.values())
    lines = [_heading(undo, has_work), *undo.remarks, *given_back]
    result = {name: stack[name] for name in ("cluster", "run")}
    result.update(
        changed=stack["changed"] or bool(given_back),
        undone=undo.run.id,
        remarks=undo.remarks,
        releases=[{name: each[name] for name in _RETURNED if name in each} for each in stack["releases"]],
        summary=[*map(one_line, lines), *(stack["summary"] if outcomes else ())],
    )
    if stack.get("diff"):
        result["diff"] = [prepared("Run", [*lines, ""]).entry, *stack["diff"]]
    return unless_failed(result, outcomes, errors)


def _give_back(undo: Undo, outcomes: Outcomes, engine: Engine) -> tuple[list[str], list[str]]:
    """Returns a sentence for each object that returns, and the errors."""
    task, cluster, store = engine.task, engine.cluster, engine.store
    lines: list[str] = []
    errors = []
    for taking, timeout in undo.takings.items():
        taker = outcomes.get(taking.taker)
        if taker and (taker.blocker or (taker.error and not taker.is_unready)):
            continue  # a release that could not go back still runs with what it took
        try:
            if task.check_mode:
                refs: Iterator[Ref] = (x.ref for x in still_taken(taking, store.reread(taking.giver), cluster, store))
            else:
                refs = give_back(taking, timeout, cluster, store, task.warn)
            lines.extend(f"{ref} returns to release {taking.giver}." for ref in refs)
        except Failure as error:
            errors.append(f"What {taking.taker} took from {taking.giver} was not given back: {error}")
    return lines, errors


def _request(task: Task, host: str | None, default_namespace: str) -> UndoRequest:
    options, files = task.options, task.helm.files
    defaults = {name: options[name] for name in SHARED}
    entries = stack_entries(options["releases"] or (), defaults)
    # A disabled entry may name another environment's release, and gives way to an enabled one of its name.
    keyed = [(release_request(each, default_namespace, files, False).key, each) for each in entries]
    listed = dict(sorted(keyed, key=lambda pair: pair[1]["enabled"]))

    def requests(recorded: Collection[Key]) -> dict[Key, ReleaseRequest]:
        others = {
            key: stack_entry(key._asdict(), defaults, "The task") for key in sorted(recorded) if key not in listed
        }
        pairs = [(key, {**each, "state": "present"}) for key, each in {**listed, **others}.items()]
        chosen = selected(pairs, options["only"])
        return {key: release_request(each, default_namespace, files, on) for (key, each), on in zip(pairs, chosen)}

    return UndoRequest(
        run=options["undo"].strip(),
        name=options["name"],
        instance=options["instance"],
        host=host,
        namespace=options["namespace"] or default_namespace,
        listed=[key for key, each in listed.items() if each["enabled"]],
        wanted=[key for key, each in listed.items() if each["enabled"] and each["state"] != "absent"],
        disabled={key for key, each in listed.items() if not each["enabled"]},
        has_only=any(each["only"] is not None for each in (options, *entries)),
        requests=requests,
    )


def _heading(undo: Undo, has_work: bool) -> str:
    report: Mapping[str, Any] = run_report(undo.run)
    about = [f"{report['started'][:19].replace('T', ' ')} UTC", *(f"{k}={v}" for k, v in report["record"].items())]
    if report["user"]:
        about.insert(0, f"by {report['user']}")
    run = f"{undo.run.id} ({', '.join(about)})"
    if has_work:
        return f"Undoing run {run}."
    return f"Nothing is left to undo of run {run}. To go further back, name an earlier run."
