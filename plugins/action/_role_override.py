"""The role `override`. Passed to override_file by a task, the layers would be printed with any templating error."""

from __future__ import annotations

from ..module_utils._errors import Failure
from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.layers import file_options, inventory_layers
from ..plugin_utils._role.machine import host_folder


class ActionModule(Action):
    def work(self) -> Result:
        unplaced = all(map(self.variables.is_default, ("app_helm_override_file", "app_data_path")))
        if unplaced and not self.variables.text("app_name"):
            raise Failure("The override file has no path. Set app_name, app_data_path or app_helm_override_file.")
        self.add_facts(host_folder(self._task, self.variables))
        options = file_options(inventory_layers(self.variables))
        dest = self.variables.target_path("app_helm_override_file")
        return self.run_module("chartlayers.helm.override_file", {"dest": dest, **options})
