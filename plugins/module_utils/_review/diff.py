"""Works out each object of a release as it is, and as the plan leaves it. Nothing is masked yet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

from .._change.changes import Deferred, Deploy, RollBack
from .._change.decide import LABEL, NONE, REPAIR, ROLLBACK, TEST, UPGRADE
from .._change.rendered import without_tests
from .._kube.cluster import Cluster
from .._kube.drift import Scanner
from .._model.fields import Field, as_stored, differing, value_at, with_value
from .._model.manifest import Document, Object, Ref, dig, is_crd, objects_of
from .._model.policy import ReleasePolicy
from .._model.prediction import Prediction, predict
from .._model.record import Record
from .._model.settled import SIZE, has_grown
from .._plan.adoptions import taken_over
from .._plan.plan import ReleasePlan
from .._plan.rollback import settled_claims

Objects = dict[Ref, "Object | None"]
VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version")


class ObjectChange(NamedTuple):
    ref: Ref
    old: Object  # empty if the object is new
    new: Object  # empty if it is deleted
    rendered: Object  # `new` as the chart wrote it

    @property
    def restarts_pods(self) -> bool:
        if not (self.old and self.new and self.ref.group == "apps" and self.ref.kind != "ReplicaSet"):
            return False
        held = dig(self.new, "spec", "paused") or dig(self.new, "spec", "updateStrategy", "type") == "OnDelete"
        return not held and dig(self.old, "spec", "template") != dig(self.new, "spec", "template")


def object_changes(plan: ReleasePlan, cluster: Cluster, with_tests: bool) -> list[ObjectChange]:
    """For a release whose drift is only reported, these are the changes that would undo it."""
    if isinstance(plan.change, Deferred) or plan.action in (TEST, LABEL):
        return []
    if plan.action == NONE and not plan.change.drift:
        return []
    before, after = _sides(plan, cluster, with_tests)
    changes = []
    for ref in {**after, **before}:
        rendered = after.get(ref) or {}
        old, new = as_stored(before.get(ref) or {}), as_stored(rendered)
        if ref[:2] == ("", "Secret") and old and new and (kept := _kept_keys(ref, old, new, plan, cluster)):
            new = {**new, "data": {**kept, **(new.get("data") or {})}}
        if old != new:
            changes.append(ObjectChange(ref, old, new, rendered))
    return changes


def with_version_labels(old: Any, new: Any, found: set[str], path: tuple[str, ...] = ()) -> Any:
    """Return `old` with the version labels of `new`, and note in `found` how they differ. Selectors are left alone."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [with_version_labels(*pair, found) for pair in zip(old, new)]
    if not (isinstance(old, dict) and isinstance(new, dict)) or old == new:
        return old
    if path == ("metadata", "labels"):
        moved = {key: new[key] for key in VERSION_LABELS if key in old and key in new and old[key] != new[key]}
        found.update(moved)
        return {**old, **moved}
    return {key: with_version_labels(item, new.get(key), found, (*path[-1:], key)) for key, item in old.items()}


def _sides(plan: ReleasePlan, cluster: Cluster, with_tests: bool) -> tuple[Objects, Objects]:
    change, history, namespace = plan.change, plan.history, plan.key.namespace
    stored = objects_of(each for record in history.possibly_live for each in record.manifest)
    before: Objects = dict(cluster.identify([item for item in stored if not is_crd(item)], namespace))
    if history.unfinished:  # only some of a failed revision's objects reached the cluster
        before = _left_by_failure(before, cluster.identify(stored, namespace), plan.release.policy, cluster)
    after: Objects = (
        dict(before) if plan.action in (NONE, REPAIR) else dict(cluster.identify(change.objects, namespace))
    )
    before.update({drift.ref: drift.actual for drift in change.drift if plan.action != REPAIR or not drift.obstacle})
    before.update((ref, item) for ref, item in taken_over(change, plan.existing, cluster).items() if ref not in before)
    if plan.release.policy.helm.force and plan.action in (UPGRADE, ROLLBACK):
        before.update(_with_added_keys({ref: before.get(ref) for ref in after}, cluster))
    for ref, values in _settled(plan, after, cluster).items():
        for side, (field, value) in product((before, after), values.items()):
            side[ref] = side.get(ref) and with_value(side[ref], field, value)
    deleted = {each.ref for each in plan.deletes}
    for ref, item in before.items():
        if ref not in after and ref not in deleted:
            after[ref] = item
    if isinstance(change, Deploy) and not plan.release.policy.helm.disable_hooks:
        hooks = _hooks(change.all_hooks if with_tests else without_tests(change.all_hooks), plan, cluster)
        earlier = _hooks(history.deployed.hooks if history.deployed else (), plan, cluster)
        before.update((ref, item) for ref, item in earlier.items() if ref in hooks)
        after.update(hooks)
    for crd in change.crd_changes:
        ref = cluster.ref(crd.after, namespace)
        before[ref], after[ref] = (item and _spec_only(item, ref) for item in crd)
    return before, after


