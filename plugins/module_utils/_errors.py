"""The one error type that reaches users."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


class Failure(Exception):
    """Says what is wrong, where, and what to do. `result` is returned beside the message."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


def combined(problems: Iterable[str]) -> Failure:
    unique = list(dict.fromkeys(problems))
    return Failure(unique[0] if len(unique) == 1 else "\n".join(f"- {problem}" for problem in unique))


def gather(steps: Iterable[Callable[[], T]], each: Callable[..., Iterable[Any]] = map) -> list[T]:
    """Runs every step, by way of `each`, and fails with all their problems at once."""

    def attempt(step: Callable[[], T]) -> T | Failure:
        try:
            return step()
        except Failure as error:
            return error

    results = list(each(attempt, steps))
    problems = [str(result) for result in results if isinstance(result, Failure)]
    if problems:
        raise combined(problems)
    return results
