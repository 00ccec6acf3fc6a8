"""A chart that emits text that is already rendered.

A post-renderer cannot stand in for it: Helm 3 does not show hooks to one, and Helm 4 wants a plugin.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.manifest import Document, annotations_of
from .._model.stamp import RENDERED_SUBCHART

_NOTES = "templates/chartlayers-notes.yaml"
_NOTES_TEMPLATE = b"""apiVersion: v1
kind: ConfigMap
metadata: {name: notes, annotations: {chartlayers.helm/notes: x}}
data: {text: "{{ include (print .Template.BasePath "/NOTES.txt") . | b64enc }}"}
"""


def show_notes(chart: Chart) -> Chart:
    """`helm template` prints no notes. This makes them a document, which `is_notes` finds."""
    return chart.with_files({_NOTES: _NOTES_TEMPLATE}) if "templates/NOTES.txt" in chart.files else chart


def is_notes(document: Document) -> bool:
    """A post-renderer may rename the object and drop the comment that names its source."""
    return any("chartlayers.helm/notes" in annotations_of(item) for item in document.objects)


def wrap(chart: Chart, documents: Iterable[Document]) -> Chart:
    """It keeps the name, version and defaults of `chart`, so the release looks as it would have."""
    own = {"Chart.yaml": chart.files["Chart.yaml"], "values.yaml": chart.files.get("values.yaml", b"")}
    texts: dict[str, list[str]] = defaultdict(list)
    for document in documents:
        if is_notes(document):
            own["templates/NOTES.txt"] = b'{{ b64dec "%s" }}' % document.objects[0]["data"]["text"].encode()
        elif document.objects:
            texts[document.source].append(document.text.removesuffix("\n"))
    files = {"Chart.yaml": write_document({"apiVersion": "v2", "name": RENDERED_SUBCHART, "version": "1.0.0"}).encode()}
    for number, (source, parts) in enumerate(texts.items()):
        # Read from a file, the text is not a template, so {{ }} in it stays as it is.
        files[f"text/{number}"] = "\n---\n".join(parts).encode() + b"\n"
        files[f"templates/{source}"] = b'{{ .Files.Get "text/%d" }}' % number
    return Chart(own, {RENDERED_SUBCHART: Chart(files)}).with_metadata(dependencies=[])
