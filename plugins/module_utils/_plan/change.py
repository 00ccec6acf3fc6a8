"""Does the costly part of planning, for a release that may change: the findings, the render and the CRDs."""

from __future__ import annotations

import re
from dataclasses import replace

from .._base.errors import Failure, Warn
from .._explain.findings import find_mistakes
from .._helm.client import Helm, HelmFailure
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._model.manifest import name_of, objects_of
from .capabilities import may_ask_cluster
from .compare import differences
from .crds import CrdUpdate
from .decide import COMPARE, UNINSTALL, UPGRADE
from .findings import with_exponents, with_findings
from .helm_chart import with_chart_for_helm
from .observe import removed_apis
from .plan import ReleasePlan
from .render import Renderer


def plan_change(
    plan: ReleasePlan, needs_changed: bool, cluster: Cluster, store: Store, helm: Helm, warn: Warn
) -> ReleasePlan:
    """`needs_changed` says that releases which this one needs have yet to change."""
    release, inputs, history = plan.release, plan.release.inputs, plan.history
    if plan.action == COMPARE and inputs:
        crds = CrdUpdate(release, history, cluster, store, warn)
        found = differences(history.records[-1], plan.observed, Renderer(release, inputs, cluster, helm, warn), crds)
        plan = replace(plan, observed=plan.observed._replace(differences=found))
    replaces = plan.action in (UPGRADE, UNINSTALL) and history.current is not None
    if replaces and not release.policy.convert_legacy and (removed := removed_apis(history.possibly_live[0], cluster)):
        raise Failure(
            f"Its stored manifest holds APIs that the cluster no longer serves: {', '.join(removed)}. "
            "Set convert_legacy: true to convert it."
        )
    if plan.deploys and inputs:
        chart, values = inputs.whole, inputs.values
        mistakes = helm.once((chart, values), lambda: find_mistakes(chart, values, helm.major))
        plan = with_findings(plan, mistakes, warn)
        try:
            render = Renderer(release, inputs, cluster, helm, warn).render(history, plan.action == UPGRADE)
        except HelmFailure as error:
            if not (needs_changed and may_ask_cluster(inputs) and re.search("execution error|executing ", str(error))):
                raise
            warn(f"Release {plan.key} can be checked only after the releases that it needs. {error}")
            return plan
        plan = with_exponents(plan, inputs, objects_of(render.documents), helm.major, warn)
        crds = CrdUpdate(release, history, cluster, store, warn).run(render.crds)
        rendered = with_chart_for_helm(render, release, history, crds.changes, cluster, helm.major)
        plan = replace(plan, rendered=rendered, crd_changes=tuple(crds.changes), held_crds=tuple(crds.held.values()))
    if replaces:
        shipped = set(map(name_of, plan.rendered.crds)) if plan.rendered else set()
        stored = {name for record in history.possibly_live for name in record.crds}
        plan = replace(plan, kept_crds=tuple(sorted(stored - shipped)))
    return plan