def _settled(plan: ReleasePlan, wanted: Objects, cluster: Cluster) -> dict[Ref, dict[Field, Any]]:
    """Return the fields that a claim keeps in a rollback, or when it is taken over."""
    if isinstance(plan.change, RollBack):
        return settled_claims(plan.change.target, plan.history.records[-1], cluster)
    if not plan.release.policy.helm.take_ownership:
        return {}
    return {ref: {SIZE: value_at(x, SIZE)} for ref, x in plan.existing.items() if has_grown(wanted.get(ref) or {}, x)}


def _left_by_failure(
    latest: Objects, stored: list[tuple[Ref, Object]], policy: ReleasePolicy, cluster: Cluster
) -> Objects:
    """Return each object that exists as its closest stored version, with the fields that it holds otherwise."""
    present = cluster.live((ref, item) for ref, item in latest.items() if item)
    found: Objects = {ref: item for ref, item in latest.items() if present.get(ref, item)}
    pairs = [(ref, item) for ref, item in stored if present.get(ref)]
    scanner = Scanner(cluster, present)
    for ref, item in dict(sorted(pairs, key=lambda pair: _likeness(pair[1], present[pair[0]]))).items():
        drift = scanner.examine(ref, item, policy.drift_ignore)
        found[ref] = drift.actual if drift else item
    return found


def _with_added_keys(replaced: Objects, cluster: Cluster) -> Objects:
    """An object that Helm replaces whole also loses the keys of its data that no revision holds."""
    kinds = (("", "Secret"), ("", "ConfigMap"))
    stored = {ref: as_stored(item) for ref, item in replaced.items() if item and ref[:2] in kinds}
    found: Objects = {}
    for ref, live in cluster.live(stored.items()).items():
        if live and live.get("data"):
            found[ref] = {**stored[ref], "data": {**live["data"], **(stored[ref].get("data") or {})}}
    return found


def _likeness(stored: Object, live: Object | None) -> tuple[int, int]:
    """Of an object's stored versions, the live one is the fullest that it does not contradict."""
    return -sum(1 for _ in differing(as_stored(stored), live)), len(str(stored))


def _hooks(documents: Iterable[Document], plan: ReleasePlan, cluster: Cluster) -> Objects:
    """A hook with generateName is known by that prefix and its place. One that runs later also names its events."""
    found: Objects = {}
    counts: Counter[Ref] = Counter()
    for document in (each for each in documents if each.hooks):
        runs = document.hooks & {f"pre-{plan.action}", f"post-{plan.action}"}
        events = "" if runs else f" ({', '.join(sorted(document.hooks))} hook)"
        for ref, item in cluster.identify(document.objects, plan.key.namespace):
            named = ref._replace(name=(ref.name or f"{dig(item, 'metadata', 'generateName')}*") + events)
            counts[named] += not ref.name
            found[named._replace(name=f"{named.name} ({counts[named]})") if counts[named] > 1 else named] = item
    return found


def _kept_keys(ref: Ref, old: Object, new: Object, plan: ReleasePlan, cluster: Cluster) -> dict[str, Any]:
    history, rolls_back = plan.history, isinstance(plan.change, RollBack)
    base = plan.change.base if plan.action in (UPGRADE, ROLLBACK) else history.deployed
    method = plan.change.method(bool(base and base.server_side) and not (plan.validation.client_side or rolls_back))

    def against(record: Record | None) -> Prediction:
        revisions = [cluster.by_ref(record.manifest, plan.key.namespace)] if record and old != new else []
        return predict(method, ref, new, revisions, rolls_back)

    reconciles_another = plan.action == UPGRADE and history.last_applied is not base
    return against(base).kept_keys(old, against(history.last_applied) if reconciles_another else None)


def _spec_only(item: Object, ref: Ref) -> Object:
    return {**{key: value for key, value in item.items() if key != "status"}, "metadata": {"name": ref.name}}
