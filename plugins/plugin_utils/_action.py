"""Provides the base class of our action plugins."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ansible
from ansible.plugins.action import ActionBase

from ..module_utils._ansible.controller import notes_in
from ..module_utils._ansible.discreet import Result, escaped, failed
from ..module_utils._base.errors import Failure
from ._inventory.variables import Variables
from ._private_urls import with_private_urls

__all__ = ["Action", "Result"]

_PACKAGES = {"ansible": str(Path(ansible.__file__).parent), "ansible_collections": str(Path(__file__).parents[4])}


class _WantsAllFiles(Exception):
    """A preview has reached a pending file that its options do not name, as through a link or a chart's dependency."""


class Action(ActionBase):  # type: ignore[misc]
    """A subclass implements `work`, and raises `Failure` for bad input."""

    variables: Variables
    sends_all_files = False  # of those that check mode left unwritten

    def work(self) -> Result:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = Variables(self._templar, task_vars or {}, self._loader)
        self._task_vars = task_vars or {}
        self._facts: Result = {}
        self._warnings: list[Any] = []
        try:
            result = {"changed": False, **self._work_with_enough_files()}
        except Failure as failure:
            result = failed(failure)
        if not (self._task.until or self._task.retries):
            self._task.args = {}  # callbacks get the templated options along with the result, and may print them
        extras = {"ansible_facts": self._facts, "warnings": self._warnings}
        return {**escaped(result), **{key: value for key, value in extras.items() if value}}

    def _work_with_enough_files(self) -> Result:
        try:
            return self.work()
        except _WantsAllFiles:
            self.sends_all_files = True
            return self.work()

    def add_facts(self, facts: Mapping[str, Any]) -> None:
        self._facts.update(facts)
        self.variables = self.variables.with_facts(facts)

    def run_module(self, name: str, options: Mapping[str, Any]) -> Result:
        """Packing a module and compiling it on the target take longer than most runs' work, so avoid them if we can.

        Under become, the other user may be unable to read the installed files, or must not trust them. Under async,
        the module may outlive them.
        """
        options, background = with_private_urls(options), bool(self._task.async_val)
        is_ours = name.startswith("chartlayers.helm.")
        if not is_ours or self._connection.transport != "local" or self._connection.become or background:
            return self._accept(self._execute_module(name, options, task_vars=self._task_vars, wrap_async=background))
        arguments = {"module": name, "options": options, "packages": _PACKAGES}
        # Ansible would put any other facility in place of the text "syslog.LOG_USER", also in the user's values.
        variables = {**self._task_vars, "ansible_syslog_facility": "LOG_USER"}
        return self._accept(self._execute_module("chartlayers.helm._start_installed", arguments, task_vars=variables))

    def _accept(self, result: Result) -> Result:
        """Keep a module's facts, or every later task would search for Python again; and raise its failure."""
        self.add_facts(result.pop("ansible_facts", None) or {})
        if notes_in(result).get("wants_all_files"):
            raise _WantsAllFiles
        self._warnings += result.pop("warnings", None) or []
        if result.get("failed"):
            raise Failure(result.pop("msg", ""), **result)
        return result
