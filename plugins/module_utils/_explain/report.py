"""The result of values_info: what templates see, who set it, and what looks wrong."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import Failure
from .._base.threads import in_parallel
from .._helm.client import Helm
from .._helm.render import render
from .._model.chart import LARGE_UMBRELLA, Chart
from .._model.layers import Layer, Values
from .._model.manifest import objects_of
from .._model.places import Place
from .._model.policy import FindingRule
from .._model.release import ReleaseInputs
from .._sources.edits import with_edits
from .._umbrella.umbrella import Piece, split_umbrella
from .exponents import exponent_finding, large_numbers, printed_exponents
from .finding import Finding, without_ignored
from .findings import find_mistakes
from .held import Held, held_by
from .origins import Tracer
from .probe import Seen, probe
from .schema import schema_findings


def explain(
    read: Callable[[], ReleaseInputs],
    split: bool,
    show_secrets: bool,
    ignored: Sequence[FindingRule],
    helm: Helm,
    by_variable: Callable[[Values], Values],
    held: Held | None = None,
) -> dict[str, Any]:
    """A caller that has rendered the chart gives what its Secrets hold as `held`, which saves a render."""
    with ThreadPoolExecutor(1) as beside:  # Helm works while we do
        version = beside.submit(lambda: helm.major)
        inputs = read()
        chart, values, major = inputs.chart, inputs.values, version.result()
        pieces = split_umbrella(chart, values, helm) if split else []
        answer = beside.submit(partial(_probe_pieces, pieces) if split else probe, chart, values, helm)
        findings = find_mistakes(chart, values, major)
        if show_secrets:
            held = Held()
        elif held is None:
            held = held_by([ReleaseInputs(x.chart, values, visible=x.visible) for x in pieces] or [inputs], helm)
        seen = answer.result()
    findings += (each.traced(values) for each in schema_findings(seen.schema_message, chart, values, major))
    findings += [] if split or chart.count >= LARGE_UMBRELLA else _exponents(chart, values, findings, helm)
    written = inputs.as_written
    traced = with_edits(replace(written, values=by_variable(written.values)), helm, lambda _path: True).values
    root = Place.root(written.chart, traced, major)
    tracer = Tracer(root, show_secrets, traced, held)
    final_values = tracer.trace(seen.values, root)
    findings += (each.traced(values) for each in tracer.ignored_nulls.values())
    return {
        "changed": False,
        "final_values": final_values,
        "origins": tracer.origins,
        "removed": tracer.removed,
        "findings": [finding._asdict() for finding in without_ignored(findings, ignored)],
    }


def with_variables(variables: Mapping[str, Sequence[Mapping[str, Any]]], release: str, values: Values) -> Values:
    """Returns the values with a layer for each variable, in place of the file that was generated from them."""
    layers: list[Layer] = []
    for layer in values.layers:
        given = variables.get(layer.name, ())
        parts = [Layer.inline(each["name"], each["values"]) for each in given]
        if layer.whole:
            parts = [each.section(release, [x["values"] for x in given[:index]]) for index, each in enumerate(parts)]
        layers += parts or [layer]
    return replace(values, layers=tuple(layers))


def _exponents(chart: Chart, values: Values, known: list[Finding], helm: Helm) -> list[Finding]:
    """Only a render shows how a number is printed. A chart that needs a cluster for that is left out."""
    with suppress(Failure):
        objects = objects_of(render(chart, values, helm)) if large_numbers(values, helm.major) else []
        found = map(exponent_finding, printed_exponents(objects, values, helm.major))
        return [each for each in found if each[:3] not in {other[:3] for other in known}]
    return []


def _probe_pieces(pieces: list[Piece], chart: Chart, values: Values, helm: Helm) -> Seen:
    """Returns what the parent's release sees, with each subchart's section as its own release sees it."""
    # The parent's piece leaves out defaults that none of its templates read, such as the switches of subcharts.
    defaults = {"values.yaml": chart.defaults.text}
    charts = [piece.chart if piece.subchart else piece.chart.with_files(defaults) for piece in pieces]
    answers = in_parallel(lambda each: probe(each, values, helm), charts)
    parent = next(seen.values for piece, seen in zip(pieces, answers) if not piece.subchart)
    sections = {piece.subchart: seen.values[piece.subchart] for piece, seen in zip(pieces, answers) if piece.subchart}
    return Seen({**parent, **sections}, "\n".join(seen.schema_message for seen in answers))
