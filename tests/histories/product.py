"""Runs the collection's public modules. They are imported once, and each run is a fork."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import select
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

Result = dict[str, Any]
_MODULES = "ansible_collections.chartlayers.helm.plugins.modules"


def load(collection: Path, folder: Path) -> None:
    """Imports the modules of the checkout `collection`, through a link under `folder`."""
    link = folder / "ansible_collections" / "chartlayers" / "helm"
    link.parent.mkdir(parents=True)
    link.symlink_to(collection.resolve())
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    for name in ("helm_install", "helm_stack"):
        if not str(_module(name).__file__).startswith(str(link)):
            raise SystemExit(f"{collection} has no module {name}. Give --collection the root of a checkout.")


def has(name: str) -> bool:
    return importlib.util.find_spec(f"{_MODULES}.{name}") is not None


def lists_deletes() -> bool:
    """Version 1.0.0 has neither `deletes` nor `protect_data`."""
    return "\ndeletes:" in _module("helm_install").RETURN


def validates() -> bool:
    """Version 1.0.0 has neither `server_validation` nor `diff_detail`."""
    return "server_validation" in _module("helm_install").OPTIONS


def run(name: str, arguments: Result, environment: Mapping[str, str], meanwhile: Callable[[], None]) -> Result:
    """Returns the module's result. If it gave none, `crashed` holds what it printed."""
    folder = Path(environment["HOME"])
    (folder / "arguments.json").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
    ended, alive = os.pipe()
    pid = os.fork()
    if not pid:
        _become(_module(name), folder, environment)
    os.close(alive)
    while not select.select([ended], [], [], 0.5)[0]:
        meanwhile()
    os.close(ended)
    os.waitpid(pid, 0)
    try:
        return dict(json.loads((folder / "stdout").read_text()))
    except ValueError:
        return {"failed": True, "crashed": (folder / "stdout").read_text() + (folder / "stderr").read_text()}


def deletes(result: Result) -> Iterator[dict[str, str]]:
    yield from result.get("deletes", ())
    for release in result.get("releases", ()):
        yield from deletes(release)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{_MODULES}.{name}")


def _become(module: ModuleType, folder: Path, environment: Mapping[str, str]) -> NoReturn:
    try:
        for descriptor, name in enumerate(("stdout", "stderr"), 1):
            os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
        os.environ.clear()
        os.environ.update(environment)
        tempfile.tempdir = None
        sys.argv = [module.__name__, str(folder / "arguments.json")]
        module.main()
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
