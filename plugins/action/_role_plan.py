"""Checks the variables of the role `application`, and finds the host's folder and the user's roles."""

from __future__ import annotations

from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application, list_variable
from ..plugin_utils._inventory.layers import layer_names
from ..plugin_utils._inventory.machine import FACT, host_folder
from ..plugin_utils._inventory.own_roles import own_roles
from ..plugin_utils._inventory.spelling import check_spelling
from ..plugin_utils._inventory.vault import reachable, template_words


class ActionModule(Action):
    def work(self) -> Result:
        if self._variables_use_facts():
            self._gather_facts()
        check_spelling("application", self._task, self.variables, self._display.warning)
        application = Application(self.variables)
        present = application.state == "present"
        roles = own_roles(self.variables) if present else {}
        if roles:  # ONAP's playbook gathers facts, and roles written for it count on them
            self._gather_facts()
        self.add_facts(host_folder(self._task, self.variables))
        if "helm_overide_files" in self.variables.raw:
            ignored = "" if self.variables.is_default("helm_override_files") else " It is ignored, as both are set."
            message = f"helm_overide_files is the old spelling. Rename it to helm_override_files.{ignored}"
            self._display.warning(message)
        skip = present and bool(self.variables.flag("app_skip_helm_override"))
        return {
            "present": present,
            "stack": application.is_stack,
            "roles": roles,
            "skip_override": skip,
            "generate": present and not skip and "override" not in roles,
            "list_variable": list_variable(self.variables),
        }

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
