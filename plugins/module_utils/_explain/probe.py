"""Asks Helm what templates see. "helm get values --all" is not that, and Helm 3 and 4 differ on nulls."""

from __future__ import annotations

import base64
import json
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.text import quoted_lines
from .._helm.client import Helm, HelmFailure
from .._helm.render import chart_path
from .._helm.value_flags import value_flags
from .._model.chart import Chart
from .._model.layers import Values
from .._secrets.given import given_secrets
from .schema import HEADING

_SCHEMA = "values.schema.json"
_DECIDES_VALUES = ("Chart.yaml", "requirements.yaml", "values.yaml")
# As one word of base64, the values cost Helm little when it parses what it rendered.
_MARKER = "seen: "
_TEMPLATE = _MARKER.encode() + b"{{ toJson .Values | b64enc }}\n"


class Seen(NamedTuple):
    values: dict[str, Any]
    schema_message: str = ""  # Helm's words, if a schema refuses these values


def probe(chart: Chart, values: Values, helm: Helm) -> Seen:
    try:
        try:
            return Seen(_ask(_stripped(chart, (*_DECIDES_VALUES, _SCHEMA), {}), values, helm))
        except HelmFailure as error:
            if HEADING not in str(error):
                raise
            return Seen(_ask(_stripped(chart, _DECIDES_VALUES, {}), values, helm), str(error))
    except HelmFailure as error:
        cause = quoted_lines(given_secrets(values).mask_text(str(error)))
        raise Failure(f'Helm refuses the values of "{chart.name}": {cause}') from None


def _stripped(chart: Chart, keep: tuple[str, ...], done: dict[Chart, Chart]) -> Chart:
    if chart not in done:
        subcharts = {folder: _stripped(subchart, keep, done) for folder, subchart in chart.subcharts.items()}
        done[chart] = Chart({path: chart.files[path] for path in keep if path in chart.files}, subcharts)
    return done[chart]


def _ask(chart: Chart, values: Values, helm: Helm) -> dict[str, Any]:
    if chart.metadata.get("kubeVersion"):  # with no cluster, Helm would check it against a version that it makes up
        chart = chart.with_metadata(kubeVersion="")
    folder = chart_path(chart.with_files({"templates/probe.yaml": _TEMPLATE}), helm)
    output = helm.run("template", "probe", folder, *value_flags(values, helm))
    seen: dict[str, Any] = json.loads(base64.b64decode(output.stdout.rpartition(_MARKER)[2]))
    return seen
