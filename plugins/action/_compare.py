"""Notes each host's releases beside the journal for the playbook `compare`, and then prints what differs."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..module_utils._ansible.controller import notes_in
from ..module_utils._base.errors import Failure
from ..module_utils._model.merge import digest
from ..module_utils._model.origin import Origin
from ..module_utils._secrets.secrets import Secrets
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.configuration import Setting
from ..plugin_utils._inventory.explained import explained_releases, switched_off
from ..plugin_utils._inventory.secrets import host_secrets
from ..plugin_utils._journal import private_file, write_private
from ..plugin_utils._offline.differences import CHART, OPTION, RELEASE, VALUE, Cell, differences, lay_out
from ..plugin_utils._offline.host import ask_about_host, require_controller
from ..plugin_utils._options_table import shown_settings
from ..plugin_utils._output import show_report

# These variables of the role give an option, unless app_helm_options or an entry sets it.
_VARIABLE_OF_OPTION = {
    "namespace": "app_kubernetes_namespace",
    "context": "app_kube_context",
    "bundle": "app_bundle",
    "profile": "app_helm_profile",
    "split": "app_helm_split",
    "extra_args": "helm_extra_install_options",
}


class ActionModule(Action):
    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        step, raw = self._task.args["step"], self.variables.raw
        if step == "start":
            require_controller(self)
            if len(raw["ansible_play_hosts_all"]) < 2:
                raise Failure("There is only one host to compare. Name two or more, as by --limit staging,production.")
        elif step == "note":
            write_private(_file_of(raw["inventory_hostname"]), json.dumps(self._releases()))
        else:
            return self._print([host for host in raw["ansible_play_hosts_all"] if _file_of(host).exists()])
        return {}

    def _print(self, hosts: list[str]) -> Result:
        """A host that failed has printed its error, and has no column."""
        noted = {host: json.loads(_file_of(host).read_bytes()) for host in hosts}
        cells = {host: {name: [Cell(*x) for x in own] for name, own in each.items()} for host, each in noted.items()}
        found = differences(cells)
        if len(hosts) > 1:
            show_report(lay_out(hosts, found))
        return {"differences": [each.as_result() for each in found]}

    def _releases(self) -> dict[str, list[Cell]]:
        application, secrets = Application(self.variables), host_secrets(self.variables)
        explained = explained_releases(application, [])
        secrets.update(text for each in explained for text in each["secret_values"])
        layers = notes_in(explained[0]).get("variables", {}) if explained else {}
        inline = {each["name"]: notes_in(each).get("layers_of_values", ()) for each in explained}
        entries = ask_about_host(self, application, secrets, variables=layers, layers_of_values=inline)["entries"]
        releases = {
            str(name): [Cell(RELEASE, "", False, setting.origin.variable, "off")]
            for name, setting in switched_off(application)
        }
        counts = Counter(each["name"] for each in entries)
        for entry in entries:
            settings = application.configuration.settings(entry["index"] if application.is_stack else None)
            name = entry["name"] if counts[entry["name"]] == 1 else f"{entry['namespace']}/{entry['name']}"
            releases[name] = list(_cells(entry, self._with_variables(settings), Secrets(secrets)))
        return releases

    def _with_variables(self, settings: list[Setting]) -> list[Setting]:
        taken, result = {each.path[0] for each in settings}, list(settings)
        for option, name in _VARIABLE_OF_OPTION.items():
            if option not in taken and (value := self.variables.get(name)) is not None:
                result.append(Setting((option,), value, Origin(name, "", None), ()))
        return result


def _cells(entry: Mapping[str, Any], settings: list[Setting], secrets: Secrets) -> Iterator[Cell]:
    yield Cell(RELEASE, "", True, "", "on")
    choosing = {each.path: each.origin.variable for each in settings}
    layer = choosing.get(("version",)) or choosing.get(("chart",)) or "Chart.yaml"
    chart = f"{entry['chart']}-{entry['chart_version']}"
    yield Cell(CHART, "", chart, "lock" if entry["is_locked"] else layer, entry["digest"])
    for setting, shown in zip(settings, shown_settings(settings, secrets), strict=True):
        yield Cell(OPTION, shown["key"], shown["value"], shown["variable"], digest(setting.value))
    for each in entry["values"]:
        place = each["layer"].removeprefix(os.getcwd() + os.sep) + (f":{each['line']}" if each["line"] else "")
        yield Cell(VALUE, each["key"], each["value"], place, each["digest"])


def _file_of(host: str) -> Path:
    return private_file(["compare", host])
