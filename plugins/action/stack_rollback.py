"""Runs stack_rollback with live progress."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._deploy import DeployAction
from ..plugin_utils._inventory.top_layer import selectors_in


class ActionModule(DeployAction):
    module = "chartlayers.helm.stack_rollback"

    def options(self) -> dict[str, Any]:
        options = super().options()
        if isinstance(options.get("only"), str):
            options["only"] = selectors_in(options["only"])
        return options
