"""Starts a module that uses Helm: options come in, and a result goes out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._base.errors import Warn
from .._files.stage import Stage
from .._helm.client import Helm
from .discreet import DiscreetModule


class Task(NamedTuple):
    options: dict[str, Any]
    helm: Helm
    warn: Warn
    check_mode: bool = False
    diff: bool = False
    spare: Callable[[Iterable[str]], None] = lambda _names: None  # takes names that no secret may mask in the result


def run_module(spec: Mapping[str, Any], work: Callable[[Task], Mapping[str, Any]]) -> None:
    module = DiscreetModule(spec)

    def work_with_helm() -> Mapping[str, Any]:
        warnings: list[str] = []  # threads add to them, which Ansible's own list is not made for
        try:
            with Helm(module.params.get("binary_path")) as helm:
                options = Stage(module.params.get("stage")).with_copies(module.params)
                return work(Task(options, helm, warnings.append, module.check_mode, module._diff, module.names.update))
        finally:
            for warning in dict.fromkeys(warnings):
                module.warn(warning)

    module.answer(work_with_helm)
