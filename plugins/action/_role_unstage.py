"""Removes what a preview staged on the target."""

from __future__ import annotations

from ..plugin_utils._role.action import Action, Result


class ActionModule(Action):
    _VALID_ARGS = frozenset(("stage",))

    def work(self) -> Result:
        self.run_module("chartlayers.helm._role_survey", {"finished_stages": [self._task.args["stage"]]})
        return {}
