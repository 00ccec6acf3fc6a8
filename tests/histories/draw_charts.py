"""Draws charts, and the ways in which they gain, lose and hand each other objects."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .history import CRD, KINDS, SPARE, WIDGETS, Item, Release

_FAMILIES = (
    *[("volume",)] * 2,
    ("secret",),
    ("config",),
    ("namespace",),
    *[("crd", "resource")] * 2,
    ("crds", "resource"),
    ("workload", "volume"),
    ("database", "workload"),
    ("password", "volume"),
    ("volume-hook", "secret-hook", "config-hook"),
)
# The server refuses to go back from the fourth edition, so that one is rare.
_EDITIONS = tuple("1112223334")
_NAMES = {"namespace": ("own", "own", SPARE), "crd": _EDITIONS, "crds": _EDITIONS, "password": ("login",)}
_NAMES |= dict.fromkeys(("volume-hook", "secret-hook", "config-hook"), (*"hhi", "kept"))
_SUBCHARTS = ("back", "front")


class ChartEditor:
    def __init__(self, rng: random.Random, volumes: bool) -> None:
        """With `volumes`, those are among the kinds whatever else is."""
        self._rng = rng
        self._kinds = [kind for family in rng.sample(_FAMILIES, rng.choice((2, 3, 3, 4))) for kind in family]
        if volumes:
            self._kinds += ["volume", "volume"]
        self._traits = tuple(trait for trait in ("one-way", "revision") if rng.random() < 0.25)
        # So often an object of a whole release lies in a subchart, and so often a chart switches off what it loses.
        self._nesting, self._dormancy = rng.choice((0, 0.5, 0.9)), rng.choice((0, 0.5, 0.9))

    def any_item(self) -> Item:
        kind = self._rng.choice(self._kinds)
        return Item("", kind, self._rng.choice(_NAMES.get(kind, (*"aabbccdd", "kept"))))

    def new(self, key: str, existing: Iterable[Release]) -> Release:
        release, others = Release(key, traits=self._traits), list(existing)
        for _ in range(self._rng.randint(2, 4)):
            release = self._gain(release, others)
        return release

    def change(self, release: Release, existing: Iterable[Release]) -> Release:
        others = [each for each in existing if each.key != release.key]
        edits = [self._gain, self._gain, self._lose, self._lose, self._take, *[self._move] * 3 * release.split]
        if "volume-hook" in self._kinds:
            edits.append(self._make_hook)
        if "one-way" in self._traits and self._rng.random() < 0.3:
            release = replace(release, traits=tuple(sorted({*release.traits} ^ {"one-way"})))
        for _ in range(self._rng.randint(1, 2)):
            release = self._rng.choice(edits)(release, others)
        return release

    def hand_over(self, giver: Release, taker: Release) -> list[Release]:
        if not giver.items:
            return []
        item = self._favouring_volumes(giver.items)
        return [_without(giver, item), self._with(taker, item)]

    def _favouring_volumes(self, items: Sequence[Item]) -> Item:
        return self._rng.choices(items, [3 if item.kind == "volume" else 1 for item in items])[0]

    def _gain(self, release: Release, others: Sequence[Release]) -> Release:
        """A CRD can be anyone's, and replaces the chart's own copy. A resource comes with one, if none is about."""
        item = self.any_item()
        if item.ref(release.namespace) in {ref for each in others for ref in each.manifest | each.hooks} - {WIDGETS}:
            return release
        defined = any(KINDS[each.kind] == CRD for other in (release, *others) for each in other.items)
        if item.kind == "resource" and not defined:
            place = self._rng.choice([kind for kind in self._kinds if KINDS[kind] == CRD])
            release = self._with(release, Item("", place, self._rng.choice(_EDITIONS)))
        return self._with(release, item)

    def _lose(self, release: Release, _: Sequence[Release]) -> Release:
        if not release.items:
            return release
        item = self._favouring_volumes(release.items)
        release = _without(release, item)
        if KINDS[item.kind] != CRD and not item.hook and self._rng.random() < self._dormancy:
            return replace(release, dormant=tuple(sorted((*release.dormant, str(item)))))
        return release

    def _make_hook(self, release: Release, _: Sequence[Release]) -> Release:
        items = [item for item in release.items if f"{item.kind}-hook" in KINDS]
        if not items:
            return release
        item = self._rng.choice(items)
        return self._with(release, item._replace(kind=f"{item.kind}-hook"))

    def _take(self, release: Release, others: Sequence[Release]) -> Release:
        """The chart gains an object that a neighbour still has."""
        items = [item for each in others if each.namespace == release.namespace for item in each.items]
        items = [item for item in items if not item.hook]
        return self._with(release, self._rng.choice(items)) if items else self._gain(release, others)

    def _move(self, release: Release, _: Sequence[Release]) -> Release:
        return self._with(release, self._rng.choice(release.items)) if release.items else release

    def _with(self, release: Release, item: Item) -> Release:
        # The parent goes first, so the other releases of a split can count on what is cluster-wide.
        nested = item.ref(release.namespace).namespace and self._rng.random() < (
            0.7 if release.split else self._nesting
        )
        placed = item._replace(subchart=self._rng.choice(_SUBCHARTS) if nested else "")
        release = _without(release, item)
        return replace(release, objects=tuple(sorted((*release.objects, str(placed)))))


def _without(release: Release, item: Item) -> Release:
    def rest(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in texts if Item.parse(text).ref(release.namespace) != item.ref(release.namespace))

    return replace(release, objects=rest(release.objects), dormant=rest(release.dormant))
