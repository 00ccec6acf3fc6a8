"""Does what Helm left undone, so that the cluster holds what the diff showed."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import Failure
from ..._kube.drift import Drift, Scanner
from ..._model.fields import Field, ListKey, as_stored, differing, dropped, value_at
from ..._model.manifest import Object, Ref, objects_of
from ..._model.record import Record
from ..operation import Operation
from ..stale_fields import dropped_fields, remove_fields
from .repair import restore


def reconcile(operation: Operation) -> None:
    cluster, namespace, new = operation.cluster, operation.key.namespace, operation.reread().records[-1]
    if not operation.plan.history.latest:
        return
    wanted = dict(cluster.identify(objects_of(new.manifest), namespace))
    old = dict(cluster.identify(objects_of(operation.last_good.manifest if operation.last_good else ()), namespace))
    changed = {ref: item for ref, item in old.items() if wanted.get(ref, item) != item}
    remove_fields(_dropped_keys(changed, wanted, operation), wanted, cluster, operation.writer)
    stale = {ref: dropped_fields(item, wanted[ref]) for ref, item in changed.items()}
    if new.server_side:  # a field that left the chart stayed if someone had edited it
        remove_fields(stale, wanted, cluster, operation.writer, only_if_edited=True)
        return
    # A patch takes two ports of one number for the same entry, whatever their protocols.
    entries = {ref: [field for field in fields if isinstance(field[-1], ListKey)] for ref, fields in stale.items()}
    remove_fields(entries, wanted, cluster, operation.writer)
    ports = {ref: lists for ref, item in changed.items() if (lists := _changed_ports(item, wanted[ref]))}
    # A custom resource got only what differs between two manifests, whatever it really held.
    for drift in _drift([(ref, item) for ref, item in wanted.items() if "." in ref.group or ref in ports], operation):
        if "." in drift.ref.group:
            _restore(drift, new, operation)
        elif fields := tuple(each for each in drift.fields if _ports_of(each) in ports[drift.ref]):
            _restore(replace(drift, fields=fields), new, operation)  # any other difference is the work of a hook


def _changed_ports(old: Object, new: Object) -> set[Field]:
    return set(filter(None, map(_ports_of, (*differing(new, old), *dropped(old, new)))))


def _ports_of(field: Field) -> Field:
    return field[: field.index("ports") + 1] if "ports" in field else ()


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


def _drift(objects: list[tuple[Ref, Object]], operation: Operation) -> list[Drift]:
    scanner = Scanner(operation.cluster, operation.cluster.live(objects))
    return list(filter(None, (scanner.examine(*pair, operation.policy.drift_ignore) for pair in objects)))


def _restore(drift: Drift, record: Record, operation: Operation) -> None:
    try:
        restore(drift, record, operation.cluster, operation.writer)
    except Failure:  # the server's words may quote the object
        operation.run.warn(f"Release {operation.key}: Helm's patch fell short, and {drift}. Mend it by hand.")
