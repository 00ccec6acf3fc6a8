"""Turns the variables of the role `application` into options of stack_rollback. No chart or value is among them."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ansible.module_utils.common.validation import check_type_list
from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._ansible.extra_args import absorb_extra_args
from ...module_utils._ansible.options import BINARY, CLUSTER
from ...module_utils._ansible.undo import SHARED
from ...module_utils._base.errors import Failure
from .._options import without_aliases
from .application import Application
from .configuration import Options
from .variables import Variables

_OF_THE_TASK = ("instance", "parallel", "diff_detail", "record", "secret_values", *BINARY, *CLUSTER)
_OF_A_RELEASE = (*SHARED, "wait_for_jobs", "force_conflicts", "drift", "drift_ignore")
_IMPLYING_WAIT = ("wait", "rollback_on_failure", "fail_fast", "test")


def undo_options(variables: Variables) -> Options:
    application, run = Application(variables), variables.text("app_undo")
    if run is None:
        raise Failure(
            "app_undo does not say which run to take back, so nothing was changed. Add -e app_undo=last for each "
            "host's last deployment, or give an id that the playbook history shows. --limit chooses the hosts."
        )
    shared, releases = application.shared, application.releases
    waits = _is_on(shared.get("rollback_all_on_failure"))
    defaults = {name: value for name, value in shared.items() if name != "only"}
    # A release that has left the inventory gets the task's options, but has no reason to wait for others' objects.
    task = {name: value for name, value in _conduct(defaults, waits).items() if name in SHARED and name != "wait_for"}
    task.update({name: shared[name] for name in _OF_THE_TASK if name in shared}, undo=run)
    entries = [_entry(each, defaults, waits) for each in releases]
    if application.is_stack:
        return {**task, "name": application.release_name, "only": application.only, "releases": entries}
    return {**task, "releases": [{**entries[0], "only": application.only}]}


def _entry(own: Options, defaults: Options, waits: bool) -> Options:
    given = {**defaults, **own}
    entry = _conduct(given, waits)
    entry.update({name: given.get(name) for name in ("name", "enabled", "state", "labels", "only")})
    if "labels" in check_type_list(given.get("inherit") or []):
        entry["labels"] = {**(defaults.get("labels") or {}), **(own.get("labels") or {})}
    entry["chart"] = os.path.basename(str(given.get("chart")).partition("?")[0].rstrip("/"))  # `only` selects by it
    if isinstance(pieces := given.get("split_options"), Mapping):
        entry["split_options"] = {name: _piece(each, entry, waits) for name, each in pieces.items()}
    return entry


def _piece(own: object, umbrella: Options, waits: bool) -> object:
    if not isinstance(own, Mapping):  # the module will name what is wrong with it
        return own
    return _conduct({"wait": umbrella["wait"], **without_aliases(own)}, waits)


def _conduct(given: Options, waits: bool) -> Options:
    """Return the options that say how a release goes back. It is waited for if a deployment would wait."""
    options = absorb_extra_args({"extra_args": None, **given, "override_files": None, "set_values": None})
    chosen = {name: options[name] for name in _OF_A_RELEASE if options.get(name) is not None}
    return {**chosen, "wait": waits or any(_is_on(options.get(name)) for name in _IMPLYING_WAIT)}


def _is_on(value: object) -> bool:
    return bool(boolean(value, strict=False))
