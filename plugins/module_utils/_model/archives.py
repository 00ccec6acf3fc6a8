"""The archives that a release was made of. Its record keeps them, so that an unchanged release needs no download."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping

from .lock import Pin
from .merge import digest
from .record import History, Record

PREFIX = "chartlayers-archive."
_SECRET_LIMIT = 2**20  # Kubernetes allows a Secret this many bytes of data


def archive_key(pin: Pin) -> str:
    """The key covers the whole pin. So if someone edits a version in a lock file, the old archive is not found."""
    return PREFIX + digest(pin)


def provenance_key(pin: Pin) -> str:
    return f"{archive_key(pin)}.prov"


def archives_in(record: Record) -> dict[str, str]:
    """The contents are in base64."""
    return {key: text for key, text in (record.secret.get("data") or {}).items() if key.startswith(PREFIX)}


def fitting(record: Record, archives: Mapping[str, bytes], is_locked: bool) -> dict[str, bytes]:
    """Returns as many of the archives as the record has room for.

    Every `helm list` loads them. Without a lock they only save time, so they may cost what one more revision does.
    """
    size, chosen = len(record.secret["data"]["release"]) * 3 // 4, {}
    room = _SECRET_LIMIT - size if is_locked else min(_SECRET_LIMIT - size, size)
    for key in sorted(archives, key=lambda each: (len(archives[each]), each)):
        room -= len(archives[key])
        if room >= 0:
            chosen[key] = archives[key]
    return chosen


class Archives:
    """Finds an archive in one release's records, and notes the archives that this run has read for the release."""

    def __init__(self, history: Callable[[], History] = History) -> None:
        self._history = history
        self.pins: set[Pin] = set()  # of all that were read
        self.worth_keeping: dict[str, bytes] = {}  # those that a later run could find

    def held(self) -> dict[str, bytes]:
        """Returns what the records held when the run began."""
        texts = (pair for record in self._history().records for pair in archives_in(record).items())
        return {key: base64.b64decode(text) for key, text in texts if text}
