"""Runs render_info on the files as the earlier tasks left them, and tells it which values came from a vault."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._offline.options import MODULE, briefed
from ..plugin_utils._options import options_of


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return self.run_module(MODULE, briefed(self, options_of(self._task)))
