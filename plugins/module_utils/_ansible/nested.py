"""Checks options that stand inside other options: a stack's entries, and split_options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base.errors import Failure, gather
from .._model.merge import merge
from .._model.request import ChartSource
from .._model.stacked import together
from .._model.urls import host_of
from .controller import NOTES
from .listed import ONLY_FOR_A_CHART, with_shared_marked
from .options import POLICY, RELEASE, STACKED, Spec

_ENTRY: Spec = {**RELEASE, **STACKED}


def stack_entries(
    releases: Iterable[Mapping[str, Any]], defaults: Mapping[str, Any], state: str = "present"
) -> list[dict[str, Any]]:
    """Checks every entry, and reports their problems together. A stack that is absent makes each entry absent."""
    forced = {"state": "absent"} if state == "absent" else {}
    return gather(
        partial(stack_entry, {**entry, **forced}, defaults, f"releases[{index}]")
        for index, entry in enumerate(releases)
    )


def stack_entry(given: Mapping[str, Any], defaults: Mapping[str, Any], where: str) -> dict[str, Any]:
    own, shared = _by_name(_ENTRY, given), _by_name(_ENTRY, defaults)
    if _is_elsewhere({**shared, **own}, host_of(shared.get("repo_url"))):
        shared = {name: value for name, value in shared.items() if name not in ("repo_username", "repo_password")}
    if "manifests" in own:
        shared = {name: value for name, value in shared.items() if name not in ONLY_FOR_A_CHART}
        shared.pop("override_files", None)
    elif "chart" in own:
        shared.pop("manifests", None)
    entry = _validated(_ENTRY, {**shared, **own}, where)
    inherited = [name for name in entry["inherit"] or () if name in own and name in shared]
    lower = _validated(_ENTRY, {**shared, "name": "any"}, "defaults") if inherited else {}
    for name in inherited:
        combine = together if name == "values" else merge
        below, above = lower[name], entry[name]
        entry[name] = combine([below, above]) if isinstance(above, dict) else below + above
    if entry["patches"]:
        entry["patches"] = with_shared_marked(entry["patches"], shared.get("patches"))
    return with_split_options(entry)


def _is_elsewhere(entry: Mapping[str, Any], default_host: str | None) -> bool:
    """Says whether the chart comes from a server that the default login is not meant for."""
    chart = str(entry.get("chart"))
    if host := host_of(ChartSource(chart, repo_url=entry.get("repo_url")).repository or chart):
        return default_host not in (None, host)
    return chart.count("/") == 1 and not chart.startswith(".")  # Helm has stored that repository, with any login


def with_split_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each subchart keeps only the options that were given for it."""
    checked = {}
    for subchart, given in (options["split_options"] or {}).items():
        where = f"split_options.{subchart}"
        if not isinstance(given, Mapping):
            raise Failure(f'{where} is not a dictionary. Write options under it, such as "wait: true".')
        named = _by_name(POLICY, given)
        checked[subchart] = {name: value for name, value in _validated(POLICY, named, where).items() if name in named}
    return {**options, "split_options": checked}


def _by_name(spec: Spec, given: Mapping[str, Any]) -> dict[str, Any]:
    names = {alias: name for name, option in spec.items() for alias in option.get("aliases", ())}
    return {names.get(key, key): value for key, value in given.items() if value is not None}


def _validated(spec: Spec, given: dict[str, Any], where: str) -> dict[str, Any]:
    unknown = sorted(given.keys() - spec.keys())
    if unknown:
        known = sorted(spec.keys() - {NOTES})
        raise Failure(f"{where} has no option {', '.join(unknown)}. Its options are: {', '.join(known)}.")
    result = ArgumentSpecValidator(spec).validate(given)
    if result.error_messages:
        raise Failure(f"{where}: {'; '.join(result.error_messages)}")
    return dict(result.validated_parameters)
