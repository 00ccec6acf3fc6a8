"""Receives the charts of the role application."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _role_upload
short_description: Private to the application role
description:
  - Receives charts, and looks for the charts and files that the role's variables name.
  - Do not use it in a playbook. It may change in any release.
version_added: 1.0.0
author: The chartlayers.helm contributors
options:
  owner:
    description: The playbook run that a stage belongs to.
    type: str
  finished_stages:
    description: Stages to remove.
    type: list
    elements: str
    default: []
  charts_folder:
    description: Where charts land.
    type: str
  signatures:
    description: The mode and hash of each file to upload, by path.
    type: dict
  archive:
    description: The files that an earlier run asked for.
    type: str
  generated:
    description: The path of the override file.
    type: str
  skip_generated:
    description: Whether that file is left out of the list.
    type: bool
    default: false
  release_files:
    description: For each release of a stack, its list of files to expand.
    type: list
    elements: list
    default: []
  chart_names:
    description: The charts to look for.
    type: list
    elements: str
    default: []
"""

from typing import Any

from ..module_utils._ansible.discreet import DiscreetModule
from ..module_utils._files.charts_folder import update_charts_folder

OPTIONS: dict[str, dict[str, Any]] = {
    "owner": {"type": "str"},
    "finished_stages": {"type": "list", "elements": "str", "default": []},
    "charts_folder": {"type": "str"},
    "signatures": {"type": "dict"},
    "archive": {"type": "str"},
    "generated": {"type": "str"},
    "skip_generated": {"type": "bool", "default": False},
    "release_files": {"type": "list", "elements": "list", "default": []},
    "chart_names": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    module = DiscreetModule(OPTIONS)
    module.answer(lambda: update_charts_folder(module.params, module.check_mode, module._diff))


if __name__ == "__main__":
    main()
