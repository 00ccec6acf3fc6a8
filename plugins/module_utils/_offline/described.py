"""Describes a release's chart and values, so that the playbook `compare` can tell them from another host's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .._base.errors import Failure
from .._explain.report import explain
from .._helm.client import Helm
from .._helm.render import render
from .._model.layers import Values
from .._model.manifest import name_of, objects_of
from .._model.merge import digest, scalars, with_scalars
from .._model.release import ReleaseInputs
from .._secrets.secrecy import MASK
from .._secrets.secrets import Secrets
from .._secrets.stored import held_by_secrets, hidden_everywhere
from .._templates.texts import texts_for


def described(
    inputs: ReleaseInputs, split: bool, by_variable: Callable[[Values], Values], helm: Helm
) -> dict[str, Any]:
    """Each value is masked, and has a digest of what it really is. The digests must never be shown."""
    whole = replace(inputs, chart=inputs.whole)

    def origins(show_secrets: bool) -> list[dict[str, Any]]:
        return list(explain(lambda: whole, split, show_secrets, (), helm, by_variable)["origins"])

    shown = origins(False)
    real = origins(True) if MASK in str(shown) else shown
    secrets = _in_secrets(whole, helm)
    values = [
        {
            "key": key,
            "value": without_held(value, secrets),
            "digest": digest(true),
            "layer": own["layer"],
            "line": own["line"],
        }
        for own, other in zip(shown, real)
        for key, value, true in _leaves(own["key"], own["value"], other["value"])
    ]
    chart = whole.chart
    return {"chart": chart.name, "chart_version": chart.version, "digest": chart.digest, "values": values}


def without_held(values: Any, held: Secrets) -> Any:
    """Masks each value that has one of the texts which the chart puts in a Secret."""
    return with_scalars(values, lambda _path, leaf: MASK if held.finds(str(leaf)) else leaf)


def _in_secrets(inputs: ReleaseInputs, helm: Helm) -> Secrets:
    """Only a render tells which values reach a Secret. If the chart needs a cluster for that, any of them may."""
    values = inputs.values.readings
    if not any(b"Secret" in text for text in texts_for(inputs, b"Secret")):
        return Secrets()
    try:
        objects = objects_of(render(inputs.chart, inputs.values, helm))
    except Failure:
        return Secrets(hidden_everywhere((str(leaf) for _, leaf in scalars(list(values))), ()))
    return Secrets(hidden_everywhere(held_by_secrets(list(values), objects), map(name_of, objects)))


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
