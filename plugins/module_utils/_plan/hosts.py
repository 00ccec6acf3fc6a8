"""Keeps one inventory host from overwriting or removing the release of another."""

from __future__ import annotations

from .._base.errors import Warn
from .._change.decide import INSTALL, ROLLBACK, UNINSTALL, UPGRADE
from .._change.facts import Facts
from .._kube.kubeconfig import Destination


def foreign_host(facts: Facts, destination: Destination, warn: Warn) -> list[str]:
    """Returns the problem, if there is one. A host whose inputs are those of the release starts to share it."""
    release, record = facts.release, facts.history.current
    rivals = ", ".join(release.hosts.rivals(record.labels)) if record else ""
    if not (record and rivals) or release.policy.helm.take_ownership:
        return []
    own = release.hosts.own[0]
    same_inputs = bool(record.stamp and record.stamp.fingerprint == release.fingerprint)
    if facts.action in (UNINSTALL, ROLLBACK) or (facts.action in (INSTALL, UPGRADE) and not same_inputs):
        remedy = f"run the rollback for {rivals}" if facts.action == ROLLBACK else "set take_ownership for one run"
        problem = (
            f"the inventory host {rivals} deployed it, and {own} would {facts.action} it on {destination}. "
            f"Check the kubeconfig, context and namespace of {own}. If they are right, {remedy}."
        )
        return [problem]
    if release.inputs:
        warn(
            f"Release {facts.key} on {destination} was deployed by the inventory host {rivals}. {own} has the same "
            f"inputs, so from now on both may change it. If {own} is meant for another cluster, check its kubeconfig."
        )
    return []
