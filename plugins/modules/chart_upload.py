"""Receives a folder of charts."""

from __future__ import annotations

DOCUMENTATION = r"""
module: chart_upload
short_description: Copy a folder of charts from the controller to the target
description:
  - Sends the files whose content or mode differs on the target, in one archive. Links are followed, and C(.git) is
    left out. Values files and profiles can travel with the charts.
  - If you delete a file from O(src), the next upload deletes it from O(dest). No other file is deleted, and an empty
    O(src) deletes nothing. The file C(.chartlayers-upload.json) in O(dest) records the uploaded files.
  - Each O(dest) mirrors one source, so you cannot upload two sources into the same folder.
  - If another run changes O(dest) before M(chartlayers.helm.helm_install) or M(chartlayers.helm.helm_stack) has read
    it, that task fails before it changes the cluster.
version_added: 1.2.0
author: The chartlayers.helm contributors
extends_documentation_fragment:
  - chartlayers.helm.options.notes
attributes:
  check_mode:
    description:
      - Writes nothing. Later tasks of this collection that run in check mode read O(dest) as the upload would leave it.
    support: full
  diff_mode:
    description: Counts the files to upload and to remove.
    support: partial
    details: It shows no content.
notes:
  - A preview reads everything in O(dest) as the upload would leave it. That covers charts, values files, profiles, a
    post-renderer and its arguments, and the files of C(--set-file). A task that does not run in check mode reads the
    files as they are.
options:
  src:
    description:
      - The folder on the controller.
      - A relative path is looked for beside the playbook, beside the inventory, in the working directory, and then in
        the C(files) folder of the task's role.
    type: str
    required: true
  dest:
    description:
      - The folder's absolute path on the target. It is created if it is missing.
      - If it lies inside O(src), it is left out of the upload, with all else that this collection wrote there.
    type: str
    required: true
seealso:
  - module: chartlayers.helm.override_file
  - module: chartlayers.helm.override_list
  - module: chartlayers.helm.helm_install
"""

EXAMPLES = r"""
- name: Upload the charts
  chartlayers.helm.chart_upload:
    src: application/helm_charts
    dest: "{{ app_data_path }}/helm_charts"
"""

RETURN = r"""
dest:
  description: The folder's path.
  type: str
  returned: success
  sample: /opt/shop/helm_charts
"""

from typing import Any

from ..module_utils._ansible.controller import NOTES, notes_in
from ..module_utils._ansible.discreet import DiscreetModule, Result
from ..module_utils._files.upload import receive

OPTIONS: dict[str, dict[str, Any]] = {
    "src": {"type": "str", "required": True},
    "dest": {"type": "str", "required": True},
}


def upload(module: DiscreetModule) -> Result:
    dest, notes = module.params["dest"], notes_in(module.params)
    changes, witness = receive(dest, notes["signatures"], notes.get("archive"), module.check_mode)
    result = {"changed": any(changes), "dest": dest, NOTES: {**changes._asdict(), "witness": witness}}
    if any(changes):
        summary = f"{dest}: {len(changes.wanted)} files to upload, {len(changes.stale)} to remove\n"
        result["diff"] = [{"prepared": summary}]
    return result


def main() -> None:
    module = DiscreetModule(OPTIONS)
    module.answer(lambda: upload(module))


if __name__ == "__main__":
    main()
