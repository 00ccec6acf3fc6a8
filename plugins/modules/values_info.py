"""The values_info module."""

from __future__ import annotations

DOCUMENTATION = r"""
module: values_info
short_description: Explain the values that a chart will see
version_added: 1.0.0
description:
  - Returns the values that the chart's templates see under the installed Helm, the layer and line that set each,
    and the mistakes in the layers that Helm accepts silently.
  - It changes nothing, and needs a cluster and C(kubectl) only for reused values.
  - O(more_options) may be the options of a deployment. Those that do not concern values are ignored.
  - It is not in the group C(chartlayers.helm.cluster), so for those the task itself names the cluster.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.more
  - chartlayers.helm.options.sources
  - chartlayers.helm.options.as_deployed
  - chartlayers.helm.options.cluster
notes:
  - The values are shown as they are before any template runs, so they lack what a template changes with C(set).
  - To find unknown keys, templates are followed through C(with), C(range), variables, C(include) and the files that
    they pass to C(tpl). If a chart also reads C(.Values) as a whole or by computed names, a key is reported only if it
    is a near miss of a known key, or a known key on the wrong level. A key that only holds YAML anchors is not
    reported.
  - V(duplicate_key) also covers a key that a C(<<) below it replaces. V(null_removes_nothing) also covers a null that a
    later map undoes, or that the installed Helm overrules with a subchart's default. V(number_spelling) also covers any
    number that reaches an object with an exponent, except in an umbrella of 300 or more charts, which is not rendered.
  - If an expression made a key in your inventory, a finding gives the line of that expression.
options:
  lock:
    description: A lock file that pins the chart of the release O(name), as for M(chartlayers.helm.helm_install).
    type: raw
    version_added: 1.2.0
  extra_args:
    description:
      - Helm's flags, as for M(chartlayers.helm.helm_install). Only the flags that choose the chart or set values are
        used.
    type: list
    elements: str
  umbrella_files:
    description:
      - Values files with one section for each release, as in M(chartlayers.helm.helm_stack). Only the section named
        O(name) and the section C(global) apply.
    type: list
    elements: str
  name:
    description: The release's name, for O(umbrella_files) and reused values.
    type: str
  namespace:
    description: The release's namespace, for reused values. By default, that of the context.
    type: str
    version_added: 1.1.0
  stack:
    description:
      - The chart of each release in the stack, under the release's name. A section of O(umbrella_files) for any other
        name is a finding.
    type: dict
    version_added: 1.1.0
  split:
    description:
      - Explain an umbrella chart as M(chartlayers.helm.helm_install) deploys it with C(split), each subchart's section
        as that subchart's release sees it.
      - On a large umbrella this is much faster, because Helm is never given the whole tree.
    type: bool
    default: false
  show_secrets:
    description:
      - Do not mask any values. By default, values are masked if they look secret, if they come from a vault or SOPS,
        or if the chart puts them in a Secret.
      - If a chart with a Secret does not render without a cluster, all your values of 12 or more characters are masked.
        The same goes for an umbrella of 300 or more charts, which is not rendered.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Explain the values of the shop
  chartlayers.helm.values_info:
    chart: "{{ app_data_path }}/helm_charts/shop"
    override_files:
      - "{{ app_data_path }}/site.yaml"
    values:
      image:
        tag: "2.1"
  register: shop

- name: Show who set the tag
  ansible.builtin.debug:
    msg: "{{ shop.origins | selectattr('key', 'eq', 'image.tag') | first }}"

- name: Stop at a mistake
  ansible.builtin.assert:
    that: shop.findings == []
"""

