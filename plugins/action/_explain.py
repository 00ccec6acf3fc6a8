"""Runs values_info with the options of a deployment, and prints a table for each release."""

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.controller import with_notes
from ..module_utils._ansible.requests import charts_by_release, skips_schemas
from ..module_utils._base.errors import Failure
from ..module_utils._secrets.secrets import declared_leaves
from ..modules.values_info import OPTIONS
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._compat import hide_connection_output
from ..plugin_utils._explain.inventory import Inventory, Vault
from ..plugin_utils._explain.table import lay_out, narrowed, without_copies
from ..plugin_utils._inventory.application import Application, secret_keys
from ..plugin_utils._inventory.layers import InventoryLayer, inventory_layers
from ..plugin_utils._inventory.own_roles import own_role
from ..plugin_utils._inventory.secrets import task_secrets
from ..plugin_utils._output import show_report

_ACCEPTED = {spelling for name, option in OPTIONS.items() for spelling in (name, *option.get("aliases", ()))}


class ActionModule(Action):
    _VALID_ARGS = frozenset(("files",))

    def work(self) -> Result:
        application = Application(self.variables)
        if application.state == "absent":
            raise Failure("app_state is absent, so there are no values to explain. Add -e app_state=present.")
        self._show = bool(self.variables.flag("app_show_secrets"))
        self._secrets = frozenset() if self._show else task_secrets(self._task, self.variables)
        if self._secrets:  # `Vault` masks them here, since it also knows what they replace
            hide_connection_output(self)
        task = briefing(self, application.task(self._task.args["files"])).options
        try:
            entries = application.entries(task)
        except Failure as failure:
            raise Failure(Vault(self._secrets).mask_text(str(failure))) from None
        if application.is_stack:
            stack = charts_by_release(task["releases"])
            entries = [{**each, "stack": stack} for each in entries if application.is_selected(each)]
        layers = self._generated_layers()
        return {"releases": [self._explain({**task, **each}, layers, application) for each in entries]}

    def _generated_layers(self) -> list[InventoryLayer]:
        ours = not self.variables.flag("app_skip_helm_override") and not own_role("override", self.variables)
        return inventory_layers(self.variables) if ours else []

    def _explain(self, release: dict[str, Any], layers: list[InventoryLayer], application: Application) -> Result:
        name, key = release["name"], self.variables.text("app_explain_key")
        keys = [] if self._show else secret_keys(self.variables)
        declared = (str(leaf) for layer in layers for leaf in declared_leaves(layer.values, keys, ()).values())
        vault = Vault(self._secrets.union(declared))
        result = self._values_info(release)
        if application.only is not None and not application.is_stack:
            result = _of_selected_subcharts(result, application)
        file = self.variables.target_path("app_helm_override_file")
        inventory = Inventory(file, layers, name if application.is_stack else None, self._show)
        differing = [origin for origin in result["origins"] if origin["overridden"]]
        differing += [{**origin, "removed": True} for origin in result["removed"]]
        origins = [vault.origin(inventory.origin(origin)) for origin in without_copies(narrowed(differing, key))]
        findings = narrowed(result["findings"], key)
        findings = [{**finding, "hint": vault.mask_text(finding["hint"])} for finding in findings]
        # As a task's message, the table would be printed as one JSON string.
        title = f"Release {name} on {self.variables.raw['inventory_hostname']}"
        show_report(lay_out(title, origins, findings, key))
        return {"name": name, "origins": origins, "findings": findings}

    def _values_info(self, release: dict[str, Any]) -> Result:
        options = {name: value for name, value in release.items() if name in _ACCEPTED and value is not None}
        options["show_secrets"] = self._show
        if skips_schemas(release):  # values_info has no such option
            options = with_notes(options, offered_keys={})
        try:
            return self.run_module("chartlayers.helm.values_info", options)
        except Failure as failure:
            raise Failure(Vault(self._secrets).mask_text(str(failure))) from None


def _of_selected_subcharts(result: Result, application: Application) -> Result:
    """Helm gives each subchart the key "global", which tells its values from the parent's. Globals concern all."""
    subcharts = [name for name, each in result["final_values"].items() if isinstance(each, dict) and "global" in each]
    chosen = application.selected_subcharts(["", *subcharts])

    def is_shown(entry: Result) -> bool:
        step = entry["key"].partition(".")[0]
        return step in ("global", "") or (step if step in subcharts else "") in chosen

    return {**result, **{part: list(filter(is_shown, result[part])) for part in ("origins", "removed", "findings")}}
