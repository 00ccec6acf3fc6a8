"""Runs helm_install with live progress and masked vault values."""

from __future__ import annotations

from ..plugin_utils._deploy import DeployAction


class ActionModule(DeployAction):
    module = "chartlayers.helm.helm_install"
