"""Runs the linters and pytest from the development environment."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .layout import DEV, ROOT, VENV
from .provision import NEWEST_PYTHON

_DOCS_OPTIONS = ("--plugin-docs", "--skip-rstcheck", "--validate-collection-refs", "self")
# The other sanity tests download their own tools.
_SANITY_TESTS = (
    *("compile", "empty-init", "ignores", "line-endings", "no-assert", "no-get-exception"),
    *("no-illegal-filenames", "no-smart-quotes", "replace-urlopen", "shebang", "symlinks", "use-argspec-type-path"),
    "use-compat-six",
)


def lint() -> int:
    """Runs every linter, also after one has failed."""
    statuses = {
        "ruff check": _run("ruff", "check"),
        "ruff format": _run("ruff", "format", "--check"),
        "mypy": _run("mypy"),
        "import-linter": _run("lint-imports", "--no-cache"),
        "ansible-lint": _run("ansible-lint"),
        **_lint_installed(),
    }
    failed = [name for name, status in statuses.items() if status]
    print(f"Failed: {', '.join(failed)}" if failed else "The linters passed.", file=sys.stderr)
    return int(bool(failed))


def pytest(arguments: list[str]) -> int:
    """Tests often wait, so it takes three workers to keep two cores busy."""
    return _run("pytest", "--numprocesses=3", "--dist=worksteal", *arguments)


def _lint_installed() -> dict[str, int]:
    """These tools get a copy of what ships. antsibull-docs would copy .dev/, and ansible-test refuses a link."""
    with tempfile.TemporaryDirectory() as folder:
        collections, installed = Path(folder), Path(folder, "ansible_collections", "chartlayers", "helm")
        install = ("collection", "install", str(ROOT), "--force", "--offline", "--collections-path", folder)
        if status := _run("ansible-galaxy", *install, collections=collections):
            return {"ansible-galaxy": status}
        reference = ("lint-collection-docs", *_DOCS_OPTIONS, str(installed))
        sanity = ("sanity", "--local", f"--python={NEWEST_PYTHON}", *(f"--test={name}" for name in _SANITY_TESTS))
        in_copy = partial(_run, collections=collections, folder=installed)
        return {
            "antsibull-docs": _run("antsibull-docs", *reference, collections=collections),
            "validate-modules": in_copy("python", str(ROOT / "tools/validate_modules.py")),
            # It keeps an environment in HOME, which breaks once the checkout that made it is gone.
            "ansible-test": in_copy("ansible-test", *sanity, HOME=str(DEV)),
        }


def _run(program: str, *arguments: str, collections: Path = DEV, folder: Path = ROOT, **variables: str) -> int:
    print("$", program, *arguments, flush=True)
    env = {
        **os.environ,
        "PATH": f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": str(collections),
        "PYTHONPATH": str(collections),
        **variables,
    }
    return subprocess.run([VENV / "bin" / program, *arguments], cwd=folder, env=env, check=False).returncode
