"""Runs override_list, and sets its list as a variable, the way set_fact does."""

from __future__ import annotations

from ..modules.override_list import OPTIONS, compose
from ..plugin_utils._action import Action, Result
from ..plugin_utils._compat import set_variable


class ActionModule(Action):
    def work(self) -> Result:
        options = self._task.args
        result = self.run_file_module("chartlayers.helm.override_list", options, OPTIONS, compose)
        set_variable(self, options.get("fact") or OPTIONS["fact"]["default"], result["files"])
        return result
