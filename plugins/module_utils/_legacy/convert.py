"""Turns an object that was written for an old Kubernetes into one that this cluster accepts."""

from __future__ import annotations

import json
from typing import NamedTuple

from .._kube.cluster import Cluster
from .._model.manifest import Object, dig, group_of
from .draft import Draft
from .fields import Fitter
from .rules import DROPPED, RULES
from .spellings import Spellings

_BUILT_IN = ("io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator.")
_METADATA = {"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}


class Conversion(NamedTuple):
    item: Object | None  # None if it is dropped
    changes: list[str]
    warnings: list[str]


def is_removed(item: Object, cluster: Cluster) -> bool:
    """Says whether the object is of a built-in API that this cluster no longer serves."""
    kind, version = str(item.get("kind")), item.get("apiVersion")
    if kind not in RULES or version not in RULES[kind].versions or cluster.serves(version, kind):
        return False
    # An API that is too new for the cluster has not been removed.
    versions = RULES[kind].versions
    return not any(cluster.serves(older, kind) for older in versions[versions.index(version) + 1 :])


def convert(item: Object, cluster: Cluster, spellings: Spellings | None = None) -> Conversion:
    """Leaves `item` as it is. Raises a Failure that names the object if there is no way to convert it."""
    # Unlike deepcopy, this separates the parts that YAML aliases share.
    draft = Draft(json.loads(json.dumps(item)), str(item.get("apiVersion") or ""), spellings or {})
    kind = str(item.get("kind"))
    if is_removed(item, cluster) or not draft.written_for:
        successor = _newest(kind, cluster)
        if not successor and kind in DROPPED:
            return Conversion(None, ["dropped"], [f"dropped: {DROPPED[kind]}"])
        _move(draft, kind, successor)
    if kind == "HorizontalPodAutoscaler" and group_of(draft.item) == "autoscaling":
        _retarget(draft, cluster)
    converted = _fit(draft, kind, cluster)
    if not draft.changes and not draft.warnings:
        return Conversion(item, [], [])
    return Conversion(converted, list(dict.fromkeys(draft.changes)), list(dict.fromkeys(draft.warnings)))


def _newest(kind: str, cluster: Cluster) -> str | None:
    versions = RULES[kind].versions if kind in RULES else ("v1", "batch/v1")
    return next((version for version in versions if cluster.serves(version, kind)), None)


def _move(draft: Draft, kind: str, successor: str | None) -> None:
    if not successor:
        raise draft.refusal("the cluster has no API that replaces it. Turn it off in the chart's values.")
    # A template that picks its apiVersion from a list of old ones renders none on a new cluster.
    draft.item["apiVersion"] = successor
    draft.changes.append(f"apiVersion changed from {draft.written_for or 'none'} to {successor}")
    rewrite = RULES[kind].rewrite if kind in RULES else None
    if rewrite:
        rewrite(draft)


def _retarget(draft: Draft, cluster: Cluster) -> None:
    """An autoscaler finds its workload by API group, so it must follow it out of `extensions`."""
    target = dig(draft.item, "spec", "scaleTargetRef")
    if isinstance(target, dict) and (not target.get("apiVersion") or is_removed(target, cluster)):
        successor = _newest(str(target.get("kind")), cluster)
        if successor:
            target["apiVersion"] = successor
            draft.changes.append(f"spec.scaleTargetRef.apiVersion changed to {successor}")


def _fit(draft: Draft, kind: str, cluster: Cluster) -> Object:
    version = str(draft.item["apiVersion"])
    group = group_of(draft.item)
    schemas = cluster.schemas(version) if "." not in group or group.endswith(".k8s.io") else {}
    wanted = {"group": group, "version": version.rpartition("/")[2], "kind": kind}
    for name, schema in schemas.items():
        if name.startswith(_BUILT_IN) and wanted in schema.get("x-kubernetes-group-version-kind", ()):
            return dict(Fitter(schemas, draft).fit(draft.item, schema))
    # A custom resource keeps every field. Only its metadata is the server's to define.
    metadata = Fitter(cluster.schemas("v1"), draft).fit(draft.item.get("metadata"), _METADATA, "metadata")
    return {**draft.item, "metadata": metadata}
