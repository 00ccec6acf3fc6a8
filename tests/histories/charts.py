"""Writes the objects and charts of a history."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import edits, layers
from .history import (
    AWKWARD,
    CONFIG,
    CRD,
    CUT,
    DATABASE,
    KINDS,
    NAMESPACE,
    RESOURCE,
    SECRET,
    SERVICE,
    TAG,
    VOLUME,
    WORKLOAD,
    Item,
    Ref,
    Release,
)

KEEP = {"helm.sh/resource-policy": "keep"}
PROBE = f"-probe-{AWKWARD}"  # A ConfigMap of the release's name and this ending shows what the chart saw.
STUCK = f"-stuck-{AWKWARD}"  # A workload whose name ends so is never ready.
EDITION = "edition-of-manifests-"  # In the probe of manifests, the release's version follows this.
_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
# Only the trait "revision" makes a template name the revision. Otherwise that comes from the values, through tpl.
_PROBE = """apiVersion: v1
kind: ConfigMap
metadata:
  name: %s
data:
  site: {{ toJson .Values.site | quote }}
  text: {{ tpl (.Values.text | default "none") . | quote }}
  revision: %s
  renderer: without-post-renderer
  patched: never
  login: {{ omit .Values.login "phrase" | toJson | quote }}
  encoded: {{ omit .Values.login "phrase" | toJson | b64enc | quote }}
"""
# A subchart has a probe only if the values ask for one, so that some subcharts still have no object at all.
_SUBCHARTS_PROBE = """{{ if .Values.probed }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: %s
data:
  site: {{ toJson .Values.site | quote }}
{{ end }}
"""
_LOGIN = """apiVersion: v1
kind: Secret
metadata:
  name: %s
data:
  login: {{ toJson .Values.login | b64enc | quote }}
"""
_NOTES = "Log in with {{ .Values.login.password }}, or with {{ .Values.login.dsn | b64enc }}.\n"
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


def manifest(item: Item, namespace: str, prefix: str, grown: int = 0) -> dict[str, Any]:
    """An object's content follows from its name. So no chart drops a field, and any that vanishes was lost."""
    ref = item.ref(namespace)
    annotations = {
        **(KEEP if item.name == "kept" else {}),
        **({"helm.sh/hook": "pre-install,pre-upgrade"} if item.hook else {}),
    }
    metadata = {"name": real_name(ref, prefix), **({"annotations": annotations} if annotations else {})}
    if ref.kind == CRD:
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": CRD,
            "metadata": metadata,
            "spec": crd(item.name, prefix),
        }
    backup = {"backup": {"schedule": "daily"}} if item.name in ("b", "d") else {}
    content: dict[str, dict[str, Any]] = {
        VOLUME: {"spec": _CLAIM},
        SECRET: {"data": {"password": "{{ randAlphaNum 12 | b64enc }}" if item.kind == "password" else "c2VjcmV0"}},
        CONFIG: {"data": {"setting": "on"}},
        RESOURCE: {"apiVersion": f"{prefix}.test/v1", "spec": {"size": "small", **backup}},
        NAMESPACE: {},
        WORKLOAD: _workload(item.name),
        DATABASE: _database(item.name, grown),
    }
    return {"apiVersion": "v1", "kind": ref.kind, "metadata": metadata, **content[ref.kind]}


def claim_of(database: Ref) -> Ref:
    return Ref(VOLUME, database.namespace, f"data-{database.name}-0")


def _workload(name: str) -> dict[str, Any]:
    """Unless it is paused, Helm 3 waits for a ReplicaSet, which no controller makes here."""
    spec = _pods(name, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}])
    return {"apiVersion": "apps/v1", "spec": {**spec, "paused": True}}


def _database(name: str, grown: int) -> dict[str, Any]:
    size = {"resources": {"requests": {"storage": f"{1 + grown}Gi"}}}
    claims = [{"metadata": {"name": "data"}, "spec": {**_CLAIM, **size}}]
    return {"apiVersion": "apps/v1", "spec": {**_pods(name), "serviceName": name, "volumeClaimTemplates": claims}}


def _pods(name: str, **more: object) -> dict[str, Any]:
    pod = {"containers": [{"name": "main", "image": "images.test/app:1"}], **more}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    return {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template}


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
    root = folder / prefix / (f"{release.version}-{AWKWARD}" if awkward else release.version) / "app"
    if not root.exists():
        files = _plain_files(release, prefix) if release.plain else _files(release, prefix, awkward)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    return root


def plain_objects(release: Release, prefix: str, awkward: bool = False) -> list[dict[str, Any]]:
    """Returns the objects of a release of manifests. The first is the probe."""
    data = {"edition": EDITION + release.version, "renderer": "without-post-renderer", "patched": "never"}
    probe = {"apiVersion": "v1", "kind": CONFIG, "metadata": {"name": release.name + PROBE}, "data": data}
    own = [manifest(item, release.namespace, prefix, release.grown if awkward else 0) for item in release.items]
    only_ours = [*_awkward(release), *(body for _, body in _cut(release, prefix))] if awkward else []
    return [probe, *own, *_planted(release), *only_ours]


