"""Runs chart_build, which only an action can start without packing."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return self.run_module("chartlayers.helm.chart_build", self._task.args)
