"""Plain Helm, with the little that its users do by hand. It is the twin, and it also acts on our side."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from . import charts
from .history import CRD, KINDS, WIDGETS, Item, Release, Step
from .side import Side

# Downloading the server's OpenAPI document would be most of the cost of a command.
NO_OPENAPI = "--disable-openapi-validation"
_FLAGS = {"reuse_values": "--reuse-values", "disable_hooks": "--no-hooks", "force": "--force"}


def flags_of(step: Step) -> list[str]:
    """Returns the flags for those of the step's options that decide what plain Helm deletes."""
    return [flag for option, flag in _FLAGS.items() if step.has(option)]


class Done(NamedTuple):
    error: str = ""

    @property
    def applied(self) -> bool:
        """Whether Helm got as far as deleting what the release gave up."""
        return not self.error or bool(re.search("post-(install|upgrade)", self.error))


class PlainHelm:
    def __init__(self, side: Side, major: int, environment: Mapping[str, str], folder: Path) -> None:
        self.side, self._environment, self._folder = side, environment, folder
        self._major = major

    def upgrade(self, release: Release, take_ownership: bool, flags: Sequence[str] = ()) -> Done:
        """Helm 3.14 has no --take-ownership, and no Helm installs a templated CRD together with its resource."""
        before = self.side.state.objects
        needed = [Item("", "namespace", "own"), *(item for item in release.items if item.kind == "crd")]
        made = {item.ref(release.namespace): item for item in needed if item.ref(release.namespace) not in before}
        for item in made.values():
            self.side.create(item, release.namespace)
        for ref in release.manifest:
            if ref in made or (take_ownership and ref in before and before[ref].owner != release.key):
                self.side.hand_over(ref, release.key)
        if WIDGETS in made:
            self.side.settle()
        chart = charts.write(release, self.side.prefix, self._folder)
        applying = self._applying(release.key, flags)
        return self._run("upgrade", release.key, str(chart), "--install", NO_OPENAPI, *applying)

    def dry_run(self, release: Release) -> Done:
        """Tells whether Helm knows the chart's kinds, and may have its objects."""
        chart = charts.write(release, self.side.prefix, self._folder)
        return self._run("upgrade", release.key, str(chart), "--install", NO_OPENAPI, "--dry-run=server")

    def rollback(self, key: str, revision: int, flags: Sequence[str] = ()) -> Done:
        return self._run("rollback", key, str(revision), *self._applying(key, flags, revision))

    def uninstall(self, key: str) -> Done:
        return self._run("uninstall", key)

    def restore_crd(self, release: Release) -> None:
        """Creates the CRD if it is missing, unless the chart has it as a template. Helm adds none in an upgrade."""
        own = [item for item in release.items if KINDS[item.kind] == CRD]
        if WIDGETS not in self.side.state.objects and not any(item.kind == "crd" for item in own):
            self.side.create(own[0] if own else Item("", "crds", "3"), "")
            self.side.settle()

    def _applying(self, key: str, flags: Sequence[str], revision: int | None = None) -> list[str]:
        """Helm 4 goes on as the latest revision was applied, or in a rollback as its target was."""
        if self._major == 3:
            return [*flags]
        if "--force" in flags:
            return [*(flag for flag in flags if flag != "--force"), "--force-replace", "--server-side=false"]
        basis = [each for each in self.side.state.releases.get(key, ()) if revision in (None, each.number)][-1:]
        return [*flags, "--force-conflicts"] if all(each.server_side for each in basis) else [*flags]

    def _run(self, command: str, key: str, *arguments: str) -> Done:
        namespace, name = self.side.namespace(key).split("/")
        argv = ["helm", command, name, *arguments, f"--namespace={namespace}"]
        done = subprocess.run(argv, env=self._environment, capture_output=True, text=True, check=False)
        self.side.settle()
        return Done(done.stderr.strip() or f"status {done.returncode}") if done.returncode else Done()
