"""Provides the actions of the modules that deploy or roll back."""

from __future__ import annotations

import getpass
import os
from typing import Any

from ..module_utils._ansible.controller import with_notes
from ..module_utils._ansible.discreet import Result, failed
from ..module_utils._base.errors import Failure
from ._action import Action
from ._briefing import briefing
from ._foreign_defaults import refuse_foreign_cluster
from ._inventory.application import Application
from ._inventory.secrets import listed_secrets
from ._inventory.selection import with_selectors
from ._inventory.top_layer import under_override
from ._options import options_of
from ._progress import run_with_progress
from ._report import report, without_unread_details


class DeployAction(Action):
    """The action completes the options, tells the module which texts to mask, and shows its progress."""

    _supports_async = True
    module: str

    def work(self) -> Result:
        options = self.options()
        if self.variables.raw.get("ansible_role_name") == "chartlayers.helm.application":
            # module_defaults may have added values that the role could not see.
            options = under_override(Application(self.variables), options)
        refuse_foreign_cluster(self._task, options, self._templar, self._connection.transport == "local")
        options, secrets = briefing(self, with_notes(options, hosts=self._inventory_hosts(), user=_user()))
        if secrets:
            options["secret_values"] = [*listed_secrets(options), *secrets]
        if self._task.async_val:
            return self.run_module(self.module, options)
        try:
            result = run_with_progress(self, self.module, options)
        except Failure as failure:
            result = failed(failure)
        report(result, self._task, self._task_vars)
        return without_unread_details(result, self._task, self._task_vars)

    def options(self) -> dict[str, Any]:
        return options_of(self._task)

    def _inventory_hosts(self) -> dict[str, list[str]]:
        """Under run_once, any host of the play may be the one that runs the task next time."""
        raw = self.variables.raw
        together = raw.get("ansible_play_hosts_all", ()) if self._task.run_once else ()
        own = dict.fromkeys([raw["inventory_hostname"], *together])
        return {"own": list(own), "others": [host for host in raw["groups"]["all"] if host not in own]}


def _user() -> str:
    """Return who started Ansible on the controller, also through sudo. In a container the user may have no name."""
    if os.getuid() == 0 and os.environ.get("SUDO_USER"):
        return os.environ["SUDO_USER"]
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"


class StackAction(DeployAction):
    """Runs a module whose `only` may be one string of selectors."""

    def options(self) -> dict[str, Any]:
        return with_selectors(super().options())
