"""Works out what one release of a stack gets from a layer: its own section, and the section `global`.

As in an umbrella chart, a shared global wins over a plain key in the release's own `global`. The release's edits come
last, so they apply to the shared global.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._base.yaml.reader import Located, mark_of
from .edit_keys import REPLACE, is_edit
from .merge import KeyPath

Part = Mapping[str, Any]

_GLOBALS = ("global", "global=")


class OwnGlobal(NamedTuple):
    """This is a plain key in a release's own `global`, which the shared `global` sets too."""

    path: KeyPath
    value: Any
    line: int | None


def section_of(part: Part, release: str, lower: Sequence[Part] = ()) -> list[dict[str, Any]]:
    """Returns the maps that the release gets, lowest first.

    `lower` are the layers below `part` in the same document. They would be merged with it if no layer had an edit,
    and an edit of one key must not change who wins at another.
    """
    own = part.get(release) or {}
    plain, edits = divided(_globals_of(own))
    for each in lower:
        plain = _without(plain, {found.path for found in _set_too(plain, _globals_of(each))})
    rest = _like(own, {**{key: item for key, item in own.items() if key not in _GLOBALS}, **plain})
    return [each for each in (rest, _globals_of(part), edits) if each]


def overruled_globals(parts: Sequence[Part], release: str) -> Iterator[OwnGlobal]:
    """`parts` are the layers of one document."""
    for part in parts:
        plain, _edits = divided(_globals_of(part.get(release) or {}))
        for each in parts:
            yield from _set_too(plain, _globals_of(each))


def divided(values: Part) -> tuple[Located, Located]:
    """Returns the plain keys, and the edits. A map that holds both kinds is in both."""
    plain: dict[str, Any] = {}
    edits: dict[str, Any] = {}
    for key, item in values.items():
        if is_edit(key, item, ()):
            edits[key] = item
        elif isinstance(item, Mapping) and item:
            inner_plain, inner_edits = divided(item)
            if inner_plain:
                plain[key] = inner_plain
            if inner_edits:
                edits[key] = inner_edits
        else:
            plain[key] = item
    return _like(values, plain), _like(values, edits)


def _globals_of(values: Part) -> Located:
    return _like(values, {key: values[key] for key in _GLOBALS if key in values})


def _set_too(own: Part, shared: Part, path: KeyPath = ()) -> Iterator[OwnGlobal]:
    for key, item in own.items():
        if isinstance(item, Mapping) and isinstance(shared.get(key), Mapping):
            yield from _set_too(item, shared[key], (*path, key))
        elif key in shared or f"{key}{REPLACE}" in shared:
            mark = mark_of(own, key)
            yield OwnGlobal((*path, key), item, mark.line if mark else None)


def _without(values: Part, paths: set[KeyPath], path: KeyPath = ()) -> Located:
    kept = {}
    for key, item in values.items():
        rest = _without(item, paths, (*path, key)) if isinstance(item, Mapping) else item
        if (*path, key) not in paths and (rest or rest == item):
            kept[key] = rest
    return _like(values, kept)


def _like(model: Part, content: Part) -> Located:
    """Returns `content` with the lines that its keys have in `model`."""
    result = Located(content)
    result.marks = {key: mark for key in content if (mark := mark_of(model, key))}
    return result
