"""Makes a failing history as short and plain as it can be while it still fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from .history import History, Item, Release, Step

Steps = tuple[Step, ...]


def shrink(history: History, failing_part: Callable[[History], History | None]) -> History:
    """`failing_part` runs a history, and returns it up to the step that fails in the same way, if one does."""
    tried = {history.steps}
    while True:
        start = history
        for simplify in _simplifications(lambda: history.steps):  # noqa: B023
            steps = tuple(step for step in simplify(history.steps) if step.valid)
            if steps and steps not in tried:
                tried.add(steps)
                history = failing_part(replace(history, steps=steps)) or history
        if len(history.steps) == len(start.steps):
            return history


def _simplifications(current: Callable[[], Steps]) -> Iterator[Callable[[Steps], Steps]]:
    """Each run costs seconds, so what takes most away comes first, and works on all steps at once."""
    for key in sorted({key for step in current() for key in step.keys}):
        yield partial(_without_release, key)
    for index in reversed(range(len(current()) - 1)):
        yield partial(_without_step, index)
    options = sorted({option for step in current() for option in step.options})
    for start in range(0, len(options), 4):
        yield partial(_without_options, options[start : start + 4])
    for option in options:
        yield partial(_without_options, [option])
    items = {item for step in current() for release in step.releases for item in release.items}
    for kind, name in sorted({(item.kind, item.name) for item in items}):
        yield partial(_without_object, Item("", kind, name))
    for trait in sorted({trait for step in current() for release in step.releases for trait in release.traits}):
        yield partial(_without_trait, trait)
    for index, step in enumerate(current()):
        if any(release.fails for release in step.releases):
            yield partial(_without_failure, index)


def _without_step(index: int, steps: Steps) -> Steps:
    return steps[:index] + steps[index + 1 :]


def _without_release(key: str, steps: Steps) -> Steps:
    return tuple(replace(step, releases=tuple(each for each in step.releases if each.key != key)) for step in steps)


def _without_options(options: list[str], steps: Steps) -> Steps:
    return tuple(replace(step, options=tuple(each for each in step.options if each not in options)) for step in steps)


def _without_object(item: Item, steps: Steps) -> Steps:
    def kept(objects: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in objects if Item.parse(text)._replace(subchart="") != item)

    return _edited(lambda x: replace(x, objects=kept(x.objects), dormant=kept(x.dormant), cut=kept(x.cut)), steps)


def _without_trait(trait: str, steps: Steps) -> Steps:
    return _edited(lambda each: replace(each, traits=tuple(other for other in each.traits if other != trait)), steps)


def _edited(edit: Callable[[Release], Release], steps: Steps) -> Steps:
    return tuple(replace(step, releases=tuple(map(edit, step.releases))) for step in steps)


def _without_failure(index: int, steps: Steps) -> Steps:
    return tuple(
        replace(step, releases=tuple(replace(each, fails="") for each in step.releases)) if at == index else step
        for at, step in enumerate(steps)
    )
