"""The examples of the engine's pages and of its modules do what they say."""

import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import helm_install, helm_stack
from tests.support.releases import DEPLOYMENT
from tests.support.sites import write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)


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
    tasks = yaml.safe_load(helm_stack.EXAMPLES + stack + helm_install.EXAMPLES)
    run = playbook(tasks, extra_vars={"shop_namespace": namespace})
    assert len(run.changed) == len(run.results) == 4
    deployments = {each["metadata"]["name"]: each for each in cluster.get("deployments", None, namespace)["items"]}
    assert deployments.keys() == {"back", "front", "db", "web"}
    assert deployments["front"]["spec"]["template"]["spec"]["containers"][0]["image"] == "web:site"
    assert cluster.get("deployment", "admin", f"{namespace}-admin")


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
