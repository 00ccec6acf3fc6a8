"""Writes the inventory and the playbook that make the role do what a step's task would."""

from __future__ import annotations

import json
import random
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from . import layers, manifests, option_layers
from .arguments import Arguments, Target, Task, broken_files, broken_input, sections
from .history import Step

_VAULT_PASSWORD = "histories"
# A planted secret, encrypted with that password.
_VAULT = """$ANSIBLE_VAULT;1.1;AES256
33393031653030356235323731343263333534303332363466363136343338643836303364626631
3333646262623730663336333036613334616366306464630a303031316635666665363839616335
39373134626461623764303130363062373462363663653532396131633338643736326430383163
3335666139666234330a343962626363376439656436623438343836623765373439393666646634
37306535366235333835376663386238376231616462636563316361393339666337
"""
# The role has a variable for each of these options.
_VARIABLES = {
    "name": "app_name",
    "state": "app_state",
    "releases": "app_releases",
    "only": "app_only",
    "allow_deletes": "app_allow_deletes",
    "record": "app_record",
    "profile": "app_helm_profile",
    "split": "app_helm_split",
    "namespace": "app_kubernetes_namespace",
}


class _Unsafe(str):
    """A text that Ansible must not template."""


class _Vault(str):
    """A text that Ansible must decrypt."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(_Unsafe, lambda dumper, text: dumper.represent_scalar("!unsafe", str(text), '"'))
_Dumper.add_representer(_Vault, lambda dumper, text: dumper.represent_scalar("!vault", str(text), "|"))


def write(step: Step, task: Task, target: Target, python: Path) -> tuple[Path, list[str]]:
    """Returns the folder, and the arguments that every playbook needs there. The step's own is play.yml."""
    folder = target.folder / "controller"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "charts").mkdir(parents=True)
    options = dict(task.arguments)
    options.update(options.pop("defaults", {}))
    if step.values % 2:
        options.pop("instance", None)  # By default it is the host's name, which is the same.
    chart, files = options.pop("chart", None), options.pop("override_files", [])
    if chart:
        shutil.copytree(chart, folder / "charts" / "app")
    group = {variable: options.pop(option) for option, variable in _VARIABLES.items() if option in options}
    group |= {"app_helm_options": options, "app_helm_chart_name": "app"}
    host: Arguments = {"ansible_connection": "local", "ansible_python_interpreter": str(python)}
    extra: Arguments = {}
    if step.has("option_layers"):
        _spread(step, group, host, extra)
    group, host = _unsafe(group), _unsafe(host)
    group["app_data_path"] = str(target.folder / "target" / group["app_name"])
    group["app_helm_charts_install_directory"] = str(folder / "charts")
    group["app_plan_dir"] = str(target.folder / "plans")
    if step.action == "deploy":
        (folder / manifests.TEMPLATE).write_text(manifests.template(step))
        group["helm_override_files"] = [*files, *_listed_files(step, folder), *broken_files(step, target)]
        group |= {name: _unsafe(sections(step, name)) for name in ("override__10_group", "overrides")}
        host |= {"override__20_host": _unsafe(sections(step, "override__20_host")), **_vault(step)}
        if step.has("hotfix"):
            extra["override"] = _hotfix(step)
    if broken_input(step) == "an undefined variable":
        _write(folder / "group_vars" / "all.yml", {"override__15_typo": _for_each(step, {"text": "{{ misspelt }}"})})
    role = {"ansible.builtin.import_role": {"name": "chartlayers.helm.application", "rolespec_validate": False}}
    play = {"hosts": "all", "gather_facts": False, "tasks": [{**role, "ignore_errors": step.has("ignore_errors")}]}
    _write(folder / "play.yml", [play])
    _write(folder / "inventory.yml", {"infrastructure": {"hosts": {step.home: None}}})
    _write(folder / "group_vars" / "infrastructure.yml", group)
    _write(folder / "host_vars" / f"{step.home}.yml", host)
    (folder / "vault-password").write_text(_VAULT_PASSWORD)
    # With -v, the callback that we read gets the whole result of a failed deployment.
    return folder, ["-v", "--inventory=inventory.yml", "--vault-password-file=vault-password", "-e", json.dumps(extra)]


def _spread(step: Step, group: Arguments, host: Arguments, extra: Arguments) -> None:
    """The names of the layers decide their order, so the host's variable may well lie below the group's."""
    rng = random.Random(step.salt)
    lower, upper = option_layers.of_options(group["app_helm_options"], rng, step.action == "deploy")
    if rng.random() < 0.5:
        group["app_helm_options"], host["app_helm_options__20_host"] = lower, upper
    else:
        del group["app_helm_options"]
        host["app_helm_options__10_host"], group["app_helm_options__20_group"] = lower, upper
    switches = [option for option, value in upper.items() if isinstance(value, bool)]
    extra["app_helm_options__99"] = {option: upper.pop(option) for option in switches[:1]}
    if step.stack:
        group["app_releases"], host["app_releases__20_host"] = option_layers.of_releases(group["app_releases"], rng)


def _hotfix(step: Step) -> Mapping[str, Any]:
    """The role refuses a hotfix for a release that the run leaves out."""
    hotfix = sections(step, "override")
    return {release.name: hotfix[release.name] for release in step.active} if step.stack else hotfix


def _listed_files(step: Step, folder: Path) -> list[str]:
    """One file travels with the charts, and one is a template on the controller."""
    _write(folder / "charts" / "site.yaml", sections(step, "listed"))
    text = yaml.safe_dump(sections(step, "template"))
    (folder / "site.yaml.j2").write_text(text.replace("template-", "{{ 'template' }}-"))
    return ["{{ app_helm_charts_infra_directory }}/site.yaml", "site.yaml.j2"]


def _vault(step: Step) -> Arguments:
    if not step.has("vault"):
        return {}
    greeting = {"login": {"greeting": f"{{{{ vault_greeting }}}}-{step.values}"}}
    of_charts = replace(step, releases=tuple(release for release in step.releases if not release.plain))
    layer = _for_each(of_charts, greeting) if of_charts.releases else {}
    return {"vault_greeting": _Vault(_VAULT), "override__30_vault": layer}


def _for_each(step: Step, tree: layers.Tree) -> layers.Tree:
    return {release.name: tree for release in step.releases} if step.stack else tree


def _unsafe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unsafe(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_unsafe, value))
    return _Unsafe(value) if isinstance(value, str) and "{{" in value else value


def _write(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.dump(content, Dumper=_Dumper, sort_keys=False))
