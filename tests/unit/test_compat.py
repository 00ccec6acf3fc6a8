"""What happens when a release of Ansible moves one of the internals that we use."""

import ast
from types import SimpleNamespace

import pytest
from ansible.executor import module_common
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultSecret
from ansible.template import Templar

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.plugin_utils import _compat
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.secrets import deployment_secrets
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.variables import Variables
from tests.support.sites import VAULT_PASSWORD, write
from tools.layout import ROOT

pytest_plugins = ["tests.support.sites"]

OURS = "ansible_collections.chartlayers.helm.plugins.module_utils"


@pytest.fixture
def move(monkeypatch):
    """Takes a name out of one of Ansible's modules, and has `_compat` probe again."""

    def forget():
        _compat._internal.cache_clear()
        _compat._knows_origins.cache_clear()

    def remove(name):
        monkeypatch.delattr(name)
        forget()

    yield remove
    forget()


@pytest.fixture
def variables(vault, tmp_path):
    loader = DataLoader()
    loader.set_vault_secrets([("default", VaultSecret(VAULT_PASSWORD.encode()))])
    files = [
        ROOT / "roles/application/defaults/main.yml",
        write(tmp_path / "vault.yml", vault.file("override: {a: in-a-file}\nother: {b: of-another-host}")),
        write(tmp_path / "plain.yml", "overrides: {b: public}\napp_state: absent"),
    ]
    raw = {name: value for file in files for name, value in loader.load_from_file(str(file)).items()}
    return Variables(Templar(loader), raw)


def task(source):
    return SimpleNamespace(get_ds=lambda: source, module_defaults=[], args={"values": {"a": "in-the-task"}})


def test_without_origins_every_text_of_a_layer_is_masked_and_defaults_are_still_known(variables, move):
    assert deployment_secrets(task({}), {}, variables) == ["in-a-file"]
    move("ansible._internal._datatag._tags.Origin")
    assert {"in-a-file", "public"} <= {*deployment_secrets(task({}), {}, variables)}
    assert (variables.is_default("helm_override_files"), variables.is_default("app_state")) == (True, False)


def test_without_the_tasks_source_every_text_of_its_options_is_masked(variables):
    unknown = task({})
    del unknown.get_ds
    assert deployment_secrets(unknown, unknown.args, variables) == ["in-a-file", "in-the-task"]


def test_a_vault_value_that_the_task_only_mentions_does_not_go_to_the_target(variables):
    assert deployment_secrets(task({"count": "{{ other | length }}"}), {"count": 1}, variables) == ["in-a-file"]


def test_a_connection_that_cannot_be_silenced_is_refused_where_it_would_print():
    action = SimpleNamespace(_connection=object(), _display=SimpleNamespace(verbosity=3))
    with pytest.raises(Failure, match="Run with -vv or less"):
        _compat.hide_connection_output(action)


def test_quick_packing_names_our_files_and_is_skipped_without_the_finder(monkeypatch):
    finder = module_common.ModuleDepFinder
    names = {f"{OURS}._base.errors": "Failure", f"{OURS}._files": "stage", "ansible.module_utils": "six"}
    source = "\n".join(f"from {module} import {name}" for module, name in names.items())

    def searched():
        with _compat.quick_packing():
            found = finder("module", compile(source, "module", "exec", ast.PyCF_ONLY_AST)).submodules
        return {name[-1] for name in found}

    assert searched() == {"errors", "stage", "six"}
    monkeypatch.setattr(_compat, "_internal", lambda *_: None)  # the finder itself needs its name
    assert searched() == {"Failure", "stage", "six"}


def test_quick_packing_finds_the_files_that_ansible_finds():
    folder = ROOT / "plugins" / "module_utils"

    def needed(path):
        name = ".".join((OURS, *path.relative_to(folder).with_suffix("").parts))
        found = module_common.ModuleDepFinder(name, path.read_bytes()).submodules
        return {each[:-1] if _compat._is_our_file(each[:-1]) else each for each in found}

    plain = {path: needed(path) for path in folder.rglob("*.py")}
    with _compat.quick_packing():
        assert {path: needed(path) for path in plain} == plain
    assert sum(map(len, plain.values())) > len(plain)
