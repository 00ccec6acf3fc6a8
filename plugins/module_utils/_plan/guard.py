"""The one guard on deletion. It asks each object that is about to leave a release whose it is, and whether it stays."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from .._kube.cluster import CLAIM, NAMESPACE, Cluster
from .._model.fields import as_stored
from .._model.manifest import (
    HOOK,
    RESOURCE_POLICY,
    Object,
    Ref,
    annotations_of,
    dig,
    is_kept,
    is_terminating,
    name_of,
    owner_of,
)
from .._model.record import Key
from .dependants import WITH_DATA, find_dependants

LEFT_BY_FAILURE = "it is left from a failed revision, and may hold data. Delete it if it is unused"
UNPLANNED = "the plan did not list it"
_VOLUMES = (CLAIM.name, "PersistentVolume", NAMESPACE.name)
_STATELESS_GROUPS = ("networking.k8s.io", "rbac.authorization.k8s.io", "admissionregistration.k8s.io")
_CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")


class Cause(Enum):
    """Says why an object is about to be deleted."""

    UPGRADE = auto()  # Helm deletes what the new manifest lacks
    UNINSTALL = auto()  # Helm deletes what the latest manifest holds
    ROLLBACK = auto()  # Helm deletes what only the failed revision holds
    CLEAN_UP = auto()  # Helm would overlook it


class Leaving(NamedTuple):
    ref: Ref
    stored: Object
    cause: Cause


class Verdict(NamedTuple):
    ref: Ref
    cause: Cause | None  # None for a volume claim that goes with its owner or its namespace
    live: Object | None  # None if we may not read it
    stays: bool = False
    why: str = ""  # it stays; empty where users expect that
    new_owner: Key | None = None  # the release of this run that is to hold it

    def kept(self, why: str) -> Verdict:
        """An object that already stays keeps its first reason."""
        return self if self.stays else self._replace(stays=True, why=why)


@dataclass(frozen=True)
class OtherReleases:
    """Tells what the releases of this run will hold when it is over."""

    holders: Mapping[Ref, Key] = field(default_factory=dict)
    gone_before: frozenset[Key] = frozenset()  # those that are uninstalled before this release's turn
    namespaces: frozenset[str] = frozenset()
    incomplete: bool = False  # a release that is not rendered yet may want more


def is_volume(ref: Ref) -> bool:
    """Says whether it is what protect_data protects: a volume claim, a volume or a Namespace."""
    return not ref.group and ref.kind in _VOLUMES


def may_hold_data(ref: Ref) -> bool:
    """A StatefulSet or a custom resource may take volumes with it, and a Secret may be the key to one."""
    custom = "." in ref.group and ref.group not in _STATELESS_GROUPS
    return custom or is_volume(ref) or ref.kind in ("Secret", "StatefulSet")


def is_edited(stored: Object, live: Object) -> bool:
    written = as_stored(stored)
    parts = ("data", "binaryData") if stored.get("kind") in ("ConfigMap", "Secret") else ()
    return any((live.get(part) or {}) != (written.get(part) or {}) for part in parts)


def hook_holds_data(ref: Ref, stored: Object, live: Object, namespace: str, cluster: Cluster) -> bool:
    """Says whether deleting a hook's object could lose what running the hook again would not bring back."""
    if is_kept(live) or is_edited(stored, live) or (may_hold_data(ref) and ref.kind != "Secret"):
        return True
    return any(find_dependants({ref: live}, WITH_DATA, namespace, cluster))


def judge(leaving: Leaving, live: Object | None, key: Key, others: OtherReleases) -> Verdict:
    """Decides on one object, and does no I/O."""
    ref, stored, cause = leaving
    stays = Verdict(ref, cause, live, stays=True)
    if ref[:2] == _CRD or ref == Ref("", NAMESPACE.name, "", key.namespace):
        return stays
    new_owner = others.holders.get(ref)
    if new_owner and new_owner != key:
        return stays._replace(new_owner=new_owner)
    if is_kept(live or {}) or (cause != Cause.UPGRADE and is_kept(stored)):
        return stays
    if cause == Cause.UNINSTALL and RESOURCE_POLICY in annotations_of(stored):  # Helm spares it whatever the value
        return stays
    if live and owner_of(live) != key:
        namespace, name = owner_of(live)
        return stays._replace(why=f"it belongs to release {namespace}/{name}" if name else "it belongs to no release")
    overlooked = cause == Cause.CLEAN_UP and (may_hold_data(ref) or not live or is_edited(stored, live))
    if overlooked or (cause == Cause.ROLLBACK and is_volume(ref)):
        return stays._replace(why=LEFT_BY_FAILURE)
    if others.incomplete and may_hold_data(ref):
        return stays._replace(why="a release that is not rendered yet may take it over. Delete it if none does")
    if ref[:2] == ("", NAMESPACE.name) and ref.name in others.namespaces:
        return stays._replace(why="a release still has objects in it")
    return Verdict(ref, cause, live)


