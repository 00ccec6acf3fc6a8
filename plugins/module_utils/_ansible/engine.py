"""Takes the releases of any deployment or rollback through one path: plan, apply, report."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .._apply.all_or_none import execute_all_or_none
from .._apply.context import Run
from .._apply.executor import execute
from .._apply.keep_archives import keep_archives
from .._apply.outcome import Outcome
from .._apply.recorder import Recorder
from .._base.cpus import cpu_count
from .._base.errors import Failure, Warn
from .._change.decide import NONE
from .._health.mirror import Mirror
from .._health.rollout import unhealthy_objects
from .._health.rules import has_health
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._model.chart import LARGE_UMBRELLA
from .._model.hosts import Hosts
from .._model.manifest import objects_of
from .._model.record import PENDING, Key
from .._model.run_note import Author
from .._plan.all_or_none import refuse_early_removals, with_rollback_all
from .._plan.pending import foreign_operation
from .._plan.plan import Plan
from .._plan.planner import Planner
from .._plan.resolve import Stack
from .._review.required import RequiredPlan
from .controller import notes_in
from .description import object_names
from .entry import Task
from .outcome_table import outcome_table
from .plans import diff_of, review_all, save
from .progress import Progress
from .requests import Options, checked_parallel, plan_destination
from .results import Outcomes, Result, stack_result


class Engine(NamedTuple):
    task: Task
    cluster: Cluster
    store: Store
    parallel: int
    progress: Progress
    required: RequiredPlan | None
    destination: Path | None  # of the saved plan

    def converge(self, stack: Stack, author: Author) -> tuple[Result, Outcomes]:
        """In check mode, and for a saved plan, it stops before the first write."""
        task, cluster, store, parallel, progress, required, destination = self
        options, helm, warn = task.options, task.helm, task.warn
        previews, reviewed = task.check_mode or bool(destination), task.diff or bool(destination)
        planner = Planner(cluster, store, helm, warn, all_drift=reviewed or bool(required))
        for line in _too_large(stack, store):
            progress.say(line)
            warn(line)
        plan, reviews, saved = _plan(stack, planner, options, parallel), [], {}
        if required:
            required.require(plan)
        if options["secret_values"]:
            task.spare(object_names(plan.values()))
        if reviewed:  # now, while the cluster still shows what a failed revision left
            reviews = review_all(plan, task, cluster, parallel)
            saved = {"plan": save(reviews, stack, destination, task, cluster)} if destination else {}
        if previews or all(each.change.is_idle for each in plan.values()):
            outcomes, run_id = _preview(plan, cluster, warn), None
        else:
            changes, mirror = {key: each.change for key, each in plan.items()}, Mirror(cluster, follow=True)
            recorder = Recorder(author._replace(undoes=stack.undoes), plan, cluster)
            run = Run(changes, planner, required, cluster, store, helm, warn, mirror, progress.say, recorder)
            carry_out = execute_all_or_none if options["rollback_all_on_failure"] else execute
            outcomes = carry_out(plan, run, parallel)
            run_id = recorder.finish(outcomes)
        if not previews:
            keep_archives(stack, outcomes, cluster, store)
        outcomes = _with_health(outcomes, cluster)
        for key, outcome in outcomes.items():
            for held in outcome.held_crds:
                warn(f"Release {key}: {held}")
        result = {**stack_result(stack, outcomes), "cluster": cluster.kubeconfig.destination._asdict(), **saved}
        result["run"] = run_id
        result["summary"] = outcome_table(outcomes.values(), cluster.kubeconfig.destination, previews)
        if task.diff:
            drifted = {key for key, each in plan.items() if each.action == NONE and each.change.all_drift}
            shown = [x for x in reviews if outcomes[x.plan.key].changed or x.plan.key in drifted]
            result["diff"] = diff_of(shown, stack, task, cluster)
        return result, outcomes


@contextmanager
def started(task: Task) -> Iterator[Engine]:
    """Checks the options of the whole run, and connects to the cluster."""
    options = task.options
    parallel = cpu_count() if options["parallel"] is None else checked_parallel(options["parallel"])
    destination, progress = plan_destination(options), Progress(options, task.helm.runner)
    with task.connect() as cluster:
        # A dead run's folder is what lets the next real run take its Lease at once, so a preview leaves it.
        if not (task.check_mode or destination):
            task.helm.workspace.sweep()
        store = Store(cluster)
        yield Engine(task, cluster, store, parallel, progress, _required(task, cluster, store), destination)


def hosts_of(options: Options) -> Hosts:
    given = notes_in(options).get("hosts", {})
    return Hosts(tuple(given.get("own") or ()), tuple(given.get("others") or ()), options.get("instance"))


def _plan(stack: Stack, planner: Planner, options: Options, parallel: int) -> Plan:
    hosts = hosts_of(options)
    releases = [replace(each, hosts=hosts) for each in stack.releases]
    if not options["rollback_all_on_failure"]:
        return planner.plan(releases, parallel)
    plan = planner.plan(list(map(with_rollback_all, releases)), parallel)
    refuse_early_removals(plan)
    return plan


def _too_large(stack: Stack, store: Store) -> Iterator[str]:
    """These lines must show before the work, which may seem to hang."""
    for each in stack.releases:
        count = each.inputs.chart.count if each.inputs and not each.inputs.umbrella else 0
        if count < LARGE_UMBRELLA:
            continue
        record = store.history(each.key).deployed
        if not (record and record.stamp and record.stamp.fingerprint == each.fingerprint):
            yield (
                f"Release {each.key}: Helm is about to get an umbrella of {count} charts whole, which can take many "
                "minutes and overflow its record. For a new release, set split (app_helm_split in the role)."
            )


def _required(task: Task, cluster: Cluster, store: Store) -> RequiredPlan | None:
    source = task.options["require_plan"]
    if source is None:
        return None
    is_path = isinstance(source, str) and not source.lstrip().startswith("{")
    return RequiredPlan(task.input_path(source) if is_path else source, cluster, store)


def _preview(plan: Plan, cluster: Cluster, warn: Warn) -> dict[Key, Outcome]:
    for key, each in plan.items():
        latest = each.history.latest
        if latest and latest.status in PENDING and not latest.claimed:
            warn(f"Release {key}: {foreign_operation(latest, each.release.policy.take_over_after, cluster.api.now())}")
    return {key: Outcome.expected(each) for key, each in plan.items()}


def _with_health(outcomes: dict[Key, Outcome], cluster: Cluster) -> dict[Key, Outcome]:
    """Reads only the objects that neither a wait nor the search for drift has seen as they now are."""
    known, mirror = dict(outcomes), Mirror(cluster, follow=False)
    with suppress(Failure):  # a cluster that is down leaves the health unknown
        records = {key: x.history.current for key, x in known.items() if x.unhealthy is None and x.history.current}
        objects = {key: cluster.identify(objects_of(x.manifest), key.namespace) for key, x in records.items()}
        live = cluster.live(pair for pairs in objects.values() for pair in pairs if has_health(pair[0]))
        for key, pairs in objects.items():
            found = unhealthy_objects(dict(pairs), live, known[key].plan.release.policy.drift_ignore, mirror)
            known[key] = replace(known[key], unhealthy=found)
    return known
