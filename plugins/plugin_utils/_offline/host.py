"""Runs render_info on the controller in place of a host."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ...module_utils._ansible.controller import notes_in, with_notes
from ...module_utils._base.errors import Failure
from .._action import Action
from .._inventory.application import Application
from .._inventory.own_roles import own_role
from .._inventory.reach import is_out_of_reach
from .._inventory.secrets import listed_secrets
from .options import MODULE, briefed, options_of_host, with_own_programs


def require_controller(action: Action) -> None:
    """Only -e beats the variables of our playbook."""
    if action._connection.transport != "local" or action._connection.become:
        raise Failure(
            "This playbook works on the controller alone, but -e sets ansible_connection or ansible_become. "
            "Leave those out."
        )


def ask_about_host(
    action: Action, application: Application, secrets: Collection[str] = (), **notes: Any
) -> Mapping[str, Any]:
    """Return the module's private answer to these notes. The role's preview has run."""
    variables, host = action.variables, action.variables.raw["inventory_hostname"]
    options = options_of_host(application)
    if options.get("state") != "absent":
        _check_own_roles(action, host)
    if is_out_of_reach(action._task, variables):
        options = with_own_programs(options)
    options["secret_values"] = [*listed_secrets(options), *secrets]
    return notes_in(action.run_module(MODULE, with_notes(briefed(action, options), **notes)))


def _check_own_roles(action: Action, host: str) -> None:
    if role := own_role("override", action.variables):
        raise Failure(
            f'The values of {host} come from your override role "{role}", which this playbook cannot run without the '
            "host. Move them to layers. To go on without that role, add -e app_helm_override_role=."
        )
    if role := own_role("pre_install", action.variables):
        action._display.warning(
            f'Your pre-install role "{role}" does not run here, so whatever it sets or writes for {host} is missing.'
        )
