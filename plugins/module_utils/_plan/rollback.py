"""Finds what speaks against returning to a revision, and what cannot go back."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

from .._base.errors import Warn
from .._change.changes import RollBack
from .._crds.update import CrdUpdate
from .._deletion.guard import is_edited
from .._helm.store import Store
from .._kube.cluster import CLAIM, Cluster
from .._legacy.stored import removed_apis, stored_objects
from .._model.fields import Field, as_stored, differing, dropped, value_at
from .._model.manifest import Document, Object, Ref, dig, is_crd, objects_of, owner_of
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec
from .._model.settled import SIZE, settled_fields
from .._render.controller_fields import with_controller_values
from .refusals import Validation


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
    held = {ref for record in change.history.possibly_live for ref in stored_objects(record, cluster)}
    advice = "Give it back, or deploy the older chart." if change.release.undoing else "Choose another revision."
    for ref, live in cluster.live(stored.items()).items():
        owner = Key(*owner_of(live or {}))
        if owner.name and owner != change.key and _gives_back(owner, ref, change, cluster, store):
            continue
        # An object that the release still holds stays its own, although someone has made it anew without Helm's marks.
        if live and owner != change.key and (owner.name or ref not in held):
            whose = f"release {owner}" if owner.name else "no release"
            yield f"{subject} would overwrite {ref}, which now belongs to {whose}. {advice}"
        elif live and ref in existing and ref not in held and is_edited(stored[ref], live):
            warn(f"Release {change.key}: {ref} was kept, and has been edited. The rollback overwrites those edits.")
    if not target.is_good:
        flaw = "did not pass its gates" if target.status in ("deployed", "superseded") else f"is {target.status}"
        warn(f"Release {change.key}: revision {target.revision} {flaw}, so it may never have worked.")
    for text in what_stays(change, cluster):
        warn(f"Release {change.key}: {text}")


def _gives_back(owner: Key, ref: Ref, change: RollBack, cluster: Cluster, store: Store) -> bool:
    """The run that is undone may have handed the object to a release that it then never got to deploy."""
    undoing = change.release.undoing
    if undoing is None:
        return False
    return owner in undoing.givers or not any(
        ref in stored_objects(x, cluster) for x in store.history(owner).possibly_live
    )


def refused_objects(change: RollBack, validation: Validation, cluster: Cluster) -> list[str]:
    """Names the objects that a rollback after a failure goes on without."""
    refused = sorted(validation.refused & cluster.by_ref(change.written, change.key.namespace).keys())
    return [f"{ref} stays as it is, since the server refuses that revision's version of it." for ref in refused]


def settled_claims(target: Record, latest: Record, cluster: Cluster) -> dict[Ref, dict[Field, Any]]:
    """Returns the values that claims keep in a rollback, since the server would refuse the target's."""
    wanted, base = (cluster.by_ref(each.applied_manifest, target.key.namespace) for each in (target, latest))
    found = {}
    for ref, live in cluster.live(pair for pair in wanted.items() if pair[0].kind == CLAIM.name).items():
        if live and (fields := settled_fields(wanted[ref], base.get(ref, {}), live)):
            found[ref] = {field: value_at(live, field) for field in fields}
    return found


def written_by_rollback(change: RollBack, cluster: Cluster) -> list[Document]:
    settled = settled_claims(change.target, change.history.records[-1], cluster)
    return with_controller_values(change.written, settled, change.key.namespace, cluster)[0]


def crds_put_back(change: RollBack, cluster: Cluster) -> list[Object]:
    """Helm itself writes the CRDs in the target's manifest. Returns those whose schemas are not the live ones."""
    stored = dict(cluster.identify(filter(is_crd, objects_of(change.written)), change.key.namespace))
    live = cluster.live(stored.items())
    return [x for ref, x in stored.items() if dig(x, "spec", "versions") != dig(live.get(ref), "spec", "versions")]


def what_stays(change: RollBack, cluster: Cluster) -> Iterator[str]:
    """Names what keeps a later revision's content. Helm writes a hook only for its own events."""
    target, namespace = change.target, change.key.namespace
    for ref, values in settled_claims(target, change.history.records[-1], cluster).items():
        if SIZE in values:
            yield f"{ref} keeps its size of {values[SIZE]}, since a claim cannot shrink."
    rewritten = {*cluster.by_ref(change.install_hooks, namespace), *cluster.by_ref(target.manifest, namespace)}
    earlier = cluster.by_ref(target.hooks, namespace)
    later = cluster.by_ref((hook for record in change.history.possibly_live for hook in record.hooks), namespace)
    lasting = (ref for ref in earlier if ref in later and ref not in rewritten and ref.kind not in ("Job", "Pod"))
    stale = {ref: later[ref] for ref in lasting if later[ref] != earlier[ref]}
    for ref, live in cluster.live(stale.items()).items():
        wanted = as_stored(earlier[ref])
        added = (value_at(live, field) is not None for field in dropped(as_stored(stale[ref]), wanted))
        if live and (any(differing(wanted, live)) or any(added)):
            yield (
                f"{ref} keeps the content of a later revision, since it is a hook that this rollback does not run. "
                f"To restore it, deploy the chart and values of revision {target.revision}."
            )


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
