"""Finds values that never reach the chart. They change no release, so even an unchanged run looks for them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._base.yaml.reader import mark_of
from .._model.layers import HOTFIX, Layer, Values
from .._model.manifest import dig
from .._model.merge import KeyPath, merge
from .finding import OVERRULED, Finding
from .nearest import Speller

_SHARED_WINS = (
    "The section global sets this too, and wins over a release's own global. Set it in the release's option values, "
    "or edit a list with + and a map with =."
)


def lost_values(values: Values) -> Iterator[Finding]:
    for layer in (*values.layers, *values.unused):
        if layer.whole and values.stack:
            yield from (each.traced(values) for each in _unknown_sections(layer.whole, values.stack))
    for index, layer in enumerate(values.layers):
        for path, value, line in layer.own_globals:
            if dig(values.readings[-1], *path) != value:
                yield Finding(OVERRULED, ".".join(path), layer.name, line, _SHARED_WINS).traced(values)
        inline = [each for each in values.layers[index + 1 :] if not (each.path or each.whole)]
        if layer.is_generated:
            upper = merge(each.stream.documents[0] for each in inline)
            for path, line in _overruled(layer.stream.documents[0] or {}, upper):
                if path in values.edited:  # the higher layer builds on this list
                    continue
                if any(each.name == HOTFIX and dig(each.stream.documents[0], *path) is not None for each in inline):
                    continue
                hint = "The release's own option values sets this too, and wins. Remove it there to let this count."
                yield Finding(OVERRULED, ".".join(path), layer.name, line, hint).traced(values)


def _unknown_sections(file: Layer, stack: Mapping[str, str]) -> Iterator[Finding]:
    for document in file.parts(4):
        for key in document.keys() - {*stack, "global", "global="}:
            mark = mark_of(document, key)
            typo = Speller([*stack, "global"]).likely_typo(key)
            meant = [name for name, chart in stack.items() if chart == key] or ([typo] if typo else [])
            if meant or not (mark and mark.anchors):
                names = " or ".join(f'"{name}"' for name in meant)
                advice = f"Did you mean {names}?" if meant else "Put it under a release's name, or under global."
                hint = f"No release of the stack has this name, so none gets these values. {advice}"
                yield Finding("unknown_key", key, file.name, mark.line if mark else None, hint)


def _overruled(lower: Any, upper: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, int | None]]:
    for key in (key for key in lower if key in upper and lower[key] != upper[key]):
        if isinstance(lower[key], dict) and isinstance(upper[key], dict):
            yield from _overruled(lower[key], upper[key], (*path, key))
        else:
            mark = mark_of(lower, key)
            yield (*path, key), mark.line if mark else None
