"""Adds templates to a chart, so that `helm template` sees and tells what `helm upgrade` would."""

from __future__ import annotations

import base64
import json
import re
from typing import NamedTuple

from .._model.chart import Chart
from .._model.manifest import Document

NOTES = "templates/NOTES.txt"
# Helm renders a folder's files in the reverse order of their names, so an error in the notes names NOTES.txt itself.
_PROBE = "templates/NOTES.chartlayers.yaml"
_PROBE_TEMPLATE = b"""apiVersion: v1
kind: ConfigMap
metadata: {name: chartlayers-probe}
data:
  subcharts: {{ keys .Subcharts | sortAlpha | toJson | quote }}
  notes: "%s"
"""
_NOTES_ACTION = b'{{ include (print .Template.BasePath "/NOTES.txt") . | b64enc }}'
_OWN_SOURCE = re.compile(rb"^# Source:", re.MULTILINE)


class Probed(NamedTuple):
    """This is what a render knows, but `helm template` does not print."""

    notes: str = ""
    subcharts: tuple[str, ...] = ()  # the enabled ones, by alias


def for_preview(chart: Chart, revision: int) -> Chart:
    # A file in crds/ that `helm template` once made would pass for the template that its comment names.
    chart = chart.edit_templates(lambda _path, text: _OWN_SOURCE.sub(b"# From:", text), "crds/")
    if revision == 1:
        return chart
    # `helm template` always renders revision 1. But all charts of a release share one map `.Release`, which a template
    # can correct, and Helm renders the deepest template first.
    depth = max(path.count("/") for path, _ in chart.paths())
    path = f"templates/{'_/' * depth}chartlayers-revision.yaml"
    return chart.with_files({path: b'{{ $_ := set .Release "Revision" %d }}' % revision})


def with_probe(root: Chart, subchart_notes: bool) -> Chart:
    def files_of(chart: Chart) -> dict[str, bytes]:
        return {**chart.files, _PROBE: _PROBE_TEMPLATE % (_NOTES_ACTION if NOTES in chart.files else b"")}

    return root.edit_files(files_of) if subchart_notes else root.with_files(files_of(root))


def split_probe(output: list[Document]) -> tuple[list[Document], Probed]:
    """Returns the chart's own documents, and what the templates of `with_probe` found."""
    probes = sorted((each for each in output if each.source.endswith(f"/{_PROBE}")), key=lambda each: len(each.source))
    found = [each.objects[0]["data"] for each in probes]
    notes = "\n".join(base64.b64decode(each["notes"]).decode(errors="replace") for each in found if each["notes"])
    return [each for each in output if each not in probes], Probed(notes, tuple(json.loads(found[0]["subcharts"])))
