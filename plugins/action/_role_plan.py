"""First step of the role `application`: checks its variables, and finds the host's folder and the user's roles."""

from __future__ import annotations

from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.application import Application
from ..plugin_utils._role.hooks import custom_roles
from ..plugin_utils._role.layers import layer_names
from ..plugin_utils._role.machine import FACT, host_folder
from ..plugin_utils._role.vault import reachable, template_words


class ActionModule(Action):
    def work(self) -> Result:
        if self._variables_use_facts():
            self._gather_facts()
        present = Application(self.variables).state == "present"
        roles = custom_roles(self.variables) if present else {}
        if roles:  # ONAP's playbook gathers facts, and roles written for it count on them
            self._gather_facts()
        self.add_facts(host_folder(self._task, self.variables))
        if "helm_overide_files" in self.variables.raw:
            ignored = "" if self.variables.is_default("helm_override_files") else " It is ignored, as both are set."
            self.warn(f"helm_overide_files is the old spelling. Rename it to helm_override_files.{ignored}")
        # The roles that run before Helm may read the charts. A preview stages them later, in one go.
        upload_first = bool(roles.keys() - {"post_install"}) and not self._task.check_mode
        return {"present": present, "roles": roles, "upload_first": upload_first}

    def _variables_use_facts(self) -> bool:
        raw = self.variables.raw
        names = [*(name for name in raw if name.startswith(("app_", "helm_"))), *layer_names(self.variables)]
        for value in reachable([raw[name] for name in names], raw):
            words = template_words(value)
            if "ansible_facts" in words and FACT not in words:
                return True
            if any(word.startswith("ansible_") and word not in raw for word in words):
                return True
        return False

    def _gather_facts(self) -> None:
        if not self.variables.raw.get("ansible_facts", {}).get("module_setup"):
            self.run_module("ansible.builtin.setup", {})
