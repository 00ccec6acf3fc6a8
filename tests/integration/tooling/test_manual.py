"""The examples of the engine's pages and of its modules do what they say."""

import json
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import helm_install, helm_stack
from tests.support.releases import DEPLOYMENT, SETTINGS, eventually
from tests.support.sites import APPLICATION, write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

PAGES = ("changes-and-drift", "guides/from-kubernetes-core", "recovery")


def blocks(path, language="yaml"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / path).read_text(), re.DOTALL)


@pytest.fixture
def shop(make_chart):
    def make(folder):
        files = {
            "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
            "values.yaml": "replicas: 1\nimage: shop:1.0.0\n",
            "templates/web.yaml": DEPLOYMENT.replace("Values.replicas | default 1", "Values.replicas"),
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
