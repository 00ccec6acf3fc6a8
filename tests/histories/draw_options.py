"""Draws the options of a seed, and from those the options of each of its steps."""

from __future__ import annotations

import random
from collections.abc import Collection
from dataclasses import replace

from .history import Step
from .options import CANNOT_MEET, OPTIONS, features


class OptionPicker:
    def __init__(self, rng: random.Random, helm: int, through_role: bool) -> None:
        self._rng, self._helm = rng, helm
        self._options = {name for name, option in OPTIONS.items() if rng.random() < option.seeds}
        self._role_is_due = through_role  # The first step that can go through the role does.
        if through_role:
            # The role's instance is its host, so a module must name the same one to work on the same stack.
            self._options |= {"role", "instance"}
            # The role's earlier tasks meet a broken input before the module does.
            self._options.add("broken_input")

    def add_to(self, step: Step, apt: Collection[str]) -> Step:
        """The `apt` options would make a difference to this step, so they are likely whatever the seed has."""
        if self._role_is_due and self._fits("role", step):
            self._role_is_due, step = False, replace(step, options=("role",))
        others = [name for name in OPTIONS if name != "role"]
        # Others need the role. Of two that cannot meet, either may come first.
        for name in ("role", *self._rng.sample(others, len(others))):
            chance = max(OPTIONS[name].steps if name in self._options else 0, 0.8 if name in apt else 0)
            if self._fits(name, step) and self._rng.random() < chance:
                step = replace(step, options=tuple(sorted({*step.options, name})))
        return step

    def _fits(self, name: str, step: Step) -> bool:
        has = features(step)
        if step.action not in OPTIONS[name].actions or any(frozenset((name, each)) in CANNOT_MEET for each in has):
            return False
        facts = {"": True, "several": len(step.releases) > 1, "helm 4": self._helm == 4}
        return facts.get(OPTIONS[name].needs, OPTIONS[name].needs in has)
