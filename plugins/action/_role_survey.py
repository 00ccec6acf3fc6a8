"""Uploads the charts (option `upload`), then writes the override file and composes the list (option `compose`)."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from ..module_utils._errors import Failure
from ..plugin_utils._role import charts
from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.application import Application
from ..plugin_utils._role.hooks import custom_role
from ..plugin_utils._role.layers import file_options, inventory_layers
from ..plugin_utils._role.masking import without_stage
from ..plugin_utils._role.previews import is_abandoned, this_run
from ..plugin_utils._role.target import on_target


class ActionModule(Action):
    _VALID_ARGS = frozenset(("upload", "compose"))

    def work(self) -> Result:
        application = Application(self.variables)
        compose = self._task.args.get("compose", True)
        options = {"owner": this_run(), "charts_folder": application.charts_folder}
        survey = self._survey({**options, **(self._composition(application) if compose else {})})
        abandoned = [stage for stage in survey.pop("stages") if is_abandoned(stage)]
        if abandoned:
            on_target(self, {"finished_stages": abandoned})
        if not self._task.args.get("upload", True):
            survey["checksums"].update(self.variables.raw["application_upload"]["checksums"])
        if compose:
            survey["files"] = without_stage(survey["lists"][0], survey["stage"])
            self.set_variable("app_helm_final_override_files", survey["files"])
            self._comment_on_custom_file(survey["generated_missing"])
        return survey

    def _composition(self, application: Application) -> dict[str, Any]:
        skip = bool(self.variables.flag("app_skip_helm_override"))
        ours = not skip and not custom_role("override", self.variables)
        return {
            "generated": self.variables.target_path("app_helm_override_file"),
            "skip_generated": skip,
            "file_lists": application.file_lists,
            "chart_names": application.chart_names,
            **(file_options(inventory_layers(self.variables)) if ours else {}),
        }

    def _survey(self, options: dict[str, Any]) -> Result:
        upload = self._task.args.get("upload", True)
        source = self.variables.controller_path("app_helm_charts_install_directory") if upload else None
        if source is None:
            return on_target(self, options)
        options["signatures"] = charts.signatures(source)
        survey = on_target(self, options)
        if "wanted" in survey:
            survey = on_target(self, {**options, "archive": self._send(source, survey["wanted"])})
        return survey

    def _send(self, source: Path, paths: list[str]) -> str:
        """Ansible removes its temporary folder on the target when the task ends."""
        shell = self._connection._shell
        folder = shell.tmpdir or self._make_tmp_path()
        archive: str = shell.join_path(folder, "charts.tgz")
        with tempfile.NamedTemporaryFile() as file:
            charts.pack(source, paths, file)
            self._transfer_file(file.name, archive)
        self._fixup_perms2((folder, archive), execute=False)
        return archive

    def _comment_on_custom_file(self, missing: bool) -> None:
        if not custom_role("override", self.variables):
            return
        role, path = self.variables.text("app_helm_override_role"), self.variables.text("app_helm_override_file")
        if self._task.check_mode:
            state = "does not exist yet, so its values are left out" if missing else "is used as it stands"
            self.warn(f'The override role "{role}" writes nothing in a preview: {path} {state}.')
        elif missing:
            raise Failure(
                f'The override role "{role}" did not write {path}. '
                "Make it write app_helm_override_file, or set app_skip_helm_override."
            )
