"""Masks the secrets in the notes that a chart has printed."""

from __future__ import annotations

import base64
import re
from collections.abc import Collection

from .._model.manifest import dig
from .._model.merge import scalars
from .._model.record import Record
from .secrecy import MASK, mask_inline
from .secrets import Secrets

_WORD = re.compile(r"[^\W_]+")
# Version 1.1.0 stored the notes of a generated chart like this, so any key may have been printed.
_RENDERED_NOTES = '{{ b64dec "'


def notes_of(record: Record | None) -> str:
    """Many charts print a password there, and nothing is masked yet."""
    return str(dig(record.payload, "info", "notes") or "") if record else ""


def masked_notes(record: Record, secrets: Secrets) -> str:
    shown = mask_inline(secrets.mask_text(notes_of(record)))
    return _known_words_only(shown, record, secrets.texts) if shown and secrets.texts else shown


def _known_words_only(notes: str, record: Record, secrets: Collection[str]) -> str:
    """If the template names a secret's key, it may print it in any form. Then only words from elsewhere are shown."""
    chart = record.payload.get("chart") or {}
    files = (each for each in chart.get("templates") or () if each["name"].endswith("NOTES.txt"))
    template = " ".join(base64.b64decode(each["data"] or "").decode(errors="replace") for each in files)
    values = [pair for each in (chart.get("values"), record.payload.get("config")) for pair in scalars(each or {})]
    keys = {path[-1] for path, value in values if path and str(value) in secrets}
    named = (
        keys
        if template.startswith(_RENDERED_NOTES)
        else [x for x in keys if re.search(rf'[."]{re.escape(x)}\b', template)]
    )
    if not named:
        return notes
    harmless = (str(value) for _, value in values if str(value) not in secrets)
    words = set(_WORD.findall(" ".join([template, *record.key, str(chart.get("metadata")), *harmless])))
    return _WORD.sub(lambda word: word[0] if word[0] in words else MASK, notes)
