"""Runs the linters and pytest from the development environment."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .layout import DEV, ROOT, VENV

_DOCS_OPTIONS = ("--plugin-docs", "--skip-rstcheck", "--validate-collection-refs", "self")


def lint() -> int:
    """Runs every linter, also after one has failed."""
    statuses = {
        "ruff check": _run("ruff", "check"),
        "ruff format": _run("ruff", "format", "--check"),
        "mypy": _run("mypy"),
        "ansible-lint": _run("ansible-lint"),
        "antsibull-docs": _lint_reference(),
    }
    failed = [name for name, status in statuses.items() if status]
    print(f"Failed: {', '.join(failed)}" if failed else "The linters passed.", file=sys.stderr)
    return int(bool(failed))


def pytest(arguments: list[str]) -> int:
    return _run("pytest", "--numprocesses=2", "--dist=worksteal", *arguments)


def _lint_reference() -> int:
    # antsibull-docs copies the folder that it is given, so it gets what ships and not a checkout with .dev/ in it.
    with tempfile.TemporaryDirectory() as folder:
        installed = Path(folder, "ansible_collections", "chartlayers", "helm")
        install = ("collection", "install", str(ROOT), "--force", "--offline", "--collections-path", folder)
        return _run("ansible-galaxy", *install, collections=Path(folder)) or _run(
            "antsibull-docs", "lint-collection-docs", *_DOCS_OPTIONS, str(installed), collections=Path(folder)
        )


def _run(program: str, *arguments: str, collections: Path = DEV) -> int:
    print("$", program, *arguments, flush=True)
    env = {
        **os.environ,
        "PATH": f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": str(collections),
    }
    return subprocess.run([VENV / "bin" / program, *arguments], cwd=ROOT, env=env, check=False).returncode
