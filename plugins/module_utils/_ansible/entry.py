"""Starts a module that uses Helm: options come in, and a result goes out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._base.errors import Warn
from .._files.preview import with_original_paths
from .._helm.client import Helm
from .discreet import DiscreetModule, Result, result_of
from .located import located, reader_of


class Task(NamedTuple):
    options: dict[str, Any]
    helm: Helm
    warn: Warn
    check_mode: bool = False
    diff: bool = False
    spare: Callable[[Iterable[str]], None] = lambda _names: None  # takes names that no secret may mask in the result


def run_module(spec: Mapping[str, Any], work: Callable[[Task], Mapping[str, Any]]) -> None:
    module = DiscreetModule(spec)

    def work_with_helm() -> Result:
        warnings: list[str] = []  # threads add to them, which Ansible's own list is not made for

        def work_with(helm: Helm) -> Mapping[str, Any]:
            options = located(module.params, helm)
            return work(Task(options, helm, warnings.append, module.check_mode, module._diff, module.names.update))

        with Helm(module.params.get("binary_path")) as helm:
            result = result_of(lambda: work_with(reader_of(module.params, helm)))
            return dict(with_original_paths({**result, "warnings": list(dict.fromkeys(warnings))}, helm.workspace))

    module.answer(work_with_helm)
