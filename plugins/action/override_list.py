"""Runs override_list, and sets its list as a variable, the way set_fact does."""

from __future__ import annotations

from ansible.module_utils.common.validation import check_type_list

from ..modules.override_list import OPTIONS
from ..plugin_utils._action import Action, Result
from ..plugin_utils._compat import set_variable
from ..plugin_utils._inventory.secrets import without_private_urls


class ActionModule(Action):
    def work(self) -> Result:
        options = dict(self._task.args)
        if isinstance(options.get("files"), (list, str)):
            options["files"] = without_private_urls(check_type_list(options["files"]), self._task, self.variables)
        result = self.run_module("chartlayers.helm.override_list", options)
        set_variable(self, options.get("fact") or OPTIONS["fact"]["default"], result["files"])
        return result
