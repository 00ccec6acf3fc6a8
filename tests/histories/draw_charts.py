"""Draws charts, and the ways in which they gain, lose and hand each other objects."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .history import CRD, KINDS, SPARE, WIDGETS, Item, Release

_FAMILIES = (("volume",), ("secret",), ("config",), ("namespace",), ("crd", "resource"), ("crds", "resource"))
# The server refuses to go back from the fourth edition, so that one is rare.
_EDITIONS = tuple("1112223334")
_NAMES = {"namespace": ("own", "own", SPARE), "crd": _EDITIONS, "crds": _EDITIONS}
_SUBCHARTS = ("", "back", "front")


class ChartEditor:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._kinds = [kind for family in rng.sample(_FAMILIES, rng.choice((2, 3, 3, 4))) for kind in family]

    def any_item(self) -> Item:
        kind = self._rng.choice(self._kinds)
        return Item("", kind, self._rng.choice(_NAMES.get(kind, (*"aabbccdd", "kept"))))

    def new(self, key: str, existing: Iterable[Release]) -> Release:
        release, others = Release(key), list(existing)
        for _ in range(self._rng.randint(2, 4)):
            release = self._gain(release, others)
        return release

    def change(self, release: Release, existing: Iterable[Release]) -> Release:
        others = [each for each in existing if each.key != release.key]
        edits = [self._gain, self._gain, self._lose, self._lose, self._take, *[self._move] * 3 * release.split]
        for _ in range(self._rng.randint(1, 2)):
            release = self._rng.choice(edits)(release, others)
        return release

    def hand_over(self, giver: Release, taker: Release) -> list[Release]:
        if not giver.items:
            return []
        item = self._rng.choice(giver.items)
        return [_without(giver, item), self._with(taker, item)]

    def _gain(self, release: Release, others: Sequence[Release]) -> Release:
        """A CRD can be anyone's, and replaces the chart's own copy. A resource comes with one, if none is about."""
        item = self.any_item()
        if item.ref(release.namespace) in {ref for each in others for ref in each.manifest} - {WIDGETS}:
            return release
        defined = any(KINDS[each.kind] == CRD for other in (release, *others) for each in other.items)
        if item.kind == "resource" and not defined:
            place = self._rng.choice([kind for kind in self._kinds if KINDS[kind] == CRD])
            release = self._with(release, Item("", place, self._rng.choice(_EDITIONS)))
        return self._with(release, item)

    def _lose(self, release: Release, _: Sequence[Release]) -> Release:
        return _without(release, self._rng.choice(release.items)) if release.items else release

    def _take(self, release: Release, others: Sequence[Release]) -> Release:
        """The chart gains an object that a neighbour still has."""
        items = [item for each in others if each.namespace == release.namespace for item in each.items]
        return self._with(release, self._rng.choice(items)) if items else self._gain(release, others)

    def _move(self, release: Release, _: Sequence[Release]) -> Release:
        return self._with(release, self._rng.choice(release.items)) if release.items else release

    def _with(self, release: Release, item: Item) -> Release:
        # The parent goes first, so the other releases of a split can count on what is cluster-wide.
        movable = release.split and item.ref(release.namespace).namespace
        placed = item._replace(subchart=self._rng.choice(_SUBCHARTS) if movable else "")
        return replace(release, objects=tuple(sorted((*_without(release, item).objects, str(placed)))))


def _without(release: Release, item: Item) -> Release:
    ref = item.ref(release.namespace)
    return replace(release, objects=tuple(str(each) for each in release.items if each.ref(release.namespace) != ref))
