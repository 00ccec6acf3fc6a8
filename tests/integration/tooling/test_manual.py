"""The examples of the README, of the engine's pages and of its modules do what they say."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import helm_install, helm_stack
from tests.support.releases import DEPLOYMENT, SETTINGS, VOLUMES, eventually
from tests.support.sites import APPLICATION, write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

PAGES = ("changes-and-drift", "guides/from-kubernetes-core", "recovery")


def blocks(path, language="yaml"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / path).read_text(), re.DOTALL)


@pytest.fixture
def shop(make_chart):
    def make(folder, key="replicas", version="1.0.0"):
        files = {
            "Chart.yaml": f"apiVersion: v2\nname: shop\nversion: {version}\n",
            "values.yaml": f"{key}: 1\nvolumes: [{'cache' if version == '1.0.0' else ''}]\nimage: shop:{version}\n",
            "templates/web.yaml": DEPLOYMENT.replace("Values.replicas | default 1", f"Values.{key}"),
            "templates/volumes.yaml": VOLUMES if key != "replicas" else "",
        }
        make_chart(files, name=f"{folder}/shop")

    return make


def test_task_examples(any_helm, playbook, cluster, namespace, shop, tmp_path):
    shop("charts")
    write(tmp_path / "site.yaml", "image: web:site\n")
    (stack,) = blocks("docs/stacks.md", r"yaml\+jinja")
    texts = [helm_stack.EXAMPLES, stack, *(block for page in PAGES for block in blocks(f"docs/{page}.md"))]
    tasks = yaml.safe_load("".join([*texts, helm_install.EXAMPLES]))
    started = playbook.start(tasks, extra_vars={"shop_namespace": namespace})
    # The example of a rollback waits for its Deployment, and no controller runs here.
    eventually(lambda: (cluster.get("deployment", "shop", namespace) or {}).get("spec", {}).get("replicas") == 0)
    done = {"status": "True", "reason": "NewReplicaSetAvailable"}
    seen = cluster.get("deployment", "shop", namespace)["metadata"]["generation"]
    status = {"observedGeneration": seen, "conditions": [{"type": x, **done} for x in ("Available", "Progressing")]}
    patch = ("--type=merge", "--subresource=status", "--patch", json.dumps({"status": status}))
    cluster.kubectl("patch", "deployment", "shop", "--namespace", namespace, *patch)
    run = playbook.finish(started)
    assert len(run.changed) == len(run.results) == 7
    deployments = {each["metadata"]["name"]: each for each in cluster.get("deployments", None, namespace)["items"]}
    assert deployments.keys() == {"back", "front", "db", "web"}
    assert deployments["front"]["spec"]["template"]["spec"]["containers"][0]["image"] == "web:site"
    assert cluster.get("deployment", "admin", f"{namespace}-admin")


def test_readme_takes_a_new_user_to_their_own_chart(any_helm, playbook, cluster, shop, tmp_path):
    shop("application/helm_charts", "replicaCount")
    inventory = write(tmp_path / "inventory.yml", blocks("README.md")[0])
    commands = [shlex.split(line, comments=True) for line in blocks("README.md", "sh")[2].splitlines()]
    assert [command[:3] for command in commands] == [["ansible-playbook", "-i", inventory.name]] * 4

    assert "+ Deployment shop/shop" in playbook(*commands[0][3:], inventory=inventory).output
    assert (cluster.get("namespace", "shop"), (tmp_path / "work").exists()) == (None, False)
    playbook(*commands[1][3:], inventory=inventory)
    assert cluster.get("deployment", "shop", "shop")["spec"]["replicas"] == 2
    assert re.search(r"replicaCount +2 +override", playbook(*commands[2][3:], inventory=inventory).output)
    assert re.search(r"shop/shop +shop 1.0.0 .* deployed", playbook(*commands[3][3:], inventory=inventory).output)

    inventory.write_text(inventory.read_text().replace("replicaCount: 2", "replicaCount: 3"))
    shop("application/helm_charts", "replicaCount", version="1.1.0")
    refused = playbook(*commands[0][3:], inventory=inventory, fails=True).output
    assert "delete PersistentVolumeClaim shop/cache" in refused
    allowed = playbook(*commands[0][3:], "-e", "app_allow_deletes=PersistentVolumeClaim/cache", inventory=inventory)
    cluster_line, _, plan = blocks("README.md", "text")[0].partition("\n")
    assert (cluster_line[:17] in allowed.output, plan in allowed.output) == (True, True)


def test_helmfile_page_deploys_two_environments(any_helm, playbook, cluster, tmp_path):
    write(tmp_path / "charts/shop/templates/settings.yaml", SETTINGS)
    write(tmp_path / "charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
    write(tmp_path / "values" / "common.yaml.j2", blocks("docs/guides/from-helmfile.md", "jinja")[0])
    write(tmp_path / "values" / "web-staging.yaml", "debug: true\n")
    playbook(APPLICATION, inventory=write(tmp_path / "inventory.yml", blocks("docs/guides/from-helmfile.md")[0]))
    staging, production = (
        {x["metadata"]["name"]: json.loads(x["data"]["values"]) for x in cluster.get("cm", None, namespace)["items"]}
        for namespace in ("platform-staging", "platform-production")
    )
    assert staging == {
        "db": {"host": "db.staging.example.com"},
        "web": {"host": "web.staging.example.com", "debug": True},
    }
    assert production == {name: {"host": f"{name}.example.com"} for name in ("db", "web", "metrics")}


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_readme_installs_the_collection_for_the_user(pairing, environment):
    command = shlex.split(blocks("README.md", "sh")[1].splitlines()[-1])
    plain = {name: value for name, value in environment.items() if not name.startswith("ANSIBLE_")}
    subprocess.run([pairing.ansible_bin / command[0], *command[1:]], cwd=ROOT, env=plain, input=b"", check=True)
    assert Path(plain["HOME"], ".ansible/collections/ansible_collections/chartlayers/helm/roles").is_dir()
