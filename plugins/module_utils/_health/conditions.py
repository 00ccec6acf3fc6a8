"""The type of a verdict, and the parts of a status that every kind shares. An operator may write anything there."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._model.manifest import Object, dig

READY, PROGRESSING, FAILED = "ready", "progressing", "failed"


class Health(NamedTuple):
    state: str = READY
    reason: str = ""
    hopeless: bool = False  # no waiting can mend it
    optional: bool = False  # it may stay so until a person acts, so `wait` goes on without it


UNSEEN = Health(PROGRESSING, "its controller has not seen the change yet")


def entries(parent: object, key: str) -> list[Object]:
    found = dig(parent, key)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def condition(item: Object, name: str) -> Object:
    """Returns the condition of that type, or an empty map if there is none."""
    return next((each for each in entries(item.get("status"), "conditions") if each.get("type") == name), {})


def is_true(item: Object, name: str) -> bool:
    return str(condition(item, name).get("status")) == "True"


def observed(report: object) -> int:
    """Returns the generation that a status or a condition describes, or 0 if it does not say.

    Argo Rollouts writes the number as a string, and some operators write a hash.
    """
    text = str(dig(report, "observedGeneration"))
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else 0


def is_stale(report: object, item: Object) -> bool:
    """Says whether the status or condition describes an earlier generation of the object."""
    return 0 < observed(report) < (dig(item, "metadata", "generation") or 0)


def code(entry: Object) -> str:
    """Returns a condition's reason in brackets, if it is one word. Other text may be secret."""
    reason = str(entry.get("reason") or "")
    return f" ({reason})" if re.fullmatch("[A-Za-z]{1,64}", reason) else ""
