"""The public interface only grows, and its documentation is true.

After adding to it, run this file as a program to record the addition in tests/cases/interface.json.
"""

import importlib
import json
import subprocess

import pytest
import yaml
from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.controller import NOTES
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

SNAPSHOT = ROOT / "tests" / "cases" / "interface.json"
PLUGINS = "ansible_collections.chartlayers.helm.plugins"
MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/[a-z]*.py"))
ROLES = sorted(path.name for path in ROOT.glob("roles/*"))


def facts(options, prefix):
    """One line for each thing that a playbook can rely on."""
    for name, option in (options or {}).items():
        path = f"{prefix}.{name}"
        elements = f" of {option['elements']}" if "elements" in option else ""
        yield f"{path}: {option.get('type', 'str')}{elements}"
        yield f"{path} is {'required' if option.get('required') else 'optional'}"
        yield f"{path} defaults to {json.dumps(option.get('default'))}"
        yield from (f"{path} has the alias {alias}" for alias in option.get("aliases", ()))
        yield from (f"{path} takes {choice}" for choice in option.get("choices", ()))
        yield from facts(option.get("options") or option.get("suboptions"), path)


def returns(values, prefix):
    for name, value in (values or {}).items():
        yield f"{prefix}.{name}: {value['type']}"
        yield from returns(value.get("contains"), f"{prefix}.{name}")


def interface():
    for name in MODULES:
        module = importlib.import_module(f"{PLUGINS}.modules.{name}")
        yield from facts({key: x for key, x in module.OPTIONS.items() if key != NOTES}, name)
        yield from returns(yaml.safe_load(module.RETURN), f"{name} returns ")
    yield from facts(importlib.import_module(f"{PLUGINS}.module_utils._ansible.options").STACKED, "helm_stack.releases")
    for role in ROLES:
        specs = yaml.safe_load((ROOT / "roles" / role / "meta" / "argument_specs.yml").read_text())
        for entry_point in specs["argument_specs"].values():
            yield from facts(entry_point["options"], f"role {role}")
    yield from (f"playbook {path.stem}" for path in ROOT.glob("playbooks/[a-z]*.yml"))
    groups = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["action_groups"]
    yield from (f"group {group} holds {member}" for group, members in groups.items() for member in members)


def test_nothing_that_was_released_is_gone_or_changed():
    assert sorted(set(json.loads(SNAPSHOT.read_text())) - set(interface())) == []


def test_every_addition_is_recorded():
    assert sorted(set(interface()) - set(json.loads(SNAPSHOT.read_text()))) == []


@pytest.mark.parametrize(("kind", "names"), [("module", MODULES), ("role", ROLES)])
def test_ansible_doc_shows_everything_as_it_is(pairing, environment, kind, names):
    command = [pairing.ansible_bin / "ansible-doc", "--json", "-t", kind, *(f"chartlayers.helm.{n}" for n in names)]
    shown = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    for name in names:
        page = shown[f"chartlayers.helm.{name}"]
        if kind == "role":
            assert page["entry_points"]["main"]["options"]
        else:
            spec = dict(importlib.import_module(f"{PLUGINS}.modules.{name}").OPTIONS)
            documented = page["doc"]["options"]
            del documented[NOTES]  # only the action plugin sets it
            spec.pop(NOTES, None)
            assert documented.keys() - spec.keys() <= FILE_COMMON_ARGUMENTS.keys()
            assert set(facts({key: documented.get(key, {}) for key in spec}, name)) == set(facts(spec, name))
            assert f"chartlayers.helm.{name}:" in page["examples"]


if __name__ == "__main__":
    recorded = json.loads(SNAPSHOT.read_text()) if SNAPSHOT.exists() else []
    SNAPSHOT.write_text(json.dumps(sorted({*recorded, *interface()}), indent=0) + "\n")
