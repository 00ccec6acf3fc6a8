"""Gives a task what the variables of the roles ask for."""

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory
short_description: Read the roles' variables as options for the modules
description:
  - The roles feed their tasks with this lookup, and so can a copy of those tasks.
  - Each value is templated once, on its own. An error names its key, where Ansible would quote the whole variable.
version_added: 1.1.0
author: The chartlayers.helm contributors
options:
  _terms:
    description:
      - V(layers) is the inventory's layers, lowest first, for M(chartlayers.helm.override_file).
      - V(files) is C(helm_override_files), for M(chartlayers.helm.override_list).
      - V(options) is for C(more_options). It is what M(chartlayers.helm.helm_install) needs beside C(name),
        C(namespace), C(chart) and C(override_files), or M(chartlayers.helm.helm_stack) beside C(name) and C(releases).
      - V(releases) is C(app_releases) merged with its layers, for M(chartlayers.helm.helm_stack).
      - V(plan) is the host's saved plan if C(app_require_plan) is set, for the option C(require_plan).
      - V(deployed) is the options of each selected release, for M(chartlayers.helm.values_info).
      - V(rendered) is all options of M(chartlayers.helm.render_info), for its C(more_options). The role's entry point
        C(preview) must have run.
      - V(namespaces) is the options of M(chartlayers.helm.release_info) for each namespace of those releases.
      - V(outline) is the stack without its charts and values, for M(chartlayers.helm.helm_stack) with an empty C(only).
        It is empty for a host that has no stack.
      - V(bundle) is the C(dest), C(releases) and C(options) of all hosts. It works only in the playbook C(bundle).
    type: list
    elements: str
    required: true
  files:
    description: For V(releases) and V(deployed), the final list of override files.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Write the inventory's layers, with one more on top
  chartlayers.helm.override_file:
    dest: /opt/shop/override.yaml
    layers: "{{ lookup('chartlayers.helm.inventory', 'layers') + [{'replicas': 3}] }}"
"""

RETURN = r"""
_raw:
  description: One item for each term.
  type: list
  elements: raw
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import Failure
from ..plugin_utils._bundles import bundle_of_play
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.deployment import further_options, stack_releases
from ..plugin_utils._inventory.explained import explained_releases
from ..plugin_utils._inventory.layers import inventory_layers
from ..plugin_utils._inventory.outlines import distinct_places, idle_stack
from ..plugin_utils._inventory.override_files import listed_files
from ..plugin_utils._inventory.variables import Variables
from ..plugin_utils._offline.options import options_of_host
from ..plugin_utils._plans.folder import required_plan


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[Any]:
        host = Variables(self._templar, variables, self._loader)
        answers: dict[str, Callable[[], Any]] = {
            "layers": lambda: list(inventory_layers(host).values()),
            "files": lambda: listed_files(host),
            "options": lambda: further_options(Application(host)),
            "releases": lambda: stack_releases(Application(host), options.get("files") or []),
            "plan": lambda: required_plan(host),
            "deployed": lambda: explained_releases(Application(host), options.get("files") or []),
            "rendered": lambda: options_of_host(Application(host), options.get("files")),
            "namespaces": lambda: distinct_places(Application(host)),
            "outline": lambda: idle_stack(Application(host)),
            "bundle": lambda: bundle_of_play(host),
        }
        try:
            if unknown := set(terms) - answers.keys():
                raise Failure(f'There is no term "{min(unknown)}". Write one of: {", ".join(answers)}.')
            return [answers[term]() for term in terms]
        except Failure as failure:
            message = str(failure)
        # Raised here, the error has no cause that Ansible could print, with the values in it.
        raise AnsibleLookupError(message)
