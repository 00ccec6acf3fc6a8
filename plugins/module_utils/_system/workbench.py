"""What one module run works with: its private folder, its processes, Helm, and its warnings."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from .._helm.client import Helm
from .process import Runner
from .workspace import Workspace

T = TypeVar("T")
R = TypeVar("R")

PRIVATE_FOLDERS = ("KUBECACHEDIR", "HELM_CONTENT_CACHE", "TMPDIR")


def cpu_count() -> int:
    return os.cpu_count() or 1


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


class Workbench:
    def __init__(self, binary_path: str | None = None, check_mode: bool = False, diff: bool = False) -> None:
        self.check_mode, self.diff = check_mode, diff
        self.workspace = Workspace()
        self.runner = Runner(self.workspace.lock)
        # Caches go with the run, so that hosts on one machine share none and check mode leaves nothing behind.
        for variable in PRIVATE_FOLDERS:
            self.runner.environment[variable] = str(self.workspace.folder())
        self.helm = Helm(binary_path, self.runner)
        self.once = Memo()
        self.warnings: dict[str, None] = {}

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    def __enter__(self) -> Workbench:
        return self

    def __exit__(self, *_error: object) -> None:
        self.runner.stop("The run has ended.")
        self.workspace.close()
