#!/usr/bin/python
"""Starts one of our modules from the folder that the collection is installed in.

This file imports nothing of Ansible's, so Ansible packs nothing with it, and only fills in `_ARGUMENTS`. Ansible still
finds the task's Python, sets its environment and reads its result, as for any module.
"""

from __future__ import annotations

DOCUMENTATION = r"""
module: _start_installed
short_description: Private to the collection's action plugins
description:
  - Starts another module of this collection on a local connection, without packing it.
  - Do not use it in a playbook. It may change in any release.
version_added: 1.2.0
author: The chartlayers.helm contributors
options:
  module:
    description: The full name of the module to start.
    type: str
    required: true
  options:
    description: The options of that module.
    type: dict
    required: true
  packages:
    description: The folder of each Python package that the module imports from the controller's installation.
    type: dict
    required: true
"""

EXAMPLES = r"""
# Only the action plugins start this module.
"""

import sys

# With pipelining, Python would look for its own library in the playbook's folder first.
sys.path = [folder for folder in sys.path if folder not in ("", ".")]

import importlib
import io
import json
import os
from types import ModuleType

_ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""


def _own_cache_folder() -> str | None:
    """Bytecode is run, so a folder that another user could write to will not do."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.join(os.environ.get("HOME", ""), ".cache")
    folder = os.path.join(cache, "chartlayers.helm")
    if not os.path.isabs(folder):
        return None
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return None
    if status.st_uid != os.geteuid() or status.st_mode & 0o077 or not os.access(folder, os.W_OK):
        return None
    return folder


def _keep_bytecode_apart() -> None:
    """Python would keep it beside the sources, but the folders of Ansible and of the collection may be read-only."""
    if sys.dont_write_bytecode or sys.pycache_prefix:
        return
    sys.pycache_prefix = _own_cache_folder()
    sys.dont_write_bytecode = sys.pycache_prefix is None


def _add_package(name: str, folder: str) -> None:
    """The folder above it stays off sys.path: it holds libraries for the controller's Python, which may be another."""
    package = ModuleType(name)
    package.__path__ = [folder]
    package.__file__ = os.path.join(folder, "__init__.py")
    sys.modules[name] = package


def main() -> None:
    arguments = json.loads(_ARGUMENTS)
    module, options = arguments.pop("module"), arguments.pop("options")
    for name, folder in arguments.pop("packages").items():
        _add_package(name, folder)
    _keep_bytecode_apart()
    # What is left are Ansible's own settings, such as check mode. A module that is not packed reads its standard input.
    given = {"ANSIBLE_MODULE_ARGS": {**options, **arguments, "_ansible_module_name": module}}
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(given).encode()))
    collection, _, name = module.rpartition(".")
    importlib.import_module(f"ansible_collections.{collection}.plugins.modules.{name}").main()


if __name__ == "__main__":
    main()
