"""Checks the variables of the role `application`, and finds the host's folder, the charts and the user's roles."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..module_utils._ansible.controller import NOTES, with_notes
from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.host_files import warn_of_files_on_host
from ..plugin_utils._inventory.layers import layer_names
from ..plugin_utils._inventory.lock_file import LockFolders
from ..plugin_utils._inventory.machine import FACT, host_folder
from ..plugin_utils._inventory.override_files import list_variable, listed_files
from ..plugin_utils._inventory.own_roles import own_roles
from ..plugin_utils._inventory.reach import is_out_of_reach
from ..plugin_utils._inventory.spelling import check_spelling
from ..plugin_utils._inventory.vault import reachable, template_words
from ..plugin_utils._journal import Journal, Written

# The user's roles that have yet to run before Helm, by the last one that has run. A preview runs "none".
_ROLES_AFTER = {None: ("pre_install", "override"), "pre_install": ("override",), "override": (), "none": ()}


class ActionModule(Action):
    """The role calls it first, and again `after` each of the user's roles that run before Helm."""

    _VALID_ARGS = frozenset(("after",))

    def work(self) -> Result:
        is_away = is_out_of_reach(self._task, self.variables)
        if self._variables_use_facts():
            self._gather_facts(is_away)
        check_spelling("application", self._task, self.variables, self._display.warning)
        application = Application(self.variables)
        present = application.state == "present"
        roles = own_roles(self.variables) if present else {}
        if roles and not is_away:  # ONAP's playbook gathers facts, and roles written for it count on them
            self._gather_facts(is_away)
        self.add_facts(host_folder(self._task, self.variables))
        if "helm_overide_files" in self.variables.raw:
            ignored = "" if self.variables.is_default("helm_override_files") else " It is ignored, as both are set."
            message = f"helm_overide_files is the old spelling. Rename it to helm_override_files.{ignored}"
            self._display.warning(message)
        after = self._task.args.get("after")
        if present and "application_locking" not in self.variables.raw:
            self._check_lock()
        # An earlier use of the role may have failed after its upload.
        if after in (None, "none") and "application_upload" in self.variables.raw:
            Journal(self).note_reading()
        waiting = [step for step in _ROLES_AFTER[after] if step in roles]
        if present and not waiting:  # those roles may yet set the variables that the list uses
            listed_files(self.variables)
        if present and is_away:
            warn_of_files_on_host(self.variables, self._display.warning)
        if present and after in ("pre_install", "override"):
            self._refuse_other_charts(application.charts_folder)
        if not waiting and "override" in roles:
            self._adopt_own_file()
        skip = present and bool(self.variables.flag("app_skip_helm_override"))
        return {
            "present": present,
            "stack": application.is_stack,
            "upload": present and self._has_charts(),
            "roles": roles,
            "own_roles_next": bool(waiting),
            "own_roles_passed": after is not None,
            "skip_override": skip,
            "generate": present and not skip and "override" not in roles,
            "old_spelling": list_variable(self.variables) != "helm_override_files",
        }

    def _check_lock(self) -> None:
        """A damaged lock file stops the run before the upload."""
        folders = LockFolders(self.variables)
        if not folders.open():
            folders.warn_if_left_out(self._display.warning)

    def _has_charts(self) -> bool:
        self.variables.target_path("app_helm_charts_infra_directory")
        self.variables.target_path("app_helm_override_file")
        return self.variables.controller_path("app_helm_charts_install_directory") is not None

    def _refuse_other_charts(self, folder: str) -> None:
        """The journal takes any upload of this run for the right one, also that of the user's role."""
        source, written = self.variables.controller_path("app_helm_charts_install_directory"), Journal(self).get(folder)
        if source and written and written.source and Path(written.source).resolve() != source.resolve():
            raise Failure(
                f'Your role has replaced the charts in {folder} with those of "{written.source}". '
                "Give the application that it deploys another app_data_path."
            )

    def _adopt_own_file(self) -> None:
        """Guard the file that the user's role wrote, as override_file would have."""
        role, path = self.variables.text("app_helm_override_role"), self.variables.target_path("app_helm_override_file")
        journal = Journal(self)
        written = journal.get(path) or Written(path)
        if written.pending:
            return
        found = self.run_module("chartlayers.helm.override_list", with_notes({"generated": path}, checksum=True))[NOTES]
        if found["generated_missing"] and not self._task.check_mode:
            raise Failure(
                f'The override role "{role}" did not write {path}. '
                "Make it write app_helm_override_file, or set app_skip_helm_override."
            )
        if found["generated_missing"] or written.witness == [path, found["checksum"]]:
            return
        journal.note(replace(written, witness=(path, found["checksum"]), offered_key=None, origins={}))
        if self._task.check_mode:
            self._display.warning(
                f'The override role "{role}" writes nothing in a preview: {path} is used as it stands.'
            )

    def _variables_use_facts(self) -> bool:
        raw = self.variables.raw
        names = [*(name for name in raw if name.startswith(("app_", "helm_"))), *layer_names(self.variables)]
        for value in reachable([raw[name] for name in names], raw):
            words = template_words(value)
            if "ansible_facts" in words and FACT not in words:
                return True
            if any(word.startswith("ansible_") and word not in raw for word in words):
                return True
        return False

    def _gather_facts(self, is_away: bool) -> None:
        """The controller's facts must not pass for those of a host that `is_away`."""
        if self.variables.raw.get("ansible_facts", {}).get("module_setup"):
            return
        if is_away:
            self._display.warning(
                f"The variables of {self.variables.raw['inventory_hostname']} seem to use its facts, which this "
                "playbook does not gather. Set those values in the inventory, or use a fact cache."
            )
        else:
            self.run_module("ansible.builtin.setup", {})
