"""Finds Helm, learns its version and runs it."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from functools import cached_property

from .._base.errors import Failure
from .._base.process import Meanwhile, Output, Runner, find_program
from .._base.threads import Memo
from .._base.user_files import Files
from .._base.workspace import Workspace
from .debug_log import without_debug_entries
from .traits import Trait

OLDEST = (3, 14)
# Helm spends up to half of its time collecting garbage. The limit is soft: near it, Go collects as usual.
_GO_TUNING = {"GOGC": "800", "GOMEMLIMIT": "300MiB"}
# Warnings can quote values, and say nothing about a failure.
_NOISE = re.compile(r"^(coalesce\.go:|level=(INFO|WARN|DEBUG)|[IW]\d{4} |WARNING:|Use --debug flag|\s*$)")


class HelmFailure(Failure):
    """Helm's own words. They may quote values, so they pass through `Secrets` before anyone sees them."""


class Helm:
    """Helm works in a private folder, which goes with its processes when the `with` block ends."""

    def __init__(self, binary_path: str | None = None, kubectl_path: str | None = None) -> None:
        self._binary_path, self._kubectl_path = binary_path, kubectl_path
        self.workspace = Workspace()
        self.runner = Runner(self.workspace)
        self.once = Memo()  # for each chart and file that is read, downloaded or copied for Helm
        self.files = Files()

    def reading(self, files: Files) -> Helm:
        """Returns a Helm that shares all with this one, but opens the user's paths through `files`."""
        other = copy.copy(self)
        other.files, other._binary_path = files, files.program(self._binary_path)
        return other

    def __enter__(self) -> Helm:
        return self

    def __exit__(self, *_error: object) -> None:
        self.runner.stop("The run has ended.")
        self.workspace.close()

    @cached_property
    def path(self) -> str:
        return find_program("helm", self._binary_path, "binary_path (helm_bin_dir in the role)")

    @cached_property
    def kubectl(self) -> str:
        """Patches need this program, also where there is no cluster."""
        return find_program("kubectl", self.files.program(self._kubectl_path), "kubectl_path", beside=self.path)

    @cached_property
    def version(self) -> tuple[int, int]:
        # Helm 2 prints its version, then fails to reach Tiller.
        output = self.runner.run([self.path, "version", "--short"])
        found = re.search(r"v(\d+)\.(\d+)", output.stdout)
        if not found:
            raise Failure(f'"{self.path} version" printed no version. Point binary_path at Helm 3.14 or newer.')
        version = (int(found[1]), int(found[2]))
        if version < OLDEST:
            raise Failure(f"{self.path} is Helm {found[1]}.{found[2]}. Install Helm 3.14 or newer, or Helm 4.")
        return version

    @property
    def major(self) -> int:
        return self.version[0]

    def has(self, trait: tuple[int, int]) -> bool:
        return self.version >= trait

    @property
    def strict_update(self) -> list[str]:
        return [] if self.has(Trait.STRICT_REPO_UPDATE) else ["--fail-on-repo-update-fail"]

    def run(
        self,
        *arguments: str,
        environment: Mapping[str, str] | None = None,
        meanwhile: Meanwhile | None = None,
        log: bytearray | None = None,
    ) -> Output:
        major = self.major
        tuning = {name: self.runner.environment.get(name, value) for name, value in _GO_TUNING.items()}
        output = self.runner.run(
            [self.path, *arguments], {**tuning, "HELM_DEBUG": "", **(environment or {})}, meanwhile, errors=log
        )
        if output.status < 0:
            raise HelmFailure(f"Helm {major} was killed by signal {-output.status}. Run the task again to resume.")
        if output.status:
            lines = [line for line in without_debug_entries(output.stderr).splitlines() if not _NOISE.match(line)]
            if arguments[0] == "repo":  # it prints the cause among its progress
                lines += [line.strip() for line in output.stdout.splitlines() if line.startswith("\t")]
            message = "\n".join(lines).removeprefix("Error: ")
            raise HelmFailure(message or f"helm {arguments[0]} ended with status {output.status}.")
        return output
