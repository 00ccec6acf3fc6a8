"""Gives a release's namespace its labels, before any object or hook is written there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..._base.errors import Failure
from ..._change.changes import Change
from ..._change.labelling import lacking_labels
from ..._kube.api import ApiFailure
from ..._kube.cluster import NAMESPACE, OWN_MANAGER, Cluster
from ..._kube.writer import ClusterWriter


def due_labels(change: Change, changes: Iterable[Change]) -> dict[str, str]:
    """These include what the run plans for other releases there, since any release may be the first to start a pod."""
    beside = (each.labelling for each in changes if each.key.namespace == change.key.namespace)
    labels = {label.name: label.after for each in beside for label in each.to_set}
    return {**labels, **change.release.policy.namespace_labels} if change.deploys else labels


def label_namespace(name: str, labels: Mapping[str, str], cluster: Cluster, writer: ClusterWriter) -> bool:
    """Says whether the namespace lacked one of the labels. Its other labels stay."""
    if not labels:
        return False
    try:
        live = cluster.get(NAMESPACE, "", name)
        lacking = {each.name: each.after for each in lacking_labels(live, labels)}
        if not (live and lacking):
            return False
        writer.patch(live, {"metadata": {"labels": lacking}}, OWN_MANAGER)
    except ApiFailure as error:
        advice = "Ask for get and patch on it, or have its owner set them." if error.forbidden else "Run again."
        raise Failure(
            f'The Namespace "{name}" cannot be given its labels: {str(error).rstrip(".")}. {advice}'
        ) from None
    return True
