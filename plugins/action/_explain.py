"""Prints a table for each release that the playbook `explain` has given to values_info."""

from __future__ import annotations

from ..module_utils._base.errors import Failure
from ..module_utils._secrets.secrets import Secrets
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.configuration import Setting
from ..plugin_utils._inventory.explained import switched_off
from ..plugin_utils._inventory.secrets import host_secrets
from ..plugin_utils._options_table import options_table, set_by, shown_settings
from ..plugin_utils._output import show_report
from ..plugin_utils._values_table import lay_out, narrowed, without_copies


class ActionModule(Action):
    """Results are read from the variables, since Ansible could take a chart's text in an argument for a template."""

    def work(self) -> Result:
        application = Application(self.variables)
        if application.state == "absent":
            raise Failure("app_state is absent, so there are no values to explain. Add -e app_state=present.")
        results = self.variables.raw["application_explained"].get("results", ())
        secrets, releases = Secrets(host_secrets(self.variables)), []
        for result, settings in zip(results, _settings(application), strict=True):
            releases.append(self._show(result, shown_settings(settings, secrets), application))
        for name, setting in switched_off(application):
            [entry] = shown_settings([setting], secrets)
            title = f"Release {name} on {self.variables.raw['inventory_hostname']}"
            reason = f"{set_by(entry)} sets {entry['key']} to {str(entry['value']).lower()}"
            show_report(f"{title} is not deployed: {reason}.\n")
        return {"releases": releases}

    def _show(self, result: Result, options: list[Result], application: Application) -> Result:
        name, key = result["item"], self.variables.text("app_explain_key")
        if application.only is not None and not application.is_stack:
            result = _of_selected_subcharts(result, application)
        differing = [origin for origin in result["origins"] if origin["overridden"]]
        differing += [{**origin, "removed": True} for origin in result["removed"]]
        origins, findings = without_copies(narrowed(differing, key)), narrowed(result["findings"], key)
        # As a task's message, the table would be printed as one JSON string.
        report = lay_out(f"Release {name} on {self.variables.raw['inventory_hostname']}", origins, findings, key)
        options = narrowed(options, key)
        show_report(f"{report}\n{options_table(options)}" if options else report)
        return {"name": name, "origins": origins, "findings": findings, "options": options}


def _settings(application: Application) -> list[list[Setting]]:
    """Return who set the options of each release that `explained_releases` lists."""
    configuration = application.configuration
    if not application.is_stack:
        return [configuration.settings()]
    chosen = {id(each) for each in application.selected_releases() if application.is_deployed(each)}
    return [configuration.settings(index) for index, each in enumerate(application.releases) if id(each) in chosen]


def _of_selected_subcharts(result: Result, application: Application) -> Result:
    """Helm gives each subchart the key "global", which tells its values from the parent's. Globals concern all."""
    subcharts = [name for name, each in result["final_values"].items() if isinstance(each, dict) and "global" in each]
    chosen = application.selected_subcharts(["", *subcharts])

    def is_shown(entry: Result) -> bool:
        step = entry["key"].partition(".")[0]
        return step in ("global", "") or (step if step in subcharts else "") in chosen

    return {**result, **{part: list(filter(is_shown, result[part])) for part in ("origins", "removed", "findings")}}
