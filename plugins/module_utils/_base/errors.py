"""The one error type that reaches users."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Warn = Callable[[str], None]  # takes a warning for the user


class Failure(Exception):
    """Says what is wrong, where, and what to do. `result` is returned beside the message."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


def as_failure(error: Exception) -> Failure:
    """Names an unforeseen error by its type and place. Its text may quote values, so it is left out."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, OSError):
        return Failure(
            f"The target's system refused an operation: {error}. Correct that, or use become, and run again."
        )
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([each for each in frames if "chartlayers" in each.filename] or frames)[-1]
    return Failure(
        f"An unexpected {type(error).__name__} arose in {os.path.basename(frame.filename)}, line {frame.lineno}. "
        "Check the task's options, charts and values for a wrong type, and report this to chartlayers.helm."
    )


def combined(problems: Iterable[str]) -> Failure:
    unique = list(dict.fromkeys(problems))
    return Failure(unique[0] if len(unique) == 1 else "\n".join(f"- {problem}" for problem in unique))


def gather(steps: Iterable[Callable[[], T]], each: Callable[..., Iterable[Any]] = map) -> list[T]:
    """Runs every step, by way of `each`, and fails with all their problems at once."""

    def attempt(step: Callable[[], T]) -> T | Failure:
        try:
            return step()
        except Exception as error:
            return as_failure(error)

    results = list(each(attempt, steps))
    problems = [str(result) for result in results if isinstance(result, Failure)]
    if problems:
        raise combined(problems)
    return results
