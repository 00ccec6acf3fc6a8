"""Composes the list of override files."""

from __future__ import annotations

DOCUMENTATION = r"""
module: override_list
short_description: Compose the ordered list of Helm override files
description:
  - Expands folders and globs on the target, checks that the files exist, and sets the list as a variable.
  - The generated file comes last, and once, also when O(files) lists it.
version_added: 1.0.0
author: The chartlayers.helm contributors
attributes:
  check_mode:
    description: The module changes nothing in any mode.
    support: full
options:
  files:
    description:
      - Absolute paths on the target, lowest layer first.
      - "An entry C({path: PATH, optional: true}) may be missing."
      - A folder stands for its C(.yaml), C(.yml) and C(.json) files, and a glob for its matches, in name order.
    type: list
    elements: raw
    default: []
  generated:
    description: The file that goes last. It need not exist yet.
    type: str
  skip_generated:
    description: Do not add O(generated), nor take it from a folder or glob.
    type: bool
    default: false
  fact:
    description: The variable to set. Do not use the name of the input, which would then grow with each call.
    type: str
    default: app_helm_final_override_files
seealso:
  - module: chartlayers.helm.override_file
"""

EXAMPLES = r"""
- name: Put the generated file after the site's files
  chartlayers.helm.override_list:
    files:
      - "{{ app_data_path }}/values.d"
      - {path: "{{ app_data_path }}/local.yaml", optional: true}
    generated: "{{ app_data_path }}/override.yaml"

- name: Show the list
  ansible.builtin.debug:
    var: app_helm_final_override_files
"""

RETURN = r"""
files:
  description: The final list, which is also the value of the variable that O(fact) names.
  type: list
  elements: str
  returned: success
  sample: [/opt/shop/values.d/10-base.yaml, /opt/shop/override.yaml]
"""

from typing import Any

from ..module_utils._ansible.discreet import DiscreetModule
from ..module_utils._errors import Failure
from ..module_utils._role.entry import run_file_module
from ..module_utils._role.file_list import FileList

OPTIONS: dict[str, dict[str, Any]] = {
    "files": {"type": "list", "elements": "raw", "default": []},
    "generated": {"type": "str"},
    "skip_generated": {"type": "bool", "default": False},
    "fact": {"type": "str", "default": "app_helm_final_override_files"},
}


def compose(module: DiscreetModule) -> dict[str, Any]:
    options = module.params
    if not (options["fact"].isascii() and options["fact"].isidentifier()):
        raise Failure(f'fact "{options["fact"]}" is not a variable name. Use letters, digits and underscores.')
    files = FileList(options["generated"], options["skip_generated"]).compose(options["files"] or (), "files")
    return {"changed": False, "files": files, "ansible_facts": {options["fact"]: files}}


def main() -> None:
    run_file_module(OPTIONS, compose)


if __name__ == "__main__":
    main()
