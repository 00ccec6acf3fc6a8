"""Lays a release's values over those of its last good revision, as Helm's --reuse-values and its kin do."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._base.errors import Failure
from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._model import stamp
from .._model.layers import REUSED, Layer, Values
from .._model.manifest import dig
from .._model.merge import KeyPath, digest, merge, scalars
from .._model.policy import Reuse
from .._model.record import History, Record
from .._model.release import ReleaseInputs
from .._model.settings import assign
from .._secrets.stored import recorded_secrets
from .edits import Editing, with_edits
from .reused_lists import without_additions

_NAMED = 10  # keys in one message


def with_reused_values(inputs: ReleaseInputs, reuse: Reuse, history: History, helm: Helm) -> ReleaseInputs:
    """Edits are worked out again. Only now is it known whether an entry to remove may have gone in an earlier run."""
    current, written = history.current, inputs.as_written
    applies = current and reuse.applies(bool(inputs.values.readings[-1]))
    record = history.last_good if applies else None
    if record is None:
        if current and applies:
            _refuse_loss(current, inputs.values)
        if inputs.values.idle_removals:
            with_edits(written, helm, lambda _path: False)  # fails, and names the first of them
        return inputs
    stored, values = record.payload.get("config") or {}, written.values
    given = _without_nulls(inputs.values.readings[0])
    old_defaults = dig(record.payload, "chart", "values") if reuse == Reuse.VALUES_AND_DEFAULTS else None
    kept = _not_replaced(_with_nulls_spelt_out(stored, old_defaults, given), given)
    if inputs.values.edited:
        kept = merge([kept, _lists_to_edit(stored, _with_old_defaults(inputs, record), helm)])
    declared = set(map(str, recorded_secrets(record).values()))
    layers = (Layer.inline(REUSED, kept), *values.layers) if kept else values.layers
    values = replace(values, layers=layers, secret_texts=values.secret_texts | declared)

    def edited(base: ReleaseInputs) -> ReleaseInputs:
        def is_stored(path: KeyPath) -> bool:
            return isinstance(dig(stored, *path), list)

        return with_edits(replace(base, values=values), helm, is_stored, replaced)

    replaced = _replaced_maps(record)
    if reuse != Reuse.VALUES_AND_DEFAULTS:
        return edited(written)
    # Only the chart without those maps' defaults can be the same as the record's.
    like_stored = (
        with_edits(replace(written, values=values), helm, lambda _path: True, replaced) if replaced else inputs
    )
    return edited(_with_old_defaults(like_stored, record))


def _replaced_maps(record: Record) -> list[KeyPath]:
    """No stored null keeps a subchart's defaults out of a map, so the stored chart lists those maps."""
    listed = dig(record.payload, "chart", "metadata", "annotations", stamp.REPLACED)
    return [tuple(path) for path in json.loads(listed or "[]")]


def _lists_to_edit(stored: dict[str, Any], old: ReleaseInputs, helm: Helm) -> dict[str, Any]:
    """Returns the stored lists that the layers edit, without what they add.

    A list that holds only the old chart's defaults and those edits is left out, so that it follows a new chart.
    """
    editing, from_defaults = Editing(old.chart, old.values, helm), {}
    with suppress(Failure):  # the old chart may have had no list there
        from_defaults = editing.run(lambda _path: True).values
    added = editing.additions()
    lists: dict[str, Any] = {}
    for path in added.lists:
        entries = dig(stored, *path)
        if isinstance(entries, list) and entries != dig(from_defaults, *path):
            lists = assign(lists, path, without_additions(entries, dig(added.values, *path), added.lists, path))
    return lists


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


def _with_nulls_spelt_out(stored: Any, defaults: Any, given: Any) -> Any:
    """Helm reuses only the defaults that the old values left. A map over a stored null or scalar brings none back."""
    if not (isinstance(defaults, dict) and isinstance(given, dict)):
        return stored
    if not isinstance(stored, dict):
        stored = dict.fromkeys(defaults)
    return {key: _with_nulls_spelt_out(item, defaults.get(key), given.get(key)) for key, item in stored.items()}


def _not_replaced(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What the task sets is taken out, or `--set a[1]=x` would edit the old list where Helm replaces it."""
    maps = (key for key, item in old.items() if isinstance(item, dict) and isinstance(new.get(key), dict))
    inner = {key: _not_replaced(old[key], new[key]) for key in maps}
    return {**{key: item for key, item in old.items() if key not in new}, **{k: x for k, x in inner.items() if x}}


def _with_old_defaults(inputs: ReleaseInputs, record: Record) -> ReleaseInputs:
    """Returns the inputs as written, over the defaults of the record's chart.

    The fingerprint says only that the defaults are old ones, since Helm stores them in a form of its own.
    """
    written = inputs.as_written
    chart, old, made = inputs.chart, dig(record.payload, "chart", "values") or {}, record.stamp
    same_chart = made and made.revision == record.revision and made.fingerprint.chart == digest(chart.digest)
    if same_chart or any([old] == (each.defaults.documents(4) or [{}]) for each in (chart, written.chart)):
        return written
    with_old = written.chart.with_files({"values.yaml": write_document(old).encode()})
    return replace(written, chart=with_old, digest=f"{chart.digest} with reused defaults")