def examine(
    leaving: Iterable[Leaving],
    key: Key,
    others: OtherReleases,
    cluster: Cluster,
    planned: Container[Ref] | None = None,
) -> list[Verdict]:
    """Returns a verdict on each object that exists, and on the volume claims that would go with one.

    With `planned`, nothing else may go.
    """
    unique = {each.ref: each for each in leaving if each.ref.name}
    found = cluster.live((ref, each.stored) for ref, each in unique.items())
    present = (ref for ref in unique if ref not in found or (found[ref] and not is_terminating(found[ref] or {})))
    verdicts = {ref: judge(unique[ref], found.get(ref), key, others) for ref in present}
    for ref in [ref for ref in verdicts if planned is not None and ref not in planned]:
        verdicts[ref] = verdicts[ref].kept(UNPLANNED)
    return _with_dependants(_with_namespaces_in_use(verdicts, key, others, cluster), key, cluster, planned)


def _with_namespaces_in_use(
    verdicts: Mapping[Ref, Verdict], key: Key, others: OtherReleases, cluster: Cluster
) -> dict[Ref, Verdict]:
    result, kept_in = dict(verdicts), {ref.namespace for ref, each in verdicts.items() if each.stays}
    for ref, each in verdicts.items():
        if ref[:2] != ("", NAMESPACE.name) or each.stays:
            continue
        if ref.name in kept_in:
            result[ref] = each.kept("objects in it are to stay")
        elif why := _reason_to_keep_namespace(ref.name, key, others, cluster):
            result[ref] = each.kept(why)
    return result


def _with_dependants(
    verdicts: Mapping[Ref, Verdict], key: Key, cluster: Cluster, planned: Container[Ref] | None
) -> list[Verdict]:
    """Keeps the owners of data that must stay, and adds the volume claims that go with theirs."""
    result, going = dict(verdicts), {ref: each.live for ref, each in verdicts.items() if not each.stays}
    asked_for = {ref for ref in going if verdicts[ref].cause in (Cause.UPGRADE, Cause.UNINSTALL)}
    kinds = [CLAIM] if asked_for == going.keys() else WITH_DATA
    dependants = [each for each in find_dependants(going, kinds, key.namespace, cluster) if each.ref not in going]
    for ref, live, owners in dependants:
        unplanned = is_volume(ref) and planned is not None and ref not in planned
        if not owners <= asked_for or is_kept(live) or ref in verdicts or unplanned:
            result.update({owner: result[owner].kept(f"{ref} would go with it") for owner in owners})
    claims = [each for each in dependants if is_volume(each.ref)]
    lost = {ref: live for ref, live, owners in claims if not any(result[owner].stays for owner in owners)}
    return [*result.values(), *(Verdict(ref, None, live) for ref, live in lost.items())]


def _reason_to_keep_namespace(namespace: str, key: Key, others: OtherReleases, cluster: Cluster) -> str:
    """Returns why the namespace must stay, or the empty text."""
    for item in cluster.contents(namespace):
        labels = dig(item, "metadata", "labels") or {}
        is_record = item["kind"] == "Secret" and labels.get("owner") == "helm"
        owner = (namespace, labels.get("name")) if is_record else owner_of(item)
        if owner[1] and owner != key and owner not in others.gone_before:
            return f"release {owner[0]}/{owner[1]} has objects in it"
        if is_kept(item) and HOOK not in annotations_of(item):
            return f"{item['kind']} {name_of(item)} in it is to be kept"
    return ""
