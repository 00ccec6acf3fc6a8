"""Each guide for moving from another tool, run from its own text, has the effect that it claims."""

import json
import socket

import pytest

from tests.support.releases import SETTINGS
from tests.support.sites import local_hosts, write
from tools import provision

pytestmark = pytest.mark.helm(4)


def records(cluster, namespace):
    secrets = cluster.get("secrets", None, namespace)["items"]
    return [each["metadata"]["name"].partition("v1.")[2] for each in secrets if each["type"] == "helm.sh/release.v1"]


def test_releases_of_helmfile_are_taken_over_without_a_revision(pages, cluster):
    page = pages("docs/guides/from-helmfile.md", example="platform")
    # The reader of this page has only the example's charts.
    page.shell("rm -r ansible.cfg group_vars host_vars inventory.yml")
    page.run("An example")
    page.shell(f"DB_PASSWORD=the-present-password {provision.helmfile()} --environment production sync")

    page.run()
    for host, replicas, hostname in (("production", 3, "web.example.com"), ("staging", 1, "web.staging.example.com")):
        assert records(cluster, f"shop-{host}") == ["api.v1", "web.v1"]
        assert cluster.get("deployment", "api", f"shop-{host}")["spec"]["replicas"] == replicas
        (web,) = cluster.get("deployment", "web", f"shop-{host}")["spec"]["template"]["spec"]["containers"]
        assert {"name": "SITE_HOSTNAME", "value": hostname} in web["env"]


def test_release_of_kubernetes_core_is_taken_over_without_a_revision(pages, cluster):
    page = pages("docs/guides/from-kubernetes-core.md", example="platform")
    page.run("web.yml")
    theirs = f"ANSIBLE_COLLECTIONS_PATH={provision.kubernetes_core()} ANSIBLE_DEPRECATION_WARNINGS=0"
    page.shell(f"{theirs} ansible-playbook web.yml")
    before = cluster.get("deployment", "web", "website")

    page.run()
    assert before["spec"]["replicas"] == 2
    assert (cluster.get("deployment", "web", "website"), records(cluster, "website")) == (before, ["web.v1"])


def test_onaps_installer_needs_only_the_roles_name(pages, cluster, tmp_path):
    # The plugin means a split. Here only the installer's group_vars, which lie beside its playbook, name it.
    plugins = 'app_helm_plugins_directory: "{{ app_helm_charts_install_directory }}/helm/plugins/"\n'
    page = pages("docs/guides/from-onap.md", replace={'"/opt/': f'"{tmp_path}/', plugins: ""})
    so = {"name": "so", "version": "~1.x-0", "repository": "@local", "condition": "so.enabled"}
    installer = {
        "group_vars/all.yml": plugins,
        "application/hosts.yml": json.dumps(local_hosts({"infrastructure-server": {}})),
        "application/helm_charts/helm/plugins/deploy/deploy.sh": "exit 1",
        "application/helm_charts/onap/Chart.yaml": json.dumps(
            {"apiVersion": "v2", "name": "onap", "version": "1.0.0", "dependencies": [so]}
        ),
        "application/helm_charts/onap/resources/overrides/onap-all.yaml": "so: {enabled: true}",
        "application/helm_charts/onap/templates/settings.yaml": SETTINGS,
        "application/helm_charts/so/Chart.yaml": "{apiVersion: v2, name: so, version: 1.0.0}",
        "application/helm_charts/so/templates/settings.yaml": SETTINGS,
        "certs/rootCA.crt": "PEM\n",
    }
    for path, text in installer.items():
        write(page.folder / path, text)

    page.run()
    assert records(cluster, "onap") == ["onap-so.v1", "onap.v1"]
    shared = {"cacert": "PEM\n", "repository": f"nexus.{socket.gethostname()}"}
    assert json.loads(cluster.get("configmap", "onap-so", "onap")["data"]["values"]) == {
        "enabled": True,
        "global": shared,
    }
