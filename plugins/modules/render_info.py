"""The render_info module."""

from __future__ import annotations

DOCUMENTATION = r"""
module: render_info
short_description: Return the objects and values of a first install, with no cluster
version_added: 1.2.0
description:
  - Takes the steps of M(chartlayers.helm.helm_stack) up to its plan, for a cluster that has no release yet. It fails on
    every problem that it finds in any release.
  - It contacts no cluster and changes nothing. So it ignores O(save_plan), O(require_plan), O(diff_detail),
    O(record), C(check_images) and the options that name a cluster.
  - O(more_options) may also be the options of M(chartlayers.helm.helm_install), in place of O(releases).
  - In the objects, the word C(redacted) replaces secrets, random values, generated certificates and times. Such a
    number becomes V(1). So the objects stay valid, and the same inputs give the same result.
  - The charts see the APIs that O(kube_version) serves by default, those of O(api_versions), and the CRDs of their own
    release and of the releases that it needs. C(lookup) finds only the objects of the releases that it needs.
extends_documentation_fragment:
  - chartlayers.helm.engine
  - chartlayers.helm.options
  - chartlayers.helm.options.cluster
notes:
  - The notes below are those of M(chartlayers.helm.helm_stack), whose options this module takes.
attributes:
  check_mode:
    description: Reads the files as the earlier tasks in check mode would have left them.
    support: full
  diff_mode:
    description: Shows no diff.
    support: none
  async:
    description: Runs in the background.
    support: full
options:
  releases:
    description: The releases, as for M(chartlayers.helm.helm_stack).
    type: list
    elements: dict
    required: true
  defaults:
    description: Options for every entry, as for M(chartlayers.helm.helm_stack).
    type: dict
  state:
    description: With V(absent), there is no release to return.
    type: str
    choices: [present, absent]
    default: present
  only:
    description: Return only the releases that match one of these. Those that they need are checked too.
    type: list
    elements: str
  name:
    description: The stack's name. It is only checked.
    type: str
  instance:
    description: Accepted as for M(chartlayers.helm.helm_stack), and not used.
    type: str
  prune:
    description: Accepted as for M(chartlayers.helm.helm_stack), and only checked.
    type: bool
    default: false
  kube_version:
    description: The version of Kubernetes to assume, from 1.16 on. By default 1.34.0, whichever Helm is installed.
    type: str
  api_versions:
    description:
      - Further APIs to assume, each as C(group/version) or C(group/version/Kind).
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Render the shop
  chartlayers.helm.render_info:
    kube_version: "1.33"
    releases:
      - name: shop
        namespace: "{{ shop_namespace }}"
        chart: "{{ playbook_dir }}/charts/shop"
        override_files:
          - "{{ playbook_dir }}/site.yaml"
  register: shop

- name: Require a Deployment
  ansible.builtin.assert:
    that: shop.releases[0].objects | selectattr('kind', 'eq', 'Deployment') | length == 1
"""

RETURN = r"""
releases:
  description: One entry for each selected release, in the order given. A split umbrella has one for each of its own.
  type: list
  elements: dict
  returned: success
  contains:
    name:
      description: The release's name.
      type: str
    namespace:
      description: The release's namespace.
      type: str
    chart:
      description: The name of its chart.
      type: str
    chart_version:
      description: The version of its chart.
      type: str
    objects:
      description: Its objects, hooks and CRDs, redacted.
      type: list
      elements: dict
    final_values:
      description: C(.Values) of its chart, masked as by M(chartlayers.helm.values_info).
      type: dict
    notes:
      description: Where a deployment may differ, such as each object that the chart looks up.
      type: list
      elements: str
kube_version:
  description: The version of Kubernetes that was assumed.
  type: str
  returned: success
  sample: v1.34.0
"""

from ..module_utils._ansible.controller import NOTES
from ..module_utils._ansible.entry import run_module
from ..module_utils._ansible.offline import render
from ..module_utils._ansible.options import ASSUMED_CLUSTER, BINARY, CLUSTER, RUN, STACK, Spec

OPTIONS: Spec = {**STACK, **ASSUMED_CLUSTER, **RUN, **BINARY, **CLUSTER}


def main() -> None:
    run_module(OPTIONS, render, locates=False, redacted=("objects", NOTES))


if __name__ == "__main__":
    main()
