"""Runs helm_stack with live progress and masked vault values."""

from __future__ import annotations

from ..plugin_utils._deploy import StackAction


class ActionModule(StackAction):
    module = "chartlayers.helm.helm_stack"
