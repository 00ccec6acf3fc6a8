"""What happens when a release of Ansible moves one of the internals that we use."""

import sys
from types import SimpleNamespace

import pytest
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


@pytest.fixture
def move(monkeypatch):
    """Hides a name in one of Ansible's modules from `_compat`, which probes again. Ansible keeps working."""

    def forget():
        _compat._internal.cache_clear()
        _compat._knows_origins.cache_clear()

    def remove(name):
        module, _, attribute = name.rpartition(".")
        rest = {key: value for key, value in vars(sys.modules[module]).items() if key != attribute}
        monkeypatch.setitem(sys.modules, module, SimpleNamespace(**rest))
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
