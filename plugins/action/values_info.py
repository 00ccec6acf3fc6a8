"""Runs values_info with the private URLs of a list that override_list composed."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return self.run_module("chartlayers.helm.values_info", self._task.args)
