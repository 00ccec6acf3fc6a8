"""Finds variables that were meant for the roles, and that Ansible would pass over in silence."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.yaml import SafeLoader

from ...module_utils._base.errors import Failure, Warn
from ...module_utils._explain.nearest import Speller
from .._compat import role_parameters
from .configuration import Configuration, configuration_values
from .controller_files import controller_paths, role_uploads, with_controller_files
from .includes import template_sources
from .layers import layer_names
from .option_layers import OPTIONS, RELEASES, layered_names
from .override_files import list_variable
from .variables import ROLES, Variables
from .vault import reachable, template_words

# These choose the cluster or the namespace. Each has the other names that people give it.
_PLACING = {
    "app_kubeconfig": r"app_(helm_)?(kube|k8s|kubernetes)_?(config|conf|cfg)(_file|_path)?",
    "app_kube_context": r"app_(helm_)?((kube|k8s|kubernetes|kubeconfig)_)?context",
    "app_kubernetes_namespace": r"app_(helm_)?((kube|k8s|release)_)?namespace",
}
# The user's own roles may well have variables of these names. Each has the options that also settle the matter.
_COMMON = {"app_namespace": {"namespace", "release_namespace"}, "app_context": {"context", "kube_context"}}
# Without one of these, a run does more than it was allowed to.
_LIMITING = ("app_require_plan", "app_only", "app_lock_dir", "app_lock_from", "app_undo")
_OTHER_NAMES = {"app_helm_version": "app_helm_chart_version"}
_SHORTEST = len("app_only") + 1  # app_game and app_note are no typos of app_name


@cache
def _variables_of(role: str) -> dict[str, frozenset[str]]:
    """Return the names that each entry point of one of our roles takes."""
    specs = yaml.load((ROLES / role / "meta/argument_specs.yml").read_bytes(), SafeLoader)["argument_specs"]
    return {
        entry: frozenset(x for name, option in spec["options"].items() for x in (name, *option.get("aliases", ())))
        for entry, spec in specs.items()
    }


def check_spelling(role: str, task: Any, variables: Variables, warn: Warn) -> None:
    """Fail for a variable whose loss would deploy the wrong thing or to the wrong place, and warn of the others."""
    known = {name for names in _variables_of(role).values() for name in names}
    if task.ignore_errors:  # Ansible's own check of the parameters has failed too, but stopped nothing
        unknown = sorted(set(role_parameters(task)) - _variables_of(role)["main"])
        if unknown:
            raise Failure(f"The role {role} has no parameter {', '.join(unknown)}. Correct it, or put it under vars.")
    inventory = _Inventory(task, variables, known)
    inventory.refuse_dotted()
    for name, meant in inventory.misspelt():
        if meant in _LIMITING and variables.get(name) and not variables.get(meant):
            raise Failure(
                f"{name} is not a variable of the role, so it would not limit this run. "
                f"Rename it to {meant}. If it serves another purpose, give it a name less alike."
            )
        if _is_layer(meant) and re.search(r"__|_\d", name):  # app_releases_old may be a leftover, which does no harm
            raise Failure(
                f"{name} is not a layer, so its options or releases would be left out. "
                f"Rename it to {meant}. If it serves another purpose, give it a name less alike."
            )
        if meant not in _PLACING:
            warn(f"{name} is ignored. Did you mean {meant}?")
        elif inventory.would_move(name, meant):
            otherwise = f"set {meant} too, if only to nothing" if name in _COMMON else "give it a name less alike"
            raise Failure(
                f"{name} is not a variable of the role, so the deployment could go to the wrong place. "
                f"Rename it to {meant}. If it serves another purpose, {otherwise}."
            )


class _Inventory:
    def __init__(self, task: Any, variables: Variables, known: Collection[str]) -> None:
        self._task, self._variables = task, variables
        self._layered = [name for name in (OPTIONS, RELEASES) if name in known]
        self._layers = [*layer_names(variables), *layered_names(variables, *self._layered)]
        self._known = {*known, *self._layers}
        suggested = sorted(set(known) - {"app_hosts"})  # many an inventory has an app_host for its own purposes
        self._speller = Speller(name for name in suggested if len(name) >= _SHORTEST or name == "override")
        self._by_words = {_gist(name): name for name in suggested if name.startswith("app_")}
        self._others = ["".join(name) for name in variables.raw if isinstance(name, str) and name not in self._known]

    def refuse_dotted(self) -> None:
        """`-e override.api.tag=x` makes a variable with dots in its name."""
        for name in (*self._others, *self._layers):
            start, *keys = re.split(r"[.\[]", name.replace("]", ""))
            if keys and (start in self._known or name in self._known):
                nested = "".join(f'{{"{key}": ' for key in (start, *keys)) + "..." + "}" * (len(keys) + 1)
                raise Failure(f"{name} is not a key of {start}, but a variable of its own. Write -e '{nested}'.")

    def misspelt(self) -> Iterator[tuple[str, str]]:
        """A variable that a template reads has a purpose, whatever its name."""
        for name in sorted(self._others):
            meant = self._meant(name)
            if meant and name not in self._mentioned:
                yield name, meant

    def would_move(self, name: str, meant: str) -> bool:
        variables = self._variables
        if name in _COMMON and (
            not variables.is_default(meant) or _COMMON[name] & Configuration(variables).options.keys()
        ):
            return False
        return variables.get(name) not in (None, variables.get(meant))

    def _meant(self, name: str) -> str | None:
        for meant, pattern in _PLACING.items():
            if meant in self._known and re.fullmatch(pattern, name):
                return meant
        if typo := self._speller.likely_typo(name):
            return typo
        if name.startswith("app_") and (alike := self._by_words.get(_gist(_OTHER_NAMES.get(name, name)))):
            return alike
        if meant_layer := self._meant_layer(name):
            return meant_layer
        layer = re.fullmatch("over+ides?_+(.+)", name)
        prefix = self._variables.text("override_layer_prefix")
        value = self._variables.raw[name]
        if layer and prefix and isinstance(value, Mapping) and "changed" not in value:  # that is a registered result
            return prefix + layer[1]
        return None

    def _meant_layer(self, name: str) -> str | None:
        """Finds app_releases__10_site in app_release__10_site, app_releases_10_site and the like."""
        value = self._variables.raw[name]
        is_result = isinstance(value, Mapping) and "changed" in value
        if is_result or not (isinstance(value, (Mapping, list)) or template_words(value)):
            return None
        parts = re.fullmatch(r"(.+?)(?:__+|_(?=\d))(.+)", name)
        if not parts:
            base = next((each for each in self._layered if name.startswith(f"{each}_")), None)
            return base and f"{base}_{name.removeprefix(base)}"
        start = parts[1].lower()
        for base in self._layered:
            if self._speller.likely_typo(start) == base or _gist(start) == _gist(base):
                return f"{base}__{parts[2]}"
        return None

    @cached_property
    def _mentioned(self) -> set[str]:
        values = (value for name, value in self._variables.raw.items() if name not in ("hostvars", "vars", "groups"))
        task = self._task
        defaults = (task.environment, task.module_defaults, task.get_play().module_defaults)
        roots = [*values, *defaults, *_listed_expressions(self._variables)]
        return {word for each in reachable(roots, {}) for word in template_words(each)}


def _is_layer(name: str) -> bool:
    return name.startswith((f"{OPTIONS}__", f"{RELEASES}__"))


def _gist(name: str) -> frozenset[str]:
    """People leave out or add "helm", and change the order and the endings of the other words."""
    return frozenset(re.sub("[ds]$", "", word) for word in name.split("_") if word != "helm")


def _listed_expressions(variables: Variables) -> Iterator[str]:
    """Yield the Jinja of the templates among the role's files."""
    uploads = role_uploads(variables)
    for entry in _listed_entries(variables):
        try:
            found = with_controller_files([entry], "files", variables, uploads)
        except Failure:  # the deployment will name what is wrong with it
            continue
        for template in (each for each in controller_paths(found) if each.endswith(".j2")):
            yield from template_sources(Path(template), variables).expressions


def _listed_entries(variables: Variables) -> list[Any]:
    try:
        lists = [variables.get(list_variable(variables))]
    except Failure:  # the deployment will name what is wrong with this variable
        return []
    lists += [each.get("override_files") for each in configuration_values(variables)]
    return [entry for each in lists if each for entry in (each if isinstance(each, list) else [each])]
