"""What --diff shows: each object before and after, with secrets masked but marked where they change."""

from __future__ import annotations

from typing import Any

from .._base.yaml.writer import write_document
from .._kube.cluster import Cluster
from .._model.fields import as_stored
from .._model.manifest import Object, Ref, is_crd, objects_of
from .._model.secrecy import MASK, Redactor, holds_secret, mask_inline
from .decide import NONE, REPAIR, UNINSTALL
from .plan import ReleasePlan

Objects = dict[Ref, "Object | None"]


def object_diffs(plan: ReleasePlan, cluster: Cluster) -> list[dict[str, str]]:
    if plan.action == NONE:
        return []
    before, after = _sides(plan, cluster)
    redactor = plan.redactor(with_data=False)
    diffs = []
    for ref in {**after, **before}:
        old, new = (as_stored(side.get(ref) or {}) for side in (before, after))
        if old != new:
            header = f"{ref} (release {plan.key.name})"
            shown = _masked_pair(old, new, redactor)
            texts = (write_document(side) if side else "" for side in shown)
            diffs.append({"before_header": header, "after_header": header, **dict(zip(("before", "after"), texts))})
    return diffs


def _sides(plan: ReleasePlan, cluster: Cluster) -> tuple[Objects, Objects]:
    history, rendered = plan.history, plan.rendered
    if plan.deferred:
        return {}, {}
    stored = objects_of(each for record in history.possibly_live for each in record.manifest)
    before: Objects = dict(cluster.identify([item for item in stored if not is_crd(item)], plan.key.namespace))
    if history.unfinished:  # only some of a failed revision's objects reached the cluster
        present = cluster.live((ref, item) for ref, item in before.items() if item)
        before = {ref: item for ref, item in before.items() if present.get(ref, item)}
    after: Objects = dict(before) if plan.action == REPAIR else dict(cluster.identify(plan.objects, plan.key.namespace))
    before.update({drift.ref: drift.actual for drift in plan.drift if plan.deploys or not drift.obstacle})
    deleted = {each.ref for each in plan.deletes}
    for ref, item in before.items():
        if ref not in after and ref not in deleted:
            after[ref] = item
    if rendered and plan.action != UNINSTALL and not plan.release.policy.helm.disable_hooks:
        hooks = dict(cluster.identify(objects_of(rendered.hooks(plan.action)), plan.key.namespace))
        old_hooks = cluster.identify(objects_of(history.deployed.hooks if history.deployed else ()), plan.key.namespace)
        before.update((ref, item) for ref, item in old_hooks if ref in hooks)
        after.update(hooks)
    for change in plan.crd_changes:
        ref = cluster.ref(change.after, plan.key.namespace)
        before[ref], after[ref] = (item and _spec_only(item, ref) for item in change)
    return before, after


def _spec_only(item: Object, ref: Ref) -> Object:
    return {**{key: value for key, value in item.items() if key != "status"}, "metadata": {"name": ref.name}}


def _masked_pair(old: Object, new: Object, redactor: Redactor) -> tuple[Any, Any]:
    is_secret = "Secret" in (old.get("kind"), new.get("kind"))

    def masked(value: Any, other: Any, secret: bool, mark: str, top: bool = False) -> Any:
        if isinstance(value, dict):
            others = other if isinstance(other, dict) else {}
            return {
                key: masked(item, others.get(key), secret or hidden(value, key, top), mark)
                for key, item in sorted(value.items())
            }
        if isinstance(value, list):
            return [masked(item, _counterpart(item, i, other), secret, mark) for i, item in enumerate(value)]
        if value is None or isinstance(value, bool):
            return value
        shown = MASK if secret else mask_inline(redactor.scrub(str(value)))
        if shown == str(value):
            return value
        return shown + mark if other is not None and other != value else shown

    def hidden(parent: Object, key: str, top: bool) -> bool:
        if top:
            return is_secret and key in ("data", "stringData")
        # A map such as a volume's `secret` refers to a secret, and holds none.
        return not isinstance(parent[key], (dict, list)) and holds_secret(parent, key)

    return masked(old, new, False, "", top=True), masked(new, old, False, " (changed)", top=True)


def _counterpart(item: Any, index: int, others: Any) -> Any:
    if not isinstance(others, list):
        return None
    if isinstance(item, dict) and "name" in item:
        return next((each for each in others if isinstance(each, dict) and each.get("name") == item["name"]), None)
    return others[index] if index < len(others) else None
