"""The playbook `explain`: runs values_info with the options of a deployment, and prints a table for each release."""

from __future__ import annotations

from typing import Any

from ..module_utils._errors import Failure
from ..modules.values_info import OPTIONS
from ..plugin_utils._explain.inventory import Inventory, Vault
from ..plugin_utils._explain.table import lay_out, narrowed, without_copies
from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.application import Application
from ..plugin_utils._role.hooks import custom_role
from ..plugin_utils._role.layers import InventoryLayer, inventory_layers
from ..plugin_utils._role.masking import censor, without_secrets

_ACCEPTED = {spelling for name, option in OPTIONS.items() for spelling in (name, *option.get("aliases", ()))}


class ActionModule(Action):
    _VALID_ARGS = frozenset(("survey",))

    def work(self) -> Result:
        application = Application(self.variables)
        if application.state == "absent":
            raise Failure("app_state is absent, so there are no values to explain. Add -e app_state=present.")
        self._show = bool(self.variables.flag("show_secrets"))
        self._secrets = frozenset() if self._show else application.vault_secrets
        if self._secrets:  # with -vvv, the SSH connection prints a module's answer before we can mask it
            self._connection._play_context.no_log = True
        censor(self, self._task.args["survey"].get("stage"), frozenset())  # `Vault` masks the values, and knows where
        options, layers = application.options(self._task.args["survey"]), self._generated_layers()
        releases = [options]
        if application.is_stack:
            shared = {"binary_path": options.get("binary_path"), **options["defaults"]}
            releases = [{**shared, **release} for release in options["releases"] if release.get("state") != "absent"]
        return {"releases": [self._explain(release, layers, application.is_stack) for release in releases]}

    def _generated_layers(self) -> list[InventoryLayer]:
        ours = not self.variables.flag("app_skip_helm_override") and not custom_role("override", self.variables)
        return inventory_layers(self.variables) if ours else []

    def _explain(self, release: dict[str, Any], layers: list[InventoryLayer], in_stack: bool) -> Result:
        name, key, vault = release["name"], self.variables.text("key"), Vault(self._secrets)
        result = self._values_info(release)
        file = self.variables.target_path("app_helm_override_file")
        inventory = Inventory(file, layers, name if in_stack else None, self._show)
        differing = [origin for origin in result["origins"] if origin["overridden"]]
        differing += [{**origin, "removed": True} for origin in result["removed"]]
        origins = [vault.origin(inventory.origin(origin)) for origin in without_copies(narrowed(differing, key))]
        findings = [inventory.finding(finding) for finding in narrowed(result["findings"], key)]
        findings = [{**finding, "hint": vault.redactor.scrub(finding["hint"])} for finding in findings]
        # As a task's message, the table would be printed as one JSON string.
        title = f"Release {name} on {self.variables.raw['inventory_hostname']}"
        self._display.display(lay_out(title, origins, findings, key))
        return {"name": name, "origins": origins, "findings": findings}

    def _values_info(self, release: dict[str, Any]) -> Result:
        options = {name: value for name, value in release.items() if name in _ACCEPTED and value is not None}
        options["show_secrets"] = self._show
        result = self._execute_module("chartlayers.helm.values_info", options, task_vars=self._task_vars)
        result.pop("final_values", None)
        return self.adopt(without_secrets(result, self._secrets) if result.get("failed") else result)
