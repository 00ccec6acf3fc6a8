"""Each contender writes its own description of a workload, and returns the command that converges it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from typing import Any

import yaml

from tools import provision
from tools.layout import VENV

from .repository import VERSION
from .workload import Workload

Contender = Callable[[Workload], list[str]]
STACK, TASK, ROLE, ROLE_OVER_SSH = "helm_stack", "helm_install", "role application", "role application over SSH"
FLOOR, FLOOR_OVER_SSH = "four modules only started", "four modules only started, over SSH"
HELM_ALONE = "only our Helm commands"
CORE, HELMFILE, LOOP = "kubernetes.core.helm", "helmfile sync", "command loop"
LOCKED, UNLOCKED = "role application, with a lock", "role application, without a lock"
RENDER, HELMFILE_TEMPLATE = "playbook render", "helmfile template"
HELMFILE_REMOTE = "helmfile sync, from the repository"


def _stack(workload: Workload) -> list[str]:
    return _playbook(workload, {"chartlayers.helm.helm_stack": {"releases": _releases(workload, "override_files")}})


def _task(workload: Workload) -> list[str]:
    return _playbook(
        workload, *({"chartlayers.helm.helm_install": one} for one in _releases(workload, "override_files"))
    )


def _role(workload: Workload, **variables: object) -> list[str]:
    """With its chart upload, and the third layer generated from the inventory."""
    (name,) = workload.names
    *files, last = workload.layers(name)
    with open(last) as layer:
        override = yaml.safe_load(layer)
    return _ansible(
        workload,
        "chartlayers.helm.application",
        app_name=name,
        app_kubernetes_namespace=workload.namespace,
        app_data_path=str(workload.folder / "data"),
        app_helm_charts_install_directory=str(workload.chart(name).parent),
        helm_override_files=files,
        override=override,
        **variables,
    )


def _from_repository(workload: Workload) -> dict[str, object]:
    releases = [
        {"name": name, "version": f"~{VERSION}", "override_files": workload.layers(name)} for name in workload.names
    ]
    return {
        "app_name": workload.namespace,
        "app_data_path": str(workload.folder / "data"),
        "helm_repository_url": workload.repository,
        "app_releases": releases,
    }


def _render(workload: Workload) -> list[str]:
    variables = _from_repository(workload)
    return _ansible(workload, "chartlayers.helm.render", app_render_dir=str(workload.rendered), **variables)


def _role_from_repository(workload: Workload, locked: bool) -> list[str]:
    """Each workload has its own folder, so only the one that is locked finds a lock there."""
    variables = _from_repository(workload)
    if locked and not (workload.folder / "locks").exists():
        command = _ansible(workload, "chartlayers.helm.lock", **variables)
        subprocess.run(command, env=workload.rig.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return _ansible(workload, "chartlayers.helm.application", **variables)


def _helmfile_from_repository(workload: Workload, *command: str) -> list[str]:
    """It gets exact versions, as its own lock file would give it."""
    releases = [{**one, "chart": f"speed/{one['name']}", "version": VERSION} for one in _releases(workload, "values")]
    state = {"repositories": [{"name": "speed", "url": workload.repository}], "releases": releases}
    return [str(provision.helmfile()), "--file", _write(workload, "helmfile.yaml", state), *command]


def _floor(workload: Workload, **variables: object) -> list[str]:
    """The role's four modules, without the role. helm_install refuses its options, so it reads no chart or cluster."""
    (name,) = workload.names
    data = workload.folder / "data"
    return _playbook(
        workload,
        {"chartlayers.helm.chart_upload": {"src": str(workload.chart(name).parent), "dest": str(data / "charts")}},
        {"chartlayers.helm.override_file": {"dest": str(data / "override.yaml"), "state": "absent"}},
        {"chartlayers.helm.override_list": {"files": workload.layers(name)}},
        {
            "chartlayers.helm.helm_install": {"name": name, "state": "neither"},
            "register": "refused",
            "failed_when": "'value of state must be one of' not in refused.msg",
        },
        **variables,
    )


