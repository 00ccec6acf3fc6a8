"""Helm's commands that change a release, with the flags that each version wants."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .._model.chart import Chart
from .._model.layers import Values
from .._model.policy import HelmOptions
from .._model.record import Key
from .client import Helm
from .render import chart_path, install_flags
from .value_flags import value_flags


class Commands:
    def __init__(self, helm: Helm, connection: Sequence[str], key: Key, options: HelmOptions) -> None:
        self._helm, self._name, self._options = helm, key.name, options
        self._common = [*connection, f"--namespace={key.namespace}", f"--timeout={math.ceil(options.timeout)}s"]
        self._changing = [*["--wait"] * options.wait, *["--no-hooks"] * options.disable_hooks]
        self.meanwhile: Callable[[], None] | None = None  # is called while a command runs, and stops it by failing

    def apply_client_side(self) -> None:
        """Later commands get --server-side=false, which is all that Helm 3 knows."""
        if self._helm.major > 3:
            self._options = replace(self._options, extra_args=(*self._options.extra_args, "--server-side=false"))

    def skip_openapi(self) -> None:
        """Spare later commands the server's OpenAPI documents, which take half of their CPU time."""
        self._options = replace(self._options, extra_args=(*self._options.extra_args, "--disable-openapi-validation"))

    def keep_all_revisions(self) -> None:
        self._options = replace(self._options, history_max=0)

    def install(self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool) -> None:
        # --replace takes up a failed first attempt: it adopts the objects, and unlike an upgrade runs install hooks.
        flags = ["--replace", *self._applying(self._options.applies_server_side(True))]
        self._run("install", *self._content(chart, values, labels, rendered), *flags)

    def upgrade(
        self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool, server_side: bool
    ) -> None:
        # Given no values at all, Helm would reuse the previous ones.
        flags = ["--reset-values", *self._applying(self._options.applies_server_side(server_side)), *self._history()]
        self._run("upgrade", *self._content(chart, values, labels, rendered), *flags)

    def rollback(self, revision: int, server_side: bool) -> None:
        self._run("rollback", str(revision), *self._applying(server_side), *self._history())

    def uninstall(self) -> None:
        cascade = [word for word in self._options.extra_args if word.startswith("--cascade=")]
        self._run("uninstall", *cascade, *(["--keep-history"] if self._options.keep_history else []))

    def test(self) -> None:
        self._helm.run("test", self._name, *self._common, meanwhile=self.meanwhile)

    def _run(self, command: str, *arguments: str) -> None:
        self._helm.run(command, self._name, *self._common, *self._changing, *arguments, meanwhile=self.meanwhile)

    def _content(self, chart: Chart, values: Values, labels: Mapping[str, str], rendered: bool) -> list[str]:
        return [
            chart_path(chart, self._helm),
            *value_flags(values, self._helm),
            *(f"--labels={key}={value}" for key, value in labels.items()),  # one argument may hold only 128 KiB
            "--skip-crds",
            *install_flags(self._options, self._helm.version, rendered),
        ]

    def _history(self) -> list[str]:
        return [] if self._options.history_max is None else [f"--history-max={self._options.history_max}"]

    def _applying(self, server_side: bool) -> list[str]:
        if self._helm.major == 3:
            return ["--force"] if self._options.force else []
        if self._options.force:
            return ["--force-replace", "--server-side=false"]
        # Helm 3 overwrites a field that was edited by hand. Helm 4's server-side apply must be told to.
        return ["--force-conflicts"] if server_side and self._options.force_conflicts else []
