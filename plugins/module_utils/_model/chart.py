"""A chart in memory. It never changes: each step makes a new one, which shares what the step left alone."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import read_document
from .._base.yaml.writer import write_document
from .layers import Layer

LARGE_UMBRELLA = 300  # by `Chart.count`; Helm needs minutes for ONAP's umbrella of 787 charts
# Packaging rewrites these without changing what the chart renders.
_NOT_CONTENT = frozenset(("Chart.yaml", "Chart.lock", "requirements.lock", ".helmignore"))
_DEFINING_VALUES = ("Chart.yaml", "requirements.yaml", "values.yaml")


@dataclass(frozen=True, eq=False)
class Chart:
    files: Mapping[str, bytes]  # by path, without those of subcharts
    subcharts: Mapping[str, Chart] = field(default_factory=dict)  # by folder name under charts/
    origin: str | None = None  # the folder or archive that holds exactly this chart
    package: Mapping[str, bytes] | None = None  # that archive as it was read, then its provenance file, by name

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """Chart.yaml, with the dependencies of a requirements.yaml."""
        metadata: dict[str, Any] = {}
        for name in ("Chart.yaml", "requirements.yaml"):
            label = f"{name} of {self.origin or metadata.get('name') or 'a chart'}"
            content = read_document(self.files.get(name, b""), label) or {}
            if not isinstance(content, dict):
                raise Failure(f'{label} is not a map. Write "key: value" lines.')
            metadata.update(content)
        if not metadata.get("name"):
            raise Failure(f"Chart.yaml of {self.origin or 'a chart'} has no name. Add one.")
        if "/" in str(metadata["name"]) or metadata["name"] in (".", ".."):
            raise Failure(f'The name "{metadata["name"]}" in a Chart.yaml is a path. Give the chart a plain name.')
        if not isinstance(metadata.get("dependencies") or [], list):
            raise Failure(f'The dependencies of chart "{metadata["name"]}" are not a list. Write "- name: ..." lines.')
        return metadata

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def version(self) -> str:
        return str(self.metadata.get("version", ""))

    @property
    def dependencies(self) -> list[dict[str, Any]]:
        return [entry for entry in self.metadata.get("dependencies") or () if isinstance(entry, dict)]

    @cached_property
    def defaults(self) -> Layer:
        return Layer(f"{self.name}/values.yaml", self.files.get("values.yaml", b""))

    @cached_property
    def digest(self) -> str:
        """The digest covers the content alone. It is the same for a chart at another path, or packed again."""
        parts = [self.metadata, sorted(subchart.digest for subchart in self.subcharts.values())]
        total = hashlib.sha256(json.dumps(parts, sort_keys=True).encode())
        for path in sorted(self.files.keys() - _NOT_CONTENT):
            total.update(f"\0{path}\0{len(self.files[path])}\0".encode(errors="surrogateescape"))
            total.update(self.files[path])
        return total.hexdigest()

    def family(self) -> Iterator[Chart]:
        """This chart and all below it. One that several parents share comes once."""
        seen, waiting = set(), [self]
        while waiting:
            chart = waiting.pop()
            if chart not in seen:
                seen.add(chart)
                waiting += chart.subcharts.values()
                yield chart

    @cached_property
    def count(self) -> int:
        """This is the number of charts that Helm loads for this one, with a copy of each shared chart."""
        return 1 + sum(subchart.count for subchart in self.subcharts.values())

    def with_files(self, files: Mapping[str, bytes]) -> Chart:
        return Chart({**self.files, **files}, self.subcharts)

    def with_metadata(self, **changes: Any) -> Chart:
        files = {path: content for path, content in self.files.items() if not path.startswith("requirements.")}
        files["Chart.yaml"] = write_document({**self.metadata, **changes}).encode()
        return Chart(files, self.subcharts)

    def edit_files(self, files_of: Callable[[Chart], Mapping[str, bytes]]) -> Chart:
        """Gives each chart of the family the files that `files_of` returns for it. Gives `self` if none changes."""

        @cache
        def visit(chart: Chart) -> Chart:
            files, subcharts = files_of(chart), {name: visit(each) for name, each in chart.subcharts.items()}
            return chart if files == chart.files and subcharts == chart.subcharts else Chart(files, subcharts)

        return visit(self)

    def edit_templates(self, edit: Callable[[str, bytes], bytes], folder: str = "templates/") -> Chart:
        """Passes each path and text in the family's `folder` through `edit`."""
        return self.edit_files(
            lambda chart: {path: edit(path, x) if path.startswith(folder) else x for path, x in chart.files.items()}
        )

    def values_only(self) -> Chart:
        """Gives a family that renders nothing, and from which Helm works out the same values."""
        return self.edit_files(lambda chart: {path: x for path, x in chart.files.items() if path in _DEFINING_VALUES})

    def paths(self) -> Iterator[tuple[str, bytes]]:
        """Yields every file of the chart and its subcharts, by its path from this chart's folder."""
        yield from self.files.items()
        for folder, subchart in self.subcharts.items():
            for path, content in subchart.paths():
                yield f"charts/{folder}/{path}", content
