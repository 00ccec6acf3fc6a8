"""Runs Ansible's validate-modules on the installed collection that is the current folder.

`ansible-test sanity` would download this test's libraries for each run, so we start its script ourselves.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

_SCRIPT = files("ansible_test") / "_util/controller/sanity/validate-modules/validate.py"
# Ansible's own modules are under the GPL, and name their authors by a GitHub handle.
_WAIVED = ("GPLv3 license header not found", "DOCUMENTATION.author: Invalid author")
# The script finds a module's options by running it up to its AnsibleModule. This file only starts another module.
_NO_OPTIONS = ("plugins/modules/_start_installed.py", "import-error")


def errors_of(plugin_type: str, folder: str) -> Iterator[str]:
    version = json.loads(Path("MANIFEST.json").read_text())["collection_info"]["version"]
    command = [sys.executable, str(_SCRIPT), "--format=json", "--arg-spec", f"--plugin-type={plugin_type}"]
    command += ["--collection", "ansible_collections/chartlayers/helm", "--collection-version", version]
    paths = sorted(map(str, Path("plugins", folder).glob("*.py")))
    reports = json.loads(subprocess.run([*command, *paths], stdout=subprocess.PIPE, check=False).stdout)
    for path, report in reports.items():
        for error in report["errors"]:
            if not error["msg"].startswith(_WAIVED) and (path, error["code"]) != _NO_OPTIONS:
                yield f"{path}: {error['code']}: {error['msg']}"


if __name__ == "__main__":
    sys.exit("\n".join([*errors_of("module", "modules"), *errors_of("lookup", "lookup")]) or None)
