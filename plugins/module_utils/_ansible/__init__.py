"""Makes a module start faster. A module imports this package before any other of ours.

Ansible ships a module as a zip of sources. Python's importer compiles each file of a zip twice, the first time only
to learn its name.
"""

from __future__ import annotations

import gc
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        ending = "/__init__.py" if self.is_package(fullname) else ".py"
        return f"{self.archive}/{self.prefix}{fullname.rpartition('.')[2]}{ending}"


if isinstance(globals().get("__loader__"), zipimport.zipimporter):  # not on the controller
    sys.path_hooks.insert(0, _Importer)
    gc.set_threshold(100_000)  # we build large trees that hold no cycles
