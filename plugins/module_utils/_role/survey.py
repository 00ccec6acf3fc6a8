"""All that the role `application` does on the target before Helm, in one module run, because each run is slow."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from .._umbrella.tree import has_chart
from .checksums import checksum
from .file_list import FileList
from .files import writing_in
from .generated import MODE, GeneratedFile
from .stage import Stage, sweep
from .upload import RECORD, Upload

OPTIONS: dict[str, dict[str, Any]] = {
    "owner": {"type": "str"},
    "finished_stages": {"type": "list", "elements": "str", "default": []},
    "charts_folder": {"type": "str"},
    "signatures": {"type": "dict"},
    "archive": {"type": "str"},
    "generated": {"type": "str"},
    "skip_generated": {"type": "bool", "default": False},
    "layers": {"type": "list", "elements": "dict"},
    "secret_keys": {"type": "list", "elements": "list", "default": [], "no_log": False},
    "file_lists": {"type": "list", "elements": "dict"},
    "chart_names": {"type": "list", "elements": "str", "default": []},
}


class Survey:
    """In check mode, whatever would be written goes to a stage."""

    def __init__(self, options: Mapping[str, Any], check_mode: bool, diff: bool) -> None:
        self._options, self._check_mode, self._diff = options, check_mode, diff
        self._stage = Stage(options["owner"])
        self._result: dict[str, Any] = {"changed": False, "diff": [], "checksums": {}}
        self._result["stages"] = sweep(options["finished_stages"])

    def run(self) -> dict[str, Any]:
        try:
            if self._upload() and self._options["file_lists"]:
                self._generate()
                self._look_around()
        except BaseException:
            sweep([self._stage.root])
            raise
        return {**self._result, "stage": self._stage.root, "staged": self._stage.originals}

    def _destination(self, path: str) -> str:
        self._result["changed"] = True
        return self._stage.add(path) if self._check_mode else path

    def _upload(self) -> bool:
        """False if the controller must first send the files that are returned as wanted."""
        folder, archive = self._options["charts_folder"], self._options["archive"]
        if not self._options["signatures"]:
            return True
        lock = os.path.isdir(folder) or (archive and not self._check_mode)
        with writing_in(Path(folder)) if lock else nullcontext():
            upload = Upload(folder, self._options["signatures"])
            if upload.wanted and not archive:
                self._result["wanted"] = upload.wanted
                return False
            if upload.wanted or upload.stale:
                upload.apply(self._destination(folder), archive)
                summary = f"{folder}: {len(upload.wanted)} files to upload, {len(upload.stale)} to remove\n"
                self._result["diff"].append({"prepared": summary})
            elif not self._check_mode:
                upload.record_equal_files(folder)
            self._note_checksum(os.path.join(folder, RECORD))
        return True

    def _note_checksum(self, path: str) -> None:
        path = self._stage.path(path)
        if os.path.isfile(path):
            self._result["checksums"][path] = checksum(Path(path).read_bytes())

    def _generate(self) -> None:
        path = self._options["generated"]
        if self._options["layers"] is None:
            if not self._options["skip_generated"]:
                self._note_checksum(path)
            return
        file = GeneratedFile(path, self._options["layers"], self._options["secret_keys"])
        if file.changed:
            file.write(self._destination(path))
            self._result["diff"] += [file.diff()] if self._diff else []
        elif os.stat(path).st_mode & 0o777 != MODE:
            file.write(self._destination(path))
        self._result["checksums"][self._stage.path(path)] = file.checksum

    def _look_around(self) -> None:
        generated, skip = self._options["generated"], self._options["skip_generated"]
        missing = not skip and not os.path.isfile(self._stage.path(generated))
        files = FileList(generated, skip, self._stage.path)
        first, *others = self._options["file_lists"]
        lists = [(files.expand if missing else files.compose)(first["files"], first["option"])]
        lists += [files.expand(other["files"], other["option"]) for other in others]
        tree = self._stage.path(self._options["charts_folder"])
        charts = [name for name in self._options["chart_names"] if os.path.isdir(tree) and has_chart(tree, name)]
        self._result.update(lists=lists, charts=charts, generated_missing=missing, deploy_plugin=_has_deploy_plugin())


def _has_deploy_plugin() -> bool:
    """By Helm's rules for Linux. Asking Helm costs a process."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    home = os.environ.get("HELM_DATA_HOME") or os.path.join(data, "helm")
    folders = os.environ.get("HELM_PLUGINS") or os.path.join(home, "plugins")
    return any(os.path.isfile(os.path.join(folder, "deploy", "deploy.sh")) for folder in folders.split(os.pathsep))
