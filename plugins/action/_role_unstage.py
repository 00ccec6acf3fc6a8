"""Removes what a preview staged on the target."""

from __future__ import annotations

from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.target import on_target


class ActionModule(Action):
    _VALID_ARGS = frozenset(("stage",))

    def work(self) -> Result:
        on_target(self, {"finished_stages": [self._task.args["stage"]]})
        return {}
