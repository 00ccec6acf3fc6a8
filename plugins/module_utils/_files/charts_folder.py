"""Brings the target's folder of charts up to date, and looks for what the role's variables name there."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from .chart_tree import has_chart
from .checksums import checksum
from .file_list import FileList
from .files import writing_in
from .git import create_ignored
from .stage import Stage, sweep
from .upload import RECORD, Upload

Options = Mapping[str, Any]


def update_charts_folder(options: Options, check_mode: bool, _diff: bool) -> dict[str, Any]:
    """In check mode, whatever would be written goes to a new stage."""
    result: dict[str, Any] = {"changed": False, "checksums": {}, "stages": sweep(options["finished_stages"])}
    stage = Stage.create(options["owner"]) if check_mode and options["charts_folder"] else Stage(None)
    try:
        if options["signatures"]:
            result.update(_upload(options, stage))
        if options["generated"] and "wanted" not in result:
            result.update(_look(options, stage))
            if not options["skip_generated"]:
                result["checksums"].update(_checksum_of(options["generated"], stage))
        if "wanted" not in result:
            result["stage"] = stage.root or None
    finally:
        if "stage" not in result:
            sweep([stage.root])
    return result


def _upload(options: Options, stage: Stage) -> dict[str, Any]:
    """Apply the archive. Without one, return as `wanted` the files that the controller must send first."""
    folder, archive, result = options["charts_folder"], options["archive"], {}
    if archive and not stage.root:
        create_ignored(Path(folder))
    with writing_in(Path(folder)) if os.path.isdir(folder) or (archive and not stage.root) else nullcontext():
        upload = Upload(folder, options["signatures"])
        if upload.wanted and not archive:
            return {"wanted": upload.wanted}
        if upload.wanted or upload.stale:
            upload.apply(stage.add(folder) if stage.root else folder, archive)
            summary = f"{folder}: {len(upload.wanted)} files to upload, {len(upload.stale)} to remove\n"
            result = {"changed": True, "diff": [{"prepared": summary}]}
        elif not stage.root:
            upload.record_equal_files(folder)
        return {**result, "checksums": _checksum_of(os.path.join(folder, RECORD), stage)}


def _look(options: Options, stage: Stage) -> dict[str, Any]:
    files, tree = FileList(options["generated"], options["skip_generated"], stage), stage.path(options["charts_folder"])
    return {
        "release_files": [
            files.expand(entries, f"app_releases[{index}].override_files")
            for index, entries in enumerate(options["release_files"])
        ],
        "charts": [name for name in options["chart_names"] if os.path.isdir(tree) and has_chart(tree, name)],
        "generated_missing": not os.path.isfile(stage.path(options["generated"])),
        "deploy_plugin": _has_deploy_plugin(),
    }


def _checksum_of(path: str, stage: Stage) -> dict[str, str]:
    file = Path(stage.path(path))
    return {path: checksum(file.read_bytes())} if file.is_file() else {}


def _has_deploy_plugin() -> bool:
    """Follow Helm's rules for its folders, since asking Helm costs a process."""
    usual = "~/Library" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual)
    home = os.environ.get("HELM_DATA_HOME") or os.path.join(data, "helm")
    folders = os.environ.get("HELM_PLUGINS") or os.path.join(home, "plugins")
    return any(os.path.isfile(os.path.join(folder, "deploy", "deploy.sh")) for folder in folders.split(os.pathsep))
