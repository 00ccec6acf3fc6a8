"""The combinations of Helm, ansible-core and target Python that the tests run on."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import provision

VARIABLE = "CHARTLAYERS_PAIRINGS"
# Each set is one run of the tests, with one pairing for Helm 3 and one for Helm 4.
DEFAULT = "3.14.4/2.16/3.9 4.2.0/2.22/3.13"
OTHERS = ("3.19.0/2.19/3.13 4.2.0/2.16/3.9", "3.14.4/2.22/3.9 4.2.0/2.19/3.9")


@dataclass(frozen=True)
class Pairing:
    helm_version: str
    core_version: str
    python_version: str

    @property
    def major(self) -> int:
        return int(self.helm_version.partition(".")[0])

    @cached_property
    def helm(self) -> Path:
        return provision.helm(self.helm_version)

    @cached_property
    def ansible_bin(self) -> Path:
        return provision.controller(self.core_version)

    @cached_property
    def python(self) -> Path:
        return provision.target_python(self.python_version)

    @cached_property
    def module_path(self) -> Path:
        """A folder with only `ansible` in it, from which the target's Python can import module_utils."""
        folder = self.ansible_bin.parent / "module_path"
        if not (folder / "ansible").exists():
            folder.mkdir(exist_ok=True)
            (folder / "ansible").symlink_to(next(folder.parent.glob("lib/python3.*/site-packages/ansible")))
        return folder

    def install(self) -> list[Path]:
        return [self.helm, self.python, self.module_path]


def selected() -> list[Pairing]:
    return parse(os.environ.get(VARIABLE, DEFAULT))


def parse(text: str) -> list[Pairing]:
    return [Pairing(*entry.split("/")) for entry in text.split()]
