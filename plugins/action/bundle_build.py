"""Runs bundle_build with live progress and masked vault values."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._inventory.secrets import listed_secrets
from ..plugin_utils._progress import run_with_progress


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        options, secrets = briefing(self, self._task.args)
        secrets += listed_secrets(options)
        return run_with_progress(self, "chartlayers.helm.bundle_build", {**options, "secret_values": secrets})
