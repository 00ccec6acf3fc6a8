"""Keeps the bytecode that a playbook's Pythons compile, in the folder that HISTORIES_BYTECODE names.

Python caches none for the zip in which Ansible ships a module, nor Ansible for a collection's plugins. Compiling the
same files again would be half of the cost of a step through the role.
"""

from __future__ import annotations

import builtins
import hashlib
import marshal
import os
import sys
from typing import Any

_compile = builtins.compile
_FOLDER = os.environ["HISTORIES_BYTECODE"]


def _cached(source: Any, filename: Any, mode: str, flags: int = 0, dont_inherit: bool = True, **more: Any) -> Any:
    """Nothing is inherited, or the code would get this file's `from __future__`."""
    if flags or more or not (isinstance(source, bytes) and str(filename).endswith(".py")):
        return _compile(source, filename, mode, flags, dont_inherit=True, **more)
    # The zip's path differs in each run.
    place = str(filename).rpartition(".zip/")[2]
    path = os.path.join(_FOLDER, hashlib.sha256(f"{sys.version} {place} {mode}".encode() + source).hexdigest())
    if not os.path.exists(path):
        code = _compile(source, filename, mode, dont_inherit=True)
        with open(f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump(code, file)
        os.replace(file.name, path)
    with open(path, "rb") as stored:
        return marshal.loads(stored.read())


builtins.compile = _cached  # type: ignore[assignment]
