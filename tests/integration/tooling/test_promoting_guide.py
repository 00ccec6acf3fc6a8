"""The guide to promoting does what it says."""

import json
import re
import shlex

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.lock_file import lock_text, read_lock
from tests.support.releases import SETTINGS
from tools import provision
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

GUIDE = "docs/guides/promoting.md"


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / path).read_text(), re.DOTALL)


def test_production_gets_what_staging_ran_and_every_playbook_obeys_the_lock(
    pages, cluster, chart_repository, make_chart
):
    repository = chart_repository()

    def publish(name, version):
        files = {"templates/settings.yaml": SETTINGS, "values.yaml": f"edition: {version}\n"}
        repository.publish(make_chart(files, name, version=version))

    page = pages(GUIDE, replace={"https://charts.example.com": repository.url})
    publish("web", "1.0.0")
    publish("cache", "2.4.0")
    page.run("Lock both hosts")
    publish("web", "1.1.0")
    publish("cache", "3.0.0")
    page.run("Update staging")
    publish("web", "1.2.0")
    page.run()
    for namespace in ("shop-staging", "shop-production"):
        assert json.loads(cluster.get("configmap", "web", namespace)["data"]["values"]) == {"edition": "1.1.0"}

    inventory = page.folder / "inventory.yml"
    inventory.write_text(inventory.read_text().replace("^1.0.0", "^1.2.0"))
    bundling = shlex.quote(
        json.dumps({"app_bundle": "b", "app_bundle_options": {"crane_path": str(provision.crane())}})
    )
    for playbook in ("plan", "explain", f"bundle -e {bundling}"):
        refusal = page.shell(
            f"ansible-playbook -i inventory.yml --limit staging chartlayers.helm.{playbook}", fails=True
        )
        assert "ansible-playbook -i inventory.yml chartlayers.helm.lock --limit staging -e app_only=web" in refusal


def test_renovates_expression_finds_the_guides_versions():
    (expression,) = json.loads(blocks(GUIDE, "json")[0])["customManagers"][0]["matchStrings"]
    found = re.finditer(expression.replace("(?<", "(?P<"), blocks(GUIDE, "yaml")[0])
    assert [each.group("datasource", "depName", "registryUrl", "currentValue") for each in found] == [
        ("helm", "web", "https://charts.example.com", "1.1.0"),
        ("docker", "registry.example.com/charts/cache", None, "2.4.0"),
    ]


def test_format_is_shown_as_it_is_written():
    shown = blocks("docs/locks.md", "yaml")[0]
    assert lock_text(read_lock(shown.encode(), "docs/locks.md")).endswith(shown)
