"""Checks the variables of the role `override`, and finds the host's folder."""

from __future__ import annotations

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.machine import host_folder
from ..plugin_utils._inventory.spelling import check_spelling


class ActionModule(Action):
    def work(self) -> Result:
        check_spelling("override", self._task, self.variables, self._display.warning)
        unplaced = all(map(self.variables.is_default, ("app_helm_override_file", "app_data_path")))
        if unplaced and not self.variables.text("app_name"):
            raise Failure("The override file has no path. Set app_name, app_data_path or app_helm_override_file.")
        self.add_facts(host_folder(self._task, self.variables))
        self.variables.target_path("app_helm_override_file")
        return {}
