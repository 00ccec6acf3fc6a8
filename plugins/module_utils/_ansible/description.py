"""Describes a stored revision and its health, as every module that names a release returns them."""

from __future__ import annotations

import base64
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .._model.health import Unhealthy, overall
from .._model.manifest import dig, objects_of
from .._model.merge import KeyPath, scalars
from .._model.record import Record
from .._model.secrecy import MASK, Redactor, declared_leaves, mask_inline, masked, secret_data

_WORD = re.compile(r"[^\W_]+")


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
    shown = mask_inline(Redactor(each for each in known if each not in " ".join(record.key)).scrub(notes))
    return _known_words_only(shown, record, known) if known else shown


def _known_words_only(notes: str, record: Record, secrets: set[str]) -> str:
    """If the template names a secret's key, it may print it in any form. Then only words from elsewhere are shown."""
    chart = record.payload.get("chart") or {}
    files = (each for each in chart.get("templates") or () if each["name"].endswith("NOTES.txt"))
    template = " ".join(base64.b64decode(each["data"] or "").decode(errors="replace") for each in files)
    values = [pair for each in (chart.get("values"), record.payload.get("config")) for pair in scalars(each or {})]
    keys = {path[-1] for path, value in values if path and str(value) in secrets}
    if not any(re.search(rf'[."]{re.escape(key)}\b', template) for key in keys):
        return notes
    harmless = (str(value) for _, value in values if str(value) not in secrets)
    words = set(_WORD.findall(" ".join([template, *record.key, str(chart.get("metadata")), *harmless])))
    return _WORD.sub(lambda word: word[0] if word[0] in words else MASK, notes)


def health_report(found: Unhealthy | None) -> dict[str, Any]:
    entries = [{**ref.address, "reason": health.reason} for ref, health in (found or {}).items()]
    return {"health": None if found is None else overall(found), "unhealthy": entries}


def secrets_of(record: Record, keys: Collection[str], texts: Collection[str]) -> dict[KeyPath, Any]:
    return {**record.secret_values, **declared_leaves(record.payload.get("config") or {}, keys, texts)}


def masked_values(
    record: Record, keys: Collection[str], texts: Collection[str], paths: Collection[KeyPath] = ()
) -> Any:
    """Returns the revision's user values. The other arguments name secrets that its record may not know of."""
    config = record.payload.get("config") or {}
    secrets = {**secrets_of(record, keys, texts), **{path: x for path, x in scalars(config) if path in paths}}
    return masked(_without(config, (), secrets, Redactor(map(str, secrets.values()))))


def _without(value: Any, path: KeyPath, secrets: Mapping[KeyPath, Any], redactor: Redactor) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, (*path, key), secrets, redactor) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(item, (*path, str(index)), secrets, redactor) for index, item in enumerate(value)]
    return MASK if path in secrets else redactor.scrub(value) if isinstance(value, str) else value
