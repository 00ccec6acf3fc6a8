"""Composes the list of override files."""

from __future__ import annotations

DOCUMENTATION = r"""
module: override_list
short_description: Compose the ordered list of Helm override files
description:
  - Expands folders and globs on the target, checks that the files exist, prints the list and sets it as a variable.
  - The generated file comes last, and once, also when O(files) lists it.
version_added: 1.0.0
author: The chartlayers.helm contributors
extends_documentation_fragment:
  - chartlayers.helm.options.notes
attributes:
  check_mode:
    description: The module changes nothing in any mode.
    support: full
options:
  files:
    description:
      - Paths or URLs, lowest layer first. An absolute path is on the target.
      - A relative path is on the controller, beside the playbook, beside the inventory or in the working directory. The
        modules of this collection get the text of that file until the playbook ends.
      - A path that ends in C(.j2) is a template, and is always on the controller. This task renders it, with its own
        variables. If an earlier list holds another text of it, this list numbers its name, as in C(site.yaml#2.j2).
      - >-
        An entry C({path: PATH, optional: true}) may be missing.
      - A folder stands for its C(.yaml), C(.yml) and C(.json) files, and a glob for its matches, in name order.
      - A folder does not include its hidden files, subfolders or templates. A glob must match something. If a glob such
        as C(*) finds a template on the target, the task fails.
      - In the role, a template's absolute path among the uploaded charts stands for its source on the controller.
      - An empty path is refused. So is a path that starts with C(~), unless it names a template.
    type: list
    elements: raw
    default: []
  generated:
    description: The file that goes last. It need not exist yet, and in check mode it then counts as empty.
    type: str
  skip_generated:
    description: Do not add O(generated), nor take it from a folder or glob.
    type: bool
    default: false
  fact:
    description:
      - The name of the variable that gets the final list. Do not use the variable that you pass as O(files), because
        that list would grow with each call.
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
from contextlib import closing
from pathlib import Path
from typing import Any

from ..module_utils._ansible.controller import NOTES, notes_in
from ..module_utils._ansible.discreet import DiscreetModule, Result
from ..module_utils._base.errors import Failure
from ..module_utils._base.user_files import Files
from ..module_utils._base.workspace import Workspace
from ..module_utils._files.checksums import file_checksum
from ..module_utils._files.file_list import FileList
from ..module_utils._files.preview import files_after
from ..module_utils._model.urls import PLACEHOLDER, shown_url

OPTIONS: dict[str, dict[str, Any]] = {
    "files": {"type": "list", "elements": "raw", "default": []},
    "generated": {"type": "str"},
    "skip_generated": {"type": "bool", "default": False},
    "fact": {"type": "str", "default": "app_helm_final_override_files"},
}


def compose(options: dict[str, Any], seen: Files) -> Result:
    if not (options["fact"].isascii() and options["fact"].isidentifier()):
        raise Failure(f'fact "{options["fact"]}" is not a variable name. Use letters, digits and underscores.')
    generated, skip, notes = options["generated"], options["skip_generated"], notes_in(options)
    files = FileList(generated, skip, seen).compose(options["files"] or (), notes.get("label", "files"))
    missing = bool(generated) and not skip and not os.path.isfile(seen.path(generated))
    checksum = file_checksum(Path(generated)) if notes.get("checksum") and not missing else None
    return {
        "changed": False,
        "files": files,
        "shown": [shown_url(each).removeprefix(PLACEHOLDER) for each in files],
        "ansible_facts": {options["fact"]: files},
        NOTES: {"generated_missing": missing, "checksum": checksum},
    }


def compose_as_written(options: dict[str, Any]) -> Result:
    written = notes_in(options).get("written")
    if not written:
        return compose(options, Files())
    with closing(Workspace()) as workspace:
        files = files_after(written, workspace)
        with files.unchanged():  # what another run has removed would be missing from the list, and so never be checked
            return compose(options, files)


def main() -> None:
    module = DiscreetModule(OPTIONS)
    module.answer(lambda: compose_as_written(module.params))


if __name__ == "__main__":
    main()
