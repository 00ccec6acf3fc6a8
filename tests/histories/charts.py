"""Writes the objects and charts of a history."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .history import AWKWARD, CONFIG, CRD, KINDS, NAMESPACE, RESOURCE, SECRET, SERVICE, VOLUME, Item, Ref, Release

KEEP = {"helm.sh/resource-policy": "keep"}
_TEXT = {"type": "string"}
# Each edition of the CRD has its versions, of which the last is stored, and its fields under spec.backup.
EDITIONS = {
    "1": (["v1"], []),
    "2": (["v1"], ["schedule"]),
    "3": (["v2", "v1"], ["schedule", "retention"]),
    "4": (["v1", "v2"], ["schedule", "retention"]),
}


def real_name(ref: Ref, prefix: str) -> str:
    """Both sides and many histories share a cluster, so what is cluster-wide carries a side's prefix."""
    return {NAMESPACE: f"{prefix}-{ref.name}", CRD: f"widgets.{prefix}.test"}.get(ref.kind, ref.name)


def manifest(item: Item, namespace: str, prefix: str) -> dict[str, Any]:
    """An object's content follows from its name. So no chart drops a field, and any that vanishes was lost."""
    ref = item.ref(namespace)
    metadata = {"name": real_name(ref, prefix), **({"annotations": KEEP} if item.name == "kept" else {})}
    if ref.kind == CRD:
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": CRD,
            "metadata": metadata,
            "spec": crd(item.name, prefix),
        }
    backup = {"backup": {"schedule": "daily"}} if item.name in ("b", "d") else {}
    content: dict[str, dict[str, Any]] = {
        VOLUME: {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}},
        SECRET: {"data": {"password": "c2VjcmV0"}},
        CONFIG: {"data": {"setting": "on"}},
        RESOURCE: {"apiVersion": f"{prefix}.test/v1", "spec": {"size": "small", **backup}},
        NAMESPACE: {},
    }
    return {"apiVersion": "v1", "kind": ref.kind, "metadata": metadata, **content[ref.kind]}


def crd(edition: str, prefix: str) -> dict[str, Any]:
    versions, backup = EDITIONS[edition]
    nested = {"backup": _object(dict.fromkeys(backup, _TEXT))} if backup else {}
    schema = {"openAPIV3Schema": _object({"spec": _object({"size": _TEXT, "note": _TEXT, **nested})})}
    return {
        "group": f"{prefix}.test",
        "scope": "Namespaced",
        "names": {"kind": RESOURCE, "plural": "widgets"},
        "versions": [{"name": v, "served": True, "storage": v == versions[-1], "schema": schema} for v in versions],
    }


def schema_fields(spec: dict[str, Any]) -> frozenset[str]:
    """Returns a CRD's served versions and their fields, such as "v1" and "v1.spec.size"."""

    def walk(node: dict[str, Any], path: str) -> Iterator[str]:
        yield path
        for name, inner in node.get("properties", {}).items():
            yield from walk(inner, f"{path}.{name}")

    served = (version for version in spec["versions"] if version["served"])
    return frozenset(path for each in served for path in walk(each["schema"]["openAPIV3Schema"], each["name"]))


def shipped_fields(release: Release) -> frozenset[str]:
    editions = (item.name for item in release.items if KINDS[item.kind] == CRD)
    return frozenset(path for edition in editions for path in schema_fields(crd(edition, "any")))


def write(release: Release, prefix: str, folder: Path, awkward: bool = False) -> Path:
    root = folder / prefix / f"{release.version}{'-awkward' * awkward}" / "app"
    files: dict[str, object] = {"Chart.yaml": {"apiVersion": "v2", "name": "app", "version": release.version}}
    for item in release.items:
        chart = f"charts/{item.subchart}/" if item.subchart else ""
        files.setdefault(f"{chart}Chart.yaml", {"apiVersion": "v2", "name": item.subchart, "version": "1.0.0"})
        place = "crds" if item.kind == "crds" else "templates"
        files[f"{chart}{place}/{item.kind}-{item.name}.yaml"] = manifest(item, release.namespace, prefix)
    if release.fails:
        files["templates/refused.yaml"] = _refused(release)
    files.update((f"templates/{AWKWARD}-{index}.yaml", x) for index, x in enumerate(_awkward(release)) if awkward)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        # Indented JSON has no "}}" for a template to trip over, and the comment makes every reader take it as YAML.
        (root / name).write_text(f"# {name}\n{json.dumps(content, indent=1)}\n")
    return root


def _refused(release: Release) -> dict[str, Any]:
    """Helm applies a Service after volumes and CRDs, and before custom resources and deletions."""
    hooks = {"before": "pre-install,pre-upgrade", "after": "post-install,post-upgrade"}
    # No dry run can be sure that a hook's namespace will still be missing.
    hook = {"namespace": "nowhere", "annotations": {"helm.sh/hook": hooks.get(release.fails)}}
    metadata = {"name": f"{release.name}-refused", **(hook if release.fails in hooks else {})}
    port = 80 if release.fails in hooks else 99999
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": port}]}}


def _awkward(release: Release) -> Iterator[dict[str, Any]]:
    """Only our modules get these objects. They vary with the chart, in ways that one Helm or the other gets wrong."""
    draw, name = random.Random(release.version).random, f"{release.name}-{AWKWARD}"
    keys = {key: "text" for key in ("one", "two") if draw() < 0.5}
    yield {"apiVersion": "v1", "kind": SECRET, "metadata": {"name": name}, "stringData": {"always": "text", **keys}}
    shared = [{"name": each.lower(), "port": 443, "protocol": each} for each in ("TCP", "UDP") if draw() < 0.6]
    unknown = {"unheardOf": True} if draw() < 0.08 and release.fails != "amid" else {}
    spec = {"clusterIP": "None", "ports": [{"name": "web", "port": 80, "protocol": "TCP"}, *shared], **unknown}
    yield {"apiVersion": "v1", "kind": SERVICE, "metadata": {"name": name}, "spec": spec}
    if draw() < 0.08:
        hook = {"helm.sh/hook": "pre-install,pre-upgrade", "helm.sh/hook-delete-policy": "hook-failed"}
        metadata = {"generateName": f"{name}-", "annotations": hook}
        yield {"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": []}}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}
