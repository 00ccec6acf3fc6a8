"""Starts a module that uses Helm: options come in, and a result goes out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import Warn
from .._files.preview import with_original_paths
from .._helm.client import Helm
from .._kube.cluster import Cluster, connect
from .controller import NOTES
from .discreet import Result, result_of
from .located import located, reader_of
from .masking import MaskingModule
from .requests import absolute_path, connection_of


class Task(NamedTuple):
    options: dict[str, Any]
    helm: Helm
    warn: Warn
    check_mode: bool = False
    diff: bool = False
    spare: Callable[[Iterable[str]], None] = lambda _names: None  # takes names that no secret may mask in the result
    shown: Callable[[Result], Result] = dict  # masks a document as the result will be masked

    def connect(self) -> AbstractContextManager[Cluster]:
        return connect(connection_of(self.options), self.helm.path, self.helm.runner, self.helm.files, self.warn)

    def input_path(self, option: str) -> Path:
        """Returns where to read the file or folder that the user named."""
        return Path(self.helm.files.path(str(absolute_path(option))))


def run_module(
    spec: Mapping[str, Any],
    work: Callable[[Task], Mapping[str, Any]],
    locates: bool = True,
    redacted: Collection[str] = (),
) -> None:
    """Unless this `locates` the options, `work` must. The result's `redacted` fields are not masked again."""
    module = MaskingModule(spec, redacted)

    def work_with_helm() -> Result:
        warnings: list[str] = []  # threads add to them, which Ansible's own list is not made for

        def work_with(helm: Helm) -> Mapping[str, Any]:
            options = located(module.params, helm) if locates else module.params
            modes = (module.check_mode, module._diff)
            return work(Task(options, helm, warnings.append, *modes, module.names.update, module.shown))

        with Helm(module.params.get("binary_path"), module.params.get("kubectl_path")) as helm:
            reader = reader_of(module.params, helm)
            result = result_of(lambda: work_with(reader))
            if reader.files.opened_withheld:
                return {NOTES: {"wants_all_files": True}}
            return dict(with_original_paths({**result, "warnings": list(dict.fromkeys(warnings))}, helm.workspace))

    module.answer(work_with_helm)
