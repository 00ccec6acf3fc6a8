"""Reads the entries of `patches` and `manifests`. The controller may have put each into a dictionary of notes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import Failure
from .._model.listed import Listed
from .._model.request import SentFile
from .controller import NOTES

# These say which chart is meant, or change it. A stack may have them as defaults for its other releases.
ONLY_FOR_A_CHART = ("chart", "version", "chart_tree", "repo_url", "profile", "values", "set_values")


def patches_of(options: Mapping[str, Any]) -> tuple[Listed, ...]:
    return _entries("patches", options.get("patches") or ())


def manifests_of(options: Mapping[str, Any]) -> tuple[Listed, ...] | None:
    """An empty list is not the same as none: it must not pass for a release that has no objects."""
    if options.get("manifests") is None:
        return None
    if both := [name for name in ONLY_FOR_A_CHART if options.get(name)]:
        raise Failure(
            f"Release {options['name']} has both manifests and {both[0]}, which is for a chart. Remove one of the two. "
            'To put a variable into a manifest, use a ".j2" template.'
        )
    return _entries("manifests", options["manifests"])


def with_shared_marked(patches: Sequence[Any], defaults: Any) -> list[Any]:
    """Returns a release's patches, with a note on each that the stack's `defaults` hold too."""
    shared = [_notes(each)["value"] for each in defaults] if isinstance(defaults, list) else []
    return [{NOTES: {**_notes(each), "shared": True}} if _notes(each)["value"] in shared else each for each in patches]


def _notes(entry: Any) -> Mapping[str, Any]:
    notes: Mapping[str, Any] = entry[NOTES] if isinstance(entry, Mapping) and NOTES in entry else {"value": entry}
    return notes


def _entries(option: str, given: Sequence[Any]) -> tuple[Listed, ...]:
    entries = []
    for index, notes in enumerate(map(_notes, given)):
        label = f"{option}[{index}] ({notes['origin']})" if notes.get("origin") else f"{option}[{index}]"
        files = {path: SentFile(**each) for path, each in notes.get("files", {}).items()}
        shared, literal = bool(notes.get("shared")), notes.get("literal", "")
        entries.append(Listed(notes["value"], label, shared, files, notes.get("problem"), literal))
    return tuple(entries)
