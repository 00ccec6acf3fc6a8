"""Where Ansible meets the core: options come in, and a result or a `Failure` goes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._errors import Failure
from .._system.workbench import Workbench
from .discreet import DiscreetModule

Work = Callable[[dict[str, Any], Workbench], Mapping[str, Any]]


def run_module(options: Mapping[str, Any], work: Work) -> None:
    module = DiscreetModule(argument_spec=dict(options), supports_check_mode=True)
    try:
        with Workbench(module.params.get("binary_path"), module.check_mode, module._diff) as bench:
            try:
                result = work(module.params, bench)
            finally:
                for warning in bench.warnings:
                    module.warn(warning)
    except Failure as failure:
        module.fail_json(msg=str(failure), **failure.result)
    except OSError as error:
        module.fail_json(msg=f"The target's system refused an operation: {error}. Correct that and run again.")
    else:
        module.exit_json(**result)
