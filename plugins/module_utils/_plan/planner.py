"""Makes the plan for a stack: gather the facts, build each change, check it. It cannot write to the cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._base.errors import Failure, Warn, as_failure, combined
from .._base.threads import in_parallel
from .._change.changes import Changes, Deferred, Rendering, change_for
from .._change.decide import NEW_CAPABILITIES, NONE, UPGRADE
from .._change.facts import Facts
from .._crds.update import served_by
from .._helm.client import Helm
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._model.manifest import is_crd
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .._render.capabilities import asks_for
from .checks import Checker, double_claims
from .findings import with_stack_findings
from .hosts import foreign_host
from .namespace_labels import contested_labels, with_namespace_labels
from .observe import Observer, with_tests
from .patches import idle_patches
from .plan import Plan, ReleasePlan
from .prepare import prepare
from .secrets import without_secrets

Problem = tuple["Key | None", str]  # the key is None if the text names its releases


class Planner:
    def __init__(self, cluster: Cluster, store: Store, helm: Helm, warn: Warn, all_drift: bool) -> None:
        """With `all_drift`, a plan also has the edits that an upgrade will overwrite."""
        self._cluster, self._store, self._helm, self._warn = cluster, store, helm, warn
        self._all_drift = all_drift
        self._observer, self._checker = Observer(cluster, helm, warn), Checker(cluster, store, helm, warn)

    def plan(self, releases: Sequence[ReleaseSpec], parallel: int) -> Plan:
        """Fails with every problem that it finds in any release."""
        histories = (self._store.reread(x.key) if x.revision else self._store.history(x.key) for x in releases)
        facts = {each.key: self._observer.observe(each, history) for each, history in zip(releases, histories)}
        plans, problems = self._plan(facts, {}, parallel)
        if problems:
            raise combined(sorted(f"Release {key}: {text}" if key else text for key, text in problems))
        return plans

    def plan_returns(self, releases: Sequence[ReleaseSpec], parallel: int) -> tuple[Plan, dict[Key, str]]:
        """Plans the rollbacks after a failure. A problem holds up only its own release, which gets no plan."""
        facts: dict[Key, Facts] = {}
        refused: dict[Key, str] = {}
        for each in releases:
            try:
                facts[each.key] = self._observer.observe(each, self._store.reread(each.key))
            except Failure as error:
                refused[each.key] = str(error)
        for key, known in facts.items():
            facts[key] = known._replace(release=replace(known.release, needs=known.release.needs.difference(refused)))
        self._cluster.rediscover()
        plans, problems = self._plan(facts, {}, parallel)
        for key in facts:
            if key not in plans or any(each in (key, None) for each, _ in problems):
                refused[key] = "\n".join(text for each, text in problems if each in (key, None) or key not in plans)
        return {key: plan for key, plan in plans.items() if key not in refused}, refused

    def plan_again(self, release: ReleaseSpec, history: History, others: Changes) -> ReleasePlan:
        """Plans one release anew, because it or the cluster may have moved. The releases that it needs are done."""
        self._cluster.rediscover()
        plans, problems = self._plan({release.key: self._observer.observe(release, history)}, others, 1)
        if problems:
            raise combined(text for _, text in problems)
        return plans[release.key]

    def _plan(self, facts: dict[Key, Facts], others: Changes, parallel: int) -> tuple[Plan, list[Problem]]:
        """No release of `facts` has had its turn. The changes of the `others` stay as they are."""
        renderings, problems = self._render(facts, parallel)
        destination = self._cluster.kubeconfig.destination
        foreign = [(key, text) for key, each in facts.items() for text in foreign_host(each, destination, self._warn)]
        if foreign:  # on the wrong cluster, other problems would only mislead
            return {}, list(foreign)
        for key, each in facts.items():
            try:
                facts[key] = with_stack_findings(each, self._warn)
            except Failure as error:
                problems.append((None, str(error)))
        watched = [x for x in facts.values() if x.action == NONE or (x.action == UPGRADE and self._all_drift)]
        facts.update((each.key, each) for each in self._observer.with_drift(watched, renderings))

        final = with_namespace_labels(map(with_tests, facts.values()), others, self._cluster, self._warn)
        to_come = {each.key: change_for(each, renderings.get(each.key)) for each in final}
        changes = {**others, **to_come}
        checked = in_parallel(lambda each: self._checker.check(each, changes, to_come), to_come.values(), parallel)
        problems += [(plan.key, text) for plan, found in checked for text in found]
        problems += [(None, text) for text in double_claims(changes, to_come, self._cluster)]
        problems += [(None, text) for text in contested_labels(changes)]
        # A release that is planned again has had its patches judged, unless it did not render then.
        unjudged = {
            key: each for key, each in to_come.items() if key not in others or isinstance(others[key], Deferred)
        }
        problems += [(None, text) for text in idle_patches(unjudged, changes, self._cluster, self._helm, self._warn)]
        return {plan.key: plan for plan, _ in checked}, problems

    def _render(self, facts: dict[Key, Facts], parallel: int) -> tuple[dict[Key, Rendering], list[Problem]]:
        """Adds to the facts what it learns on the way."""
        renderings: dict[Key, Rendering] = {}
        problems: list[Problem] = []

        def render(known: Facts) -> None:
            needs = [facts[need] for need in known.release.needs if need in facts]
            to_come = any(each.action != NONE or each.release.waits for each in needs)
            try:
                learnt, rendering = prepare(known, to_come, self._cluster, self._store, self._helm, self._warn)
            except Exception as error:
                masked = without_secrets([str(as_failure(error))], change_for(known), self._cluster, self._helm)
                problems.append((known.key, masked[0]))
                return
            facts[known.key] = learnt
            if rendering:
                renderings[known.key] = rendering

        in_parallel(render, [each for each in facts.values() if each.action != NONE], parallel)
        gaining = [each for each in facts.values() if each.action == NONE and _gains_an_api(each.release, renderings)]
        outdated = [each._replace(observed=each.observed._replace(outdated=(NEW_CAPABILITIES,))) for each in gaining]
        in_parallel(render, outdated, parallel)
        return renderings, problems


def _gains_an_api(release: ReleaseSpec, renderings: Mapping[Key, Rendering]) -> bool:
    """Says whether a release that it needs brings an API that its chart asks for."""
    needs = (renderings[need] for need in release.needs if need in renderings)
    crds = [each for need in needs for each in need.crd_changes if is_crd(each.after)]
    coming = {version for each in crds for version, _ in served_by(each.after) - served_by(each.before or {})}
    return bool(coming and release.inputs and asks_for(release.inputs, coming))
