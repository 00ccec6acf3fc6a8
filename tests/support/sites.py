"""An inventory with charts beside it, and what its deployment left on the target and in the cluster.

Tests import it before pytest loads its fixtures, so: PYTEST_DONT_REWRITE
"""

import json
from pathlib import Path

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support.releases import SETTINGS

APPLICATION = "chartlayers.helm.application"
VAULT_PASSWORD = "test-only"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def tree(folder):
    """The content of each file, by its path in `folder`."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def local_hosts(hosts, **shared):
    """Ansible runs hosts side by side, so each can be one case of a single playbook run."""
    return {"infrastructure": {"hosts": hosts, "vars": {"ansible_connection": "local", **shared}}}


def failures(run):
    """The message of each host's first failure."""
    return {result["host"]: result["msg"] for result in reversed(run.results) if result["failed"]}


def validating(pairing):
    """The environment for a play with `roles`. ansible-core 2.16.20 calls its own validation task deprecated."""
    return {"ANSIBLE_DEPRECATION_WARNINGS": str(pairing.core_version != "2.16")}


class Vault:
    def __init__(self, folder):
        self.password_file = write(folder / "vault-password", VAULT_PASSWORD)
        self.option = f"--vault-password-file={self.password_file}"

    def file(self, text):
        return VaultLib().encrypt(text, VaultSecret(VAULT_PASSWORD.encode())).decode()

    def inline(self, text):
        return f"!vault {json.dumps(self.file(text))}"


class Site:
    def __init__(self, folder, playbook, cluster, namespace):
        self.folder, self.playbook, self.cluster, self.namespace = folder, playbook, cluster, namespace
        self.data, self.charts = folder / "target", folder / "application" / "helm_charts"
        self.variables = {"app_name": "app", "app_kubernetes_namespace": namespace, "app_data_path": self.data}
        self.chart({})

    def chart(self, files, name="app", **chart_yaml):
        metadata = json.dumps({"apiVersion": "v2", "name": name, "version": "1.0.0", **chart_yaml})
        for path, text in {"Chart.yaml": metadata, "templates/settings.yaml": SETTINGS, **files}.items():
            write(self.charts / name / path, text)

    def __call__(self, *options, plays=APPLICATION, hosts=None, **keywords):
        env = None if plays == APPLICATION else validating(self.playbook.pairing)
        return self.playbook(plays, *options, inventory=self.inventory(hosts), env=env, **keywords)

    def inventory(self, hosts=None):
        return local_hosts(hosts or {"target": {}}, **self.variables)

    def configmaps(self):
        return {
            each["metadata"]["name"]: each for each in self.cluster.get("configmaps", None, self.namespace)["items"]
        }

    def seen(self):
        """The values that each release's chart saw."""
        return {name: json.loads(each["data"]["values"]) for name, each in self.configmaps().items()}

    def leftovers(self):
        return sorted(Path(self.playbook.env["TMPDIR"]).glob("chartlayers-*"))


@pytest.fixture
def site(any_helm, tmp_path, playbook, cluster, namespace):
    """`site(*options, hosts=..., ...)` runs the playbook with `site.variables`. Use `helm` too, for both Helms."""
    return Site(tmp_path, playbook, cluster, namespace)


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path)
