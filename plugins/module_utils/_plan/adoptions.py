"""Works out which existing objects join a release, and whether they may."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .._base.errors import Failure
from .._base.text import first_few
from .._change.changes import Change, Changes, Deferred
from .._helm.store import Store
from .._kube.cluster import CLAIM, Cluster
from .._legacy.stored import stored_objects
from .._model import stamp
from .._model.drift_rules import is_expected
from .._model.fields import as_stored, differing, overlay
from .._model.manifest import Object, Ref, owner_of
from .._model.record import Key


def joining_objects(change: Change, cluster: Cluster) -> list[tuple[Ref, Object]]:
    """Return the objects that the release is to hold, and that its deployed revision lacks."""
    base, namespace = change.history.deployed, change.key.namespace
    own = cluster.by_ref(base.manifest, namespace) if base else {}
    return [pair for pair in cluster.identify(change.objects, namespace) if pair[0] not in own]


def find_existing(change: Change, cluster: Cluster) -> dict[Ref, Object]:
    return {ref: live for ref, live in cluster.live(joining_objects(change, cluster)).items() if live}


def taken_over(change: Change, existing: Mapping[Ref, Object], cluster: Cluster) -> dict[Ref, Object]:
    """Return each existing object that joins the release, as the chart's object with the values that it overwrites."""
    if not existing:
        return {}
    found = {}
    for ref, item in cluster.identify(change.objects, change.key.namespace):
        live, wanted = existing.get(ref), as_stored(item)
        # A run creates a release's Namespace before Helm starts.
        if live and ref[:2] != ("", "Namespace"):
            found[ref] = overlay(wanted, live, [x for x in differing(wanted, live) if not is_expected(wanted, x)])
    return found


def refused_adoptions(
    change: Change, existing: Mapping[Ref, Object], changes: Changes, cluster: Cluster, store: Store
) -> Iterator[str]:
    foreign: dict[Key, list[Ref]] = {}
    for ref, live in existing.items():
        owner = Key(*owner_of(live))
        if owner == change.key:
            continue
        if change.release.policy.helm.take_ownership or _gives_up(owner, ref, change, changes, cluster, store):
            continue
        if owner not in changes and _is_of_same_umbrella(owner, change, store):
            yield (
                f"{ref} belongs to release {owner} of the same umbrella, which this run leaves out. "
                "To move the object, deploy both subcharts together, or prune that release."
            )
        else:
            foreign.setdefault(owner, []).append(ref)
    for owner, refs in foreign.items():
        giver = changes.get(owner)
        is_known = giver is not None and not isinstance(giver, Deferred)
        kept = dict(cluster.identify(giver.objects, owner.namespace)) if giver else {}
        yield _refusal(owner, refs, is_known and kept.keys().isdisjoint(refs), store)


def _refusal(owner: Key, refs: Sequence[Ref], is_given_up: bool, store: Store) -> str:
    whose = f"release {owner}" if owner.name else "no release"
    if len(refs) == 1:
        found, them = f"{refs[0]} exists and belongs to {whose}.", "it"
    else:
        found, them = f"{len(refs)} objects exist and belong to {whose}: {first_few(refs)}.", "them"
    if not owner.name:
        return f"{found} Set take_ownership to adopt {them}, or rename {them} in the chart."
    if is_given_up:
        return f"{found} That release gives {them} up in this run. Set take_ownership to move {them}."
    if not _may_be_installed(owner, store):
        return f"{found} That release is not installed. Set take_ownership to adopt {them}."
    if any(ref.kind == CLAIM.name for ref in refs):
        return (
            f"{found} If this release is to have that data, and {owner} is to lose it, set take_ownership. Otherwise "
            f"rename {them} in this release, as with the value fullnameOverride, which gives it a new, empty claim."
        )
    return (
        f"{found} Rename {them} in this release, as with the value fullnameOverride, or install the chart from only "
        f"one host. Set take_ownership only if {owner} is to lose {them}."
    )


def _may_be_installed(owner: Key, store: Store) -> bool:
    try:
        return bool(store.history(owner).current)
    except Failure:  # another team's namespace may be closed to us
        return True


def _gives_up(owner: Key, ref: Ref, change: Change, changes: Changes, cluster: Cluster, store: Store) -> bool:
    """Says whether `owner` no longer wants the object, and is a release that this one needs or is split from."""
    umbrella = change.release.marks.get(stamp.UMBRELLA) if owner.namespace == change.key.namespace else None
    if giver := changes.get(owner):
        related = owner in change.release.needs or umbrella == giver.release.marks.get(stamp.UMBRELLA, "")
        return related and ref not in dict(cluster.identify(giver.objects, owner.namespace))
    record = store.history(owner).current if _is_of_same_umbrella(owner, change, store) else None
    return bool(record and ref not in stored_objects(record, cluster))


def _is_of_same_umbrella(owner: Key, change: Change, store: Store) -> bool:
    umbrella = change.release.marks.get(stamp.UMBRELLA)
    record = store.history(owner).current if umbrella and owner.namespace == change.key.namespace else None
    return bool(record and record.labels.get(stamp.UMBRELLA) == umbrella)
