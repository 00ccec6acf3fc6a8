"""What our action plugins for the roles share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins import action

from ...module_utils._errors import Failure
from .variables import Variables

Result = dict[str, Any]


class Action(action.ActionBase):  # type: ignore[misc]
    """A subclass implements `work`, and raises `Failure` for bad input."""

    variables: Variables

    def work(self) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self._task_vars = task_vars or {}
        self.variables = Variables(self._templar, self._task_vars)
        self._facts: Result = {}
        self._warnings: list[Any] = []
        try:
            result = {"changed": False, **self.work()}
        except Failure as failure:
            # For a module that crashed, newer cores make the message from the result's exception.
            result = {**failure.result, "failed": True, **({"msg": str(failure)} if str(failure) else {})}
        extras = {"ansible_facts": self._facts, "warnings": self._warnings}
        return {**result, **{key: value for key, value in extras.items() if value}}

    def warn(self, message: str) -> None:
        self._display.warning(message)

    def add_facts(self, facts: Mapping[str, Any]) -> None:
        self._facts.update(facts)
        self.variables = self.variables.with_facts(facts)

    def set_variable(self, name: str, value: Any) -> None:
        """As set_fact does. Newer cores deprecate reading a returned fact by its bare name, and offer this instead."""
        self._facts[name] = value
        if hasattr(self, "register_host_variables"):
            self.register_host_variables({name: value}, action.VariableLayer.EPHEMERAL_FACT)

    def run_module(self, name: str, options: Mapping[str, Any]) -> Result:
        return self.adopt(self._execute_module(name, dict(options), task_vars=self._task_vars))

    def adopt(self, result: Result) -> Result:
        """Keeps the facts of an inner result, or every later task would search for Python again."""
        self.add_facts(result.pop("ansible_facts", None) or {})
        self._warnings += result.pop("warnings", None) or []
        if result.get("failed"):
            raise Failure(result.pop("msg", ""), **result)
        return result
