"""Keeps a host's files in app_render_dir, on the controller. A file's first line says whether it is ours."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base.errors import Failure
from ...module_utils._base.text import one_line
from ...module_utils._files.files import replace_file, writing_in
from ...module_utils._model.merge import digest
from .._inventory.variables import Variables

WRITTEN, UNCHANGED, REMOVED = "written", "unchanged", "removed"
# The line names the file itself, so that a user's copy of one of ours is not ours.
_HEADING = "# {file}: rendered by chartlayers.helm for the application {application}. Edits are lost.\n"
_OURS = re.compile(r"# (\S+): rendered by chartlayers\.helm for the application (.*)\. Edits are lost\.\s*")
_INCOMPLETE = b"""# The playbook chartlayers.helm.render failed for this host, or has not ended yet.
# The files beside this one are missing or out of date. A run that succeeds removes this file.
incomplete: true
"""


class HostFolder:
    def __init__(self, variables: Variables, check_mode: bool) -> None:
        self._variables, self._check_mode = variables, check_mode
        self.shown = Path(variables.text("app_render_dir") or "rendered")
        self._root = Path(os.path.expanduser(self.shown)).absolute()
        self._host = _folder_name(variables.raw["inventory_hostname"])
        only = variables.get("app_only")
        # A run of other releases must not clear the mark that this one leaves.
        self._mark = (
            self._root / self._host / ("INCOMPLETE.yaml" if only is None else f"INCOMPLETE-{digest(only)[:8]}.yaml")
        )

    def file_of(self, namespace: str, name: str) -> str:
        return f"{self._host}/{namespace}/{name}.yaml"

    def mark_incomplete(self) -> None:
        """The mark is no Kubernetes object, so kubeconform and kubectl refuse the folder while it is there."""
        if not self._check_mode:
            self._write(self._mark, _INCOMPLETE)

    def update(
        self, application: str, texts: Mapping[str, str], absent: Collection[str], is_whole: bool
    ) -> dict[str, str]:
        """Return what became of each file. Unless the run `is_whole`, only the `absent` releases are gone."""
        application = one_line(application)
        if foreign := [file for file in texts if os.path.lexists(self._root / file) and self._owner(file) is None]:
            raise Failure(
                f"These files in {self.shown} were not written by this playbook, and would be replaced: "
                f"{', '.join(foreign)}. Move them, or choose another app_render_dir."
            )
        gone = [x for x in self._files_of(self._host) if x not in texts and (is_whole or x in absent)]
        results = {file: REMOVED for file in gone if self._owner(file) == application}
        contents = {x: (_HEADING.format(file=x, application=application) + text).encode() for x, text in texts.items()}
        results.update((x, UNCHANGED if self._holds(x, content) else WRITTEN) for x, content in contents.items())
        if not self._check_mode:
            self._apply(results, contents, is_whole)
        return dict(sorted(results.items()))

    def of_other_applications(self, application: str) -> list[str]:
        owners = {file: self._owner(file) for file in self._files_of(self._host)}
        return [file for file, owner in owners.items() if owner not in (None, one_line(application))]

    def of_unknown_hosts(self) -> list[str]:
        """Such a host may have left, or may be in another inventory that shares the folder."""
        known = {self._host, *map(_folder_name, self._variables.raw["groups"]["all"])}
        others = sorted({each.name for each in self._root.glob("*")} - known)
        return [host for host in others if any(map(self._owner, self._files_of(host)))]

    def _apply(self, results: Mapping[str, str], contents: Mapping[str, bytes], is_whole: bool) -> None:
        for file, result in results.items():
            if result == WRITTEN:
                self._write(self._root / file, contents[file])
        marks = list(self._mark.parent.glob("INCOMPLETE*.yaml")) if is_whole else [self._mark]
        removed = [self._root / file for file, result in results.items() if result == REMOVED]
        for path in (*removed, *(each for each in marks if each.is_file() and each.read_bytes() == _INCOMPLETE)):
            with writing_in(path.parent):
                path.unlink(missing_ok=True)
            with suppress(OSError):  # it still holds something
                path.parent.rmdir()

    def _write(self, path: Path, content: bytes) -> None:
        try:
            with writing_in(path.parent):
                replace_file(path, io.BytesIO(content), 0o644)
        except Failure:
            raise Failure(f'"{path}" cannot be written. Set app_render_dir to a folder that you may write.') from None

    def _files_of(self, host: str) -> list[str]:
        return sorted(str(each.relative_to(self._root)) for each in (self._root / host).glob("*/*.yaml"))

    def _owner(self, file: str) -> str | None:
        """Return the application that the file was rendered for, or None if it is the user's."""
        path = self._root / file
        if path.is_symlink() or not path.is_file():
            return None
        with suppress(OSError), path.open(encoding="utf-8", errors="replace") as lines:
            found = _OURS.fullmatch(lines.readline(4096))
            return found[2] if found and found[1] == file else None
        return None

    def _holds(self, file: str, content: bytes) -> bool:
        path = self._root / file
        return path.is_file() and path.read_bytes() == content


def _folder_name(host: object) -> str:
    return quote(str(host), safe="@:+=,")
