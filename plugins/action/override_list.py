"""Runs override_list, finds the files that lie on the controller, and sets the list as set_fact would."""

from __future__ import annotations

import os
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ..module_utils._ansible.controller import NOTES, with_notes
from ..modules.override_list import OPTIONS
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import for_target
from ..plugin_utils._compat import set_variable
from ..plugin_utils._inventory.controller_files import controller_paths, with_controller_files
from ..plugin_utils._inventory.origins import variable_behind
from ..plugin_utils._inventory.secrets import without_private_urls
from ..plugin_utils._journal import Journal, Written
from ..plugin_utils._output import show_report


class ActionModule(Action):
    def work(self) -> Result:
        journal, options = Journal(self), dict(self._task.args)
        label = variable_behind("files", self._task, self.variables) or "files"
        entries = []
        if isinstance(options.get("files"), (list, str)):
            entries = options["files"] = self._entries(check_type_list(options["files"]), label, journal)
        pending = [for_target(self, each, names_only=True) for each in journal.about(options) if each.pending]
        result = self.run_module("chartlayers.helm.override_list", with_notes(options, label=label, written=pending))
        for path in controller_paths(entries):
            journal.note(Written(path, on_controller=True))
        if result.pop(NOTES)["generated_missing"] and self._task.check_mode:
            path = os.path.normpath(options["generated"])
            journal.note(Written(path, pending={"layers": [], "secret_keys": []}))
            self._display.warning(
                f"{path} does not exist yet. Until override_file writes it, this preview has none of its values."
            )
        set_variable(self, options.get("fact") or OPTIONS["fact"]["default"], result["files"])
        if not self._task.no_log:
            self._show(result["shown"])
        return result

    def _entries(self, given: list[Any], label: str, journal: Journal) -> list[Any]:
        uploads = {each.path: each.source for each in journal.entries() if each.source}
        entries = without_private_urls(given, self._task, self.variables)
        return with_controller_files(entries, label, self.variables, uploads)

    def _show(self, files: list[str]) -> None:
        lines = ["Override files, lowest first:", *(f"  {each}" for each in files)] if files else ["No override files"]
        show_report("\n".join(f"[{self.variables.raw['inventory_hostname']}] {line}" for line in lines))
