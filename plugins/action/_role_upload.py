"""Uploads the charts, and looks for what the variables name on the target.

The role calls it first, and again `after` each of the user's roles that run before Helm. The first call uploads, since
those roles may read and edit the charts, and the last one looks. In check mode, the last call does both.
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.own_roles import own_role
from ..plugin_utils._inventory.secrets import without_private_urls
from ..plugin_utils._upload import is_abandoned, pack, run_upload, signatures, this_run

_ROLES_AFTER = {None: ("pre_install", "override"), "pre_install": ("override",), "override": ()}
# A registered result would not outlive a role of the user's that deploys another application.
_FACT = "chartlayers_upload_checksums"


class ActionModule(Action):
    _VALID_ARGS = frozenset(("after",))

    def work(self) -> Result:
        application, after = Application(self.variables), self._task.args.get("after")
        last = not any(own_role(step, self.variables) for step in _ROLES_AFTER[after])
        upload = last if self._task.check_mode else after is None
        if not (upload or last):
            return {}
        folder = application.charts_folder
        options = {"owner": this_run(), "charts_folder": folder, **(self._questions(application) if last else {})}
        result = self._upload(options) if upload else run_upload(self, options)
        if abandoned := [stage for stage in result.pop("stages") if is_abandoned(stage)]:
            run_upload(self, {"finished_stages": abandoned})
        earlier = self.variables.raw.get("ansible_facts", {}).get(_FACT, {})
        if not last:
            self.add_facts({_FACT: {**earlier, folder: result["checksums"]}})
        elif not upload:
            result["checksums"].update(earlier.get(folder, {}))
        if last and own_role("override", self.variables):
            self._check_own_file(result["generated_missing"])
        return result

    def _questions(self, application: Application) -> dict[str, Any]:
        return {
            "generated": self.variables.target_path("app_helm_override_file"),
            "skip_generated": bool(self.variables.flag("app_skip_helm_override")),
            "release_files": [without_private_urls(x, self._task, self.variables) for x in application.release_files],
            "chart_names": application.chart_names,
        }

    def _upload(self, options: dict[str, Any]) -> Result:
        source = self.variables.controller_path("app_helm_charts_install_directory")
        if source is None:
            return run_upload(self, options)
        options["signatures"] = signatures(source)
        result = run_upload(self, options)
        if "wanted" in result:
            result = run_upload(self, {**options, "archive": self._send(source, result["wanted"])})
        return result

    def _send(self, source: Path, paths: list[str]) -> str:
        """Put an archive in Ansible's temporary folder on the target, which goes when the task ends."""
        shell = self._connection._shell
        folder = shell.tmpdir or self._make_tmp_path()
        archive: str = shell.join_path(folder, "charts.tgz")
        with tempfile.NamedTemporaryFile() as file:
            pack(source, paths, file)
            self._transfer_file(file.name, archive)
        self._fixup_perms2((folder, archive), execute=False)
        return archive

    def _check_own_file(self, missing: bool) -> None:
        role, path = self.variables.text("app_helm_override_role"), self.variables.text("app_helm_override_file")
        if self._task.check_mode:
            state = "does not exist yet, so its values are left out" if missing else "is used as it stands"
            self._display.warning(f'The override role "{role}" writes nothing in a preview: {path} {state}.')
        elif missing:
            raise Failure(
                f'The override role "{role}" did not write {path}. '
                "Make it write app_helm_override_file, or set app_skip_helm_override."
            )
