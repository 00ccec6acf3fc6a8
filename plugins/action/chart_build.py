"""Runs chart_build on the files as the earlier tasks left them."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import with_written


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return self.run_module("chartlayers.helm.chart_build", with_written(self, self._task.args))
