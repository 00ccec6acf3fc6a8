"""Reads the lists of override files: the role's variable, and the own list of each release of a stack."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._ansible.controller import with_notes
from .application import Application
from .configuration import Options
from .controller_files import controller_paths, role_uploads, sent_files, with_controller_files
from .variables import Variables


def list_variable(variables: Variables) -> str:
    misspelt = "helm_overide_files" in variables.raw and variables.is_default("helm_override_files")
    return "helm_overide_files" if misspelt else "helm_override_files"


def listed_files(variables: Variables) -> list[Any]:
    name = list_variable(variables)
    files = variables.get(name)
    single = isinstance(files, str) and not files.startswith("[")  # from -e helm_override_files=/a.yaml
    return [files] if single else variables.items(name)


def with_own_files(application: Application, release: Options, index: int) -> Options:
    """A release's own list is written like helm_override_files, so the module gets it as a note to expand."""
    variables = application.variables
    label = f"{application.configuration.place_of('override_files', index)}.override_files"
    entry = {**application.shared, **release}
    inherits = "override_files" in check_type_list(entry.get("inherit") or [])
    owners = (application.shared, release) if inherits else (entry,)
    if "manifests" in release:  # the shared files are for the stack's charts
        owners = (release,)
    lists = (each.get("override_files") or [] for each in owners if application.is_deployed(release))
    listed = [file for each in lists for file in (each if isinstance(each, list) else [each])]
    files = with_controller_files(listed, label, variables, role_uploads(variables))
    return with_notes(
        {**release, "override_files": []},
        override_files=files,
        label=label,
        generated=variables.target_path("app_helm_override_file"),
        skip_generated=bool(variables.flag("app_skip_helm_override")),
        sent_files=sent_files(controller_paths(files), _variables_of(application, release)) if files else {},
    )


def _variables_of(application: Application, release: Options) -> Variables:
    entry = {"namespace": application.shared["namespace"], **release}
    about = {option: entry.get(option) for option in ("name", "namespace", "chart", "labels")}
    return application.variables.of({**application.variables.raw, "app_release": about})
