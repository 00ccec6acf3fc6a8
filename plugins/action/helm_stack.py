"""Runs helm_stack with live progress and masked vault values."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._deploy import DeployAction


class ActionModule(DeployAction):
    module = "chartlayers.helm.helm_stack"

    def options(self) -> dict[str, Any]:
        options = super().options()
        if isinstance(options.get("only"), str) and "=" in options["only"]:
            options["only"] = [options["only"]]  # split at its commas by Ansible, a=b,c=d would select far more
        return options
