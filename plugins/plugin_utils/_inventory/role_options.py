"""Reads the variables of the role `application` into the options that releases share, and those of each entry."""

from __future__ import annotations

import os
import re
import shlex
from typing import Any

from ...module_utils._ansible.controller import NOTES
from ...module_utils._ansible.options import BINARY, CLUSTER, RUN
from ...module_utils._base.errors import Failure
from .configuration import Configuration, Options
from .variables import Variables

OF_THE_STACK = ("state", "only", "prune", "instance", *(RUN.keys() - {NOTES}), *BINARY, *CLUSTER)
_OWN_VARIABLE = {
    "name": "app_helm_release_name",
    "chart": "app_helm_chart",
    "override_files": "helm_override_files",
    "state": "app_state",
}


def shared_options(variables: Variables, configuration: Configuration, name: str, state: str) -> Options:
    """Return the options of the only release, or those of a stack together with its defaults."""
    text, further = variables.text, configuration.options
    _refuse_reserved(configuration)
    programs = text("helm_bin_dir")
    options = {
        "namespace": namespace_of(variables, name),
        "create_namespace": True,
        "state": state,
        "binary_path": programs and os.path.join(programs, "helm"),
        "kubeconfig": variables.get("app_kubeconfig"),
        "context": text("app_kube_context"),
        "bundle": text("app_bundle"),
        "profile": text("app_helm_profile"),
        "split": variables.flag("app_helm_split"),
    }
    if not configuration.is_stack:
        by_name = text("app_helm_chart_name") or name
        options["chart"] = text("app_helm_chart") or (by_name if further.get("manifests") is None else None)
        options["version"] = text("app_helm_chart_version")
    words = _extra_args(variables)
    # As an option, the role's default gives way to the user's timeout.
    if words and variables.is_default("helm_extra_install_options"):
        options["timeout"], words = words[-1], []
    options.update(further)
    if record := variables.mapping("app_record"):
        options["record"] = {**further["record"], **record} if isinstance(further.get("record"), dict) else record
    if variables.get("app_only") is not None:  # it comes from the command line, so it wins
        options["only"] = variables.get("app_only")
    elif "app_only" in variables.raw and state == "absent":
        raise Failure("app_only is empty, so every release would be removed. Name some, or write app_only='*'.")
    options["extra_args"] = [*words, *_words("app_helm_options.extra_args", further.get("extra_args"))] or None
    given = {option: value for option, value in options.items() if value is not None}
    return _with_allowed_deletes(given, variables, always=True)


def entry_options(variables: Variables, release: Options, shared: Options) -> Options:
    """Return an entry of a stack. Its chart has the release's name, unless it names a chart or has manifests."""
    given = {option: value for option, value in release.items() if value is not None}
    by_name = {} if "manifests" in {**shared, **given} else {"chart": release["name"]}
    return _with_allowed_deletes({**by_name, **given}, variables)


def namespace_of(variables: Variables, name: str) -> str:
    return variables.text("app_kubernetes_namespace") or name


def _refuse_reserved(configuration: Configuration) -> None:
    further = configuration.options
    reserved = _OWN_VARIABLE.keys() - ({"override_files"} if configuration.is_stack else set())
    if option := min(further.keys() & reserved, default=None):
        place = configuration.place_of(option)
        raise Failure(f"{place} holds {option}, which the role sets. Use {_OWN_VARIABLE[option]} instead.")
    if option := min(further.keys() & {NOTES, "more_options"}, default=None):
        raise Failure(f"{configuration.place_of(option)} holds {option}, which the role sets. Remove it.")
    if "lock" in further:
        raise Failure(f"{configuration.place_of('lock')} holds lock, which the role finds. Use app_lock_dir.")


def _with_allowed_deletes(options: Options, variables: Variables, always: bool = False) -> Options:
    """A release's or a subchart's own list replaces the default, so app_allow_deletes adds to each."""
    added, result = _entries("app_allow_deletes", variables.get("app_allow_deletes")), dict(options)
    if added and (always or options.get("allow_deletes") is not None):
        result["allow_deletes"] = [*_entries("allow_deletes", options.get("allow_deletes")), *added]
    if added and isinstance(options.get("split_options"), dict):
        result["split_options"] = {
            subchart: _with_allowed_deletes(own, variables) if isinstance(own, dict) else own
            for subchart, own in options["split_options"].items()
        }
    return result


def _extra_args(variables: Variables) -> list[str]:
    words = []
    for index, entry in enumerate(variables.items("helm_extra_install_options")):
        name = f"helm_extra_install_options[{index}]"
        if not isinstance(entry, dict) or "opt" not in entry:
            raise Failure(f"{name} has no key opt. Write it like {{opt: '--timeout 600s'}}.")
        words += _words(name, entry["opt"])
    return words


def _entries(name: str, value: Any) -> list[str]:
    """-e gives a text, also for a list."""
    if isinstance(value, str):
        text = value.strip()
        return re.findall(r"[^\s,'\"]+", text[1:-1] if text.startswith("[") and text.endswith("]") else text)
    if value is None or isinstance(value, list):
        return [str(each) for each in value or ()]
    raise Failure(f"{name} is not a list. Write it like [PersistentVolumeClaim/data].")


def _words(name: str, value: Any) -> list[str]:
    try:
        return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value or ""))
    except ValueError as error:
        raise Failure(f"{name} cannot be split into words: {error}. Quote it as for a shell.") from None
