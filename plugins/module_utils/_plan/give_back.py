"""Finds the objects that a run took from releases which no rollback of that run reaches."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.drift import Drift
from .._legacy.stored import stored_objects
from .._model.drift_rules import is_expected
from .._model.fields import as_stored, differing, dropped, filled
from .._model.manifest import is_crd, is_terminating, owned_by, owner_of
from .._model.record import History, Key
from .._model.run_note import maker_of


class Taking(NamedTuple):
    """Says that one release took objects from another."""

    taker: Key
    giver: Key
    since: int  # the taker's last revision that stands; 0 if there is none


def takings(taker: Key, history: History, since: int, unnoted: Collection[Key] = ()) -> list[Taking]:
    """It needs no payload. `unnoted` are givers that no revision may name, because Helm never stored one."""
    notes = (maker_of(each) for each in history.records if each.revision > since)
    givers = {key for note in notes if note for key in note.took_from}
    return [Taking(taker, giver, since) for giver in sorted({*givers, *unnoted})]


def still_taken(taking: Taking, giver: History, cluster: Cluster, store: Store) -> Iterator[Drift]:
    """Yields each object of the giver's manifest that the taker owns, with the fields that the taker changed."""
    if not (giver.current and giver.deployed):
        return
    records = store.reread(taking.taker).records
    # A giver that was rolled back has rewritten its objects, and only a good revision outweighs that.
    standing = (x for x in records if x.revision == taking.since and (x.is_good or not giver.deployed.rolled_back_to))
    own = {ref for x in standing for ref in stored_objects(x, cluster)}
    taken = [stored_objects(x, cluster) for x in records if x.revision > taking.since]
    held = {ref: x for ref, x in stored_objects(giver.deployed, cluster).items() if ref not in own and not is_crd(x)}
    for ref, live in cluster.live(held.items()).items():
        if live and owner_of(live) == taking.taker and not is_terminating(live):
            wanted = owned_by(as_stored(held[ref]), *taking.giver)
            added = (field for each in taken if ref in each for field in dropped(as_stored(each[ref]), wanted))
            fields = dict.fromkeys((*differing(wanted, live), *filled(wanted, live), *added))
            fields.pop(("metadata", "namespace"), None)  # one chart may state it, and the other leave it to Helm
            yield Drift(ref, wanted, live, tuple(x for x in fields if not is_expected(wanted, x)))
