"""Refuses a task that came from kubernetes.core and left its cluster behind in that collection's module_defaults."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..module_utils._ansible.options import CLUSTER
from ..module_utils._base.errors import Failure

# Lowest first, as Ansible applies them.
_FOREIGN = ("group/kubernetes.core.helm", "kubernetes.core.helm")
# The options that choose a cluster, each with the variables that stand in for it, highest first.
_CHOOSERS = {
    "kubeconfig": ("K8S_AUTH_KUBECONFIG", "KUBECONFIG"),
    "context": ("K8S_AUTH_CONTEXT", "HELM_KUBECONTEXT"),
    "host": ("K8S_AUTH_HOST", "HELM_KUBEAPISERVER"),
}


def refuse_foreign_cluster(task: Any, options: Mapping[str, Any], templar: Any, local: bool) -> None:
    """Fail if the task names no cluster, and those defaults name one that its environment does not."""
    defaults = {key: value for each in task.module_defaults or () for key, value in each.items() if key in _FOREIGN}
    if not defaults or _cluster_of(options):
        return
    named = {}
    for key in _FOREIGN:
        named.update(_cluster_of(templar.template(defaults.get(key, {})) or {}))
    environment = {"KUBECONFIG": "~/.kube/config", **(os.environ if local else {})}
    for variables in task.environment or ():
        environment.update(templar.template(variables) or {})
    expand = os.path.expanduser if local else str
    for option, value in named.items():
        used = next((environment[name] for name in _CHOOSERS[option] if environment.get(name)), "")
        if expand(str(value)) != expand(str(used)):
            raise Failure(
                f"module_defaults gives {option} to {' and '.join(defaults)}, but that does not reach this task, "
                'which would use another cluster. Write the same under "group/chartlayers.helm.cluster" in '
                f"module_defaults, or give the task {option}."
            )


def _cluster_of(options: Mapping[str, Any]) -> dict[str, Any]:
    spellings = ((option, name) for option in _CHOOSERS for name in (option, *CLUSTER[option].get("aliases", ())))
    return {option: options[name] for option, name in spellings if options.get(name)}
