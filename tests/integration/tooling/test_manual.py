"""The examples of the engine's pages and of its modules do what they say."""

import json
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import helm_install, helm_stack
from tests.support.releases import DEPLOYMENT, eventually
from tests.support.sites import write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

PAGES = ("changes-and-drift", "recovery")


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
    assert len(run.changed) == len(run.results) == 6
    deployments = {each["metadata"]["name"]: each for each in cluster.get("deployments", None, namespace)["items"]}
    assert deployments.keys() == {"back", "front", "db", "web"}
    assert deployments["front"]["spec"]["template"]["spec"]["containers"][0]["image"] == "web:site"
    assert cluster.get("deployment", "admin", f"{namespace}-admin")


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
