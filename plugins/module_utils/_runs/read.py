"""Reads from the cluster the runs of a release, a split umbrella or a stack. It needs no chart."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .._helm.store import Store
from .._kube.cluster import SECRET, Cluster
from .._kube.holders import lease_holders
from .._model import stamp
from .._model.record import History, Key, Record, secret_name
from .._model.run_note import maker_of
from .past import PastRun, past_runs, with_liveness

_WORTH_LISTING = 20  # fewer payloads in a namespace are fetched one by one


class Past(NamedTuple):
    runs: list[PastRun]  # newest first
    histories: Mapping[Key, History]  # all revisions in the namespaces that were read, most without their payloads
    own: Collection[Key]  # those of the given releases that have records, and the releases of their umbrellas


def read_runs(releases: Collection[Key], cluster: Cluster, store: Store) -> Past:
    """The parent of a split umbrella stands for all its releases. A release that is not installed is no error."""
    namespaces = sorted({key.namespace for key in releases})
    histories = {key: each for namespace in namespaces for key, each in store.outlines(namespace).items()}
    given = set(releases)
    own = {key for key, each in histories.items() if {key, _umbrella(key, each)} & given}
    for namespace in namespaces:
        histories.update(_with_payloads({x: histories[x] for x in own if x.namespace == namespace}, cluster, store))
    return Past(with_running(past_runs(histories, own), {*given, *own}, cluster), histories, own)


def with_running(runs: Sequence[PastRun], releases: Collection[Key], cluster: Cluster) -> list[PastRun]:
    """A run that has not noted its end is still running if it holds the Lease of one of the releases."""
    if all(each.facts is None or each.facts.ended is not None for each in runs):
        return list(runs)
    return list(with_liveness(runs, lease_holders(releases, cluster)))


def _umbrella(key: Key, history: History) -> Key:
    return Key(key.namespace, history.marks.get(stamp.UMBRELLA, ""))


def _with_payloads(histories: Mapping[Key, History], cluster: Cluster, store: Store) -> dict[Key, History]:
    """Only its payload tells of a revision that no run is noted on. The histories are those of one namespace."""
    bare = [record for each in histories.values() for record in each.records if not maker_of(record)]
    if len(bare) >= _WORTH_LISTING:
        return {key: x for key, x in store.whole_histories(bare[0].key.namespace, None).items() if key in histories}
    found = {x: cluster.get(SECRET, x.key.namespace, secret_name(x.key, x.revision)) for x in bare}
    whole = {record: Record(secret) for record, secret in found.items() if secret}
    return {key: History(tuple(whole.get(x, x) for x in each.records)) for key, each in histories.items()}
