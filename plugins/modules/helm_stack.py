"""Converges many releases in the order of their needs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_stack
short_description: Deploy many Helm releases, in order and in parallel
version_added: 1.0.0
description:
  - Does for each release what M(chartlayers.helm.helm_install) does for one, and checks all before the first write.
  - A release starts as soon as those that it needs are done. A failure skips its dependants, and the others finish.
extends_documentation_fragment:
  - chartlayers.helm.engine
  - chartlayers.helm.options
  - chartlayers.helm.options.cluster
notes:
  - A disabled entry's chart and files need not exist, and O(state=absent) does not remove its release. Several entries
    may have the same name if only one of them is enabled.
  - If a release needs a release that is to be absent, it waits until that release is removed.
  - A chart may fail to render because it looks up something that a needed release has yet to create. It is then
    rendered again after that release, with a warning.
  - If an operator defines a kind only when it runs, give the operator's release a C(wait_for) on a
    CustomResourceDefinition of that API group. The releases that need the operator may then use the kind.
options:
  releases:
    description:
      - Each entry takes the options of M(chartlayers.helm.helm_install), except the options that apply to the whole
        run, such as O(parallel) and O(kubeconfig). An entry also takes the keys below.
      - C(enabled) set to V(false) leaves the release alone. It is not deployed, removed or pruned.
      - C(labels) is a dictionary for O(only) to select by. It is not stored.
      - C(inherit) lists the options that add to those in O(defaults), from C(override_files), C(values),
        C(set_values), C(patches), C(labels), C(needs) and C(namespace_labels).
      - C(needs) lists the releases that must be done first, each as C(name) or C(namespace/name).
      - C(umbrella_files) lists values files that have one section for each release. The release gets the section with
        its name and the section C(global). They override its C(override_files).
    type: list
    elements: dict
    required: true
  defaults:
    description:
      - Options for every entry. If an entry sets the same option, it replaces the whole default, unless the option is
        listed in C(inherit). You can set C(inherit) here too.
    type: dict
  state:
    description: V(absent) uninstalls all the releases, in reverse order.
    type: str
    choices: [present, absent]
    default: present
  only:
    description:
      - Work only on the releases that match one of these selectors. The releases that they need must be selected or
        already installed.
      - A selector is a name, C(namespace/name), a glob, C(key=value) or C(key!=value). If a selector has several parts
        with commas between them, a release must match all the parts.
      - A selector that matches nothing is an error, and so is a C(!=) that leaves nothing out.
    type: list
    elements: str
  name:
    description:
      - The stack's name, which is recorded on its releases. A named stack reports the releases that it no longer lists.
      - If another stack or a separate task deploys one of its releases, that release has left this stack and is not
        pruned.
    type: str
  instance:
    description:
      - Tells this stack apart from other stacks of the same name. Give each environment its own instance, such as
        V(production). The default is the name of the inventory host.
      - A stack never prunes a release of another instance. It prunes its own releases if it keeps its namespaces. It
        also prunes them if it still lists one of its releases, and has only gained or only lost namespaces.
      - If a stack keeps one release and replaces others in a new namespace, it prunes only under two conditions. An
        earlier run must have recorded the instance that you set, and no new release may have the name or the chart of a
        dropped release.
      - If a stack lists none of its old releases and has other namespaces, it prunes nothing, because another
        environment would look the same. Such releases are returned in RV(unproved).
    type: str
    version_added: 1.1.0
  prune:
    description:
      - Uninstall the releases that this stack owns but no longer lists, and the releases of subcharts that are no
        longer enabled. This needs O(name).
      - Pruning happens last, and only if everything else succeeded. Nothing is pruned if the stack or an entry has
        C(only).
      - A prune protects data unless C(protect_data) is V(false) in O(defaults) and in every entry. It takes
        C(allow_deletes) from O(defaults).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Deploy two releases, one after the other
  chartlayers.helm.helm_stack:
    name: shops
    defaults:
      namespace: "{{ shop_namespace }}"
      create_namespace: true
      chart: "{{ playbook_dir }}/charts/shop"
    releases:
      - name: back
        wait_for:
          - kind: Deployment
            name: back
      - name: front
        needs: [back]
        override_files:
          - "{{ playbook_dir }}/site.yaml"
"""

RETURN = r"""
releases:
  description:
    - What M(chartlayers.helm.helm_install) returns, for each entry in the order given, then for each pruned release.
    - Each also has C(changed) and C(failed), a failed one C(msg), and one that could not start C(blocked_by).
  type: list
  elements: dict
  returned: unless the input was refused
orphans:
  description: The C(name) and C(namespace) of each release that has left the stack and was not pruned.
  type: list
  elements: dict
  returned: unless the input was refused
unproved:
  description:
    - The C(name) and C(namespace) of each release that has the stack's name, is not listed, and may be another
      environment's. These are never pruned.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.2.0
cluster:
  description: The C(context) and the C(server) that the run used.
  type: dict
  returned: unless the input was refused
  version_added: 1.2.0
plan:
  description: What O(save_plan) wrote.
  type: dict
  returned: with O(save_plan)
  version_added: 1.1.0
run:
  description:
    - The id under which the run is recorded, as the playbook C(history) shows it.
    - Null if nothing was recorded, as in check mode or if no release needed a new revision.
  type: str
  returned: unless the input was refused
  version_added: 1.2.0
summary:
  description: The lines that end the task's output. They name the cluster and each release that changed or failed.
  type: list
  elements: str
  returned: unless the input was refused
stderr:
  description: The error of each release that failed.
  type: str
  returned: when a release failed
  version_added: 1.2.0
"""

from typing import Any

from ..module_utils._ansible.deploy import deploy
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.extra_args import absorb_extra_args
from ..module_utils._ansible.nested import stack_entries, stack_entry
from ..module_utils._ansible.options import BINARY, CLUSTER, RUN, STACK, Spec
from ..module_utils._ansible.requests import policy_of
from ..module_utils._ansible.results import unless_failed
from ..module_utils._model.request import StackRequest

OPTIONS: Spec = {**STACK, **RUN, **BINARY, **CLUSTER}


def deploy_stack(task: Task) -> dict[str, Any]:
    options = task.options
    defaults = stack_entry({"name": "any"}, options["defaults"] or {}, "defaults")
    entries = stack_entries(options["releases"], options["defaults"] or {}, options["state"])
    request = StackRequest(
        name=options["name"],
        instance=options["instance"],
        only=None if options["only"] is None else tuple(options["only"]),
        prune=options["prune"],
        prune_policy=policy_of(
            {**absorb_extra_args(defaults), "wait_for": None, "state": options["state"]}, "", task.helm.files
        ),
    )
    result, outcomes = deploy(task, entries, request)
    return unless_failed(result, outcomes)


def main() -> None:
    run_module(OPTIONS, deploy_stack)


if __name__ == "__main__":
    main()
