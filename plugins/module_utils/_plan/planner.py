"""Makes the plan for a stack: observe, decide, render, validate. It can read the cluster, but not write to it.

Ansible ships this code as source, to be compiled on every run. So what an unchanged run does not need is imported
where it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.errors import Warn, combined
from .._base.threads import in_parallel
from .._helm.client import Helm
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .decide import NEW_CAPABILITIES, NONE, UPGRADE
from .observe import Observer
from .plan import Plan, ReleasePlan


class Planner:
    def __init__(self, cluster: Cluster, store: Store, helm: Helm, warn: Warn, for_diff: bool = False) -> None:
        self._cluster, self._store, self._helm, self._warn, self._for_diff = cluster, store, helm, warn, for_diff
        self._observer = Observer(cluster, warn)

    def plan(self, releases: Sequence[ReleaseSpec], parallel: int) -> Plan:
        """Fails with every problem that it finds in any release."""
        plans = {each.key: self._observer.observe(each, self._store.history(each.key)) for each in releases}
        if any(plan.action != NONE for plan in plans.values()):
            plans = self._render_and_validate(plans, parallel)
        return self._with_drift(plans)

    def plan_again(self, release: ReleaseSpec, history: History, others: Plan) -> ReleasePlan:
        """Plans one release anew, with all checks, because it or the cluster has moved."""
        from .change import plan_change
        from .validate import validate

        self._cluster.rediscover()
        plan = self._observer.observe(release, history)
        plan = plan_change(plan, False, self._cluster, self._store, self._helm, self._warn)
        plan, problems = validate(plan, {**others, plan.key: plan}, self._cluster, self._store, self._warn)
        if problems:
            raise combined(problems)
        return self._with_drift({plan.key: plan})[plan.key]

    def _render_and_validate(self, observed: Plan, parallel: int) -> dict[Key, ReleasePlan]:
        from .change import plan_change
        from .validate import double_claims, gains_an_api, validate

        plans, problems = dict(observed), []

        def complete(plan: ReleasePlan) -> None:
            needs_changed = any(plans[need].action != NONE for need in plan.release.needs)
            try:
                plans[plan.key] = plan_change(plan, needs_changed, self._cluster, self._store, self._helm, self._warn)
            except Exception as error:
                problems.append(f"Release {plan.key}: {plan.describe(error)}")

        in_parallel(complete, [plan for plan in plans.values() if plan.action != NONE], parallel)
        gaining = [plan for plan in plans.values() if plan.action == NONE and gains_an_api(plan, plans)]
        outdated = [replace(each, observed=each.observed._replace(outdated=(NEW_CAPABILITIES,))) for each in gaining]
        in_parallel(complete, outdated, parallel)
        for key, plan in plans.items():
            plans[key], found = validate(plan, plans, self._cluster, self._store, self._warn)
            problems += found
        problems += double_claims(plans, self._cluster)
        if problems:
            raise combined(sorted(problems))
        return plans

    def _with_drift(self, plans: Plan) -> Plan:
        watched = [
            each for each in plans.values() if each.action == NONE or (each.action == UPGRADE and self._for_diff)
        ]
        return {**plans, **{plan.key: plan for plan in self._observer.with_drift(watched)}}
