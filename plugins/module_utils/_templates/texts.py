"""Collects the texts that Helm may render. Beside the templates, `tpl` may render any value and any file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from .._model.chart import Chart
from .._model.dependencies import name_of
from .._model.merge import scalars
from .._model.release import ReleaseInputs


def is_partial(path: str) -> bool:
    return path.rpartition("/")[2].startswith("_")


def templates_of(chart: Chart) -> Iterator[tuple[str, bytes]]:
    """Yield the templates that Helm parses. Of a library, those are only the partials."""
    is_library = str(chart.metadata.get("type")).lower() == "library"
    for path, text in chart.files.items():
        if path.startswith("templates/") and (is_partial(path) or not is_library):
            yield path, text


def files_with_actions(chart: Chart) -> Iterator[bytes]:
    for path, text in chart.files.items():
        if not path.startswith("templates/") and path != "values.yaml" and b"{{" in text:
            yield text


def strings_in(values: Any) -> Iterator[str]:
    for path, value in scalars(values):
        yield from (key for key in path if "{{" in key)
        if isinstance(value, str):
            yield value


def data_of(charts: Iterable[Chart]) -> set[str | bytes]:
    """Return what `tpl` may render, or a name may be computed from: the charts' names, files and default values."""
    return {text for chart in {each for top in charts for each in top.family()} for text in _own_data(chart)}


@cache
def _own_data(chart: Chart) -> list[str | bytes]:
    # A chart with only named templates is never the one behind .Files.
    files = files_with_actions(chart) if not all(is_partial(path) for path, _ in templates_of(chart)) else ()
    return [chart.name, *map(name_of, chart.dependencies), *files, *strings_in(chart.defaults.documents(4))]


def texts_for(inputs: ReleaseInputs, *words: bytes) -> set[bytes]:
    """Return a release's templates and values, and its files that hold one of `words`. Nothing is parsed for that."""
    texts = {json.dumps([inputs.visible(reading) for reading in inputs.values.readings]).encode()}
    for chart in inputs.chart.family():
        texts.update(
            text for path, text in chart.files.items() if path.startswith("templates/") or path == "values.yaml"
        )
        texts.update(text for text in files_with_actions(chart) if any(word in text for word in words))
    return texts
