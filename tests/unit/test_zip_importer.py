"""Ansible ships a module as a zip, from which our threads import what they need."""

import subprocess
import zipfile

from tools.layout import ROOT

SLOW = "import time\ntime.sleep(0.2)\nLAST_LINE = __file__\n"
THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor

sys.path.insert(0, sys.argv[1])
import shipped._ansible

def read(_):
    from shipped.package import LAST_LINE as package
    from shipped.package.module import LAST_LINE as module
    return package, module

with ThreadPoolExecutor(4) as pool:
    for paths in pool.map(read, range(4)):
        print(*paths)
"""


def test_a_thread_never_sees_a_module_that_another_is_still_importing(helm, pairing, tmp_path):
    archive = tmp_path / "payload.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as payload:
        payload.writestr("shipped/__init__.py", "")
        payload.write(ROOT / "plugins/module_utils/_ansible/__init__.py", "shipped/_ansible/__init__.py")
        payload.writestr("shipped/package/__init__.py", SLOW)
        payload.writestr("shipped/package/module.py", SLOW)
    done = subprocess.run([pairing.python, "-c", THREADS, archive], capture_output=True, text=True, check=False)
    paths = f"{archive}/shipped/package/__init__.py {archive}/shipped/package/module.py"
    assert done.stdout.splitlines() == [paths] * 4, done.stderr
