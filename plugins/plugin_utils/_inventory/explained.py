"""Tells the playbooks `explain` and `compare` which variables stand behind an application's releases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._ansible.controller import with_notes
from ...module_utils._ansible.options import BINARY, CLUSTER
from ...module_utils._ansible.selection import charts_by_release
from ...module_utils._secrets.secrets import declared_leaves
from .application import Application
from .configuration import Options, Setting
from .deployment import deployed_entries, task_options
from .layers import inventory_layers, secret_keys
from .selection import selected_in


def explained_releases(application: Application, files: Sequence[str]) -> list[Options]:
    """Return the options of values_info for each selected release. The generated file is shown by its variables."""
    variables, task = application.variables, task_options(application, files)
    stack = charts_by_release(task["releases"]) if application.is_stack else {}
    if application.is_stack:
        task["releases"] = selected_in(task["releases"], application.shared, application.only)
    entries = deployed_entries(application, task)
    layers = inventory_layers(variables) if entries and application.generates_file else {}
    parts = [{"name": name, "values": values} for name, values in layers.items()]
    notes = {"variables": {variables.target_path("app_helm_override_file"): parts}} if parts else {}
    keys = secret_keys(variables)
    declared = [str(leaf) for each in layers.values() for leaf in declared_leaves(each, keys, ()).values()]
    shared = {name: task[name] for name in (*BINARY, *CLUSTER) if name in task}
    shared.update(stack=stack, secret_values=declared)
    given = ({name: value for name, value in each.items() if value is not None} for each in entries)
    explained = []
    for each in given:
        inline = application.configuration.layers_of_values(each["name"] if application.is_stack else None)
        explained.append(with_notes({**shared, **each}, **notes, layers_of_values=inline))
    return explained


def switched_off(application: Application) -> Iterator[tuple[str, Setting]]:
    """Yield the name of each release that is disabled or absent, with the option that says so."""
    if application.only is not None or not application.is_stack:
        return
    for index, release in enumerate(application.releases):
        if not application.is_deployed(release):
            path = ("state",) if application.is_enabled(release) else ("enabled",)
            yield from ((release["name"], x) for x in application.configuration.settings(index) if x.path == path)
