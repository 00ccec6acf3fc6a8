"""Removes what a preview staged on the target."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._upload import run_upload


class ActionModule(Action):
    _VALID_ARGS = frozenset(("stage",))

    def work(self) -> Result:
        run_upload(self, {"finished_stages": [self._task.args["stage"]]})
        return {}
