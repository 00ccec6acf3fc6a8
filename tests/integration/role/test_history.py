"""The playbook `history` prints each host's runs."""

import re
import shutil

import pytest

from tests.support.pages import shows
from tests.support.sites import APPLICATION, write
from tools.layout import KUBERNETES

pytestmark = pytest.mark.helm(4)
pytest_plugins = ["tests.support.sites"]

HISTORY = "chartlayers.helm.history"


def test_example_of_the_page_prints_its_table(pages):
    page = pages("docs/history.md", example="platform")
    page.env["LOGNAME"] = "ada"
    page.run()


@pytest.mark.matrix_only(helm=4)
def test_split_umbrella_over_ssh_has_one_run_of_the_controllers_user(any_helm, site, sshd, vault, tmp_path):
    site.chart({}, dependencies=[{"name": "web", "version": "1.0.0"}])
    site.chart({"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}, name="app/charts/web")
    site.variables.update(
        app_kubeconfig=site.cluster.kubeconfig, helm_bin_dir=any_helm.path.parent, app_helm_split=True
    )
    site.variables["app_helm_options"] = {"kubectl_path": KUBERNETES / "kubectl", "record": {"team": "blue"}}
    record = '{note: "a {{ token }}", commit: "1234e56", text: !unsafe "{{ 1 + 1 }}\\nend"}'
    write(tmp_path / "group_vars/all.yml", f"token: {vault.inline('vault-word')}\napp_record: {record}")
    target = {**sshd.host_vars(), "app_data_path": site.data / "ssh"}
    play = {
        "hosts": "all",
        "gather_facts": False,
        "environment": {"HOME": any_helm.env["HOME"]},
        "roles": [APPLICATION],
    }
    site.playbook.env["LOGNAME"] = "ada"
    deployed = site(vault.option, plays=[play], hosts={"ssh": target})
    assert "record.note holds a secret" in deployed.output

    shutil.rmtree(site.charts)
    others = {"empty": {"app_kubernetes_namespace": "nothing"}, "lost": {"app_kube_context": "nowhere"}}
    run = site(vault.option, plays=HISTORY, hosts={"ssh": target, **others}, fails=True)
    table = f"""ssh, on ...
        RUN TIME (UTC) USER OUTCOME RELEASE REVISION CHANGE RECORD
        {deployed.result("helm_install")["run"]} ... ada as ... succeeded app 1 install app-1.0.0 team=blue
        app-web 1 install app-1.0.0 note=a ...
        commit=1234e56
        text={{{{ 1 + 1 }}}}\\nend
        empty, on ...
        No release has a revision.
        lost: ...nowhere...
    """
    assert shows(run.output, table), run.output
    assert "vault-word" not in deployed.output + run.output
    assert "The history of lost could not be read" in run.output

    narrowed = site(vault.option, "-e", "app_only=web", plays=HISTORY).output
    assert re.findall(r"(\S+) +1 +install", narrowed) == ["app-web"]
