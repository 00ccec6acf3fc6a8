"""Makes the plan for a stack: observe, decide, render, validate. It can read the cluster, but not write to it.

Ansible ships this code as source, to be compiled on every run. So what an unchanged run does not need is imported
where it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Optional

from .._base.errors import Failure, Warn, as_failure, combined
from .._base.threads import in_parallel
from .._helm.client import Helm
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec
from .._model.secrets import Secrets
from .decide import NEW_CAPABILITIES, NONE, UPGRADE
from .findings import with_stack_findings
from .hosts import foreign_host
from .observe import Observer, with_tests
from .plan import Plan, ReleasePlan

if TYPE_CHECKING:
    from .required import RequiredPlan

Problem = tuple[Optional[Key], str]  # the key is None if the text names its releases


class Planner:
    def __init__(
        self, cluster: Cluster, store: Store, helm: Helm, warn: Warn, reviewed: bool, required: RequiredPlan | None
    ) -> None:
        """A plan that is `reviewed` or `required` also has the edits that an upgrade will overwrite."""
        self._cluster, self._store, self._helm, self._warn = cluster, store, helm, warn
        self._required, self._all_drift = required, reviewed or bool(required)
        self._observer = Observer(cluster, helm, warn)

    def plan(self, releases: Sequence[ReleaseSpec], parallel: int) -> Plan:
        """Fails with every problem that it finds in any release."""
        histories = (self._store.reread(x.key) if x.revision else self._store.history(x.key) for x in releases)
        plans = {each.key: self._observer.observe(each, history) for each, history in zip(releases, histories)}
        plans, problems = self._finish(plans, {}, parallel)
        if problems:
            raise combined(sorted(f"Release {key}: {text}" if key else text for key, text in problems))
        if self._required:
            self._required.require(plans)
        return plans

    def plan_again(self, release: ReleaseSpec, history: History, others: Plan) -> ReleasePlan:
        """Plans one release anew, because it or the cluster may have moved. The releases that it needs are done."""
        self._cluster.rediscover()
        plans, problems = self._finish({release.key: self._observer.observe(release, history)}, others, 1)
        if problems:
            raise combined(text for _, text in problems)
        if self._required:
            self._required.require_one(plans[release.key])
        return plans[release.key]

    def describe(self, plan: ReleasePlan, error: Exception) -> str:
        """Return the error's message without the release's secrets."""
        return self._without_secrets(plan, [str(as_failure(error))])[0]

    def secrets(self, plan: ReleasePlan, record: Record) -> Secrets:
        """Return what masks the release's secrets, with those that Helm generated for `record`."""
        from .secrets import ReleaseSecrets

        return ReleaseSecrets.of(plan, self._cluster, self._helm, record).for_messages

    def with_masked_answers(self, plan: ReleasePlan) -> ReleasePlan:
        """The server's words about an object that it did not validate may quote a value."""
        from .refusals import SERVER_SAYS

        quoting = [each.reason for each in plan.not_validated if SERVER_SAYS in each.reason]
        masked = dict(zip(quoting, self._without_secrets(plan, quoting)))
        entries = (each._replace(reason=masked.get(each.reason, each.reason)) for each in plan.not_validated)
        return replace(plan, not_validated=tuple(entries))

    def _without_secrets(self, plan: ReleasePlan, messages: list[str]) -> list[str]:
        from .secrets import without_secrets

        return without_secrets(messages, plan, self._cluster, self._helm) if messages else []

    def _finish(self, observed: Plan, others: Plan, parallel: int) -> tuple[dict[Key, ReleasePlan], list[Problem]]:
        """Renders and checks the `observed` releases, none of which has had its turn. `others` stay as they are."""
        plans, problems = dict(observed), list[Problem]()
        if any(plan.action != NONE for plan in plans.values()):
            problems += self._render(plans, parallel)
        destination = self._cluster.kubeconfig.destination
        foreign = [(key, text) for key, plan in plans.items() for text in foreign_host(plan, destination, self._warn)]
        if foreign:  # on the wrong cluster, other problems would only mislead
            return plans, list(foreign)
        for key, plan in plans.items():
            try:
                plans[key] = with_stack_findings(plan, self._warn)
            except Failure as error:
                problems.append((None, str(error)))
        plans = self._with_drift(plans)
        if any(plan.action != NONE for plan in plans.values()):
            problems += self._validate(plans, others, parallel)
        return plans, problems

    def _render(self, plans: dict[Key, ReleasePlan], parallel: int) -> list[Problem]:
        from .change import plan_change
        from .validate import gains_an_api

        problems: list[Problem] = []

        def complete(plan: ReleasePlan) -> None:
            needs_to_come = any(plans[need].takes_effect for need in plan.release.needs if need in plans)
            try:
                plans[plan.key] = plan_change(plan, needs_to_come, self._cluster, self._store, self._helm, self._warn)
            except Exception as error:
                problems.append((plan.key, self.describe(plan, error)))

        in_parallel(complete, [plan for plan in plans.values() if plan.action != NONE], parallel)
        gaining = [plan for plan in plans.values() if plan.action == NONE and gains_an_api(plan, plans)]
        outdated = [replace(each, observed=each.observed._replace(outdated=(NEW_CAPABILITIES,))) for each in gaining]
        in_parallel(complete, outdated, parallel)
        return problems

    def _validate(self, plans: dict[Key, ReleasePlan], others: Plan, parallel: int) -> list[Problem]:
        from .validate import double_claims, validate

        problems: list[Problem] = []
        whole = {**others, **plans}

        def check(key: Key) -> None:
            plan, found = validate(plans[key], whole, self._cluster, self._store, self._helm, self._warn)
            plans[key], found = (plan, found) if found else self._ask_server(plan, plans)
            found += self._missing_images(plan)
            problems.extend((key, each) for each in self._without_secrets(plan, found))

        in_parallel(check, [key for key, plan in plans.items() if plan.action != NONE], parallel)
        return [*problems, *((None, each) for each in double_claims(whole, plans, self._cluster))]

    def _ask_server(self, plan: ReleasePlan, to_come: Plan) -> tuple[ReleasePlan, list[str]]:
        from .dry_run import ask_server
        from .record_size import oversized_record

        inputs = plan.release.inputs
        if not (plan.deploys and plan.rendered and inputs):
            return plan, []
        needs = [to_come[need] for need in plan.release.needs if need in to_come and to_come[need].action != NONE]
        crds = [change.after for each in to_come.values() for change in each.crd_changes]
        plan, problems = ask_server(plan, needs, crds, self._cluster, self._helm.major, self._warn)
        if plan.rendered and plan.release.policy.server_validation:
            problems += oversized_record(plan.rendered, inputs.values, self._helm.major)
        return self.with_masked_answers(plan), problems

    def _missing_images(self, plan: ReleasePlan) -> list[str]:
        if not plan.release.policy.images.check:
            return []
        from .images import missing_images

        return missing_images(plan, self._helm)

    def _with_drift(self, plans: Plan) -> dict[Key, ReleasePlan]:
        watched = [x for x in plans.values() if x.action == NONE or (x.action == UPGRADE and self._all_drift)]
        found = {**plans, **{plan.key: plan for plan in self._observer.with_drift(watched)}}
        return {key: with_tests(plan) for key, plan in found.items()}
