"""Prints a host's plan, writes it to app_plan_dir as JSON and Markdown, and fails as app_plan_fail_on says."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure, combined
from ..module_utils._files.files import replace_file, writing_in
from ..plugin_utils._action import Action, Result
from ..plugin_utils._output import show_report
from ..plugin_utils._plans.folder import plan_file
from ..plugin_utils._plans.page import failure_page, plan_page, plan_text
from ..plugin_utils._plans.rivals import claims_of, rival_claims

# What the playbook's steps register, in their order.
_PLANS = ("app_release_plan", "app_stack_plan")
_RESULTS = ("application_plan", "application_upload", "application_override", "application_survey", *_PLANS)
_CONDITIONS: dict[str, Callable[[Mapping[str, Any]], Any]] = {
    "changes": lambda release: release["action"] != "none",
    "drift": lambda release: release["drift"],
    "deletes": lambda release: release["deletes"] or release["action"] == "uninstall",
    "findings": lambda release: release["findings"],
}


class ActionModule(Action):
    """Results are read from the variables, since Ansible could take a chart's text in an argument for a template."""

    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        return self._start() if self._task.args["step"] == "start" else self._end()

    def _start(self) -> Result:
        """An earlier plan must not pass for this one, however this run ends."""
        for suffix in (".json", ".md"):
            path = plan_file(self.variables, suffix)
            with writing_in(path.parent):
                path.unlink(missing_ok=True)
        self._conditions()
        return {}

    def _end(self) -> Result:
        """The task that failed has printed its error, so here it is only written down."""
        results = [self.variables.raw[name] for name in _RESULTS if name in self.variables.raw]
        if failure := next((each for each in results if each.get("failed")), None):
            return {"files": [str(self._write(".md", failure_page(self._host, str(failure.get("msg")))))]}
        plan = json.loads(json.dumps(next(each["plan"] for each in results if "plan" in each)))
        if claims_of(plan) and (problems := list(rival_claims(plan, self._plans_of_others()))):
            refusal = combined(problems)
            self._write(".md", failure_page(self._host, str(refusal)))
            raise refusal
        texts = {".json": json.dumps(plan, indent=1) + "\n", ".md": plan_page(self._host, plan)}
        files = [self._write(suffix, text) for suffix, text in texts.items()]
        show_report(f"Plan for {self._host}\n\n{plan_text(plan)}")
        if met := [name for name in self._conditions() if any(map(_CONDITIONS[name], plan["releases"]))]:
            raise Failure(f"The plan has {' and '.join(met)}, which app_plan_fail_on lists. See {files[1]}.")
        return {"files": list(map(str, files))}

    def _plans_of_others(self) -> dict[str, Any]:
        """Ansible starts this task when every host has ended the tasks before it."""
        raw, plans = self.variables.raw, {}
        for host in raw["ansible_play_hosts_all"]:
            if host != self._host:
                theirs = raw["hostvars"][host]
                for result in (theirs.get(name) or {} for name in _PLANS):
                    if "plan" in result:
                        plans[host] = result["plan"]
        return plans

    @property
    def _host(self) -> str:
        return str(self.variables.raw["inventory_hostname"])

    def _conditions(self) -> list[str]:
        given = self.variables.get("app_plan_fail_on") or []
        names = re.findall(r"[^\s,\[\]'\"]+", str(given).lower())  # -e gives a text, also for a list
        if unknown := set(names) - _CONDITIONS.keys():
            raise Failure(f'app_plan_fail_on holds "{min(unknown)}". Choose from: {", ".join(_CONDITIONS)}.')
        return names

    def _write(self, suffix: str, text: str) -> Path:
        path = plan_file(self.variables, suffix)
        with writing_in(path.parent):
            replace_file(path, io.BytesIO(text.encode(errors="replace")), 0o600)
        return path
