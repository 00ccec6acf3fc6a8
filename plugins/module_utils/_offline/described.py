"""Describes a release's chart and values, so that the playbook `compare` can tell them from another host's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .._explain.report import explain
from .._helm.client import Helm
from .._model.layers import Values
from .._model.merge import digest
from .._model.release import ReleaseInputs
from .._secrets.secrecy import MASK


def described(
    inputs: ReleaseInputs, split: bool, by_variable: Callable[[Values], Values], helm: Helm
) -> dict[str, Any]:
    """Each value is masked, and has a digest of what it really is. The digests must never be shown."""
    whole = replace(inputs, chart=inputs.whole)

    def origins(show_secrets: bool) -> list[dict[str, Any]]:
        return list(explain(lambda: whole, split, show_secrets, (), helm, by_variable)["origins"])

    shown = origins(False)
    real = origins(True) if MASK in str(shown) else shown
    values = [
        {
            "key": key,
            "value": value,
            "digest": digest(true),
            "layer": own["layer"],
            "line": own["line"],
        }
        for own, other in zip(shown, real)
        for key, value, true in _leaves(own["key"], own["value"], other["value"])
    ]
    chart = whole.chart
    return {"chart": chart.name, "chart_version": chart.version, "digest": chart.digest, "values": values}


def _leaves(key: str, shown: Any, real: Any) -> Iterator[tuple[str, Any, Any]]:
    """A list has one origin, but is compared entry by entry."""
    if isinstance(shown, list) and shown:
        for index, pair in enumerate(zip(shown, real)):
            yield from _leaves(f"{key}[{index}]", *pair)
    elif isinstance(shown, dict) and shown:
        for name, item in shown.items():
            yield from _leaves(f"{key}.{name}", item, real[name])
    else:
        yield key, shown, real
