"""Puts what others own in an object into the new manifest, so that Helm does not blank it."""

from __future__ import annotations

import base64
from typing import Any

from .._kube.cluster import CLAIM, Cluster
from .._kube.drift import Scanner
from .._model import stamp
from .._model.drift_rules import REPLICAS, scales
from .._model.field_managers import atomic_fields
from .._model.fields import Field, as_stored, value_at, with_additions, with_value
from .._model.manifest import Document, Object, Ref, dig, is_custom, objects_of
from .._model.prediction import Method, predict
from .._model.record import History, Record, spared_entry
from .._model.settled import SIZE, has_grown, settled_fields


def find_controller_fields(
    objects: list[Object], history: History, replaces: bool, cluster: Cluster
) -> dict[Ref, dict[Field, Any]]:
    """Returns the value that Helm must get for each such field. With `replaces`, the user wants no additions kept."""
    base = history.base
    if base is None:
        return {}
    namespace = base.key.namespace
    revisions = [_by_ref(objects_of(each.manifest), namespace, cluster) for each in history.possibly_live]
    old = _by_ref(objects_of(base.manifest), namespace, cluster)
    wanted = _by_ref(objects, namespace, cluster)
    new = {ref: item for ref, item in wanted.items() if ref in old}
    live = {ref: item for ref, item in cluster.live(new.items()).items() if item}
    scanner = Scanner(cluster, live)
    found: dict[Ref, dict[Field, Any]] = {}
    for ref, current in live.items():
        item, patch = new[ref], predict(Method.PATCH, ref, new[ref], revisions)
        theirs = scanner.owned_by_controllers(ref, item)
        if ref.kind == CLAIM.name:
            theirs += settled_fields(item, cluster.by_ref(base.applied_manifest, namespace).get(ref, {}), current)
        owned = [x for x in theirs if value_at(item, x) == value_at(old[ref], x)]
        if value_at(item, REPLICAS) is None and value_at(current, REPLICAS) is not None:
            # Helm resets a count that leaves the manifest to 1, whatever an autoscaler has made of it.
            if patch.value(current, REPLICAS) is None:
                if scanner.is_autoscaled(ref) or any(scales(*pair, ref) for pair in wanted.items()):
                    owned.append(REPLICAS)
            elif _holds_replicas(base, ref, cluster):
                owned.append(REPLICAS)
        fields = {} if replaces else _added_to_lists(ref, item, patch.stored, current, scanner)
        found[ref] = {**fields, **{x: value_at(current, x) for x in owned if not any(x[: len(y)] == y for y in fields)}}
    return {ref: fields for ref, fields in found.items() if fields}


def find_grown_claims(
    objects: list[Object], history: History, namespace: str, cluster: Cluster
) -> dict[Ref, dict[Field, Any]]:
    """Returns the size of each claim that joins the release and is larger than the chart says. It cannot shrink."""
    own = cluster.by_ref(history.base.manifest if history.base else (), namespace)
    claims = _by_ref([item for item in objects if item.get("kind") == CLAIM.name], namespace, cluster)
    live = cluster.live((ref, item) for ref, item in claims.items() if ref not in own)
    return {ref: {SIZE: value_at(item, SIZE)} for ref, item in live.items() if item and has_grown(claims[ref], item)}


def _by_ref(objects: list[Object], namespace: str, cluster: Cluster) -> dict[Ref, Object]:
    return {cluster.ref(item, namespace): as_stored(item) for item in objects}


def _holds_replicas(record: Record, ref: Ref, cluster: Cluster) -> bool:
    """Says whether that revision was given a count which its chart does not state."""
    if not dig(record.payload, "chart", "metadata", "annotations", stamp.SPARED):
        return False
    held = _by_ref(objects_of(record.applied_manifest), ref.namespace, cluster)
    return value_at(held.get(ref), REPLICAS) is not None


def _added_to_lists(ref: Ref, new: Object, stored: list[Object], live: Object, scanner: Scanner) -> dict[Field, Any]:
    """Helm writes most lists of a custom resource whole, and so would drop what someone has added to one."""
    if not (is_custom(ref.group) and stored):
        return {}
    merged = {}
    for field in atomic_fields(stored[0], live):
        value = with_additions(value_at(new, field), [value_at(each, field) for each in stored], value_at(live, field))
        if value != value_at(new, field) and scanner.changes(stored[0], live, field):
            merged[field] = value
    return merged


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
