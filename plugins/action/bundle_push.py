"""Runs bundle_push with live progress."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._progress import run_with_progress


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        return run_with_progress(self, "chartlayers.helm.bundle_push", briefing(self, self._task.args).options)
