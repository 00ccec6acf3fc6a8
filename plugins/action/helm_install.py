"""Runs helm_install with live progress."""

from __future__ import annotations

from ..plugin_utils._progress import FollowedAction


class ActionModule(FollowedAction):
    pass
