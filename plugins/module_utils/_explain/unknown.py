"""Keys that the chart never reads, and what the user probably meant."""

from __future__ import annotations

from itertools import islice
from typing import Any

from .._model.merge import KeyPath
from .._model.places import Assignment
from .finding import Finding
from .vocabulary import Openness, Vocabulary

_MAX_SUGGESTIONS = 3


def unknown_key(here: Vocabulary, key: str, assignments: list[Assignment]) -> list[Finding]:
    """`assignments` are the user's, on a key that `here` does not know. No finding means that the key may be right."""
    path = here.place.path
    if not here.keys:
        return []
    if _is_nesting(here, key):
        hint = f'Helm takes the dots as part of one name. Nest the keys: "{": {".join(key.split("."))}: ...'
        hint += "}" * key.count(".") + '".'
        return [
            Finding("dotted_key", ".".join((*path, key)), assignment.layer, assignment.line, hint)
            for assignment in assignments
        ]
    if here.openness == Openness.FREE:
        return []
    meant = _meant(here, key, assignments[0].value)
    if not meant and here.openness != Openness.CLOSED:
        return []
    findings = []
    for assignment in assignments:
        if meant or not (assignment.mark and assignment.mark.anchors):  # a key may exist only to hold anchors
            tail = _only_leaf(assignment.value)
            names = " or ".join(f'"{".".join((*each, *tail))}"' for each in meant[:_MAX_SUGGESTIONS])
            advice = f"Did you mean {names}?" if meant else "Remove it, or look for its new name in values.yaml."
            if meant == [path]:
                advice = f'Its keys belong one level up: remove the line "{key}:".'
            hint = f'The chart does not know "{key}" here. {advice}'
            findings.append(
                Finding("unknown_key", ".".join((*path, key, *tail)), assignment.layer, assignment.line, hint)
            )
    return findings


def _is_nesting(here: Vocabulary, key: str) -> bool:
    """Dots are usual in annotations and file names, so the parts must be keys that the chart knows."""
    first, dot, rest = key.partition(".")
    if not dot or not here.knows(first):
        return False
    return here.openness <= Openness.UNSURE or first in here.one_deeper.get(rest.partition(".")[0], ())


def _meant(here: Vocabulary, key: str, value: Any) -> list[KeyPath]:
    path = here.place.path
    if here.openness == Openness.OPEN:
        certain = here.speller.certain_typo(key)
        return [(*path, certain)] if certain else []
    closed = here.openness == Openness.CLOSED
    typo = here.speller.likely_typo(key)
    moved = [(*path, home, key) for home in islice(here.one_deeper.get(key, ()), _MAX_SUGGESTIONS)]
    if here.parent and here.parent.knows(key):
        moved.insert(0, (*path[:-1], key))
    if key == "enabled":  # nearly every map has one, and to suggest another switch would do harm
        moved = []
    if typo or moved:
        return [(*path, typo), *moved] if typo else moved
    if closed and isinstance(value, dict) and value and all(map(here.knows, value)):
        resembling = here.speller.resembling(key)
        return [(*path, resembling) if resembling else path]
    resembling = here.speller.resembling(key) if closed else None
    return [(*path, resembling)] if resembling else []


def _only_leaf(value: Any) -> KeyPath:
    """Returns the keys down to the value, as long as there is just one way."""
    if isinstance(value, dict) and len(value) == 1:
        ((key, inner),) = value.items()
        return (key, *_only_leaf(inner))
    return ()
