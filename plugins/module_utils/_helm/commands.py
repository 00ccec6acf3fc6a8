"""Helm's commands that change a release, with the flags that each version wants."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._base.process import Meanwhile
from .._model.chart import Chart
from .._model.layers import Values
from .._model.policy import HelmOptions
from .._model.record import Key
from .client import Helm
from .debug_log import server_warnings
from .render import chart_path, install_flags
from .traits import Trait
from .value_flags import value_flags


class Content(NamedTuple):
    """This is what an install or upgrade gives Helm."""

    chart: Chart
    generated: bool  # the chart holds rendered text, which has been through any post-renderer
    values: Values
    labels: Mapping[str, str]
    client_side: bool  # Helm 4 must apply the objects as Helm 3 does
    skips_openapi: bool  # reading the server's OpenAPI documents takes half of Helm's CPU time


class Commands:
    def __init__(self, helm: Helm, connection: Sequence[str], key: Key, options: HelmOptions) -> None:
        self._helm, self._name, self._options = helm, key.name, options
        self._common = [*connection, f"--namespace={key.namespace}", f"--timeout={math.ceil(options.timeout)}s"]
        self._changing = [flag for flag, on in (("--wait", options.wait), ("--no-hooks", options.disable_hooks)) if on]
        self._logging = ["--debug"] if options.wait else []  # for debug_log.py
        self.log = bytearray()  # what the latest command has written to stderr so far, which may quote values
        self.warnings: list[str] = []  # what the server has told Helm in all commands, which may quote values too

    def install(self, content: Content, meanwhile: Sequence[Meanwhile]) -> None:
        # --replace takes up a failed first attempt: it adopts the objects, and unlike an upgrade runs install hooks.
        self._run("install", [*self._changing, *self._content(content, server_side=True), "--replace"], meanwhile)

    def upgrade(self, content: Content, server_side: bool, prunes: bool, meanwhile: Sequence[Meanwhile]) -> None:
        """`server_side` says how the release has been applied so far. Helm `prunes` old revisions, or keeps all."""
        # Given no values at all, Helm would reuse the previous ones.
        flags = [*self._content(content, server_side), "--reset-values", *self._history(prunes)]
        self._run("upgrade", [*self._changing, *flags], meanwhile)

    def rollback(self, revision: int, server_side: bool, prunes: bool, meanwhile: Sequence[Meanwhile]) -> None:
        flags = [*self._applying(server_side), *self._history(prunes), *self._logging]
        if self._helm.has(Trait.SERVER_SIDE_APPLY) and not server_side:
            flags.append("--server-side=false")
        self._run("rollback", [*self._changing, str(revision), *flags], meanwhile)

    def uninstall(self) -> None:
        cascade = [word for word in self._options.extra_args if word.startswith("--cascade=")]
        history = ["--keep-history"] if self._options.keep_history else []
        self._run("uninstall", [*self._changing, *cascade, *history], ())

    def test(self, meanwhile: Sequence[Meanwhile]) -> None:
        self._run("test", [], meanwhile)

    def _run(self, command: str, arguments: Sequence[str], meanwhile: Sequence[Meanwhile]) -> None:
        def call_all() -> None:
            for each in meanwhile:
                each()

        self.log.clear()
        words = (command, self._name, *self._common, *arguments)
        try:
            self._helm.run(*words, meanwhile=call_all if meanwhile else None, log=self.log)
        finally:
            self.warnings += server_warnings(bytes(self.log))

    def _content(self, content: Content, server_side: bool) -> list[str]:
        flags = [
            chart_path(content.chart, self._helm),
            *value_flags(content.values, self._helm),
            *(f"--labels={key}={x}" for key, x in content.labels.items()),  # one argument may hold only 128 KiB
            "--skip-crds",
            *install_flags(self._options, self._helm, content.generated),
        ]
        if content.client_side and self._helm.has(Trait.SERVER_SIDE_APPLY):
            flags.append("--server-side=false")
        if self._logging:  # for its table, --debug would have Helm merge all values once more
            flags += [*self._logging, "--output=json"]
        if content.skips_openapi:
            flags.append("--disable-openapi-validation")
        return [*flags, *self._applying(not content.client_side and self._options.applies_server_side(server_side))]

    def _history(self, prunes: bool) -> list[str]:
        most = self._options.history_max if prunes else 0
        return [] if most is None else [f"--history-max={most}"]

    def _applying(self, server_side: bool) -> list[str]:
        if not self._helm.has(Trait.SERVER_SIDE_APPLY):
            return ["--force"] if self._options.force else []
        if self._options.force:
            return ["--force-replace", "--server-side=false"]
        # Helm 3 overwrites a field that was edited by hand. Helm 4's server-side apply must be told to.
        return ["--force-conflicts"] if server_side and self._options.force_conflicts else []
