"""Describes a stored revision and its health, as every module that names a release returns them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._model.health import Unhealthy, overall
from .._model.manifest import dig, objects_of
from .._model.record import Record
from .._model.secrecy import Redactor, mask_inline, secret_data


def chart_of(record: Record | None) -> dict[str, Any]:
    metadata = dig(record.payload, "chart", "metadata") if record else None
    fields = {"chart": "name", "chart_version": "version", "app_version": "appVersion"}
    return {name: dig(metadata, key) for name, key in fields.items()}


def notes_of(record: Record | None, secrets: Iterable[str] | None) -> str:
    """Many charts print a password there. The notes are masked unless `secrets` is None."""
    notes = str(dig(record.payload, "info", "notes") or "") if record else ""
    if not (notes and record) or secrets is None:
        return notes
    held = secret_data(objects_of([*record.manifest, *record.hooks]))
    known = {*secrets, *map(str, record.secret_values.values()), *held}
    return mask_inline(Redactor(each for each in known if each not in " ".join(record.key)).scrub(notes))


def health_report(found: Unhealthy | None) -> dict[str, Any]:
    entries = [{**ref.address, "reason": health.reason} for ref, health in (found or {}).items()]
    return {"health": None if found is None else overall(found), "unhealthy": entries}
