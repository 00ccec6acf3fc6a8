"""Runs release_info, which only an action can start without packing."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._options import options_of


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return self.run_module("chartlayers.helm.release_info", briefing(self, options_of(self._task)).options)
