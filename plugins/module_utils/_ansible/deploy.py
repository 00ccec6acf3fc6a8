"""Runs helm_install and helm_stack: resolve, plan, apply, report. A release is a stack of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .._apply.outcome import Outcome
from .._base.errors import Failure, Warn, gather
from .._base.threads import cpu_count
from .._files.checksums import unchanged_files
from .._helm.store import Store
from .._kube.cluster import Cluster, connect
from .._model.record import PENDING, Key
from .._model.request import StackRequest
from .._plan.decide import NONE
from .._plan.pending import foreign_operation
from .._plan.plan import Plan
from .._plan.planner import Planner
from .._plan.resolve import resolve
from .entry import Task
from .progress import Progress
from .requests import Options, connection_of, release_request
from .results import Result, errors_of, stack_result


def deploy(task: Task, entries: Sequence[Options], request: StackRequest) -> tuple[Result, list[str]]:
    """Returns the result, with an item of `releases` for each entry; and the errors of the releases that failed."""
    options, helm, warn = task.options, task.helm, task.warn
    parallel = cpu_count() if options["parallel"] is None else options["parallel"]
    if parallel < 1:
        raise Failure(f"parallel is {parallel}. Give 1 or more.")
    progress = Progress(options["progress_id"], helm.runner)
    with connect(connection_of(options), helm.path, helm.runner, warn) as cluster:
        # A dead run's folder is what lets the next real run take its Lease at once, so a preview leaves it.
        dead_runs = frozenset(() if task.check_mode else helm.workspace.sweep())
        store = Store(cluster)
        releases = gather(partial(release_request, x, cluster.kubeconfig.namespace, request.only) for x in entries)
        with unchanged_files(options["checksums"] or {}):
            stack = resolve(replace(request, releases=tuple(releases)), store, helm, warn)
        planner = Planner(cluster, store, helm, warn, task.diff)
        plan = planner.plan(stack.releases, parallel)
        diffs = (
            _diffs(plan, cluster) if task.diff else None
        )  # while the cluster still shows what a failed revision left
        if task.check_mode or not any(each.steps for each in plan.values()):
            outcomes = _preview(plan, cluster, warn)
        else:
            from .._apply.executor import execute
            from .._apply.operation import Run

            outcomes = execute(Run(dict(plan), planner, cluster, store, helm, warn, dead_runs), parallel, progress.say)
    for key, outcome in outcomes.items():
        for held in () if outcome.blocker else outcome.plan.held_crds:
            warn(f"Release {key}: {held}")
    return stack_result(stack, outcomes, diffs), errors_of(outcomes)


def _diffs(plan: Plan, cluster: Cluster) -> dict[Key, list[dict[str, str]]]:
    from .._plan.diff import object_diffs

    return {key: object_diffs(each, cluster) for key, each in plan.items()}


def _preview(plan: Plan, cluster: Cluster, warn: Warn) -> dict[Key, Outcome]:
    for key, each in plan.items():
        latest = each.history.latest
        if latest and latest.status in PENDING and not latest.claimed:
            warn(f"Release {key}: {foreign_operation(latest, each.release.policy.take_over_after, cluster.api.now())}")
    return {key: Outcome(each, each.history, each.action != NONE, each.deletes) for key, each in plan.items()}