def needs_client_side(release: Release) -> bool:
    """Helm 4 can apply neither an unknown field nor a generated name server-side."""
    return any("unheardOf" in each.get("spec", ()) or "generateName" in each["metadata"] for each in _awkward(release))


def _plain_files(release: Release, prefix: str) -> dict[str, str]:
    files = {f"templates/{index}.yaml": _yaml(each) for index, each in enumerate(plain_objects(release, prefix))}
    return {**files, "Chart.yaml": _yaml({"apiVersion": "v2", "name": "app", "version": release.version})}


def _cut(release: Release, prefix: str) -> Iterator[tuple[Item, dict[str, Any]]]:
    for item in map(Item.parse, release.cut):
        body = manifest(item, release.namespace, prefix)
        body["metadata"]["labels"] = {TAG + CUT: "yes"}
        yield item, body


def _files(release: Release, prefix: str, awkward: bool) -> dict[str, str]:
    revision = '"revision-{{ .Release.Revision }}"' if "revision" in release.traits else "none"
    files = {
        "templates/probe.yaml": _PROBE % (release.name + PROBE, revision),
        "templates/login.yaml": _LOGIN % f"{release.name}-login-{AWKWARD}",
        "templates/NOTES.txt": _NOTES,
    }
    extras = [*_planted(release), *(_awkward(release) if awkward else ())]
    files.update((f"templates/extra-{index}.yaml", _yaml(each)) for index, each in enumerate(extras))
    if awkward:
        for item, cut in _cut(release, prefix):
            files[f"{_folder(item.subchart)}templates/{item.kind}-{item.name}.yaml"] = _yaml(cut)
    defaults: dict[str, dict[str, Any]] = {"": layers.defaults(release)}
    for name in release.subcharts:
        defaults[name] = {"site": edits.defaults(name), "probed": False}
        defaults[""][name] = {"site": layers.FROM_THE_PARENT}
        files[f"{_folder(name)}templates/probe.yaml"] = _SUBCHARTS_PROBE % f"{release.name}-{name}{PROBE}"
    for text in (*release.objects, *release.dormant):
        item = Item.parse(text)
        body = _yaml(manifest(item, release.namespace, prefix, release.grown if awkward else 0))
        if item.kind == "crds":
            files[f"{_folder(item.subchart)}crds/{item.name}.yaml"] = body
            continue
        # A missing switch is on, since --reuse-values hides the defaults that a new chart adds.
        switch = f"without_{item.kind}_{item.name}".replace("-", "_")
        defaults[item.subchart][switch] = text in release.dormant
        path = f"{_folder(item.subchart)}templates/{item.kind}-{item.name}.yaml"
        files[path] = f"{{{{ if not .Values.{switch} }}}}\n{body}{{{{ end }}}}\n"
    # Helm stores a subchart's defaults with the release only if the parent declares it.
    dependencies = [{"name": name, "version": "1.0.0"} for name in release.subcharts]
    for name, values in defaults.items():
        parent = {"name": "app", "version": release.version, "dependencies": dependencies}
        facts = {"name": name, "version": "1.0.0"} if name else parent
        files[f"{_folder(name)}Chart.yaml"] = _yaml({"apiVersion": "v2", **facts})
        files[f"{_folder(name)}values.yaml"] = _yaml(values)
    return files


def _folder(subchart: str) -> str:
    return f"charts/{subchart}/" if subchart else ""


def _yaml(content: object) -> str:
    """Indented JSON has no "}}" for a template to trip over, and the comment makes every reader take it as YAML."""
    return f"# YAML\n{json.dumps(content, indent=1)}\n"


def _planted(release: Release) -> Iterator[dict[str, Any]]:
    """Yields a test that passes, and whatever is to fail."""
    test = {"name": f"{release.name}-test-{AWKWARD}", "annotations": {"helm.sh/hook": "test"}}
    yield {"apiVersion": "v1", "kind": "LimitRange", "metadata": test, "spec": {"limits": []}}
    hooks = {"before": "pre-install,pre-upgrade", "after": "post-install,post-upgrade", "test": "test"}
    if release.fails in hooks:
        yield _refused_hook(f"{release.name}-refused", hooks[release.fails])
    if "one-way" in release.traits:
        yield _refused_hook(f"{release.name}-one-way", "pre-rollback")
    if release.fails == "amid":
        # Helm applies a Service after volumes and CRDs, and before custom resources and deletions.
        yield _service({"name": f"{release.name}-refused"}, 99999)
    if release.fails == "wait":
        name = release.name + STUCK
        yield {"apiVersion": "apps/v1", "kind": WORKLOAD, "metadata": {"name": name}, "spec": _pods(name)}


def _refused_hook(name: str, events: str) -> dict[str, Any]:
    """No dry run can be sure that a hook's namespace will still be missing."""
    return _service({"name": name, "namespace": "nowhere", "annotations": {"helm.sh/hook": events}}, 80)


def _service(metadata: dict[str, Any], port: int) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": SERVICE, "metadata": metadata, "spec": {"ports": [{"port": port}]}}


def _awkward(release: Release) -> Iterator[dict[str, Any]]:
    """Only our modules get these objects. They vary with the chart, in ways that one Helm or the other gets wrong."""
    draw, name = random.Random(replace(release, grown=0).version).random, f"{release.name}-{AWKWARD}"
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
