"""Runs the survey on the target. Starting a module takes far longer than the survey itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.yaml import HAS_LIBYAML

from ...module_utils._role.files import plain_errors
from ...module_utils._role.survey import OPTIONS, Survey
from .action import Action, Result


def on_target(action: Action, options: Mapping[str, Any]) -> Result:
    task, connection = action._task, action._connection
    # Then a module would run on this machine, as this user, in this environment.
    if connection.transport == "local" and not connection.become and not any(task.environment or ()) and HAS_LIBYAML:
        defaults = {name: option.get("default") for name, option in OPTIONS.items()}
        with plain_errors():
            return Survey({**defaults, **options}, bool(task.check_mode), bool(task.diff)).run()
    return action.run_module("chartlayers.helm._role_survey", options)
