"""Tells a person what a deployment did, and keeps the result of a failed one from burying the cause."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.utils.display import Display

from ..module_utils._ansible.discreet import Result
from ..module_utils._base.text import diff_text
from ._compat import enclosing_blocks, started_playbooks
from ._output import is_for_people, show_report

_CAUSE = ("failed", "changed", "msg", "exception", "diff")  # Ansible prints the last two by themselves


def report(result: Result, task: Any, variables: Mapping[str, Any]) -> None:
    if task.no_log:
        return
    prefix = f"[{variables['inventory_hostname']}] "
    shows_plan = "plan" in result or (task.check_mode and result.get("diff"))
    lines = [] if shows_plan else list(result.get("summary", ()))
    version = variables["ansible_version"]
    if "\n" in result.get("msg", "") and (version["major"], version["minor"]) < (2, 19):
        lines += result["msg"].split("\n")  # these cores print a message only as a line of JSON
    if result.get("diff") and not (result.get("changed") or result.get("failed")):
        # Ansible prints only the diff of a task that changed something, and a drift report changes nothing.
        show_report(f"{prefix.rstrip()}\n" + "".join(map(diff_text, result["diff"])))
    if lines:
        show_report("\n".join(prefix + line for line in lines))


def without_unread_details(result: Result, task: Any, variables: Mapping[str, Any]) -> Result:
    """Ansible prints all of a failed result on one line. So what nothing can read afterwards is left out."""
    if not result.get("failed") or Display().verbosity or not is_for_people() or _may_be_read(task, variables):
        return result
    return {key: value for key, value in result.items() if key in _CAUSE}


def _may_be_read(task: Any, variables: Mapping[str, Any]) -> bool:
    """Tell whether the playbook can get at the result of this task once it has failed."""
    blocks = enclosing_blocks(task)
    if not blocks or any(block.rescue for block in blocks):  # a rescue gets ansible_failed_result
        return True
    if task.failed_when or task.changed_when or task.until:
        return True
    if not task.register:
        return False
    host_goes_on = task.ignore_errors or task.get_play().force_handlers or any(block.always for block in blocks)
    others_go_on = len(variables["ansible_play_batch"]) > 1  # and they have hostvars
    return bool(host_goes_on or (others_go_on and not _runs_only_our_tasks(variables)))


def _runs_only_our_tasks(variables: Mapping[str, Any]) -> bool:
    """None of our tasks reads the failure of another host. A playbook that imports one of ours might."""
    started = started_playbooks()
    if not started or variables.get("application_post_install_role"):
        return False
    return all(name.startswith("chartlayers.helm.") for name in started)
