"""The chart_build module."""

from __future__ import annotations

DOCUMENTATION = r"""
module: chart_build
short_description: Build a chart with its dependencies from a source tree
version_added: 1.0.0
description:
  - Resolves C(@local), C(file://) and vendored dependencies by name and version range, with no chart server.
  - A remote dependency is taken from the tree if a chart of its name and version is there, and is pulled otherwise.
  - The result is a chart folder with an archive for each dependency. Only what an edit affects is packed again.
  - To deploy a tree, no build is needed. Use the option C(chart_tree) of M(chartlayers.helm.helm_install).
extends_documentation_fragment:
  - chartlayers.helm.options
options:
  src:
    description: A folder on the target that holds chart folders and archives at any depth. It is never written to.
    type: str
    required: true
  name:
    description: The chart to build, as its C(Chart.yaml) names it.
    type: str
    required: true
  version:
    description: Its version or a range. By default, the newest in the tree.
    type: str
  dest:
    description:
      - A folder on the target, outside O(src). It is created if missing.
      - The chart is written to the folder O(name) in it. If that holds files from elsewhere, the task fails.
      - That folder is replaced in one step, so a reader never sees half a chart.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Build the shop with its dependencies
  chartlayers.helm.chart_build:
    src: "{{ app_data_path }}/helm_charts"
    name: shop
    dest: "{{ app_data_path }}/built"
  register: shop

- name: Show where it is
  ansible.builtin.debug:
    var: shop.path
"""

RETURN = r"""
path:
  description: The folder of the built chart.
  type: str
  returned: success
  sample: /opt/shop/built/shop
version:
  description: The chart's version.
  type: str
  returned: success
updated:
  description: The files in RV(path) that were written or removed.
  type: list
  elements: str
  returned: success
  sample: [charts/db.tgz]
"""

from typing import Any

from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.options import BINARY
from ..module_utils._ansible.requests import absolute_path
from ..module_utils._sources.build import build_chart
from ..module_utils._sources.package import write_folder

OPTIONS = {
    **BINARY,
    "src": {"type": "str", "required": True},
    "name": {"type": "str", "required": True},
    "version": {"type": "str"},
    "dest": {"type": "str", "required": True},
}


def chart_build(task: Task) -> dict[str, Any]:
    source, dest = (absolute_path(task.options[key]) for key in ("src", "dest"))
    chart = build_chart(task.helm.files.path(str(source)), task.options["name"], task.options["version"], task.helm)
    updated = write_folder(chart, source, dest / chart.name, task.check_mode)
    return {"changed": bool(updated), "path": str(dest / chart.name), "version": chart.version, "updated": updated}


def main() -> None:
    run_module(OPTIONS, chart_build)


if __name__ == "__main__":
    main()
