"""Does what Helm left undone, so that the cluster holds what the diff showed."""

from __future__ import annotations

from ..._base.errors import Failure
from ..._kube.drift import Scanner
from ..._model import stamp
from ..._model.drift_rules import REPLICAS
from ..._model.fields import Field, as_stored, dropped, value_at
from ..._model.manifest import Object, Ref, objects_of
from ..._model.record import History, Record
from ..operation import Operation
from ..stale_fields import dropped_fields, remove_fields
from .repair import restore


def reconcile(operation: Operation) -> None:
    cluster, namespace, new = operation.cluster, operation.key.namespace, operation.reread().records[-1]
    if not operation.plan.history.latest or new.is_reconciled:
        return
    wanted = dict(cluster.identify(objects_of(new.manifest), namespace))
    finishes_an_earlier_run = operation.revision is None
    previous = History(operation.history.records[:-1]).last_applied if finishes_an_earlier_run else operation.previous
    old = dict(cluster.identify(objects_of(previous.manifest if previous else ()), namespace))
    changed = {ref: item for ref, item in old.items() if wanted.get(ref, item) != item}
    if not new.rolled_back_to:  # a rollback keeps a later revision's volume, and so its key
        remove_fields(_dropped_keys(changed, wanted, operation), wanted, cluster, operation.writer)
    if new.server_side:  # a field that left the chart stayed if someone had edited it
        stale = {ref: dropped_fields(item, wanted[ref]) for ref, item in changed.items()}
        if finishes_an_earlier_run:  # no guard has judged what scaling down would lose by now
            stale = {ref: [each for each in fields if each != REPLICAS] for ref, fields in stale.items()}
        remove_fields(stale, wanted, cluster, operation.writer, only_if_edited=True)
    elif not finishes_an_earlier_run:  # by then a difference may be someone's edit, and is reported as drift
        # A custom resource got only what differs between two manifests, whatever it really held.
        _restore([(ref, item) for ref, item in wanted.items() if "." in ref.group], new, operation)
    operation.changed |= operation.writer.has_written
    if any(field for ref, item in changed.items() for field in dropped(as_stored(item), as_stored(wanted[ref]))):
        operation.revisions.label(new, {stamp.RECONCILED: str(new.revision)})


def _dropped_keys(old: dict[Ref, Object], new: dict[Ref, Object], operation: Operation) -> dict[Ref, list[Field]]:
    """A key that leaves stringData stays in data. It goes if it has the chart's value, which the history holds."""
    secrets = {ref: as_stored(item) for ref, item in old.items() if ref[:2] == ("", "Secret")}
    stale: dict[Ref, list[Field]] = {}
    for ref, live in operation.cluster.live(secrets.items()).items():
        kept = as_stored(new[ref]).get("data") or {}
        for field in (("data", key) for key in secrets[ref].get("data") or {} if key not in kept):
            if value_at(live, field) == value_at(secrets[ref], field):
                stale.setdefault(ref, []).append(field)
            elif value_at(live, field):
                operation.run.warn(f"Release {operation.key}: {ref} keeps {field[-1]}, since someone changed it.")
    return stale


def _restore(objects: list[tuple[Ref, Object]], record: Record, operation: Operation) -> None:
    scanner = Scanner(operation.cluster, operation.cluster.live(objects))
    for drift in filter(None, (scanner.examine(*pair, operation.policy.drift_ignore) for pair in objects)):
        try:
            restore(drift, record, operation.cluster, operation.writer)
        except Failure:
            operation.run.warn(f"Release {operation.key}: Helm's patch fell short, and {drift}. Mend it by hand.")
