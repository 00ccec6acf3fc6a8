"""The examples of split umbrellas and source trees, as they are written."""

import json
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import chart_build, images_info
from tests.support.umbrellas import chart, needs, write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

POD = """apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: web, image: "web:{{ .Values.tag }}"}]}
"""


def blocks(page):
    return "".join(re.findall(r"```yaml\+jinja\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))


def test_the_examples_build_list_and_deploy_a_source_tree(playbook, cluster, namespace, tmp_path):
    tree = tmp_path / "helm_charts"
    write(tree / "shop", chart("shop", dependencies=[needs(name, repository="@local") for name in ("db", "web")]))
    write(tree / "db", chart("db", show={}))
    write(tree / "web", chart("web", files={"templates/pod.yaml": POD}))
    write(tmp_path, {"site.yaml": "web: {tag: 2}\n"})
    tasks = yaml.safe_load(
        chart_build.EXAMPLES + images_info.EXAMPLES + blocks("source-trees.md") + blocks("umbrellas.md")
    )
    run = playbook(tasks, extra_vars={"app_data_path": tmp_path, "shop_namespace": namespace})
    assert (tmp_path / "images.txt").read_text() == "web:2\n"
    assert (run.result("Build the shop")["changed"], run.result("List its images")["images"]) == (False, ["web:2"])
    assert cluster.get("pod", "web", namespace)["metadata"]["annotations"]["meta.helm.sh/release-name"] == "shop-web"


def test_the_onap_inventory_holds_the_rest_back_until_strimzi_is_there(playbook, cluster, namespace, tmp_path):
    tree = tmp_path / "kubernetes"
    names = ["aai", "cassandra", "mariadb-galera", "postgres", "repository-wrapper", "roles-wrapper", "strimzi"]
    for name in names:
        write(tree / name, chart(name, values={"enabled": False}, show={"password": ".Values.global.masterPassword"}))
    listed = [needs(name, repository="@local", condition=f"{name}.enabled") for name in names]
    everything = {name: {"enabled": name not in ("mariadb-galera", "postgres")} for name in names}
    files = {"resources/overrides/onap-all.yaml": yaml.safe_dump(everything)}
    write(tree / "onap", chart("onap", dependencies=listed, files=files))
    variables = {
        "ansible_connection": "local",
        "app_data_path": tmp_path / "opt",
        "app_kubernetes_namespace": namespace,
        "app_helm_charts_install_directory": tree,
        "onap_master_password": "open sesame",
    }

    def deploy(seconds, fails):
        limit = {"helm_extra_install_options": [{"opt": f"--timeout {seconds}s"}]}
        inventory = ROOT / "examples/onap/inventory.yml"
        playbook("chartlayers.helm.application", inventory=inventory, extra_vars={**variables, **limit}, fails=fails)
        maps = cluster.get("configmaps", namespace=namespace)["items"]
        assert {json.loads(each["data"]["password"]) for each in maps} == {"open sesame"}
        return [each["metadata"]["name"] for each in sorted(maps, key=lambda e: int(e["metadata"]["resourceVersion"]))]

    assert deploy(3, fails=True)[2:] == ["strimzi"]
    cluster.kubectl("create", "deployment", "onap-strimzi-entity-operator", "--image=none", "--namespace", namespace)
    assert deploy(60, fails=False)[2:] == ["strimzi", "cassandra", "aai"]
