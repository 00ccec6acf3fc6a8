"""Writes a host's objects to app_render_dir for the playbook `render`, and prints what became of each file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.text import one_line, table
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._offline.folder import UNCHANGED, HostFolder
from ..plugin_utils._offline.host import ask_about_host, require_controller
from ..plugin_utils._output import show_report


class ActionModule(Action):
    """The action runs the module itself, since a registered result would be copied for every later task."""

    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        # The task is in check mode to read what the preview left unwritten. Only --check keeps it from writing.
        folder = HostFolder(self.variables, bool(self.variables.raw["ansible_check_mode"]))
        if self._task.args["step"] == "start":
            folder.mark_incomplete()
            require_controller(self)
            return {}
        application = Application(self.variables)
        answer = ask_about_host(self, application, as_text=True)
        releases = {folder.file_of(each["namespace"], each["name"]): each for each in answer["releases"]}
        texts = {file: _text(each, answer["kube_version"]) for file, each in releases.items()}
        absent = [folder.file_of(*key) for key in answer["absent"]]
        results = folder.update(application.name, texts, absent, answer["is_whole"])
        self._show(folder, results, releases)
        self._warn_of_what_stays(folder, application.name)
        files = {str(folder.shown / file): result for file, result in results.items()}
        return {"changed": any(each != UNCHANGED for each in results.values()), "files": files}

    def _show(self, folder: HostFolder, results: Mapping[str, str], releases: Mapping[str, Any]) -> None:
        rows = [("FILE", "CHART", "OBJECTS", "RESULT")]
        for file, result in results.items():
            release = releases.get(file)
            about = (_chart(release), str(release["count"])) if release else ("", "")
            rows.append((str(folder.shown / file), *about, result))
        lines = table(rows) if results else ["There is no release to render."]
        lines += [one_line(f"{each['name']}: {note}") for each in releases.values() for note in each["notes"]]
        show_report("\n".join(f"[{self.variables.raw['inventory_hostname']}] {line}" for line in lines))

    def _warn_of_what_stays(self, folder: HostFolder, application: str) -> None:
        if files := folder.of_other_applications(application):
            self._display.warning(
                f"{folder.shown} also holds {', '.join(files)}, of another application than {application}. Delete "
                "what is no longer deployed, or give each application its own app_render_dir."
            )
        if hosts := folder.of_unknown_hosts():
            self._display.warning(
                f"{folder.shown} also holds {', '.join(hosts)}, which this inventory does not have. Delete the folder "
                "of a host that has left, or give each inventory its own app_render_dir."
            )


def _chart(release: Mapping[str, Any]) -> str:
    return f"{release['chart']}-{release['chart_version']}"


def _text(release: Mapping[str, Any], kube_version: str) -> str:
    """The comments belong to the first object, since conftest would test a document that holds only comments."""
    comments = [f"Chart {_chart(release)}, on Kubernetes {kube_version}.", *release["notes"]]
    return "".join(f"# {one_line(each)}\n" for each in comments) + str(release["text"])
