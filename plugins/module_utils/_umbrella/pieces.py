"""Makes the releases of a split umbrella, and puts them in order."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from .._base.errors import Failure
from .._helm.client import Helm
from .._helm.store import Store
from .._model import stamp
from .._model.dependencies import subcharts_of
from .._model.policy import WaitCondition
from .._model.release import ReleaseInputs, ReleaseSpec, checked_key
from .._stack.needs import require_installed
from .._stack.selectors import selects
from .layout import Layout
from .umbrella import split_umbrella


def split_releases(layout: Layout, store: Store, helm: Helm) -> tuple[tuple[ReleaseSpec, ...], tuple[ReleaseSpec, ...]]:
    """Returns the selected releases, parent first; and, as absent ones, those whose subchart is no longer enabled."""
    request, inputs = layout.request, layout.inputs
    key, split, only = request.key, request.split, request.split.only
    if selector := next((each for each in only or () if "=" in each), None):
        raise Failure(f'only holds "{selector}", but subcharts have no labels. Give their names, or globs.')
    pieces = _wanted_pieces(layout, inputs, store, helm) if inputs else _installed_pieces(layout, store)
    if inputs:
        known = [each.name for each in subcharts_of(inputs.chart)]
        _require_known(known, "split_order", (name for wave in split.order for name in wave))
        _require_known(known, "split_options", split.policies)
        names = [*known, key.name, *(f"{key.name}-{name}" for name in known)]
        _require_known(names, "only", (each for each in only or () if not selects(each, names, {})))

    def release(subchart: str, piece: ReleaseInputs | None, marked: bool = True) -> ReleaseSpec:
        own = checked_key(key.namespace, f"{key.name}-{subchart}" if subchart else key.name)
        policy = split.policies.get(subchart) or replace(request.policy, wait_for=())
        marks = {stamp.UMBRELLA: key.name} if marked else {}
        if piece and not subchart:  # so that a missing release can be told without the chart
            marks.update({stamp.SUBCHART + name: "true" for name in pieces if name})
        return ReleaseSpec(own, policy, piece, marks)

    releases = {subchart: release(subchart, piece) for subchart, piece in pieces.items()}
    chosen = {
        name: each
        for name, each in releases.items()
        if only is None or any(selects(selector, (name or key.name, each.key.name), {}) for selector in only)
    }
    ordered = _ordered(chosen, split.order, reverse=inputs is None)
    if inputs and ordered and request.policy.wait_for:
        ordered = _last_one_waits(ordered, request.policy.wait_for)
    if only is not None:
        if inputs:
            _require_earlier_waves(releases, chosen, split.order, store)
        return tuple(
            replace(x, has_unselected_siblings=bool(inputs) and len(chosen) < len(releases)) for x in ordered
        ), ()
    owned = layout.labelled_pieces()  # only what we marked is ours to prune
    plain = (record.key.name for record in layout.plain_releases(inputs.chart).values()) if inputs else ()
    orphans = sorted({*owned, *plain} - {each.key.name for each in releases.values()})
    return tuple(ordered), tuple(release(name.removeprefix(f"{key.name}-"), None, name in owned) for name in orphans)


def _require_earlier_waves(
    releases: Mapping[str, ReleaseSpec], chosen: Collection[str], waves: Sequence[Sequence[str]], store: Store
) -> None:
    """The parent goes first only by our own rule, so only what split_order puts first is a need."""
    left_out = {each.key for name, each in releases.items() if name and name not in chosen}
    for name, each in zip(releases, _ordered(releases, waves, reverse=False)):
        if name in chosen:
            require_installed(each.key, each.needs & left_out, store)


def _installed_pieces(layout: Layout, store: Store) -> Mapping[str, None]:
    """An uninstalled release counts too, since its history may be left to purge."""
    key = layout.request.key
    found = (store.history(each.key).latest for each in store.ever_labelled(stamp.UMBRELLA, key))
    labelled = (each.key.name for each in found if each and each.labels.get(stamp.UMBRELLA) == key.name)
    names = {*labelled, *layout.plugin_pieces()} - {key.name}
    return dict.fromkeys(["", *sorted(name.removeprefix(f"{key.name}-") for name in names)])


def _wanted_pieces(layout: Layout, inputs: ReleaseInputs, store: Store, helm: Helm) -> Mapping[str, ReleaseInputs]:
    """The keys are the subcharts, and the empty text for the parent."""
    key, adoptable = layout.request.key, layout.plugin_pieces()
    pieces = split_umbrella(inputs.chart, inputs.values, helm)
    for subchart in filter(None, (piece.subchart for piece in pieces)):
        history = store.in_namespace(key.namespace).get(f"{key.name}-{subchart}")
        record = history and history.current
        ours = not record or record.labels.get(stamp.UMBRELLA) == key.name or record.key.name in adoptable
        if not (ours or layout.request.policy.helm.take_ownership):
            raise Failure(
                f'Release {key}-{subchart} exists, but is not subchart "{subchart}" as far as its record shows. '
                "Choose another name, or set take_ownership if it is."
            )
    return {
        each.subchart or "": replace(
            inputs, chart=each.chart, umbrella=inputs.chart, visible=each.visible, digest=each.digest
        )
        for each in pieces
    }


def _require_known(known: Collection[str], option: str, names: Iterable[str]) -> None:
    unknown = [name for name in names if name not in known]
    if unknown:
        raise Failure(f"{option} names {', '.join(unknown)}, but the choices are: {', '.join(sorted(known))}.")


def _ordered(releases: Mapping[str, ReleaseSpec], waves: Sequence[Sequence[str]], reverse: bool) -> list[ReleaseSpec]:
    """The parent comes first, then each list of split_order, then the rest."""
    ranks = {"": -1, **{name: rank for rank, wave in reversed(list(enumerate(waves))) for name in wave}}
    rank = {each.key: ranks.get(name, len(waves)) * (-1 if reverse else 1) for name, each in releases.items()}
    return [replace(x, needs=frozenset(key for key in rank if rank[key] < rank[x.key])) for x in releases.values()]


def _last_one_waits(releases: list[ReleaseSpec], conditions: Sequence[WaitCondition]) -> list[ReleaseSpec]:
    """The umbrella's own wait_for may name an object of any release, so one release goes last and waits for it."""
    last = max(reversed(releases), key=lambda each: len(each.needs))
    policy = replace(last.policy, wait_for=(*last.policy.wait_for, *conditions))
    waiting = replace(last, policy=policy, needs=frozenset(each.key for each in releases if each is not last))
    return [waiting if each is last else each for each in releases]
