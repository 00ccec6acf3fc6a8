"""Runs stack_rollback for the playbook `rollback`, with the options that the host's variables give."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._deploy import DeployAction
from ..plugin_utils._inventory.spelling import check_spelling
from ..plugin_utils._inventory.undo import undo_options


class ActionModule(DeployAction):
    module = "chartlayers.helm.stack_rollback"

    def options(self) -> dict[str, Any]:
        check_spelling("application", self._task, self.variables, self._display.warning)
        return undo_options(self.variables)
