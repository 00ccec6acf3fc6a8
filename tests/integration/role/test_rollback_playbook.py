"""The playbook `rollback` takes back a run, with the host's cluster and options but without its charts."""

import shutil

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import stack_rollback
from tests.support.releases import SETTINGS
from tests.support.sites import write
from tools.layout import KUBERNETES

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)

ROLLBACK = "chartlayers.helm.rollback"
LAST = ("-e", "app_undo=last")


def test_guide_for_an_incident_brings_the_old_version_back(pages, cluster):
    page = pages("docs/guides/incident.md", example="platform")
    page.env["LOGNAME"] = "ada"
    page.run()
    for name, tag in (("api", "1.4.0"), ("web", "2.1.0")):
        pod = cluster.get("deployment", name, "platform-production")["spec"]["template"]["spec"]
        assert pod["containers"][0]["image"].endswith(f":{tag}")


@pytest.mark.matrix_only(helm=4)
def test_example_of_the_module_returns_to_the_first_deployment(any_app, playbook):
    chart = {"Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n", "templates/settings.yaml": SETTINGS}
    any_app.make_chart(chart, name="charts/shop")
    playbook(yaml.safe_load(stack_rollback.EXAMPLES), extra_vars={"shop_namespace": any_app.namespace})
    assert [int(any_app.seen(name)["replicas"]) for name in ("back", "front")] == [1, 1]


@pytest.mark.matrix_only(helm=4)
def test_split_umbrella_goes_back_by_itself_and_by_the_playbook(site, vault, tmp_path):
    site.chart({}, dependencies=[{"name": "web", "version": "1.0.0"}])
    site.chart({"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}, name="app/charts/web")
    site.variables.update(app_helm_split=True, override={"global": {"version": 1}})
    site()

    def versions():
        return [each["global"]["version"] for _, each in sorted(site.seen().items())]

    never = {"web": {"wait_for": [{"kind": "ConfigMap", "name": "never"}], "timeout": "2s"}}
    site.variables["override"] = {"global": {"version": 2}}
    site.variables["app_helm_options"] = {"rollback_all_on_failure": True, "split_options": never}
    assert site(fails=True).output.count("rolled back to 1") == 2
    assert versions() == [1, 1]

    site.variables["app_helm_options"] = {"split_options": {"web": {"atomic": True}}}
    site()
    shutil.rmtree(site.charts)
    write(tmp_path / "group_vars/all.yml", f"token: {vault.inline('vault-word')}\napp_record: {{a: '{{{{ token }}}}'}}")
    assert "record.a holds a secret" in site(vault.option, *LAST, "-e", "app_only=web", plays=ROLLBACK).output
    assert versions() == [2, 1]
    site(vault.option, *LAST, plays=ROLLBACK)
    assert versions() == [1, 1]


def test_playbook_takes_nothing_back_unless_it_is_told_which_run(any_app, site):
    any_app(values={"version": 1})
    any_app(values={"version": 2})
    assert "Add -e app_undo=last" in site(plays=ROLLBACK, fails=True).output
    assert any_app.seen() == {"version": 2}


@pytest.mark.matrix_only(helm=4)
def test_playbook_works_over_ssh_with_become(any_helm, any_app, site, root, sshd):
    any_app(values={"version": 1})
    any_app(values={"version": 2})
    site.variables.update(app_kubeconfig=site.cluster.kubeconfig, helm_bin_dir=any_helm.path.parent)
    site.variables["app_helm_options"] = {"kubectl_path": KUBERNETES / "kubectl"}
    site.playbook.env["LOGNAME"] = "ada"
    target = {**sshd.host_vars(), "ansible_become": True, "ansible_become_method": "sudo"}
    site(*LAST, plays=ROLLBACK, hosts={"ssh": target})
    assert any_app.seen() == {"version": 1}
    newest = any_app.module("release_info", {"namespace": any_app.namespace})["runs"][0]
    assert (newest["type"], newest["user"], newest["host"]) == ("undo", "ada", "ssh")
