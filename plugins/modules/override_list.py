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
extends_documentation_fragment:
  - chartlayers.helm.options.stage
attributes:
  check_mode:
    description: The module changes nothing in any mode.
    support: full
options:
  files:
    description:
      - Absolute paths on the target, or URLs, lowest layer first.
      - "An entry C({path: PATH, optional: true}) may be missing."
      - A folder stands for its C(.yaml), C(.yml) and C(.json) files, and a glob for its matches, in name order.
      - "An entry C({template: PATH}) is passed on unchecked. The role makes one for each template on the controller."
    type: list
    elements: raw
    default: []
  generated:
    description: The file that goes last. It need not exist yet, but with O(stage) it is then left out.
    type: str
  skip_generated:
    description: Do not add O(generated), nor take it from a folder or glob.
    type: bool
    default: false
  fact:
    description: The variable to set. Do not use the name of the input, which would then grow with each call.
    type: str
    default: app_helm_final_override_files
  label:
    description: What error messages call O(files), such as the name of the variable that it came from.
    type: str
    default: files
    version_added: 1.1.0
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
  description:
    - The final list, which is also the value of the variable that O(fact) names.
    - A URL with a login, a query or a vault value is replaced by a placeholder that starts with V(private+).
      The modules of this collection take the placeholder for the URL until the playbook ends.
  type: list
  elements: str
  returned: success
  sample: [/opt/shop/values.d/10-base.yaml, /opt/shop/override.yaml]
shown:
  description: The list for a log, with neither the login nor the query of a URL.
  type: list
  elements: str
  returned: success
  version_added: 1.1.0
"""

import os
from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.discreet import DiscreetModule, Result
from ..module_utils._base.errors import Failure
from ..module_utils._files.file_list import FileList
from ..module_utils._files.stage import Stage
from ..module_utils._model.urls import PLACEHOLDER, shown_url

OPTIONS: dict[str, dict[str, Any]] = {
    "files": {"type": "list", "elements": "raw", "default": []},
    "generated": {"type": "str"},
    "skip_generated": {"type": "bool", "default": False},
    "fact": {"type": "str", "default": "app_helm_final_override_files"},
    "label": {"type": "str", "default": "files"},
    "stage": {"type": "str"},
}


def compose(options: Mapping[str, Any], _check_mode: bool, _diff: bool) -> Result:
    if not (options["fact"].isascii() and options["fact"].isidentifier()):
        raise Failure(f'fact "{options["fact"]}" is not a variable name. Use letters, digits and underscores.')
    generated, stage = options["generated"], Stage(options["stage"])
    lister = FileList(generated, options["skip_generated"], stage)
    unwritten = stage.root and generated and not os.path.isfile(stage.path(generated))
    files = (lister.expand if unwritten else lister.compose)(options["files"] or (), options["label"])
    return {
        "changed": False,
        "files": files,
        "shown": [shown_url(each).removeprefix(PLACEHOLDER) for each in files],
        "ansible_facts": {options["fact"]: files},
    }


def main() -> None:
    module = DiscreetModule(OPTIONS)
    module.answer(lambda: compose(module.params, module.check_mode, module._diff))


if __name__ == "__main__":
    main()
