"""Sets the module's list as a variable, the way set_fact does."""

from __future__ import annotations

from ..plugin_utils._role.action import Action, Result


class ActionModule(Action):
    def work(self) -> Result:
        result = self.run_module("chartlayers.helm.override_list", self._task.args)
        self.set_variable(self._task.args.get("fact") or "app_helm_final_override_files", result["files"])
        return result
