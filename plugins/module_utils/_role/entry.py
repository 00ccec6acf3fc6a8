"""The entry of modules that only handle files. They start faster without the `Workbench` of `_ansible.entry`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._ansible.discreet import DiscreetModule
from .._errors import Failure


def run_file_module(
    options: Mapping[str, Any], work: Callable[[DiscreetModule], Mapping[str, Any]], file_attributes: bool = False
) -> None:
    module = DiscreetModule(argument_spec=dict(options), supports_check_mode=True, add_file_common_args=file_attributes)
    try:
        result = work(module)
    except Failure as failure:
        module.fail_json(msg=str(failure))
    except OSError as error:
        module.fail_json(msg=f"A file on the target cannot be used: {error}. Check its mode, or use become.")
    else:
        module.exit_json(**result)
