"""Tells how a host is reached, also in a playbook that works on the controller in place of its hosts."""

from __future__ import annotations

from typing import Any

from .variables import Variables

# Such a playbook overrides ansible_connection, and keeps the inventory's own value in this variable.
_OWN_CONNECTION = "application_host_connection"


def is_local(task: Any, variables: Variables) -> bool:
    """Tell whether a deployment to this host would run on the controller."""
    if _OWN_CONNECTION in variables.raw:  # newer cores have put the overriding connection into the task
        connection = variables.text(_OWN_CONNECTION) or task.get_play().connection
    else:
        connection = variables.text("ansible_connection") or task.connection
    return str(connection).rpartition(".")[2] == "local"


def is_out_of_reach(task: Any, variables: Variables) -> bool:
    """Tell whether the task runs on the controller for a host that is another machine."""
    return _OWN_CONNECTION in variables.raw and not is_local(task, variables)
