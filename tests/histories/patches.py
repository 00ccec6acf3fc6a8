"""The patches of a step, and what they must leave on the objects."""

from __future__ import annotations

from typing import Any

from . import layers
from .charts import PROBE
from .history import CONFIG, DATABASE, KINDS, RESOURCE, SECRET, TAG, VOLUME, WORKLOAD, Item, Release, Step

STAMPED = (CONFIG, SECRET, VOLUME, RESOURCE, WORKLOAD, DATABASE)
STAMP = "patched"  # This is a tag of those kinds, and a key of the probe.
IMAGE = "app:patched"
UNMATCHED = {"target": {"kind": CONFIG, "name": "misspelt"}, "patch": {"data": {STAMP: "never"}}}


def stamp(step: Step, hook: bool = False) -> str:
    return f"{'hook' if hook else 'object'}-{step.values}"


def for_all(step: Step) -> list[dict[str, Any]]:
    """The second patch overwrites the first one's stamp on a hook, so their order shows."""
    on_hooks = {"op": "add", "path": f"/metadata/annotations/{TAG.replace('/', '~1')}{STAMP}"}
    pod = {"spec": {"containers": [{"name": "main", "image": f"images.test/{IMAGE}"}]}}
    motto = {"motto": layers.secret(step, "motto")} if step.has("secret_values") else {}
    return [
        {"target": {"kind": "|".join(STAMPED)}, "patch": {"metadata": {"annotations": {TAG + STAMP: stamp(step)}}}},
        {"target": {"annotationSelector": "helm.sh/hook"}, "patch": [{**on_hooks, "value": stamp(step, hook=True)}]},
        {"target": {"kind": f"{WORKLOAD}|{DATABASE}"}, "patch": {"spec": {"template": pod}}, "optional": True},
        {"target": {"kind": CONFIG, "name": f".*{PROBE}"}, "patch": {"data": {STAMP: stamp(step), **motto}}},
    ]


def cutting(release: Release) -> list[dict[str, Any]]:
    """These take out of our chart what the twin's chart never had."""
    targets = ({"kind": KINDS[item.kind], "name": item.name} for item in map(Item.parse, release.cut))
    return [{"target": target, "patch": {"$patch": "delete"}} for target in targets]
