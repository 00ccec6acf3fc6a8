"""Names the layer and line behind each value that differs from the deployed revision's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._model.edits import identity
from .._model.layers import Source, Values
from .._model.merge import KeyPath, scalars
from .._model.places import Place
from .._model.release import ReleaseInputs
from .._secrets.given import declared_secrets
from .._secrets.secrecy import secret_leaves

_WORD = re.compile("[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_TELLING = 4  # a shorter text may stand in a line by chance
_MOST_TRACED = 1000


class ChangedValue(NamedTuple):
    key: str
    layer: str | None  # None if no layer sets it any more
    line: int | None
    texts: tuple[str, ...]  # as it may show in an object; none for a secret

    def origin(self, short: bool = False) -> str:
        layer = os.path.basename(self.layer or "") if short else self.layer
        return f"{layer}:{self.line}" if self.line else layer or "no longer set"


def changed_values(inputs: ReleaseInputs, stored: dict[str, Any], helm_major: int) -> Iterator[ChangedValue]:
    values = inputs.values
    merged, root = values.merged(helm_major), Place.root(inputs.whole, values, helm_major)
    secret = {*declared_secrets(values), *(path for path, _ in secret_leaves(merged))}
    for path, old, new in _differences(inputs.visible(stored), inputs.visible(merged), ()):
        setter, key = root.setter_of(path), ".".join(path)
        if not (setter and setter.by_user):
            yield ChangedValue(key, None, None, ())
            continue
        before = set(scalars(old, path))
        changes = _changed_entries(path, old, new, values) or [(path, new, Source(setter.layer, setter.mark))]
        for at, value, source in changes:
            texts = (_printed(each[1]) for each in scalars(value, at) if each not in before and each[0] not in secret)
            origin = values.origin_of(source.name, source.line)
            layer, line = (origin.variable, None) if origin else (source.name, source.line)
            yield ChangedValue(".".join(at), layer, line, tuple(filter(None, texts)))


def _changed_entries(path: KeyPath, old: Any, new: Any, values: Values) -> list[tuple[KeyPath, Any, Source]]:
    """Returns the entries of an edited list that the stored values lack, each with the layer that wrote it."""
    sources = values.sources_of_entries(path, new)
    known = set(map(identity, old)) if sources and isinstance(old, list) else set()
    return [((*path, str(n)), new[n], source) for n, source in enumerate(sources) if identity(new[n]) not in known]


def with_origins(after: str, before: str, changed: Sequence[ChangedValue], same_chart: bool) -> str:
    """Comment on each new line that shows a changed value, if only one of them can be meant."""
    known, changed = set(before.split("\n")), [each for each in changed if each.texts]

    def commented(line: str) -> str:
        name, _, shown = line.partition(": ") if ": " in line else ("", "", line.strip().removeprefix("- "))
        found = [(each, text) for each in changed for text in each.texts if _stands_in(text, shown)]
        alike = [each for each, _ in found if _words(each.key.rpartition(".")[2]) & _words(name)]
        likely = alike or [each for each, text in found if same_chart or len(text) > _TELLING + 1]
        origins = {each.origin(short=True) for each in likely}
        return f"{line}  # {' '.join(origins.pop().split())}" if len(origins) == 1 else line

    traceable = sum(len(each.texts) for each in changed) <= _MOST_TRACED
    return "\n".join(commented(line) if traceable and line not in known else line for line in after.split("\n"))


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any, Any]]:
    """A list is one value. A missing key has the value `...`, which differs from a null."""
    maps = [each if isinstance(each, dict) else {} for each in (old, new)]
    if (maps[0] or maps[1]) and all(isinstance(each, dict) or each is ... for each in (old, new)):
        for key in {**maps[1], **maps[0]}:
            yield from _differences(maps[0].get(key, ...), maps[1].get(key, ...), (*path, key))
    elif old != new and maps[1]:
        yield from _differences(..., new, path)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


def _printed(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value).strip()


def _stands_in(text: str, shown: str) -> bool:
    if len(text) < _TELLING:
        return text in (shown.strip('"'), shown.strip('"').rpartition(":")[2])
    return text in shown and bool(re.search(rf"(?<![\w.]){re.escape(text)}(?![\w.])", shown))


def _words(key: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(key)}
