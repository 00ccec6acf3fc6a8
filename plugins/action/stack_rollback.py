"""Runs stack_rollback with live progress."""

from __future__ import annotations

from ..plugin_utils._deploy import StackAction


class ActionModule(StackAction):
    module = "chartlayers.helm.stack_rollback"
