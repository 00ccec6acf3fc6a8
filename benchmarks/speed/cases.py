"""What is measured, and the targets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from .contenders import (
    CORE,
    FLOOR,
    FLOOR_OVER_SSH,
    HELM_ALONE,
    HELMFILE,
    HELMFILE_REMOTE,
    HELMFILE_TEMPLATE,
    LOCKED,
    LOOP,
    RENDER,
    ROLE,
    ROLE_OVER_SSH,
    STACK,
    TASK,
    UNLOCKED,
)


class Entry(NamedTuple):
    contender: str
    releases: int
    revisions: int = 1
    commit: str | None = None  # of the collection, if it is not the checkout

    def __str__(self) -> str:
        name = f"{self.contender} of {self.commit}" if self.commit else self.contender
        return name + (f", {self.releases} x {self.revisions}" if self.revisions > 1 else "")


@dataclass(frozen=True)
class Case:
    title: str
    ours: Entry
    # The most that our time may be, as a share of each rival's.
    targets: dict[Entry, float]
    # Shown for scale. No target rests on them and they are slow, so they run once.
    others: tuple[Entry, ...] = ()
    floor: Entry | None = None  # what no tuning of our own work can save
    megabytes: int | None = None
    first_install: bool = False
    one_changed: bool = False
    renders: bool = False  # into a folder, with no cluster
    slack: float = 1.05  # the most that our time may be, as a share of an earlier commit's

    def beside(self, commit: str) -> Case:
        return replace(self, targets={self.ours._replace(commit=commit): self.slack, **self.targets})

    def alone(self) -> Case:
        """Returns the case without the other tools."""
        own = {entry: limit for entry, limit in self.targets.items() if entry.contender == self.ours.contender}
        return replace(self, targets=own, others=())


def cases(size: int) -> dict[str, Case]:
    ours, core, helmfile, loop = (Entry(contender, size) for contender in (STACK, CORE, HELMFILE, LOOP))
    many = Entry(STACK, 10 * size, revisions=10)
    remote = f"{size} charts from a repository with an index of 3 MB, unchanged"
    return {
        "install": Case(
            f"{size} releases, first install",
            ours,
            {helmfile: 1 / 1.5},
            (core, loop),
            floor=Entry(HELM_ALONE, size),
            first_install=True,
        ),
        "unchanged": Case(f"{size} releases, unchanged", ours, {core: 1 / 10, helmfile: 1 / 9}, (loop,)),
        "one-changed": Case(
            f"{size} releases, one changed", ours, {core: 1 / 9, helmfile: 1 / 6}, (loop,), one_changed=True
        ),
        "locked": Case(f"{remote}, locked", Entry(LOCKED, size), {Entry(HELMFILE_REMOTE, size): 1 / 8}),
        "unlocked": Case(f"{remote}, not locked", Entry(UNLOCKED, size), {Entry(HELMFILE_REMOTE, size): 1 / 4}),
        "render": Case(
            f"{size} charts from a repository with an index of 3 MB, rendered",
            Entry(RENDER, size),
            {Entry(HELMFILE_TEMPLATE, size): 1},
            renders=True,
        ),
        "task": Case("One task, unchanged", Entry(TASK, 1), {Entry(CORE, 1): 1}),
        "role": Case(
            "The whole role, one release, unchanged", Entry(ROLE, 1), {Entry(CORE, 1): 1}, floor=Entry(FLOOR, 1)
        ),
        "ssh": Case(
            "The whole role over SSH, one release, unchanged",
            Entry(ROLE_OVER_SSH, 1),
            {},
            floor=Entry(FLOOR_OVER_SSH, 1),
            slack=1.2,
        ),
        "scale": Case(f"{many.releases} releases of 10 revisions, unchanged", many, {ours: 5}, megabytes=300),
    }
