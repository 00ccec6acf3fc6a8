"""Copies the project's files out of the checkout, and runs the programs that publish them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .layout import ROOT


def copy_files(folder: Path, *which: str) -> Path:
    """Copies what `git ls-files` lists with these flags. A run of an example leaves decrypted values beside them."""
    listed = subprocess.check_output(["git", "ls-files", "-z", *which], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def run(*command: str | Path, folder: Path) -> None:
    """Runs a program of this environment in `folder`, whose collections it finds. A failure ends this process."""
    programs = Path(sys.executable).parent
    env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "ANSIBLE_COLLECTIONS_PATH": str(folder)}
    env.pop("PYTHONPATH", None)  # it leads to the checkout's collection
    if subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"{command[0]} failed.")
