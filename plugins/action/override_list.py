"""Runs override_list, finds the controller's files, renders the templates, and sets the list as set_fact would."""

from __future__ import annotations

import os
from itertools import chain, count
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ..module_utils._ansible.controller import NOTES, with_notes
from ..module_utils._files.file_list import ON_CONTROLLER
from ..modules.override_list import OPTIONS
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import for_target
from ..plugin_utils._compat import set_variable
from ..plugin_utils._inventory.controller_files import controller_paths, rendered_file, with_controller_files
from ..plugin_utils._inventory.origins import variable_behind
from ..plugin_utils._inventory.render import Renderer
from ..plugin_utils._inventory.secrets import secrets_among, task_secrets
from ..plugin_utils._inventory.written import WrittenValues
from ..plugin_utils._journal import Journal, Written, named_in
from ..plugin_utils._output import show_report
from ..plugin_utils._private_urls import with_placeholders


class ActionModule(Action):
    def work(self) -> Result:
        journal, options = Journal(self), dict(self._task.args)
        # Before ansible-core 2.19, an omitted item of a list is still in it.
        given = Renderer(None, self.variables.raw).render("files", options.get("files"))
        label = variable_behind("files", given, self._task, self.variables) or "files"
        if isinstance(given, (list, str)):
            options["files"] = self._entries(check_type_list(given), label, journal)
        # A generated file that no entry may stand for cannot change the list, so it is not held to its witness here.
        entries = journal.entries()
        listed = named_in({"files": options.get("files")}, entries)
        unlisted = [each for each in named_in(options, entries) if each.witness and each not in listed]
        seen = [each for each in entries if each.pending or each not in unlisted]
        written = for_target(self, seen, seen, names_only=True)
        result = self.run_module("chartlayers.helm.override_list", with_notes(options, label=label, written=written))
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
        entries = with_placeholders(given, lambda: task_secrets(self._task, self.variables))
        entries = with_controller_files(entries, label, self.variables, uploads)
        names = {path: self._note(path, journal) for path in dict.fromkeys(controller_paths(entries))}
        for entry in entries:
            if paths := controller_paths([entry]):
                entry[ON_CONTROLLER] = [names[path] for path in paths]
        return entries

    def _note(self, path: str, journal: Journal) -> str:
        """Return the name by which later tasks find the controller's file. Each text of a template has its own."""
        if not path.endswith(".j2"):
            journal.note(Written(path, on_controller=True))
            return path
        task, variables = self._task, self.variables
        rendered = rendered_file(path, variables)
        taken = {each.path for each in journal.entries() if each.rendered and each.rendered != rendered}
        numbered = (f"{path.removesuffix('.j2')}#{number}.j2" for number in count(2))
        name = next(each for each in chain([path], numbered) if each not in taken)
        spellings = WrittenValues(task, variables, self._loader).of_template(path, rendered["content"])
        written = Written(
            name,
            on_controller=True,
            rendered=rendered,
            secrets=secrets_among(task_secrets(task, variables), rendered),
            spellings=[each._replace(layer=name) for each in spellings],
        )
        journal.note(written)
        return name

    def _show(self, files: list[str]) -> None:
        lines = ["Override files, lowest first:", *(f"  {each}" for each in files)] if files else ["No override files"]
        show_report("\n".join(f"[{self.variables.raw['inventory_hostname']}] {line}" for line in lines))
