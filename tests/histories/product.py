"""Runs the collection's public modules. They are imported once, and each run is a fork."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import select
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

Result = dict[str, Any]
_COLLECTION = "ansible_collections.chartlayers.helm"
_PARTS = ("meta", "playbooks", "plugins", "roles")


class Reply(NamedTuple):
    result: Result  # If the module gave none, `crashed` holds what it printed.
    output: str  # All that a user or a log could see.


def load(collection: Path, folder: Path) -> None:
    """Imports a copy of the checkout `collection`, made under `folder`, so that an edit cannot disturb a campaign."""
    if not (collection / "plugins" / "modules" / "helm_install.py").exists():
        raise SystemExit(f"{collection} has no module helm_install. Give --collection the root of a checkout.")
    copy = folder.joinpath(*_COLLECTION.split("."))
    for part in _PARTS:
        shutil.copytree(collection / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(collection / "galaxy.yml", copy)
    sys.path.insert(0, str(folder))
    for name in filter(has, ("helm_install", "helm_stack", "release_rollback", "stack_rollback", "_history")):
        _module(name)


def collections() -> Path:
    """Returns the folder that `load` was given."""
    return Path(str(_module("helm_install").__file__)).parents[5]


def has(name: str) -> bool:
    return importlib.util.find_spec(f"{_COLLECTION}.plugins.modules.{name}") is not None


def takes(option: str, module: str = "helm_install") -> bool:
    return option in _module(module).OPTIONS


def protects_by_default() -> bool:
    """Version 1.1.0 protects data only on request, has no allow_deletes, and does not list a hook's data."""
    return takes("allow_deletes")


def run(name: str, arguments: Result, environment: Mapping[str, str], meanwhile: Callable[[], None]) -> Reply:
    folder = Path(environment["HOME"])
    (folder / "arguments.json").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
    ended, alive = os.pipe()
    pid = os.fork()
    if not pid:
        _become(_module(name), folder, environment)
    os.close(alive)
    wait_for(ended, meanwhile)
    os.close(ended)
    os.waitpid(pid, 0)
    stdout, stderr = (folder / "stdout").read_text(), (folder / "stderr").read_text()
    try:
        return Reply(dict(json.loads(stdout)), stdout + stderr)
    except ValueError:
        return Reply({"failed": True, "crashed": stdout + stderr}, stdout + stderr)


def wait_for(descriptor: int, meanwhile: Callable[[], None]) -> None:
    while not select.select([descriptor], [], [], 0.03)[0]:
        meanwhile()


def deletes(result: Result) -> Iterator[dict[str, str]]:
    yield from result.get("deletes", ())
    for release in result.get("releases", ()):
        yield from deletes(release)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{_COLLECTION}.plugins.modules.{name}")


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
