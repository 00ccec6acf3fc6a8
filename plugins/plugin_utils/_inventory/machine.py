"""Keeps apart the files of inventory hosts that are one machine, as when each host stands for a cluster."""

from __future__ import annotations

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ...module_utils._base.errors import Failure
from .._compat import variables_of_hosts
from .reach import is_local
from .variables import Variables

# The roles' default paths read this fact.
FACT = "chartlayers_host_folder"


def host_folder(task: Any, variables: Variables) -> dict[str, str]:
    """Return the fact. Its value goes after app_data_path, and is empty for a host that has that folder to itself."""
    # While a bundle is built, all hosts are the controller, and nothing is written there.
    neighbours = [] if "application_bundling" in variables.raw else _neighbours(task, variables)
    shared = any(_same("app_data_path", variables, other, unknown=True) for other in neighbours)
    mine = variables.with_facts(_fact(variables, shared))
    for other in neighbours:
        _refuse_common_files(mine, other.with_facts(_fact(other, shared)))
    return _fact(variables, shared)


def _fact(variables: Variables, shared: bool) -> dict[str, str]:
    return {FACT: f"/hosts/{quote(variables.raw['inventory_hostname'], safe='')}" if shared else ""}


def _neighbours(task: Any, variables: Variables) -> list[Variables]:
    """Return the other hosts on this machine, also those that do not run today: a host's paths must not vary."""
    patterns = [variables.render("hosts", task.get_play().hosts)]
    if "infrastructure" in variables.raw["group_names"]:  # app_hosts may narrow our playbooks as --limit does
        patterns.append("infrastructure")
    everyone = {host: variables.of(raw) for host, raw in variables_of_hosts(task, patterns).items()}
    name = variables.raw["inventory_hostname"]
    if name not in everyone:
        return []
    here = _machine(task, everyone.pop(name))
    return [other for other in everyone.values() if _machine(task, other) == here]


def _machine(task: Any, variables: Variables) -> tuple[Any, ...]:
    if task.delegate_to:
        return ("delegated",)
    with suppress(Failure):  # another host's mistakes are reported for that host
        if is_local(task, variables):
            return ("local",)
        address = variables.text("ansible_ssh_host") or variables.text("ansible_host")
        return (address or variables.raw["inventory_hostname"], variables.text("ansible_port") or "22")
    return (variables.raw["inventory_hostname"],)


def _same(name: str, mine: Variables, other: Variables, unknown: bool = False) -> bool:
    try:
        return mine.target_path(name) == other.target_path(name)
    except Failure:
        return unknown


def _refuse_common_files(mine: Variables, other: Variables) -> None:
    generated, folder, source = (
        "app_helm_override_file",
        "app_helm_charts_infra_directory",
        "app_helm_charts_install_directory",
    )
    if _same(generated, mine, other) and not mine.flag("app_skip_helm_override"):
        name = generated
    elif _same(folder, mine, other) and mine.text(source) != other.text(source):
        name = folder
    else:
        return
    raise Failure(
        f'{name} "{mine.text(name)}" is also that of {other.raw["inventory_hostname"]}, which is the same machine, '
        "so each would deploy the other's files. Leave it unset, or put inventory_hostname in it."
    )
