"""Counts the CPUs that this process may use. In a container, os.cpu_count() gives those of the whole node."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def cpu_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_limits()])


def _limits() -> Iterator[int]:
    """The limit of each control group above ours holds too. A container may see its own group at the top."""
    for line in _text(_MEMBERSHIPS).splitlines():
        _number, controllers, group = line.split(":", 2)
        path = PurePosixPath(group.lstrip("/"))
        for folder in (path, *path.parents):
            if not controllers:  # cgroup v2
                quota, _, period = _text(_GROUPS / folder / "cpu.max").partition(" ")
            elif "cpu" in controllers.split(","):
                quota, period = (_text(_GROUPS / "cpu" / folder / f"cpu.cfs_{x}_us") for x in ("quota", "period"))
            else:
                continue
            if quota.isdecimal() and period.isdecimal():  # without a limit, the quota is "max" or -1
                yield math.ceil(int(quota) / int(period))


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""
