"""Makes imports fast, and safe in threads. A module imports this package before any other of ours.

Ansible ships a module as a zip of sources. Python's importer compiles each file of a zip twice, the first time only
to learn its name. It cannot unpack in two threads at once, and on Python 3.9 it hands one thread a module that
another is still importing.
"""

from __future__ import annotations

import gc
import sys
import threading
import zipimport
from types import ModuleType


class _Importer(zipimport.zipimporter):
    _unpacking = threading.RLock()

    def get_filename(self, fullname: str) -> str:
        ending = "/__init__.py" if self.is_package(fullname) else ".py"
        return f"{self.archive}/{self.prefix}{fullname.rpartition('.')[2]}{ending}"

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Python makes other threads wait for a module only if its loader has this method."""
        with self._unpacking:
            code = self.get_code(module.__name__)
        exec(code, vars(module))


if isinstance(globals().get("__loader__"), zipimport.zipimporter):  # not on the controller
    sys.path_hooks.insert(0, _Importer)
    for _folder, _importer in list(sys.path_importer_cache.items()):
        if isinstance(_importer, zipimport.zipimporter):
            del sys.path_importer_cache[_folder]
    gc.set_threshold(100_000)  # we build large trees that hold no cycles
