"""Does the costly part of planning, for a release that may change: the findings, the render and the CRDs."""

from __future__ import annotations

import re

from .._base.errors import Failure, Warn
from .._change.changes import Rendering
from .._change.decide import COMPARE, INSTALL, UNINSTALL, UPGRADE
from .._change.facts import Facts
from .._crds.update import CrdUpdate
from .._explain.findings import find_mistakes
from .._helm.client import Helm, HelmFailure
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._legacy.stored import removed_apis
from .._model.manifest import objects_of
from .._render.capabilities import may_ask_cluster
from .._render.compare import differences
from .._render.helm_chart import with_chart_for_helm
from .._render.renderer import Renderer
from .edits import refuse_reread_keys
from .findings import with_exponents, with_findings


def prepare(
    facts: Facts, needs_to_come: bool, cluster: Cluster, store: Store, helm: Helm, warn: Warn
) -> tuple[Facts, Rendering | None]:
    """A release is rendered if it is to be deployed, unless it must wait for needs that are still to come."""
    release, inputs, history = facts.release, facts.release.inputs, facts.history
    if facts.action == COMPARE and inputs:
        crds = CrdUpdate(release, history, cluster, store, warn)
        renderer = Renderer(release, inputs, cluster, helm, warn)
        found = differences(release, history.records[-1], facts.observed, renderer, crds)
        facts = facts._replace(observed=facts.observed._replace(differences=found))
    if facts.action in (UPGRADE, UNINSTALL) and history.current and not release.policy.convert_legacy:
        _refuse_removed_apis(facts, cluster)
    if not (inputs and facts.action in (INSTALL, UPGRADE)):
        return facts, None
    chart, values = inputs.whole, inputs.values
    refuse_reread_keys(values, history.deployed)
    facts = with_findings(facts, helm.once((chart, values), lambda: find_mistakes(chart, values, helm.major)), warn)
    try:
        render = Renderer(release, inputs, cluster, helm, warn).render(history, facts.action == UPGRADE)
    except HelmFailure as error:
        if not (needs_to_come and may_ask_cluster(inputs) and re.search("execution error|executing ", str(error))):
            raise
        warn(f"Release {facts.key} can be checked only after the releases that it needs. {error}")
        return facts, None
    facts = with_exponents(facts, inputs, objects_of(render.documents), helm.major, warn)
    crds = CrdUpdate(release, history, cluster, store, warn).run(render.crds)
    rendered = with_chart_for_helm(render, release, history, crds.changes, cluster, helm.major)
    return facts, Rendering(inputs, rendered, tuple(crds.changes), tuple(crds.held.values()))


def _refuse_removed_apis(facts: Facts, cluster: Cluster) -> None:
    if removed := removed_apis(facts.history.possibly_live[0], cluster):
        raise Failure(
            f"Its stored manifest holds APIs that the cluster no longer serves: {', '.join(removed)}. "
            "Set convert_legacy: true to convert it."
        )
