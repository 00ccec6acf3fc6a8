"""Tells which values a chart's templates can read, so that a key which none of them reads can be reported."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from .._model.chart import Chart
from .._model.merge import KeyPath
from .bodies import Body, bodies, definitions
from .reach import Walk
from .run import ANY, WHOLE, paths_in


class Reads:
    def __init__(self, root: Chart) -> None:
        self._texts: dict[bytes, set[KeyPath]] = {}
        self._named: dict[str, list[Body]] = defaultdict(list)
        texts = {text for chart in root.family() for text in _templates(chart)}
        for body in {body.text: body for text in texts for body in definitions(text)}.values():
            self._named[str(body.name)].append(body)

    def of_chart(self, chart: Chart) -> set[KeyPath]:
        """Return the paths that the chart reads, from "Values" on. `tpl` may render any other file, values.yaml too."""
        own = self._of_bodies(bodies(text)[0] for text in _templates(chart))
        others = (self.of_text(text) for path, text in chart.files.items() if not path.endswith(".md"))
        return own.union(*others)

    def of_text(self, text: bytes) -> set[KeyPath]:
        """That this text gets the root context is only a guess, so "toYaml ." says nothing about the values."""
        if text not in self._texts:
            found = self._of_bodies(bodies(text) if b".Values" in text else definitions(text))
            self._texts[text] = found - {("Values", WHOLE), ("Values", ANY, WHOLE)}
        return self._texts[text]

    def _of_bodies(self, starts: Iterable[Body]) -> set[KeyPath]:
        walk = Walk(self._named.__getitem__, with_values=True)
        walk.follow(starts)
        paths: set[KeyPath] = {(WHOLE,)} if walk.gave_up else set()
        for run in walk.runs.values():
            missing = (dot for name, dot in run.calls if ANY not in name and not self._named[name])
            paths.update(run.paths, ((*path, WHOLE) for dot in missing for path in paths_in(dot)))
        return {("Values", WHOLE) if path == (WHOLE,) else path for path in paths if path[0] in ("Values", WHOLE)}


def _templates(chart: Chart) -> list[bytes]:
    return [text for path, text in chart.files.items() if path.startswith("templates/")]
