"""Fails a shipped playbook that would work on no host, or on other hosts than app_hosts names."""

from __future__ import annotations

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._compat import variables_of_play


class ActionModule(Action):
    _VALID_ARGS = frozenset(("matched",))

    def work(self) -> Result:
        raw = self.variables.raw
        if "app_hosts" not in variables_of_play(self._task, raw):
            for host in raw["ansible_play_hosts_all"]:
                if raw["hostvars"][host].get("app_hosts", "infrastructure") != "infrastructure":
                    raise Failure(
                        f"app_hosts is a variable of the host {host}, but Ansible chooses a play's hosts before it "
                        "reads their variables. Give it as -e app_hosts=PATTERN, or under vars of import_playbook. "
                        'Or remove it, and put the hosts in the group "infrastructure".'
                    )
        if not set(self._task.args["matched"]) & set(raw["ansible_play_hosts_all"]):
            raise Failure(
                f'No host matches "{self.variables.get("app_hosts") or "infrastructure"}". Put one in that group and '
                "check -i and --limit, or name others with -e app_hosts=PATTERN. "
                "-e app_hosts=localhost deploys from this machine."
            )
        return {}
