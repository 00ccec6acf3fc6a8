"""Runs work in threads, and lets them share what is computed once."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from .cpus import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Iterable[T], workers: int | None = None) -> list[R]:
    caller = copy_context()  # The workers stay in the caller's scope.
    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        return list(pool.map(lambda item: caller.copy().run(work, item), items))


class Memo:
    """Computes each key once, also when threads ask at the same time. A failure is not remembered."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def __call__(self, key: Hashable, compute: Callable[[], R]) -> R:
        with self._locks[key]:
            if key not in self._results:
                self._results[key] = compute()
            result: R = self._results[key]
            return result
