"""Starts a module that uses Helm: options come in, and a result goes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._role.stage import Stage
from .._system.workbench import Workbench
from .discreet import DiscreetModule

Work = Callable[[dict[str, Any], Workbench], Mapping[str, Any]]


def run_module(options: Mapping[str, Any], work: Work) -> None:
    module = DiscreetModule(options)

    def work_on_bench() -> Mapping[str, Any]:
        with Workbench(module.params.get("binary_path"), module.check_mode, module._diff) as bench:
            try:
                return work(Stage(module.params.get("stage")).with_copies(module.params), bench)
            finally:
                for warning in bench.warnings:
                    module.warn(warning)

    module.answer(work_on_bench)
