"""Runs helm_install with live progress and masked vault values."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._deploy import DeployAction
from ..plugin_utils._inventory.written import WrittenValues


class ActionModule(DeployAction):
    module = "chartlayers.helm.helm_install"

    def with_spellings(self, options: dict[str, Any], written: WrittenValues) -> dict[str, Any]:
        return written.for_release(options)
