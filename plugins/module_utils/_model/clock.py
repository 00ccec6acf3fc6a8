"""Kubernetes timestamps and Go durations, as seconds."""

from __future__ import annotations

import re
from datetime import datetime, timezone

from .._base.errors import Failure

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h)")


def seconds_at(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp[:19]).replace(tzinfo=timezone.utc).timestamp()


def timestamp_of(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def duration(given: object, option: str) -> float:
    """A bare number means seconds, as it did for Helm 2."""
    text = str(given).strip().lower()
    text += "s" if text[-1:].isdigit() else ""
    if not text or _PART.sub("", text):
        raise Failure(f'{option} "{given}" is not a duration. Write seconds, or a time such as 90s, 5m or 1h30m.')
    return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
