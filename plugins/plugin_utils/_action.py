"""Provides the base class of our action plugins."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import HAS_LIBYAML
from ansible.plugins.action import ActionBase

from ..module_utils._ansible.discreet import Result, failed, result_of
from ..module_utils._ansible.masking import shown
from ..module_utils._base.errors import Failure
from ._compat import quick_packing
from ._inventory.variables import Variables
from ._private_urls import with_private_urls

__all__ = ["Action", "Result"]

Work = Callable[[Mapping[str, Any], bool, bool], Result]  # takes the options, check mode and diff mode


class Action(ActionBase):  # type: ignore[misc]
    """A subclass implements `work`, and raises `Failure` for bad input."""

    variables: Variables

    def work(self) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = Variables(self._templar, task_vars or {})
        self._task_vars = task_vars or {}
        self._facts: Result = {}
        self._warnings: list[Any] = []
        try:
            result = {"changed": False, **self.work()}
        except Failure as failure:
            result = failed(failure)
        if not (self._task.until or self._task.retries):
            self._task.args = {}  # callbacks get the templated options along with the result, and may print them
        extras = {"ansible_facts": self._facts, "warnings": self._warnings}
        return {**shown(result, ()), **{key: value for key, value in extras.items() if value}}

    def add_facts(self, facts: Mapping[str, Any]) -> None:
        self._facts.update(facts)
        self.variables = self.variables.with_facts(facts)

    def run_module(self, name: str, options: Mapping[str, Any]) -> Result:
        background = bool(self._task.async_val)
        with quick_packing():
            result = self._execute_module(
                name, with_private_urls(options), task_vars=self._task_vars, wrap_async=background
            )
        return self._accept(result)

    def run_file_module(self, name: str, options: Mapping[str, Any], spec: Mapping[str, Any], work: Work) -> Result:
        """Call `work` in this process if `is_local`, since starting a module takes far longer than its work."""
        if self.is_local and HAS_LIBYAML:
            checked = ArgumentSpecValidator(dict(spec)).validate(dict(options))
            if not checked.error_messages:
                modes = bool(self._task.check_mode), bool(self._task.diff)
                return self._accept(result_of(lambda: work(checked.validated_parameters, *modes)))
        return self.run_module(name, options)

    @property
    def is_local(self) -> bool:
        """Tell whether a module would run on this machine, as this user, in this environment."""
        connection = self._connection
        return connection.transport == "local" and not connection.become and not any(self._task.environment or ())

    def _accept(self, result: Result) -> Result:
        """Keep a module's facts, or every later task would search for Python again; and raise its failure."""
        self.add_facts(result.pop("ansible_facts", None) or {})
        self._warnings += result.pop("warnings", None) or []
        if result.get("failed"):
            raise Failure(result.pop("msg", ""), **result)
        return result