def _helm_alone(workload: Workload) -> list[str]:
    """One task renders each release and then installs it, on all cores. It plans, checks and records nothing."""
    releases = _helm_arguments(workload)
    commands = (("template", "--dry-run=server"), ("install", "--disable-openapi-validation"))
    words = (word for command in commands for release in releases for word in (*command, *release))
    argv = ["xargs", "--delimiter=\n", f"--max-args={2 + len(releases[0])}", f"--max-procs={os.cpu_count()}", "helm"]
    task = {"argv": argv, "stdin": "\n".join(words)}
    return _playbook(
        workload, {"ansible.builtin.command": task, "environment": {"GOGC": "800", "GOMEMLIMIT": "300MiB"}}
    )


def _over_ssh(workload: Workload) -> dict[str, object]:
    """The target's processes are not the playbook's descendants, so CPU and memory leave them out."""
    rig = workload.rig
    places = {"helm_bin_dir": str(rig.folder / "bin"), "app_kubeconfig": str(rig.plane.kubeconfig)}
    persistent = "-o ControlMaster=auto -o ControlPersist=5s"  # so that no connection outlives the benchmark for long
    return {**rig.sshd.host_vars(), **places, "ansible_pipelining": True, "ansible_ssh_args": persistent}


def _kubernetes_core(workload: Workload) -> list[str]:
    workload.rig.add_collections(provision.kubernetes_core())
    return _playbook(
        workload, *({"kubernetes.core.helm": one} for one in _releases(workload, "values_files", "chart_ref"))
    )


def _command_loop(workload: Workload) -> list[str]:
    commands = [["helm", "upgrade", "--install", *release] for release in _helm_arguments(workload)]
    return _playbook(workload, {"ansible.builtin.command": {"argv": "{{ item }}"}, "loop": commands})


def _helmfile(workload: Workload) -> list[str]:
    file = _write(workload, "helmfile.yaml", {"releases": _releases(workload, "values")})
    return [str(provision.helmfile()), "--file", file, "sync"]


def _helm_arguments(workload: Workload) -> list[list[str]]:
    return [
        [one["name"], one["chart"], f"--namespace={one['namespace']}", *(f"--values={path}" for path in one["values"])]
        for one in _releases(workload, "values")
    ]


def _releases(workload: Workload, layers_option: str, chart_option: str = "chart") -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "namespace": workload.namespace,
            chart_option: str(workload.chart(name)),
            layers_option: workload.layers(name),
        }
        for name in workload.names
    ]


def _playbook(workload: Workload, *tasks: dict[str, Any], **variables: object) -> list[str]:
    play = {"hosts": "infrastructure", "gather_facts": False, "tasks": list(tasks)}
    return _ansible(workload, _write(workload, "playbook.yml", [play]), **variables)


def _ansible(workload: Workload, playbook: str, **variables: object) -> list[str]:
    inventory = {"infrastructure": {"hosts": {"localhost": {"ansible_connection": "local", **variables}}}}
    return [str(VENV / "bin/ansible-playbook"), playbook, "--inventory", _write(workload, "inventory.yml", inventory)]


def _write(workload: Workload, name: str, content: object) -> str:
    (workload.folder / name).write_text(yaml.safe_dump(content, sort_keys=False))
    return str(workload.folder / name)


CONTENDERS: dict[str, Contender] = {
    STACK: _stack,
    TASK: _task,
    ROLE: _role,
    ROLE_OVER_SSH: lambda workload: _role(workload, **_over_ssh(workload)),
    FLOOR: _floor,
    FLOOR_OVER_SSH: lambda workload: _floor(workload, **_over_ssh(workload)),
    HELM_ALONE: _helm_alone,
    CORE: _kubernetes_core,
    HELMFILE: _helmfile,
    LOOP: _command_loop,
    LOCKED: lambda workload: _role_from_repository(workload, locked=True),
    UNLOCKED: lambda workload: _role_from_repository(workload, locked=False),
    HELMFILE_REMOTE: lambda workload: _helmfile_from_repository(workload, "sync"),
    RENDER: _render,
    HELMFILE_TEMPLATE: lambda workload: _helmfile_from_repository(
        workload, "template", "--include-crds", f"--output-dir={workload.rendered}"
    ),
}
