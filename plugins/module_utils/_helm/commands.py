"""Helm's commands that change a release, with the flags that each version wants."""

from __future__ import annotations

import hashlib
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._chart.model import Chart
from .._system.workbench import Workbench
from .._values.layers import Values
from .render import chart_path, value_flags

_UPGRADE_ONLY = ("--cleanup-on-fail",)
# These govern how a change is made, not what comes of it.
_OF_MANNER = ("--wait", "--cleanup-on-fail", "--qps=", "--burst-limit=", "--hide-notes")


@dataclass(frozen=True)
class Manner:
    """How Helm is to go about its work."""

    timeout: float = 300
    wait: bool = False
    disable_hooks: bool = False
    force: bool = False
    history_max: int | None = None
    keep_history: bool = False
    take_ownership: bool = False
    skip_schema_validation: bool = False
    post_renderer: str | None = None
    extra_args: tuple[str, ...] = ()

    @property
    def shaping(self) -> list[object]:
        """What can change the outcome."""
        flags = [word for word in self.extra_args if not word.startswith(_OF_MANNER)]
        program = self.post_renderer and shutil.which(self.post_renderer)
        renderer = hashlib.sha256(Path(program).read_bytes()).hexdigest() if program else self.post_renderer
        return [self.disable_hooks, renderer, flags]

    def install_flags(self, helm: tuple[int, int], rendered: bool = False) -> list[str]:
        """Those that `template`, `install` and `upgrade` share. A chart that is `rendered` has been post-rendered."""
        # We mark the adopted objects ourselves, so an older Helm needs no flag for that.
        adopts = self.take_ownership and helm >= (3, 17)
        switches = {"--take-ownership": adopts, "--skip-schema-validation": self.skip_schema_validation}
        flags = [flag for flag, wanted in switches.items() if wanted]
        flags += [f"--post-renderer={self.post_renderer}"] if self.post_renderer and not rendered else []
        return flags + [word for word in self.extra_args if word not in _UPGRADE_ONLY]


class Commands:
    def __init__(self, bench: Workbench, connection: Sequence[str], namespace: str, name: str, manner: Manner) -> None:
        self._bench, self._name, self._manner = bench, name, manner
        self._common = [*connection, f"--namespace={namespace}", f"--timeout={math.ceil(manner.timeout)}s"]
        self._common += ["--wait"] if manner.wait else []
        self._common += ["--no-hooks"] if manner.disable_hooks else []

    def apply_client_side(self) -> None:
        """From now on, as Helm 3 always does."""
        if self._bench.helm.major > 3:
            self._manner = replace(self._manner, extra_args=(*self._manner.extra_args, "--server-side=false"))

    def install(self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool) -> None:
        # --replace takes up a failed first attempt: it adopts the objects, and unlike an upgrade runs install hooks.
        flags = ["--replace", *self._applying(server_side=True)]
        self._run("install", *self._content(chart, values, labels, rendered), *flags)

    def upgrade(
        self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool, server_side: bool
    ) -> None:
        # Given no values at all, Helm would reuse the previous ones.
        flags = ["--reset-values", *self._applying(server_side), *self._history()]
        flags += [word for word in self._manner.extra_args if word in _UPGRADE_ONLY]
        self._run("upgrade", *self._content(chart, values, labels, rendered), *flags)

    def rollback(self, revision: int, server_side: bool) -> None:
        self._run("rollback", str(revision), *self._applying(server_side), *self._history())

    def uninstall(self) -> None:
        cascade = [word for word in self._manner.extra_args if word.startswith("--cascade=")]
        self._run("uninstall", *cascade, *(["--keep-history"] if self._manner.keep_history else []))

    def _run(self, command: str, *arguments: str) -> None:
        self._bench.helm.run(command, self._name, *self._common, *arguments)

    def _content(self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool) -> list[str]:
        return [
            chart_path(chart, self._bench),
            *value_flags(values, self._bench),
            "--labels=" + ",".join(f"{key}={value}" for key, value in labels.items()),
            "--skip-crds",
            *self._manner.install_flags(self._bench.helm.version, rendered),
        ]

    def _history(self) -> list[str]:
        return [] if self._manner.history_max is None else [f"--history-max={self._manner.history_max}"]

    def _applying(self, server_side: bool) -> list[str]:
        if self._bench.helm.major == 3:
            return ["--force"] if self._manner.force else []
        if self._manner.force:
            return ["--force-replace", "--server-side=false"]
        # Helm 3 overwrites a field that was edited by hand. Helm 4's server-side apply must be told to.
        return ["--force-conflicts"] if server_side and "--server-side=false" not in self._manner.extra_args else []
