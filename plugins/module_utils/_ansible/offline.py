"""Runs render_info: the deployment's own steps, up to the plan, on a cluster that is only assumed."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from .._base.cpus import cpu_count
from .._base.errors import Failure, gather
from .._base.text import one_line
from .._base.threads import in_parallel
from .._base.yaml.writer import write_document
from .._explain.report import explain, with_variables
from .._helm.store import Store
from .._model.record import Key
from .._model.release import ReleaseSpec
from .._model.request import ReleaseRequest, StackRequest
from .._offline.apis import Apis
from .._offline.cluster import AssumedCluster, assume
from .._offline.described import described
from .._offline.first_install import first_install
from .._offline.shown import Shown
from .._plan.resolve import Stack, StackEntry, resolve
from .._stack.needs import earlier_entries
from .._stack.selectors import selects
from .controller import NOTES, notes_in
from .entry import Task
from .located import located
from .nested import stack_entries
from .requests import Options, checked_parallel, release_requests

T = TypeVar("T")


class Resolved(NamedTuple):
    stack: Stack  # with the releases that the selected ones need
    selected: set[Key]


def render(task: Task) -> dict[str, Any]:
    """The task's options are not yet `located`."""
    options, helm = task.options, task.helm
    parallel = cpu_count() if options["parallel"] is None else checked_parallel(options["parallel"])
    apis = Apis.of(options["kube_version"], options["api_versions"] or ())
    with assume(apis, helm) as cluster:
        if "variables" in notes_in(options):  # the playbook `compare` stops before anything is rendered
            _, entries = _with_all_problems(task, cluster, partial(_described, task))
            return {"changed": False, NOTES: {"entries": entries}}

        def installed(resolved: Resolved) -> list[Shown]:
            releases = first_install(resolved.stack.releases, cluster, Store(cluster), helm, task.warn, parallel)
            return [each for each in releases if each.release.key in resolved.selected]

        resolved, releases = _with_all_problems(task, cluster, installed)
    if notes_in(options).get("as_text"):
        absent = [each.key for each in resolved.stack.releases if each.key in resolved.selected and not each.inputs]
        texts = [{**_named(each), "text": _text(each), "count": len(each.objects)} for each in releases]
        is_whole = all(x.request.split.only is None for x in resolved.stack.entries) and options["only"] is None
        answer = {"releases": texts, "absent": absent, "is_whole": is_whole, "kube_version": apis.version}
        return {"changed": False, NOTES: answer}

    def final_values(shown: Shown) -> Any:
        return explain(lambda: shown.inputs, False, False, (), helm, lambda values: values, shown.held)["final_values"]

    values = in_parallel(final_values, releases, parallel)
    results = [
        {**_named(each), "objects": [item for _, item in each.objects], "final_values": seen}
        for each, seen in zip(releases, values)
    ]
    return {"changed": False, "releases": results, "kube_version": apis.version}


def _named(shown: Shown) -> dict[str, Any]:
    chart = shown.inputs.chart
    return {**shown.release.key._asdict(), "chart": chart.name, "chart_version": chart.version, "notes": shown.notes}


def _text(shown: Shown) -> str:
    return "---\n".join(f"# Source: {one_line(source)}\n{write_document(item)}" for source, item in shown.objects)


def _described(task: Task, resolved: Resolved) -> list[dict[str, Any]]:
    """Returns one item for each selected entry, however many releases it has."""

    def describe(index: int) -> list[dict[str, Any]]:
        entry = resolved.stack.entries[index]
        inputs = next((x.inputs for x in entry.releases if x.key in resolved.selected and x.inputs), None)
        if inputs is None:
            return []
        sources = entry.request.sources
        notes = notes_in(task.options)
        inline = notes["layers_of_values"].get(entry.request.key.name, ())
        by_variable = partial(with_variables, {**notes["variables"], "values": inline}, sources.section)
        is_locked = bool(sources.chart.lock and sources.chart.lock.pins.chart)
        about = {"index": index, **entry.request.key._asdict(), "is_locked": is_locked}
        return [{**about, **described(inputs, entry.split, by_variable, task.helm)}]

    steps = (partial(describe, index) for index in range(len(resolved.stack.entries)))
    return [each for found in gather(steps, in_parallel) for each in found]


def _with_all_problems(task: Task, cluster: AssumedCluster, work: Callable[[Resolved], T]) -> tuple[Resolved, T]:
    """A deployment stops at the first stage that has problems. Here each entry gets as far as it can."""
    try:
        resolved = resolve_offline(task, task.options, cluster)
    except Failure:
        entries = task.options["releases"]
        readable = in_parallel(partial(_is_readable, task, cluster), entries)

        def attempt(enabled: Container[int]) -> None:
            chosen = [each if index in enabled else _disabled(each) for index, each in enumerate(entries)]
            work(resolve_offline(task, {**task.options, "releases": chosen}, cluster))

        groups = [[index] for index, is_readable in enumerate(readable) if not is_readable]
        groups.append([index for index, is_readable in enumerate(readable) if is_readable])
        gather(partial(attempt, each) for each in groups)
        raise
    return resolved, work(resolved)


def _is_readable(task: Task, cluster: AssumedCluster, entry: Options) -> bool:
    defaults = {**(task.options["defaults"] or {}), "needs": []}
    alone = {**task.options, "releases": [{**entry, "needs": []}], "defaults": defaults, "only": None}
    try:
        resolve_offline(task, alone, cluster)
    except Failure:
        return False
    return True


def _disabled(entry: Options) -> Options:
    """It keeps its place, and all that `needs` and `only` may know it by."""
    known_by = ("name", "release_name", "namespace", "release_namespace", "labels", "chart")
    return {**{option: entry[option] for option in known_by if option in entry}, "enabled": False}


def resolve_offline(task: Task, given: Options, cluster: AssumedCluster) -> Resolved:
    """A release renders differently after those that it needs, so they are resolved too, whatever `only` says."""
    helm, options = task.helm, located(dict(given), task.helm)
    secrets = options["secret_values"] or ()
    entries = stack_entries(options["releases"], options["defaults"] or {}, options["state"])

    def requests_for(only: Sequence[str] | None) -> tuple[ReleaseRequest, ...]:
        return release_requests(entries, cluster.kubeconfig.namespace, only, secrets, helm.files)

    asked = wider = requests_for(options["only"])
    if options["only"] is not None:
        earlier = earlier_entries(asked)
        wider = requests_for([*options["only"], *(str(key) for x in asked if x.selected for key in earlier[x.key])])
    request = StackRequest(
        tuple(map(_with_earlier_waves, wider)), options["name"], options["instance"], prune=options["prune"]
    )
    with helm.files.unchanged():
        stack = resolve(request, Store(cluster), helm, task.warn)
    chosen = [(entry, own) for entry, own in zip(stack.entries, asked) if own.selected]
    return Resolved(stack, {x.key for entry, own in chosen for x in entry.releases if _is_chosen(x, entry, own)})


def _with_earlier_waves(request: ReleaseRequest) -> ReleaseRequest:
    split = request.split
    if split.only is None:
        return request
    first = (request.key.name, *(name for wave in split.order for name in wave))
    return replace(request, split=replace(split, only=(*split.only, *first)))


def _is_chosen(release: ReleaseSpec, entry: StackEntry, request: ReleaseRequest) -> bool:
    if not entry.split or request.split.only is None:
        return True
    name = release.key.name
    return any(selects(each, (name, name.removeprefix(f"{request.key.name}-")), {}) for each in request.split.only)
