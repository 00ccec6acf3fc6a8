"""Does the role application's work on the target."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _role_survey
short_description: Private to the application role
description:
  - Receives charts, writes the override file and expands the lists of files, all in one run.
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
    description: Leave that file out of the list.
    type: bool
    default: false
  layers:
    description: What to write in that file, if the role writes it.
    type: list
    elements: dict
  secret_keys:
    description: The keys to mask in its diff.
    type: list
    elements: list
    default: []
  file_lists:
    description: The lists to expand, each with the name of its variable.
    type: list
    elements: dict
  chart_names:
    description: The charts to look for.
    type: list
    elements: str
    default: []
"""

from ..module_utils._role.entry import run_file_module
from ..module_utils._role.survey import OPTIONS, Survey


def main() -> None:
    run_file_module(OPTIONS, lambda module: Survey(module.params, module.check_mode, module._diff).run())


if __name__ == "__main__":
    main()
