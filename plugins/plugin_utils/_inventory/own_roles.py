"""Finds the user's own roles, so that a misspelt one fails before anything is deployed."""

from __future__ import annotations

from pathlib import Path

from ansible import constants

from ...module_utils._base.errors import Failure
from .variables import Variables

ROLE_VARIABLES = {
    "pre_install": "application_pre_install_role",
    "override": "app_helm_override_role",
    "post_install": "application_post_install_role",
}
_OURS = "chartlayers.helm.override"
_OURS_UNLESS_FOUND = ("application-override", "override")


def own_roles(variables: Variables) -> dict[str, str]:
    """Return what to give include_role, for each step that has a role of the user's."""
    roles = {step: own_role(step, variables) for step in ROLE_VARIABLES}
    return {step: role for step, role in roles.items() if role}


def own_role(step: str, variables: Variables) -> str | None:
    name = variables.text(ROLE_VARIABLES[step])
    if not name or (step == "override" and (name == _OURS or variables.flag("app_skip_helm_override"))):
        return None
    beside = variables.search_folders
    folders = [beside[0] / "roles", *map(Path, constants.DEFAULT_ROLES_PATH)]
    folders += [place for folder in beside for place in (folder / "roles", folder)]
    for folder in folders:
        if any((folder / name / part).is_dir() for part in ("tasks", "meta")):
            return str(folder / name)
    if step == "override" and name in _OURS_UNLESS_FOUND:
        return None
    if name.count(".") >= 2:  # in a collection
        return name
    raise Failure(
        f'{ROLE_VARIABLES[step]} "{name}" is not a role. '
        f"Correct the name, or put the role in one of: {', '.join(map(str, dict.fromkeys(folders)))}"
    )
