"""Does what Helm left undone, so that the cluster holds what the diff showed."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.errors import Failure, Warn
from ..._kube.api import ApiFailure
from ..._kube.cluster import Cluster
from ..._kube.drift import Scanner
from ..._kube.writer import ClusterWriter
from ..._model import stamp
from ..._model.drift_rules import REPLICAS, DriftIgnoreRule
from ..._model.fields import Field, value_at
from ..._model.manifest import Object, Ref
from ..._model.prediction import Method, Prediction, predict
from ..._model.record import History, Record
from ..._model.repeated_keys import confused_lists
from ..context import Tools
from ..mend_lists import finish_mending
from .repair import restore

_ATTEMPTS = 5  # a controller may write the status between our reading and our writing


def reconcile(previous: Record | None, ignored: Sequence[DriftIgnoreRule], tools: Tools, warn: Warn) -> None:
    """Helm has just made the latest revision. `previous` is the last one that it applied before."""
    new, predictions = tools.revisions.latest, _predictions(previous, tools)
    _remove_leftovers(predictions, (), tools, warn)
    # A two-way patch takes no account of what the object really held.
    resources = [(each.ref, each.wanted) for each in predictions if each.is_two_way]
    scanner = Scanner(tools.cluster, tools.cluster.live(resources))
    for drift in filter(None, (scanner.examine(*pair, ignored) for pair in resources)):
        try:
            restore(drift, new, tools.cluster, tools.writer)
        except Failure:
            warn(f"Release {new.key}: Helm's patch fell short, and {drift}. Mend it by hand.")


def finish_reconciling(tools: Tools, warn: Warn) -> bool:
    """The run that made the latest revision may have been killed as soon as Helm was done. Says if anything changed.

    By now any other difference may be someone's edit, and no guard has judged what scaling down would lose.
    """
    if tools.revisions.latest.is_reconciled:
        return False
    earlier = tools.revisions.reread().records[:-1]
    previous = History(earlier).last_applied
    mended = finish_mending([each for each in earlier if previous and each.revision >= previous.revision], tools)
    return _remove_leftovers(_predictions(previous, tools), [REPLICAS], tools, warn) or mended


def _predictions(previous: Record | None, tools: Tools) -> list[Prediction]:
    new, cluster = tools.revisions.latest, tools.cluster
    method = Method.APPLY if new.server_side else Method.PATCH
    revisions = [cluster.by_ref(previous.manifest, new.key.namespace)] if previous else []
    wanted = cluster.by_ref(new.manifest, new.key.namespace)
    return [predict(method, ref, item, revisions, bool(new.rolled_back_to)) for ref, item in wanted.items()]


def _remove_leftovers(predictions: Sequence[Prediction], spared: Sequence[Field], tools: Tools, warn: Warn) -> bool:
    new, removed = tools.revisions.latest, False
    dropping = {each.ref: each for each in predictions if each.drops_fields}
    for ref, live in tools.cluster.live((ref, each.wanted) for ref, each in dropping.items()).items():
        if not live:
            continue
        stale = [field for field in dropping[ref].leftovers(live) if field not in spared]
        for key in dropping[ref].leaving_keys:
            if ("data", key) not in stale and value_at(live, ("data", key)):
                warn(f"Release {new.key}: {ref} keeps {key}, since someone changed it.")
        removed |= remove_fields(ref, live, stale, {}, tools.cluster, tools.writer)
    if dropping or any(any(confused_lists(each.base, each.wanted)) for each in predictions):
        tools.revisions.label(new, {stamp.RECONCILED: str(new.revision)})
    return removed


def remove_fields(
    ref: Ref, live: Object, fields: Sequence[Field], wanted: Object, cluster: Cluster, writer: ClusterWriter
) -> bool:
    """Says whether the object lost a field. A field that is required or immutable stays, and the others still go."""
    # Without a count, a workload would fall to one replica until its autoscaler acts.
    going = [field for field in fields if not (field == REPLICAS and Scanner(cluster, {}).is_autoscaled(ref))]
    for _ in range(_ATTEMPTS):
        try:
            cleared = cluster.would_clear(live, going, wanted)
            if cleared != live:
                writer.replace(cleared)
            return cleared != live
        except ApiFailure as error:
            newer = cluster.reread(live) if error.conflict else None
            if not newer:  # Helm has the last word
                break
            live = newer
    return False
