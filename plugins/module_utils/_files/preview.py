"""Writes what check mode left unwritten into the run's private folder, so that a preview reads what the run will."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.text import with_texts
from .._base.user_files import Files, Witness
from .._base.workspace import Workspace
from .upload import Changes

_PREFIX = "preview-"


def files_after(
    written: Sequence[Mapping[str, Any]], workspace: Workspace, generate: Callable[..., bytes] | None = None
) -> Files:
    """`written` is what the controller's journal says about the earlier tasks.

    `generate` gives the text of a generated file. A module that needs only the names of files leaves it out.
    """
    witnesses = {each["path"]: Witness(*each["witness"]) for each in written if each["witness"]}
    pending = {each["path"]: each["pending"] for each in written if each["pending"]}
    withheld = [each["path"] for each in written if each.get("withheld")]
    if not pending:
        return Files(witnesses, withheld=withheld)
    root = tempfile.mkdtemp(prefix=_PREFIX, dir=workspace.root)
    for path, change in sorted({os.path.realpath(path): each for path, each in pending.items()}.items()):
        copy = Path(root + path)  # a folder comes before what is in it
        if "archive" in change:
            _upload_to_copy(Path(path), copy, Changes(change["wanted"], change["stale"]), change["archive"])
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        if "removed" not in change:
            copy.write_bytes(generate(change["layers"], change["secret_keys"]) if generate else b"")
    return Files(witnesses, pending.keys(), root, withheld)


def _upload_to_copy(folder: Path, copy: Path, changes: Changes, archive: str | None) -> None:
    """Without an archive, the files have only their names."""
    if folder.is_dir() and not copy.exists():
        # Links are followed, or writes would pass through them.
        shutil.copytree(folder, copy, ignore_dangling_symlinks=True)
        for each, _, _ in os.walk(copy):
            os.chmod(each, 0o700)  # the copy of a read-only folder could not be removed
    copy.mkdir(parents=True, exist_ok=True)
    changes.remove_stale(copy)
    if archive:
        changes.unpack(copy, archive)
        return
    for path in changes.wanted:
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).touch()


def with_original_paths(value: Any, workspace: Workspace) -> Any:
    """Returns a result, or a part of one, that names the user's files in place of a preview's copies."""
    roots = "|".join(re.escape(str(each)) for each in workspace.root.glob(f"{_PREFIX}*"))
    return with_texts(value, lambda text: re.sub(roots, "", text)) if roots else value
