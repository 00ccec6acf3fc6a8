"""Finds what speaks against returning to a revision."""

from __future__ import annotations

from collections.abc import Container, Iterator

from .._base.errors import Warn
from .._change.changes import RollBack
from .._crds.update import CrdUpdate
from .._deletion.guard import is_edited
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._legacy.stored import removed_apis, stored_objects
from .._model.manifest import Ref, is_crd, owner_of
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec


def refused_rollback(
    change: RollBack, existing: Container[Ref], cluster: Cluster, store: Store, warn: Warn
) -> Iterator[str]:
    target = change.target
    subject = f"Revision {target.revision}"
    if removed := [*removed_apis(target, cluster), *removed_apis(change.history.records[-1], cluster)]:
        yield f"The cluster no longer serves {', '.join(removed)}. Deploy the older chart with convert_legacy instead."
        return
    if obstacle := crd_obstacle(change.release, change.history, target, cluster, store, warn):
        yield f"It cannot be rolled back, since {obstacle}. Deploy the older chart instead."
    stored = {ref: item for ref, item in stored_objects(target, cluster).items() if not is_crd(item)}
    for ref, live in cluster.live(stored.items()).items():
        if live and (owner := Key(*owner_of(live))) != change.key:
            whose = f"release {owner}" if owner.name else "no release"
            yield f"{subject} would overwrite {ref}, which now belongs to {whose}. Choose another revision."
        elif live and ref in existing and is_edited(stored[ref], live):
            warn(f"Release {change.key}: {ref} was kept, and has been edited. The rollback overwrites those edits.")
    if not target.is_good:
        flaw = "did not pass its gates" if target.status in ("deployed", "superseded") else f"is {target.status}"
        warn(f"Release {change.key}: revision {target.revision} {flaw}, so it may never have worked.")


def crd_obstacle(
    release: ReleaseSpec, history: History, target: Record, cluster: Cluster, store: Store, warn: Warn
) -> str | None:
    """Helm would put a CRD back as the target has it, whatever resources or other releases need."""
    update = CrdUpdate(release, history, cluster, store, warn)
    stored = {ref: item for ref, item in stored_objects(target, cluster).items() if is_crd(item)}
    for ref, live in cluster.live(stored.items()).items():
        held = update.merge(stored[ref], live)[1] if live else None
        if held:
            return f"revision {target.revision} would take {', '.join(held.kept)} from {ref}, and {held.reason}"
    return None
