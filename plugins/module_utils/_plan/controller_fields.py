"""Puts the live value of a field that a controller owns into the new manifest, so that Helm does not blank it."""

from __future__ import annotations

import base64
from typing import Any

from .._kube.cluster import Cluster
from .._kube.drift import Scanner
from .._model.fields import Field, as_stored, value_at, with_value
from .._model.manifest import Document, Object, Ref, objects_of
from .._model.record import Record, spared_entry


def find_controller_fields(objects: list[Object], base: Record, cluster: Cluster) -> dict[Ref, dict[Field, Any]]:
    """Returns the live value of each such field that the new revision leaves as `base` has it."""
    namespace = base.key.namespace
    old = {cluster.ref(item, namespace): as_stored(item) for item in objects_of(base.manifest)}
    new = {ref: as_stored(item) for item in objects if (ref := cluster.ref(item, namespace)) in old}
    live = cluster.live(new.items())
    scanner = Scanner(cluster, live)
    found = {
        ref: {
            field: value_at(live[ref], field)
            for field in scanner.owned_by_controllers(ref, item)
            if value_at(item, field) == value_at(old[ref], field)
        }
        for ref, item in new.items()
    }
    return {ref: fields for ref, fields in found.items() if fields}


def with_controller_values(
    documents: list[Document], spared: dict[Ref, dict[Field, Any]], namespace: str, cluster: Cluster
) -> tuple[list[Document], list[Any]]:
    """Returns the documents for Helm, and the entries from which the record gives the chart's values back."""
    entries = []

    def spare(item: Object) -> Object:
        for field, value in spared.get(cluster.ref(item, namespace), {}).items():
            place, text = field, value
            if item["kind"] == "Secret" and field[-1] in (item.get("stringData") or {}):
                place, text = _in_string_data(field, value)
                item = with_value(item, ("stringData", field[-1]), None) if place == field else item
            entries.append(spared_entry(item, place, value_at(item, place)))
            item = with_value(item, place, text)
        return item

    return [each if each.hooks else each.holding(map(spare, each.objects)) for each in documents], entries


def _in_string_data(field: Field, encoded: str) -> tuple[Field, str]:
    """The key stays in the section where the chart has it, since Helm 3 clears a section that leaves the manifest."""
    try:
        return ("stringData", field[-1]), base64.b64decode(encoded).decode()
    except UnicodeDecodeError:
        return field, encoded
