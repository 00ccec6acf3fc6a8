"""Keeps what we write out of the user's commits. The generated file holds decrypted vault values."""

from __future__ import annotations

import re
from pathlib import Path

from .files import writing_in

EVERYTHING = "# Created by chartlayers.helm. This folder may hold decrypted secrets.\n*\n"


def create_ignored(folder: Path) -> None:
    """Create the folder if it is missing. The highest folder that is new gets a .gitignore for all in it."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    if missing:
        with writing_in(missing[-1]):
            (missing[-1] / ".gitignore").write_text(EVERYTHING)


def was_created_by_us(folder: Path) -> bool:
    return _rules(folder) == EVERYTHING


def ignore_in_checkout(file: Path) -> None:
    """Name the file in the .gitignore beside it, if it lies in a checkout and in no folder that we created."""
    for folder in file.parents:
        if was_created_by_us(folder):
            return
        if (folder / ".git").exists():
            break
    else:
        return
    rule = "/" + re.sub(r"([\\*?\[ ])", r"\\\1", file.name)
    with writing_in(file.parent):
        rules = _rules(file.parent)
        if not {rule, "*"} & set(rules.splitlines()):
            start = "\n" if rules and not rules.endswith("\n") else ""
            with (file.parent / ".gitignore").open("a", encoding="utf-8") as ignored:
                ignored.write(f"{start}{rule}\n")


def _rules(folder: Path) -> str:
    try:
        return (folder / ".gitignore").read_text(encoding="utf-8", errors="replace")
    except OSError:  # git takes a file that it cannot read for an empty one, too
        return ""
