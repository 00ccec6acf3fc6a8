"""Adds edits of lists, layers of options, patches, manifests and labels to the steps of a history.

They come from a random stream of their own, so a seed has the same steps for a collection that lacks them.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace

from .history import CRD, KINDS, MANIFESTS, NAMESPACE, RESOURCE, Item, Release, Step
from .options import LAYERING


def with_layering(steps: Iterable[Step], seed: int) -> Iterator[Step]:
    rng = random.Random(f"layering {seed}")
    chosen = {name: option for name, option in LAYERING.items() if rng.random() < option.seeds}
    share_of_manifests, may_relabel = rng.choice((0, 0, 0, 0.5, 0.8)), True
    earlier: dict[str, Release] = {}
    for drawn in steps:
        fitting = (name for name, x in chosen.items() if drawn.action in x.actions and x.needs in ("", *drawn.options))
        options = [name for name in fitting if rng.random() < chosen[name].steps]
        step = replace(drawn, options=tuple(sorted((*drawn.options, *options))))
        if step.has("patches"):
            step = replace(step, releases=tuple(_with_cuts(each, earlier.get(each.key)) for each in step.releases))
        if step.action in ("deploy", "helm upgrade"):
            earlier |= {each.key: each for each in step.releases}
            step = _with_manifests(step, seed, share_of_manifests)
        yield step
        works = not step.has("check", "broken_input", "kill") and not any(each.fails for each in step.releases)
        if may_relabel and step.has("namespace_labels") and works and rng.random() < 0.4:
            may_relabel = False
            yield from _relabelled(step, rng)


def _with_cuts(release: Release, earlier: Release | None) -> Release:
    """What the release has lost stays in our chart, and a patch deletes it."""
    if not earlier:
        return release
    present = release.templated | release.hooks
    items = map(Item.parse, (*earlier.objects, *earlier.cut))
    lost = (item for item in items if item.ref(release.namespace) not in present)
    cut = (str(item) for item in lost if KINDS[item.kind] not in (CRD, RESOURCE, NAMESPACE) and item.kind != "password")
    return replace(release, cut=tuple(sorted(cut)))


def _with_manifests(step: Step, seed: int, share: float) -> Step:
    """A release mostly stays what it was. Namesakes share a section in the layers, so they are of one sort."""
    names = {each.name for each in step.releases if _is_plain(each, seed, share)}
    names -= {each.name for each in step.releases if not _is_plain(each, seed, share)}
    return replace(step, releases=tuple(_as_manifests(x) if x.name in names else x for x in step.releases))


def _is_plain(release: Release, seed: int, share: float) -> bool:
    if not share or release.split or any(item.kind == "password" for item in release.items):
        return False
    usually = random.Random(f"{seed} {release.name}").random() < share
    return usually != (random.Random(f"{seed} {release.name} {release.objects}").random() < 0.2)


def _as_manifests(release: Release) -> Release:
    """Manifests have no subcharts, no crds/ and no templates."""

    def plain(texts: tuple[str, ...]) -> tuple[str, ...]:
        items = map(Item.parse, texts)
        return tuple(sorted(str(Item("", "crd" if x.kind == "crds" else x.kind, x.name)) for x in items))

    traits = (*(trait for trait in release.traits if trait != "revision"), MANIFESTS)
    return replace(release, objects=plain(release.objects), cut=plain(release.cut), dormant=(), traits=traits)


def _relabelled(step: Step, rng: random.Random) -> Iterator[Step]:
    """Nothing else changes meanwhile, so the next run meets the labels as drift."""
    yield Step("hand label", target=f"{rng.choice(step.active).namespace}/namespace/own", salt=rng.randrange(1000))
    options = {*step.options} - {"repair_drift"} | ({"repair_drift"} if rng.random() < 0.5 else set())
    yield replace(step, options=tuple(sorted(options)), note="the same after a label")
