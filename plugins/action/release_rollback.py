"""Runs release_rollback with live progress."""

from __future__ import annotations

from ..plugin_utils._deploy import DeployAction


class ActionModule(DeployAction):
    module = "chartlayers.helm.release_rollback"
