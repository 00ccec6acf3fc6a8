"""Draws a history from a seed.

Each seed first picks a few kinds of object, step and option, and then uses only those. Features meet far more often
in such a narrow history than in one that has a little of everything.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from .draw_charts import ChartEditor
from .draw_layering import with_layering
from .draw_options import OptionPicker
from .draw_undo import with_undoing
from .history import ENVIRONMENTS, GATES, REFUSALS, SHARED, SPARE, UMBRELLA, WIDGETS, History, Release, Step

T = TypeVar("T")
_NAMES = ("web", "api", "db", "jobs", "cache", "auth")
# Of every ten seeds, in two we and plain Helm take turns on a single release. In two more, the releases of one stack
# share a namespace and hand each other objects. Each theme is on both Helms.
_THEMES = ("mixed", "mixed", "mixed", "single", "crowd")


def draw(seed: int, length: int, layering: bool = True, undoing: bool = True) -> History:
    helm, through_role = 3 + seed % 2, seed % 12 in (2, 9)
    rng = random.Random(seed)
    author = _Author(rng, _THEMES[seed // 2 % len(_THEMES)], OptionPicker(rng, helm, through_role))
    steps: list[Step] = []
    while len(steps) < length:
        step = author.next_step()
        if step and step.valid:
            steps.append(step)
            author.remember(step)
    grown = _with_growth(steps, random.Random(f"growth {seed}"))
    layered = with_layering(grown, seed) if layering else grown
    return History(seed, helm, tuple(with_undoing(layered, seed) if undoing else layered)[:length])


def _with_growth(steps: Iterable[Step], rng: random.Random) -> Iterator[Step]:
    """Raises the size of the claim templates now and then, or goes back to an earlier size."""
    grown, held = 0, set[tuple[str, str]]()
    for step in steps:
        databases = {(x.key, str(item)) for x in step.releases for item in x.items if item.kind == "database"}
        if step.action != "deploy" or not databases:
            yield step
            continue
        if databases <= held:  # a StatefulSet that joins a release must keep its size
            grown = rng.choice((grown, grown + 1, grown + 1, max(grown - 1, 0)))
        held |= databases
        keys = {key for key, _ in databases}
        yield replace(step, releases=tuple(replace(x, grown=grown) if x.key in keys else x for x in step.releases))


class _Author:
    """It assumes that most steps work, which is enough to aim the next one."""

    def __init__(self, rng: random.Random, theme: str, options: OptionPicker) -> None:
        self._rng, self._theme, self._options = rng, theme, options
        self._charts = ChartEditor(rng, volumes=theme != "mixed")
        self._last: Step | None = None  # Our latest deployment, or whatever of ours was killed since.
        self._values, self._apt_to_repeat = 0, False
        self._releases: dict[str, Release] = {}  # The one that was touched last is last.
        self._revisions: dict[str, int] = {}
        self._stacks: dict[str, list[str]] = {}
        ours = {self._task: 4, self._stack: 5, self._split: 2}
        others = {self._absent: 1, self._upgrade: 2, self._rollback: 3, self._uninstall: 1, self._by_hand: 2}
        self._moves: dict[Callable[[], Step | None], int] = dict.fromkeys(
            rng.choices([*ours], [*ours.values()], k=2), 4
        )
        self._moves |= {move: others[move] for move in self._some(others, 0.6)}
        self._failing, self._failures = (
            rng.choice((0, 0.3, 0.5)),
            [rng.choice(REFUSALS), *rng.sample(GATES, rng.choice((1, 2)))],
        )
        self._environments = ENVIRONMENTS[: rng.choice((1, 2, 2, 2, 3))]
        self._shared = SHARED[: rng.choice((0, 1, 1, 1, 1, 2))]
        self._edits: Sequence[str] = ("change", "change", "add", "enlist", "drop", "drop", "rename", "hand over")
        self._splits_in_stacks = rng.random() < 0.4
        if theme == "single":
            self._moves = {self._task: 9, self._upgrade: 5, self._rollback: 5, self._by_hand: 2, self._absent: 1}
        if theme == "crowd":
            self._moves = {self._stack: 10, self._rollback: 1, self._by_hand: 1}
            self._environments, self._shared, self._failing = ENVIRONMENTS[:1], ("prod",), rng.choice((0.3, 0.7))
            self._edits = ("change", "drop", "add", *["hand over"] * 5)

    def next_step(self) -> Step | None:
        again = self._rng.random() < (0.6 if self._apt_to_repeat else 0.05)
        step = self._again() if again else self._rng.choices([*self._moves], [*self._moves.values()])[0]()
        if not (step and step.valid):
            return None
        if not again and self._rng.random() < 0.4:
            self._values += 1
        earlier = [self._releases.get(release.key, release) for release in step.releases]
        # An option is most likely where it makes a difference.
        apt = {
            "take_ownership": self._collides(step) or step.note == "stack: hand over",
            "rollback_on_failure": any(release.fails for release in step.releases),
            "reuse_values": any({*new.dormant} - {*old.dormant} for new, old in zip(step.releases, earlier)),
            "parallel": step.note == "stack: hand over",
            "repair_drift": again,
        }
        step = replace(step, values=self._values, salt=self._rng.randrange(1000))
        step = self._options.add_to(step, [option for option in apt if apt[option]])
        return replace(step, idle=self._rng.choice(step.releases).key if step.has("enabled", "only") else "")

    def remember(self, step: Step) -> None:
        # What a kill or a hand left undone shows when the same task runs again.
        self._apt_to_repeat = step.has("kill") or step.action.startswith("hand")
        if step.action == "deploy" or step.has("kill"):
            self._last = step
        if step.has("check", "broken_input") or self._collides(step):
            return
        removed = step.action in ("absent", "helm uninstall")
        for release in step.active:
            earlier = self._releases.pop(release.key, None)
            self._revisions[release.key] = 0 if removed else self._revisions.get(release.key, 0) + (earlier != release)
            if not removed:
                self._releases[release.key] = earlier if earlier and step.back else replace(release, fails="")
        if step.by_module and not step.back:
            dropped = set(self._stacks.get(step.stack, ())) - step.listed if step.has("prune") else ()
            self._releases = {key: release for key, release in self._releases.items() if key not in dropped}
            self._stacks = {name: [k for k in keys if k not in step.keys] for name, keys in self._stacks.items()}
            if step.stack:
                self._stacks[step.stack] = [] if removed else [release.key for release in step.releases]

    def _collides(self, step: Step) -> bool:
        """Tells whether a chart gains an object of a release outside the step. We let releases share a CRD."""
        gained = {
            ref for new in step.releases for ref in new.manifest - self._releases.get(new.key, Release("")).manifest
        }
        held = {ref for key, other in self._releases.items() if key not in step.keys for ref in other.manifest}
        return "take_ownership" not in step.options and bool(gained & held - ({WIDGETS} if step.by_module else set()))

    def _again(self) -> Step | None:
        if not self._last or self._last.back:
            return None
        releases = tuple(replace(release, fails="") for release in self._last.releases)
        return Step(self._last.action, releases, self._last.stack, note="the same again")

    def _task(self) -> Step:
        release = self._changed_or_new()
        note = "upgrade" if release.key in self._releases else "install"
        return Step("deploy", (release,), note=note)

    def _split(self) -> Step:
        key = f"prod/{UMBRELLA}"
        release = self._change(self._releases[key]) if key in self._releases else self._new(key)
        return Step("deploy", (release,), note="split")

    def _stack(self) -> Step | None:
        stack = self._rng.choice(self._environments)
        home = stack.partition("@")[2]
        releases = [self._releases.get(key) or self._new(key) for key in self._stacks.get(stack, ())]
        if not any(release.namespace == home for release in releases):
            away = [self._rng.choice(self._shared)] if self._shared and self._rng.random() < 0.7 else []
            keys = [self._free_key(home)]
            keys += [self._free_key(each, keys) for each in away]
            if self._splits_in_stacks and home == "prod" and f"prod/{UMBRELLA}" not in self._releases:
                keys.append(f"prod/{UMBRELLA}")
            note = "start"
            for key in keys:
                releases.append(self._new(key, releases))
        else:
            note = self._rng.choice(self._edits)
            releases = self._edit_list(note, releases, home)
        step = Step("deploy", tuple(releases), stack, note=f"stack: {note}")
        return step if 0 < len(step.keys) == len(releases) <= 3 else None

    def _edit_list(self, edit: str, releases: list[Release], home: str) -> list[Release]:
        """Returns no release if the list does not allow the edit."""
        one, *rest = self._rng.sample(releases, len(releases))
        namespaces = (home, *self._shared)
        if edit == "change":
            return [self._change(each) if each is one else each for each in releases]
        if edit == "add":
            return [*releases, self._new(self._free_key(self._rng.choice(namespaces)))]
        if edit == "enlist":
            other = self._recent()
            return [*releases, other] if other and other.namespace in namespaces else []
        if edit == "rename":
            return [*rest, replace(one, key=self._free_key(one.namespace))]
        if edit == "hand over":
            taker = next((each for each in rest if each.namespace == one.namespace), None)
            pair = self._charts.hand_over(one, taker or Release(self._free_key(one.namespace)))
            pair = [self._maybe_failing(each, self._failing * share) for each, share in zip(pair, (0.3, 1))]
            return [*self._rng.sample(pair, 2), *(each for each in rest if each is not taker)] if pair else []
        return rest

    def _absent(self) -> Step | None:
        release = self._recent(split_too=True)
        if not release:
            return None
        stack = next((name for name, keys in self._stacks.items() if release.key in keys), "")
        return Step("absent", tuple(map(Release, self._stacks.get(stack, [release.key]))), stack)

    def _upgrade(self) -> Step:
        release = self._changed_or_new()
        return Step("helm upgrade", (replace(release, fails="") if release.fails in GATES else release,))

    def _rollback(self) -> Step | None:
        release = self._recent()
        if not release or self._revisions[release.key] < 2:
            return None
        back = self._rng.randint(1, min(3, self._revisions[release.key] - 1))
        return Step(self._rng.choice(("rollback", "helm rollback")), (Release(release.key),), back=back)

    def _uninstall(self) -> Step | None:
        release = self._recent()
        return Step("helm uninstall", (Release(release.key),)) if release else None

    def _by_hand(self) -> Step | None:
        release, action = self._recent(split_too=True), self._rng.choice(("create", "edit", "keep", "delete"))
        if not release:
            return None
        kinds = ("secret", "config", "resource", *(["volume"] if action != "edit" else []))
        items = [self._charts.any_item()] if action == "create" else release.items
        targets = [f"{item.kind}/{item.name}" for item in items if item.kind in kinds]
        namespace = SPARE if action == "create" and f"namespace/{SPARE}" in release.objects else release.namespace
        return Step(f"hand {action}", target=f"{namespace}/{self._rng.choice(targets)}") if targets else None

    def _changed_or_new(self) -> Release:
        release = self._recent()
        if release and (self._theme == "single" or self._rng.random() < 0.75):
            return self._change(release)
        return self._new(self._free_key(self._rng.choice(("prod", "prod", *self._shared[:1]))))

    def _new(self, key: str, beside: Iterable[Release] = ()) -> Release:
        return self._maybe_failing(self._charts.new(key, (*self._releases.values(), *beside)), self._failing / 3)

    def _change(self, release: Release) -> Release:
        return self._maybe_failing(self._charts.change(release, self._releases.values()), self._failing)

    def _maybe_failing(self, release: Release, chance: float) -> Release:
        # Failures come in runs, since the second one meets what the first has left.
        if chance and self._last and any(each.fails and each.key == release.key for each in self._last.releases):
            chance = max(chance, 0.6)
        fails = self._rng.choice(self._failures) if self._rng.random() < chance else ""
        return replace(release, fails=fails)

    def _recent(self, split_too: bool = False) -> Release | None:
        """Plain Helm never acts on a split umbrella, whose twin is one release."""
        releases: Sequence[Release] = [each for each in self._releases.values() if split_too or not each.split]
        return self._rng.choice(releases[-1:] if self._rng.random() < 0.5 else releases) if releases else None

    def _free_key(self, namespace: str, taken: Sequence[str] = ()) -> str:
        keys = [f"{namespace}/{name}" for name in _NAMES]
        return next((key for key in keys if key not in (*self._releases, *taken)), keys[0])

    def _some(self, choices: Iterable[T], chance: float) -> list[T]:
        return [each for each in choices if self._rng.random() < chance]
