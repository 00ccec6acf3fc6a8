"""Whether an umbrella is one release or many, and the releases of a split one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._chart.dependencies import Subchart, enabled_subcharts, subcharts_of
from .._chart.dependencies import name_of as dependency_name
from .._chart.model import Chart
from .._errors import Failure
from .._helm.manifest import dig
from .._records import stamp
from .._records.record import History, Key, Record
from .._values.merge import merge
from .context import Context
from .inputs import Inputs, read_inputs
from .release import Content, Policy, Release, checked_key


def is_split(key: Key, options: Mapping[str, Any], inputs: Inputs | None, context: Context) -> bool:
    existing = _existing_layout(key, options, inputs, context)
    if existing is not None and existing != options["split"] and not options["keep_layout"]:
        raise Failure(
            f"It is installed {'split' if existing else 'whole'}, and a change would make Helm delete its objects. "
            f"Set split to {str(existing).lower()}, or uninstall it first."
        )
    split = bool(options["split"] if existing is None else existing)
    if options["only"] is not None and not split:
        raise Failure("only selects subcharts of a split umbrella. Set split, or remove only.")
    return split


def _existing_layout(key: Key, options: Mapping[str, Any], inputs: Inputs | None, context: Context) -> bool | None:
    """Whether the release is split now. None if nothing of it exists that would tell."""
    parent = context.store.history(key).current
    if parent and parent.labels.get(stamp.UMBRELLA) == key.name:
        return True
    if parent and (parent.stamp or any(each.source.split("/")[1:2] == ["charts"] for each in parent.manifest)):
        return False
    if parent is None and inputs and not inputs.chart.subcharts:
        return None
    if _labelled_pieces(key, context):
        return True
    if inputs is None and parent is None and (options["split"] or options["keep_layout"]):
        return True if context.store.ever_labelled(stamp.UMBRELLA, key) else None
    return True if parent and _plugin_pieces(key, options, inputs, context) else None


def _labelled_pieces(key: Key, context: Context) -> list[str]:
    releases = context.store.survey(key.namespace).items()
    return [name for name, each in releases if each.current and each.current.labels.get(stamp.UMBRELLA) == key.name]


def _plugin_pieces(key: Key, options: Mapping[str, Any], inputs: Inputs | None, context: Context) -> list[str]:
    """Returns the releases that ONAP's deploy plugin made beside this parent."""
    releases, parent = context.store.survey(key.namespace).items(), context.store.history(key).current
    unmarked = [name for name, each in releases if each.current and not each.current.stamp]
    candidates = [name for name in unmarked if name.startswith(f"{key.name}-")]
    if not (candidates and parent):
        return []
    try:
        inputs = inputs or read_inputs(options, context.bench)
    except Failure:  # an uninstall needs no chart
        context.bench.warn(f"Without its chart, nothing tells whether {key} owns {', '.join(candidates)}. They stay.")
        return []
    plain = _plain_releases(key, subcharts_of(inputs.chart), context)
    return [record.key.name for name, record in plain.items() if made_by_plugin(record, name, parent, inputs.chart)]


def _plain_releases(key: Key, subcharts: Iterable[Subchart], context: Context) -> dict[str, Record]:
    """Returns, by subchart, the releases that plain Helm made of that chart and under that name."""
    releases = context.store.survey(key.namespace)
    named = ((each, releases.get(f"{key.name}-{each.name}", History()).current) for each in subcharts)
    return {
        each.name: record
        for each, record in named
        if record and not record.stamp and dig(record.payload, "chart", "metadata", "name") == each.chart.name
    }


def made_by_plugin(piece: Record, subchart: str, parent: Record, umbrella: Chart) -> bool:
    """The plugin leaves no mark, but its records differ from those of two unrelated releases.

    It installs the parent with the subchart enabled but taken out, and gives every release the parent's globals.
    """
    if parent.stamp:  # we have taken the parent over, and its old values are gone
        return stamp.UMBRELLA in parent.labels and "global" in (piece.payload.get("config") or {})
    config = parent.payload.get("config") or {}
    values = merge([dig(parent.payload, "chart", "values") or {}, config])
    listed = map(dependency_name, dig(parent.payload, "chart", "metadata", "dependencies") or ())
    if subchart in listed or subchart not in (each.name for each in enabled_subcharts(umbrella, values)):
        return False
    shares_globals = bool(values.get("global")) and values["global"] == dig(piece.payload, "config", "global")
    return shares_globals or dig(config, subchart, "enabled") is True


