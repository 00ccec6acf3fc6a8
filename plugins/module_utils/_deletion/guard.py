"""The one guard on data. It judges each object that a run is about to delete, by the cause and by what it holds.

This file does no I/O. `examination` reads the cluster for it, and `protection` refuses a run by its verdicts.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from .._kube.cluster import CLAIM, NAMESPACE
from .._model.fields import as_stored
from .._model.manifest import (
    HOOK,
    RESOURCE_POLICY,
    TEST_EVENTS,
    Object,
    Ref,
    annotations_of,
    is_custom,
    is_kept,
    owner_of,
)
from .._model.record import Key

_VOLUMES = (CLAIM.name, "PersistentVolume", NAMESPACE.name)
# Volumes and running pods rely on objects of these groups, such as a StorageClass or a ResourceClaim.
_RELIED_ON = ("storage.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "node.k8s.io", "coordination.k8s.io")
_CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
REPLACE_BEFORE, DELETE_AFTER = "before-hook-creation", "hook-succeeded"


class Cause(Enum):
    """Says why an object is about to be deleted."""

    UPGRADE = auto()  # Helm deletes what the new manifest lacks
    UNINSTALL = auto()  # Helm deletes what the latest manifest holds
    HOOK = auto()  # Helm deletes whatever has the name of a hook that it is about to run
    ROLLBACK = auto()  # the user asked for a revision that lacks it
    UNDO = auto()  # this run's upgrade has failed, and the object is one that it created
    UNDO_EXISTING = auto()  # or one that was there before the run
    UNDO_ADOPTED = auto()  # or one that it took over
    CLEAN_UP = auto()  # only a revision that Helm would overlook holds it


class Content(Enum):
    """Says what would be lost with an object."""

    VOLUME = auto()  # a claim, a volume or a Namespace
    SECRET = auto()  # it may be the key to a volume
    STATEFUL_SET = auto()
    RESOURCE = auto()  # an operator may delete volumes along with a custom resource
    EDITS = auto()  # someone has changed what a ConfigMap holds
    UNKNOWN = auto()  # we may not read it
    NOTHING = auto()


class Rule(Enum):
    GOES = auto()
    PROTECTED = auto()  # it goes only if the user allows that
    STAYS = auto()
    STAYS_BESIDE_DATA = auto()


class Fate(Enum):
    STAYS = auto()
    DELETED = auto()
    STRANDED = auto()  # a claim stays, but the StatefulSet that used it goes
    REGENERATED = auto()  # the object gets a new random password


_DATA = (Content.VOLUME, Content.SECRET, Content.STATEFUL_SET, Content.RESOURCE)
# An object goes unless its cause's row says otherwise.
RULES: Mapping[Cause, Mapping[Content, Rule]] = {
    Cause.UPGRADE: {Content.VOLUME: Rule.PROTECTED},
    Cause.UNINSTALL: {Content.VOLUME: Rule.PROTECTED},
    Cause.HOOK: {Content.VOLUME: Rule.PROTECTED},
    # What a later revision added has been in use, and whoever rolls back in a hurry does not mean to lose it.
    Cause.ROLLBACK: dict.fromkeys((Content.VOLUME, Content.SECRET, Content.RESOURCE, Content.EDITS), Rule.STAYS),
    Cause.UNDO: {Content.VOLUME: Rule.STAYS, Content.SECRET: Rule.STAYS_BESIDE_DATA},
    Cause.UNDO_EXISTING: dict.fromkeys((*_DATA, Content.EDITS), Rule.STAYS),
    Cause.UNDO_ADOPTED: dict.fromkeys(Content, Rule.STAYS),
    Cause.CLEAN_UP: dict.fromkeys((*_DATA, Content.EDITS, Content.UNKNOWN), Rule.STAYS),
}
_LEFT_BY_FAILURE = "it is left from a failed revision, and may hold data"
_WHY_IT_STAYS = {
    Cause.ROLLBACK: "it may hold data",
    Cause.UNDO_EXISTING: "it was there before this upgrade, and may hold data",
    Cause.UNDO_ADOPTED: "it was there before this release took it over",
}


class Leaving(NamedTuple):
    ref: Ref
    stored: Object
    cause: Cause


class Verdict(NamedTuple):
    ref: Ref
    cause: Cause | None  # None for what follows from another object's change, such as a claim that goes with its owner
    live: Object | None  # None if we may not read it
    fate: Fate = Fate.DELETED
    why: str = ""  # it stays, where users do not expect that; or, for data, what brings its fate about
    protected: bool = False  # protect_data refuses this fate, unless allow_deletes names the object
    new_owner: Key | None = None  # the release of this run that is to hold it

    @property
    def goes(self) -> bool:
        return self.fate == Fate.DELETED

    def kept(self, why: str = "") -> Verdict:
        """An object that already stays keeps its first reason."""
        return self._replace(fate=Fate.STAYS, why=why, protected=False) if self.goes else self


@dataclass(frozen=True)
class Afterwards:
    """Tells what the releases of this run will hold and use when it is over."""

    holders: Mapping[Ref, Key] = field(default_factory=dict)
    users: Mapping[Ref, Ref] = field(default_factory=dict)  # for each object that is referred to, one that does so
    hooks: frozenset[Ref] = frozenset()  # those of this release that Helm would not make again after its deletions
    gone_before: frozenset[Key] = frozenset()  # those that are uninstalled before this release's turn
    namespaces: frozenset[str] = frozenset()
    incomplete: bool = False  # a release that is not rendered yet may want more


def is_volume(ref: Ref) -> bool:
    return not ref.group and ref.kind in _VOLUMES


def may_hold_data(ref: Ref) -> bool:
    return _content_by_kind(ref) is not None


def is_edited(stored: Object, live: Object) -> bool:
    written = as_stored(stored)
    parts = ("data", "binaryData") if stored.get("kind") in ("ConfigMap", "Secret") else ()
    return any((live.get(part) or {}) != (written.get(part) or {}) for part in parts)


def delete_policy(hook: Object) -> str:
    return str(annotations_of(hook).get(f"{HOOK}-delete-policy") or REPLACE_BEFORE)


def rule_for(leaving: Leaving, live: Object | None) -> Rule:
    return RULES[leaving.cause].get(_content(leaving, live), Rule.GOES)


def judge(leaving: Leaving, live: Object | None, key: Key, after: Afterwards, beside_data: bool = False) -> Verdict:
    """Decides on an object that leaves a manifest. `beside_data` says that a volume or the like leaves with it."""
    ref, _, cause = leaving
    rule = rule_for(leaving, live)
    verdict = Verdict(ref, cause, live, protected=rule == Rule.PROTECTED)
    if (new_owner := after.holders.get(ref, key)) != key and not _is_shared(ref, key):
        return verdict.kept()._replace(new_owner=new_owner)
    if _is_shared(ref, key) or ref in after.hooks:
        return verdict.kept()
    if _has_keep_policy(leaving, live):
        is_unused = cause == Cause.UPGRADE and ref.kind == CLAIM.name and ref not in after.users
        return verdict.kept("it is marked to be kept. The release no longer uses its data" if is_unused else "")
    if live and (owner := Key(*owner_of(live))) != key:
        return verdict.kept(f"it belongs to release {owner}" if owner.name else "it belongs to no release")
    if rule == Rule.STAYS or (rule == Rule.STAYS_BESIDE_DATA and beside_data):
        return verdict.kept(_WHY_IT_STAYS.get(cause, _LEFT_BY_FAILURE))
    why = _why_still_needed(leaving, _content(leaving, live), after)
    return verdict.kept(why) if why else verdict


def judge_hook(hook: Leaving, live: Object, key: Key) -> Verdict | None:
    """Decides on the object that has the name of a hook, or returns None if Helm leaves it or it is mere scratch.

    Helm obeys neither an owner nor the keep policy here, so all that can spare the object is to refuse the run.
    """
    if hook.ref[:2] == _CRD or not any(each in delete_policy(hook.stored) for each in (REPLACE_BEFORE, DELETE_AFTER)):
        return None
    events = set(str(annotations_of(live).get(HOOK, "")).replace(",", " ").split())
    if events and (DELETE_AFTER in delete_policy(live) or events <= TEST_EVENTS):
        return None
    is_anothers = may_hold_data(hook.ref) and owner_of(live) not in (key, ("", ""))
    protected = is_anothers or rule_for(hook, live) == Rule.PROTECTED
    return Verdict(hook.ref, hook.cause, live, why="a hook of that name replaces it", protected=protected)


def _content_by_kind(ref: Ref) -> Content | None:
    if is_volume(ref):
        return Content.VOLUME
    if is_custom(ref.group) or ref.group in _RELIED_ON:
        return Content.RESOURCE
    return {"Secret": Content.SECRET, "StatefulSet": Content.STATEFUL_SET}.get(ref.kind)


def _content(leaving: Leaving, live: Object | None) -> Content:
    if by_kind := _content_by_kind(leaving.ref):
        return by_kind
    if live is None:
        return Content.UNKNOWN
    return Content.EDITS if is_edited(leaving.stored, live) else Content.NOTHING


def _is_shared(ref: Ref, key: Key) -> bool:
    return ref[:2] == _CRD or ref == Ref("", NAMESPACE.name, "", key.namespace)


def _has_keep_policy(leaving: Leaving, live: Object | None) -> bool:
    """An upgrade reads the policy in the cluster alone. An uninstall spares an object whatever its stored value."""
    if leaving.cause == Cause.UNINSTALL and RESOURCE_POLICY in annotations_of(leaving.stored):
        return True
    return is_kept(live or {}) or (leaving.cause != Cause.UPGRADE and is_kept(leaving.stored))


def _why_still_needed(leaving: Leaving, content: Content, after: Afterwards) -> str:
    ref, _, cause = leaving
    if ref in after.users:
        return f"{after.users[ref]} still refers to it"
    # What this run's upgrade created is still this release's in the new charts, so no other release wants it.
    if after.incomplete and cause != Cause.UNDO and content in (*_DATA, Content.EDITS):
        return "a release that is not rendered yet may take it over. Delete it if none does"
    if ref[:2] == ("", NAMESPACE.name) and ref.name in after.namespaces:
        return "a release still has objects in it"
    return ""
