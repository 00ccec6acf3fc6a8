"""Generates the reference with antsibull-docs, from a copy of the collection."""

from __future__ import annotations

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from .checkout import run
from .layout import DEV

_PLUGINS = "ansible_collections.chartlayers.helm.plugins"
# By default each page would send the reader to Galaxy, where the collection is not yet.
_SETTINGS = """
collection_url = {
  "*" = "../README.html"
}
collection_install = {
  "*" = "ansible-galaxy collection install -r requirements.yml"
}
"""


def write_reference(source: Path, dest: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        collection = folder / "ansible_collections/chartlayers/helm"
        shutil.copytree(source, collection, ignore=shutil.ignore_patterns("tests", "molecule"))
        _spell_out_entries(collection / "plugins/modules/helm_stack.py")
        for private in collection.glob("plugins/modules/_*.py"):
            private.unlink()
        (folder / "settings").write_text(_SETTINGS)
        dest.mkdir(mode=0o755)
        options = ("--use-current", "--squash-hierarchy", "--fail-on-error", "--dest-dir", dest)
        run("antsibull-docs", "--config-file=settings", "collection", *options, "chartlayers.helm", folder=folder)


def _spell_out_entries(module: Path) -> None:
    """Gives `releases` a suboption for each key of an entry. The module itself only refers to helm_install for most."""
    text = importlib.import_module(f"{_PLUGINS}.modules.helm_stack").DOCUMENTATION
    specs = importlib.import_module(f"{_PLUGINS}.module_utils._ansible.options")
    page = yaml.safe_load(text)
    releases = page["options"]["releases"]
    entry = {name: option for name, option in _options_of("helm_install").items() if name in specs.RELEASE}
    for name, spec in specs.STACKED.items():
        (line,) = (each for each in releases["description"] if each.startswith(f"C({name}) "))
        releases["description"].remove(line)
        entry[name] = {**spec, "description": line}
    # A reference to an option means the entry's, or else one that the module has for the whole run.
    spelt = re.sub(r"O\((\w+)", lambda x: f"O(releases[].{x[1]}" if x[1] in entry else x[0], json.dumps(entry))
    releases["suboptions"] = json.loads(spelt.replace("RV(", "RV(chartlayers.helm.helm_install#module:"))
    module.write_text(module.read_text().replace(text, yaml.safe_dump(page)))


def _options_of(module: str) -> dict[str, Any]:
    name = f"chartlayers.helm.{module}"
    command = [str(Path(sys.executable).with_name("ansible-doc")), "--json", name]
    shown = subprocess.check_output(command, input=b"", env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(DEV)})
    return dict(json.loads(shown)[name]["doc"]["options"])