def split_releases(
    key: Key, options: Mapping[str, Any], inputs: Inputs | None, context: Context
) -> tuple[list[Release], list[Release]]:
    """The selected releases, parent first; and, as absent ones, those whose subchart is no longer enabled."""
    contents = _contents(key, options, inputs, context)
    waves = options["split_order"] or []
    per_subchart = options["split_options"] or {}
    if inputs:
        known = [each.name for each in subcharts_of(inputs.chart)]
        _require_known(known, "split_order", (name for wave in waves for name in wave))
        _require_known(known, "split_options", per_subchart)
        _require_known([*known, key.name, *(f"{key.name}-{name}" for name in known)], "only", options["only"] or ())

    def release(subchart: str | None, content: Content | None) -> Release:
        own = checked_key(key.namespace, f"{key.name}-{subchart}" if subchart else key.name)
        policy = Policy.of({**options, "wait_for": None, **per_subchart.get(subchart, {})}, key.namespace)
        return Release(own, policy, content, {stamp.UMBRELLA: key.name})

    releases = {subchart: release(subchart, content) for subchart, content in contents.items()}
    only = options["only"]
    chosen = {name: each for name, each in releases.items() if only is None or {name, each.key.name} & set(only)}
    for each in chosen.values():
        each.has_unselected_siblings = inputs is not None and len(chosen) < len(releases)
    _order(chosen, waves, reverse=inputs is None)
    if inputs and options["wait_for"] and only is None:
        _gate_last(list(chosen.values()), Policy.of(options, key.namespace))
    owned = _labelled_pieces(key, context)
    plain = _plain_releases(key, subcharts_of(inputs.chart) if inputs else (), context)
    stale = {*owned, *(record.key.name for record in plain.values())}
    stale -= {each.key.name for each in releases.values()}
    leftovers = [release(name.removeprefix(f"{key.name}-"), None) for name in sorted(stale)]
    for each in leftovers:
        each.marks = each.marks if each.key.name in owned else {}  # only what we marked is ours to prune
    return list(chosen.values()), leftovers if only is None else []


def _contents(
    key: Key, options: Mapping[str, Any], inputs: Inputs | None, context: Context
) -> dict[str | None, Content | None]:
    """By subchart; None is the parent."""
    from .._umbrella.split import split_umbrella

    if inputs is None:
        # An uninstalled release counts too, since its history may be left to purge.
        found = (context.store.history(each.key).latest for each in context.store.ever_labelled(stamp.UMBRELLA, key))
        labelled = (each.key.name for each in found if each and each.labels.get(stamp.UMBRELLA) == key.name)
        names = {*labelled, *_plugin_pieces(key, options, None, context)} - {key.name}
        return dict.fromkeys([None, *sorted(name.removeprefix(f"{key.name}-") for name in names)])
    adoptable = _plugin_pieces(key, options, inputs, context)
    pieces = split_umbrella(inputs.chart, inputs.values, context.bench).pieces
    for subchart in filter(None, (piece.subchart for piece in pieces)):
        history = context.store.survey(key.namespace).get(f"{key.name}-{subchart}")
        record = history and history.current
        ours = not record or record.labels.get(stamp.UMBRELLA) == key.name or record.key.name in adoptable
        if not (ours or options["take_ownership"]):
            raise Failure(
                f'Release {key}-{subchart} exists, but is not subchart "{subchart}" as far as its record shows. '
                "Choose another name, or set take_ownership if it is."
            )
    return {
        each.subchart: Content(each.chart, inputs.values, inputs.chart, each.visible, each.digest) for each in pieces
    }


def _require_known(known: Collection[str], option: str, names: Iterable[Any]) -> None:
    unknown = [str(name) for name in names if str(name) not in known]
    if unknown:
        raise Failure(f"{option} names {', '.join(unknown)}, but the choices are: {', '.join(sorted(known))}.")


def _order(releases: Mapping[str | None, Release], waves: Sequence[Sequence[str]], reverse: bool) -> None:
    """The parent, then each list of split_order, then the rest."""
    ranks: dict[str | None, int] = {None: -1}
    ranks.update({name: rank for rank, wave in reversed(list(enumerate(waves))) for name in wave})
    rank = {each: ranks.get(name, len(waves)) * (-1 if reverse else 1) for name, each in releases.items()}
    for release in rank:
        release.needs.update(other for other in rank if rank[other] < rank[release])


def _gate_last(releases: list[Release], policy: Policy) -> None:
    """The umbrella's own wait_for may name an object of any release, so one release goes last and waits for it."""
    last = max(reversed(releases), key=lambda each: len(each.needs))
    last.needs.update(each for each in releases if each is not last)
    last.policy = replace(last.policy, gates=(*last.policy.gates, *policy.gates))
