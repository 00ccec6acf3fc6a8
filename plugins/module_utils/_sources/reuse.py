"""Lays a release's values over those of its last good revision, as Helm's --reuse-values and its kin do."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._base.errors import Failure
from .._base.yaml.writer import write_document
from .._model.layers import REUSED, Layer, Values
from .._model.manifest import dig
from .._model.merge import digest, merge, scalars
from .._model.policy import Reuse
from .._model.record import History, Record
from .._model.release import ReleaseInputs
from .._secrets.stored import recorded_secrets

_NAMED = 10  # keys in one message


def with_reused_values(inputs: ReleaseInputs, reuse: Reuse, history: History) -> ReleaseInputs:
    current, values = history.current, inputs.values
    if not (current and reuse.applies(bool(values.readings[-1]))):
        return inputs
    record = history.last_good
    if record is None:
        _refuse_loss(current, values)
        return inputs
    kept = _not_replaced(record.payload.get("config") or {}, _without_nulls(values.readings[0]))
    declared = set(map(str, recorded_secrets(record).values()))
    layers = (Layer.inline(REUSED, kept), *values.layers) if kept else values.layers
    inputs = replace(inputs, values=replace(values, layers=layers, secret_texts=values.secret_texts | declared))
    return _with_old_defaults(inputs, record) if reuse == Reuse.VALUES_AND_DEFAULTS else inputs


def _refuse_loss(record: Record, values: Values) -> None:
    """The values of a revision that failed may be the cause, or may be all that the release has."""
    lost = _not_replaced(record.payload.get("config") or {}, merge(values.readings))
    keys = [".".join(path) for path, _ in scalars(lost)] or list(lost)
    if keys and record.status != "uninstalling":
        named = ", ".join(keys[:_NAMED]) + (f" and {len(keys) - _NAMED} more" if len(keys) > _NAMED else "")
        raise Failure(
            f"Release {record.key} has no good revision whose values could be reused, so it would lose {named}. "
            "Give those values in the task. To drop them, run once with reset_values: true and no option that reuses."
        )


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    """What a null removes stays in the layer below it, so that the null is seen to have a purpose."""
    return {key: _without_nulls(x) if isinstance(x, dict) else x for key, x in values.items() if x is not None}


def _not_replaced(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What the task sets is taken out, or `--set a[1]=x` would edit the old list where Helm replaces it."""
    maps = (key for key, item in old.items() if isinstance(item, dict) and isinstance(new.get(key), dict))
    inner = {key: _not_replaced(old[key], new[key]) for key in maps}
    return {**{key: item for key, item in old.items() if key not in new}, **{k: x for k, x in inner.items() if x}}


def _with_old_defaults(inputs: ReleaseInputs, record: Record) -> ReleaseInputs:
    """The fingerprint says only that the defaults are old ones, since Helm stores them in a form of its own."""
    chart, old, made = inputs.chart, dig(record.payload, "chart", "values") or {}, record.stamp
    same_chart = made and made.revision == record.revision and made.fingerprint.chart == digest(chart.digest)
    if same_chart or [old] == (chart.defaults.documents(4) or [{}]):
        return inputs
    with_old = chart.with_files({"values.yaml": write_document(old).encode()})
    return replace(inputs, chart=with_old, digest=f"{chart.digest} with reused defaults")
