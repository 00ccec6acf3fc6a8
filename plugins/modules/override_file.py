"""Writes a Helm override file."""

from __future__ import annotations

DOCUMENTATION = r"""
module: override_file
short_description: Write layers of values to a Helm override file
description:
  - Merges dictionaries and writes them as YAML in which every value keeps its type and text for Helm.
  - Maps merge, lists replace, and nulls are kept, so that Helm removes those defaults.
  - If a layer edits a list or a map with C(key+), C(key-) or C(key=), the file holds the layers one after the other.
    The modules of this collection work out the edits once they have the chart. Plain Helm cannot read such a file.
  - The file is replaced atomically, and its folder is created if it is missing.
  - A folder that is created gets a C(.gitignore) for all in it. In any other folder of a git checkout, a file that
    holds secrets is added to the C(.gitignore) beside it.
  - Later tasks of this collection that read the file mask its vault values, and name the variable behind each layer.
    A deployment fails before it changes the cluster if another run, or another module, has changed the file.
version_added: 1.0.0
author: The chartlayers.helm contributors
extends_documentation_fragment:
  - chartlayers.helm.options.notes
  - ansible.builtin.files
attributes:
  check_mode:
    description: Writes nothing. Later tasks of this collection that run in check mode read the file as it would be.
    support: full
  diff_mode:
    description: Names the keys that are added, changed or removed. It shows no value, since any may be secret.
    support: full
requirements:
  - Python 3.9 or newer, and PyYAML with libyaml
notes:
  - Later tasks know about the file if they are in the same run of C(ansible-playbook), for the same inventory host and
    with the same C(delegate_to). A file that was written with C(run_once) is known to all hosts that work on that
    machine.
  - The file lists its secret keys in a comment, so a later run masks those values too.
  - What check mode leaves unwritten waits in Ansible's private temporary folder on the controller. That folder also
    holds the file's vault values, even in a real run. Ansible deletes the folder when the playbook ends. After a kill,
    the next run on that controller deletes these files.
options:
  dest:
    description: The file's absolute path on the target.
    type: str
    required: true
  layers:
    description: The values, lowest layer first. They are needed unless O(state=absent).
    type: list
    elements: dict
  state:
    description: V(absent) removes the file, if this module wrote it.
    type: str
    choices: [present, absent]
    default: present
    version_added: 1.2.0
  secret_keys:
    description: Further values that the tasks which read the file must mask, each as the list of keys that leads to it.
    type: list
    elements: list
    default: []
  mode:
    description: The file's permissions.
    type: raw
    default: "0600"
seealso:
  - module: chartlayers.helm.override_list
"""

EXAMPLES = r"""
- name: Write the shared values with this site's on top
  chartlayers.helm.override_file:
    dest: "{{ app_data_path }}/override.yaml"
    layers:
      - {replicas: 1, image: {repository: nginx, tag: "1.10"}}
      - {replicas: 3}
"""

RETURN = r"""
dest:
  description: The file's path.
  type: str
  returned: success
  sample: /opt/shop/override.yaml
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._ansible.controller import NOTES
from ..module_utils._ansible.discreet import DiscreetModule, Result
from ..module_utils._base.errors import Failure
from ..module_utils._files.generated import GeneratedFile, remove_generated
from ..module_utils._files.git import create_ignored, ignore_in_checkout

OPTIONS: dict[str, dict[str, Any]] = {
    "dest": {"type": "str", "required": True},
    "layers": {"type": "list", "elements": "dict"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "secret_keys": {"type": "list", "elements": "list", "default": [], "no_log": False},
    "mode": {"type": "raw", "default": "0600"},
}


def write_content(options: Mapping[str, Any], check_mode: bool, diff: bool) -> Result:
    dest = options["dest"]
    if options["state"] == "absent":
        return {"changed": remove_generated(dest, check_mode), "dest": dest}
    if options["layers"] is None:
        raise Failure("layers is missing. Give a list of dictionaries, lowest first.")
    file = GeneratedFile(dest, options["layers"], options["secret_keys"])
    if options["secret_keys"] and not check_mode:
        create_ignored(Path(dest).resolve().parent)
        ignore_in_checkout(Path(dest).resolve())
    if file.changed and not check_mode:
        file.write(dest)
    return {
        "changed": file.changed,
        "dest": dest,
        NOTES: {"checksum": file.checksum},
        "diff": [file.diff()] if file.changed and diff else [],
    }


def write(module: DiscreetModule) -> Result:
    result = write_content(module.params, module.check_mode, module._diff)
    if module.params["state"] == "absent" or (result["changed"] and module.check_mode):
        return result
    # Ansible would expand a "$" in the path.
    attributes = {**module.load_file_common_arguments(module.params), "path": os.path.realpath(result["dest"])}
    return {**result, "changed": module.set_fs_attributes_if_different(attributes, result["changed"], expand=False)}


def main() -> None:
    module = DiscreetModule(OPTIONS, add_file_common_args=True)
    module.answer(lambda: write(module))


if __name__ == "__main__":
    main()