RETURN = r"""
final_values:
  description: C(.Values) of the chart. An enabled subchart's section is C(.Values) of that subchart.
  type: dict
  returned: success
origins:
  description: One entry for each leaf of RV(final_values), in the order of keys. A list is one leaf.
  type: list
  elements: dict
  returned: success
  contains:
    key:
      description: The dotted path.
      type: str
      sample: image.tag
    value:
      description: The value.
      type: raw
    layer:
      description: The path of a file, V(values), a C(--set) flag, or a chart's defaults as in V(shop/values.yaml).
      type: str
    line:
      description: The key's line in that layer. Null for O(values) and for a C(--set) flag.
      type: int
    overridden:
      description: Whether one of the user's layers made the value differ from the chart's default.
      type: bool
    shadows:
      description: The C(layer), C(line) and C(value) of each lower layer that sets the key too, highest first.
      type: list
      elements: dict
    entries:
      description: The C(layer) and C(line) of each entry of the list.
      type: list
      elements: dict
      returned: for a list that a layer edits with C(key+) or C(key-)
      version_added: 1.2.0
removed:
  description: The keys that a null took out of the values, as in RV(origins).
  type: list
  elements: dict
  returned: success
findings:
  description: Mistakes in the user's layers.
  type: list
  elements: dict
  returned: success
  contains:
    kind:
      description:
        - V(unknown_key), V(dotted_key), V(null_removes_nothing), V(empty_map_clears_nothing), V(map_replaced),
          V(number_spelling), V(quoted_boolean), V(duplicate_key), V(multiple_documents), V(vault_in_file),
          V(boolean_spelling), V(unresolved_reference), V(overruled) or V(schema_violation).
      type: str
    key:
      description: The dotted path. Empty if the finding is about a whole file.
      type: str
    layer:
      description:
        - As in RV(origins[].layer).
        - For a generated file, the file of RV(findings[].variable), or that variable's name if Ansible knows no file.
      type: str
    line:
      description: As in RV(origins[].line).
      type: int
    hint:
      description: What is wrong, and what to do.
      type: str
    variable:
      description: The variable that M(chartlayers.helm.override_file) took the value from in this playbook, or null.
      type: str
      version_added: 1.2.0
"""

import gc
from functools import partial
from typing import Any

from ..module_utils._ansible.controller import notes_in
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.extra_args import absorb_extra_args
from ..module_utils._ansible.options import AS_DEPLOYED, BINARY, CLUSTER, SOURCES
from ..module_utils._ansible.requests import finding_rules, reuse_of, sources_of
from ..module_utils._base.errors import Failure
from ..module_utils._explain.report import explain, with_variables
from ..module_utils._helm.store import Store
from ..module_utils._model.policy import Reuse
from ..module_utils._model.record import History
from ..module_utils._model.release import ReleaseInputs, checked_key
from ..module_utils._sources.inputs import read_inputs
from ..module_utils._sources.reuse import with_reused_values

OPTIONS = {
    **BINARY,
    "lock": {"type": "raw"},
    "more_options": {"type": "dict"},
    **SOURCES,
    **AS_DEPLOYED,
    **CLUSTER,
    "namespace": {"type": "str"},
    "extra_args": {"type": "list", "elements": "str"},
    "umbrella_files": {"type": "list", "elements": "str"},
    "name": {"type": "str"},
    "stack": {"type": "dict"},
    "split": {"type": "bool", "default": False},
    "show_secrets": {"type": "bool", "default": False, "no_log": False},
}


def values_info(task: Task) -> dict[str, Any]:
    options = absorb_extra_args(task.options)
    sources, ignored = sources_of(options), finding_rules(options)
    if sources.umbrella_files and not sources.section:
        raise Failure("umbrella_files needs name. Give the name of the release whose section applies.")

    def read() -> ReleaseInputs:
        inputs, reuse = read_inputs(sources, task.helm), reuse_of(options)
        if reuse == Reuse.NOTHING:
            return inputs
        return with_reused_values(inputs, reuse, _history(task, options), task.helm)

    notes = notes_in(options)
    variables = {**notes.get("variables", {}), "values": notes.get("layers_of_values", ())}
    by_variable = partial(with_variables, variables, sources.section)
    return explain(read, options["split"], options["show_secrets"], ignored, task.helm, by_variable)


def _history(task: Task, options: dict[str, Any]) -> History:
    if not options["name"]:
        raise Failure("Reused values come from a release. Give its name, and its namespace.")
    with task.connect() as cluster:
        return Store(cluster).history(
            checked_key(options["namespace"] or cluster.kubeconfig.namespace, options["name"])
        )


def main() -> None:
    gc.disable()  # large values make millions of objects and no cycles; looking for some costs a fifth of the time
    run_module(OPTIONS, values_info)


if __name__ == "__main__":
    main()
