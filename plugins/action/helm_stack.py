"""Runs helm_stack with live progress and masked vault values."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._deploy import DeployAction
from ..plugin_utils._inventory.written import WrittenValues


class ActionModule(DeployAction):
    module = "chartlayers.helm.helm_stack"

    def options(self) -> dict[str, Any]:
        options = super().options()
        if isinstance(options.get("only"), str) and "=" in options["only"]:
            options["only"] = [options["only"]]  # split at its commas by Ansible, a=b,c=d would select far more
        return options

    def with_spellings(self, options: dict[str, Any], written: WrittenValues) -> dict[str, Any]:
        releases = options.get("releases")
        if not isinstance(releases, list):
            return options
        return {**options, "releases": [written.for_entry(each, options.get("defaults")) for each in releases]}
