"""The entry of modules that only handle files. They start faster without the `Workbench` of `_ansible.entry`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._ansible.discreet import DiscreetModule
from .._errors import Failure
from .files import plain_errors


class _FileModule(DiscreetModule):
    def add_path_info(self, result: dict[str, Any]) -> dict[str, Any]:
        """Ansible would look at the result's dest with any "$" in it expanded, and crash."""
        return result


def run_file_module(
    options: Mapping[str, Any], work: Callable[[DiscreetModule], Mapping[str, Any]], file_attributes: bool = False
) -> None:
    module = _FileModule(argument_spec=dict(options), supports_check_mode=True, add_file_common_args=file_attributes)
    try:
        with plain_errors():
            result = work(module)
    except Failure as failure:
        module.fail_json(msg=str(failure))
    else:
        module.exit_json(**result)
