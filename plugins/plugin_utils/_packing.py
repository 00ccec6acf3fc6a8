"""Halves the time that Ansible takes to pack one of our modules.

For `from a import b`, Ansible cannot know whether b is a file, and searches for one at every such import. With our
many small files that takes longer than an unchanged run's work. We know, so we tell it. The payload is the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ansible.executor.module_common import ModuleDepFinder

_OURS = ("ansible_collections", "chartlayers", "helm", "plugins")
_PLUGINS = Path(__file__).parents[1]


@cache
def _is_our_file(name: tuple[str, ...]) -> bool:
    return name[: len(_OURS)] == _OURS and _PLUGINS.joinpath(*name[len(_OURS) :]).with_suffix(".py").is_file()


@contextmanager
def quick_packing() -> Iterator[None]:
    """Holds only in the task's own worker process."""
    scan = ModuleDepFinder.__init__

    def scan_for_files(finder: Any, *arguments: Any, **keywords: Any) -> None:
        scan(finder, *arguments, **keywords)
        finder.submodules = {name[:-1] if _is_our_file(name[:-1]) else name for name in finder.submodules}

    ModuleDepFinder.__init__ = scan_for_files
    try:
        yield
    finally:
        ModuleDepFinder.__init__ = scan
