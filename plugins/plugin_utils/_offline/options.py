"""Prepares the options of render_info, from a task or from the variables of the role `application`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._ansible.controller import NOTES
from ...module_utils._ansible.options import ASSUMED_CLUSTER, BINARY, CLUSTER, RUN
from ...module_utils._base.errors import Failure
from .._action import Action
from .._briefing import briefing
from .._inventory.application import Application
from .._inventory.deployment import task_options
from .._inventory.secrets import listed_secrets
from .._inventory.selection import with_selectors

MODULE = "chartlayers.helm.render_info"
_OF_THE_RUN = {*RUN, *BINARY, *CLUSTER, *ASSUMED_CLUSTER} - {NOTES}
_UNUSED = {*CLUSTER, "save_plan", "require_plan"} - {"kubectl_path"}  # these hold credentials, or are large


def options_of_host(application: Application, files: Sequence[str] | None = None) -> dict[str, Any]:
    """Return what the role would deploy, with the cluster to assume. The role's preview has listed the `files`."""
    variables = application.variables
    if files is None and application.state == "present":
        files = variables.render("files", variables.raw.get("ansible_facts", {}).get("app_helm_final_override_files"))
        if files is None:
            raise Failure(
                'The override files are not listed yet. Include the role application with "tasks_from: preview" first.'
            )
    try:
        apis = check_type_list(variables.get("app_api_versions") or [])
    except TypeError:
        raise Failure("app_api_versions is not a list. Write it like [monitoring.coreos.com/v1].") from None
    options = {**task_options(application, files or []), "api_versions": [str(each).strip() for each in apis]}
    if version := variables.text("app_kube_version"):
        options["kube_version"] = version
    return options


def with_own_programs(options: Mapping[str, Any]) -> dict[str, Any]:
    """The path of a program is meant for the host. If the controller has none there, it uses the one on its PATH."""
    missing = [name for name in ("binary_path", "kubectl_path") if not os.path.isfile(str(options.get(name)))]
    return {name: value for name, value in options.items() if name not in missing}


def briefed(action: Action, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the module's options. Those of helm_install become a stack of one, once they have their notes."""
    options, secrets = briefing(action, {name: value for name, value in given.items() if name not in _UNUSED})
    options["secret_values"] = [*listed_secrets(options), *secrets]
    if "releases" not in options and options.get("name"):
        release = {name: value for name, value in options.items() if name not in _OF_THE_RUN}
        return {**{name: options[name] for name in options.keys() & {*_OF_THE_RUN, NOTES}}, "releases": [release]}
    return with_selectors(options)
