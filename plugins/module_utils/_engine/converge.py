"""The engine: prepare, observe, decide, apply, report. A release is a stack of one.

Ansible ships this code as source, to be compiled on every run. So what an unchanged run does not need is imported
where it is used.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._cluster.cluster import connect
from .._errors import Failure
from .._helm.extra_args import absorb_extra_args
from .._records import stamp
from .._records.record import PASSING
from .._records.store import Store
from .._role.checksums import unchanged_files
from .._system.workbench import Workbench, cpu_count
from .capabilities import capabilities_digest
from .confirm import confirm
from .context import Context
from .decide import NONE, REPAIR
from .observe import find_drift, observe
from .ownership import mark_and_find_dropped
from .plan import Plan
from .prepare import Entry, prepare
from .progress import Progress
from .release import Policy, Release
from .report import Outcome, Result, entry_result, summary
from .schedule import run_in_order
from .takeover import foreign_operation


@dataclass(frozen=True)
class Stack:
    entries: Sequence[Mapping[str, Any]]  # each with all the options of a release
    parallel: int | None = None
    name: str | None = None
    only: Sequence[str] | None = None
    prune: bool = False
    instance: str | None = None
    defaults: Mapping[str, Any] | None = None  # the options under which a release that left the stack is removed


def converge(stack: Stack, options: Mapping[str, Any], bench: Workbench) -> tuple[Result, list[str]]:
    """The result, with one item of `releases` for each entry; and the errors of the releases that failed.

    `options` holds the group CLUSTER of `_ansible.options`, and progress_id.
    """
    parallel = cpu_count() if stack.parallel is None else stack.parallel
    if parallel < 1:
        raise Failure(f"parallel is {parallel}. Give 1 or more.")
    progress = Progress(options["progress_id"], bench)
    with connect(options, bench) as cluster:
        # A dead run's folder is what lets the next real run take its Lease at once, so a preview leaves it.
        context = Context(
            bench, cluster, Store(cluster), frozenset(() if bench.check_mode else bench.workspace.sweep())
        )
        with unchanged_files(options["checksums"] or {}):
            entries = prepare(stack.entries, stack.only, context)
        wanted = [release for entry in entries for release in entry.releases]
        strays = _strays(stack, entries, context)
        pruned, orphans = _sort_leftovers(stack, entries, strays, wanted, bench)
        plans = _plan([*wanted, *pruned], parallel, context)
        # Before the changes, while the cluster still shows what a failed revision left.
        diffs = _diffs(plans, context) if bench.diff else {}
        outcomes = _preview(plans, context) if bench.check_mode else _apply(plans, parallel, progress, context)
        errors = [f"Release {each.plan.release.key} failed: {each.error}" for each in outcomes.values() if each.error]
    for release, outcome in outcomes.items():
        for held in () if outcome.blocker else outcome.plan.held_crds:
            bench.warn(f"Release {release.key}: {held}")
    errors += [f"Release {each.plan.release.key} was {each.verdict}." for each in outcomes.values() if each.blocker]
    result: Result = {
        "changed": any(outcome.changed for outcome in outcomes.values()),
        "releases": [entry_result(entry, outcomes) for entry in entries],
        "orphans": [{"name": each.key.name, "namespace": each.key.namespace} for each in orphans],
        "summary": summary(list(outcomes.values())),
    }
    result["releases"] += [outcomes[release].result() for release in strays if release in outcomes]
    if bench.diff:
        result["diff"] = [each for release in diffs if outcomes[release].changed for each in diffs[release]]
    return result, errors


def _strays(stack: Stack, entries: list[Entry], context: Context) -> list[Release]:
    if not stack.name:
        if stack.prune:
            raise Failure("prune needs name, since only a named stack knows which releases it owns. Set name.")
        return []
    options = absorb_extra_args(stack.defaults) if stack.defaults else None
    return [
        Release(
            record.key,
            Policy.of(options, record.key.namespace) if options else Policy(),
            None,
            {name: value for name, value in record.labels.items() if name in stamp.MARKS},
        )
        for record in mark_and_find_dropped(stack.name, stack.instance, entries, context)
    ]


def _sort_leftovers(
    stack: Stack, entries: list[Entry], strays: list[Release], wanted: list[Release], bench: Workbench
) -> tuple[list[Release], list[Release]]:
    """Those to remove, once everything else has succeeded; and those that are only reported."""
    leftovers = [(release, stack.prune and stack.only is None) for release in strays]
    for entry in entries:
        prune = stack.prune or entry.options["prune"]
        leftovers += [(release, prune and stamp.UMBRELLA in release.marks) for release in entry.leftovers]
    pruned = [release for release, prune in leftovers if prune]
    orphans = [release for release, prune in leftovers if not prune]
    for release in pruned:
        release.needs.update(wanted)
        release.pruned = True
    for release in orphans:
        bench.warn(f"Release {release.key} is installed but no longer wanted. Remove it with prune or state: absent.")
    return pruned, orphans


def _plan(releases: list[Release], parallel: int, context: Context) -> dict[Release, Plan]:
    plans = {release: observe(release, context.store.history(release.key), context) for release in releases}
    if any(plan.action != NONE for plan in plans.values()):
        from .check import check_stack

        check_stack(plans, parallel, context)
    find_drift(list(plans.values()), context)
    return plans


def _diffs(plans: Mapping[Release, Plan], context: Context) -> dict[Release, list[dict[str, str]]]:
    from .diff import object_diffs

    return {release: object_diffs(plan, context) for release, plan in plans.items()}


def _preview(plans: Mapping[Release, Plan], context: Context) -> dict[Release, Outcome]:
    for release, plan in plans.items():
        latest = plan.history.latest
        if latest and latest.status in PASSING and not latest.claimed:
            note = foreign_operation(latest, release.policy.take_over_after, context)
            context.bench.warn(f"Release {release.key}: {note}")
    return {
        release: Outcome(plan, plan.history, plan.action != NONE, deleted=[x for x in plan.verdicts if not x.stays])
        for release, plan in plans.items()
    }


def _apply(plans: dict[Release, Plan], parallel: int, progress: Progress, context: Context) -> dict[Release, Outcome]:
    outcomes = {release: Outcome(plan, plan.history) for release, plan in plans.items()}

    def work(release: Release) -> bool:
        outcome, started, busy = outcomes[release], time.monotonic(), plans[release].action != NONE
        after_changes = any(outcomes[need].changed for need in release.needs)
        try:
            if after_changes and not busy and release.content and outcome.plan.capabilities:
                context.cluster.rediscover()
                busy = capabilities_digest(release.content, context.cluster) != outcome.plan.capabilities
            if busy:
                from .apply import Attempt

                progress.say(f"{release.key}: {outcome.plan.action} started")
                Attempt(outcome, plans, context).run(after_changes)
            if outcome.plan.action in (NONE, REPAIR):
                confirm(outcome.plan, context)
        except Exception as error:
            outcome.error = outcome.plan.describe(error)
        outcome.seconds = time.monotonic() - started
        if busy or outcome.error:
            progress.say(f"{release.key}: {outcome.verdict} after {outcome.seconds:.1f}s")
        return outcome.error is None

    for release, blocker in run_in_order({release: release.needs for release in plans}, work, parallel).items():
        outcomes[release].blocker = blocker.key
    return outcomes
