"""The pages on environments and namespaces hold, from layers in the inventory to the cluster."""

import json

import pytest

from tests.support.releases import SETTINGS
from tests.support.sites import write

pytestmark = pytest.mark.helm(4)

# The first list edits what the chart has, and the second edits the result.
EDITS = """\
app_releases__40: {preview: {chart: "{{ inventory_dir }}/listed", values: {items+: [b, c]}}}
app_releases__50: {preview: {values: {items-: [a, b], text: !unsafe "{{ braces }}"}}}
"""


def test_layers_change_the_releases_and_options_of_one_environment(pages, cluster):
    page = pages("docs/environments.md", example="platform")
    page.run("An example")
    deployments = cluster.get("deployments", None, "platform-staging")["items"]
    assert sorted(each["metadata"]["name"] for each in deployments) == ["api", "db", "preview"]
    labels = cluster.get("namespace", "platform-staging")["metadata"]["labels"]
    assert (labels["team"], labels["pod-security.kubernetes.io/enforce"]) == ("qa", "baseline")
    page.run()

    (page.folder / "host_vars/staging/typo.yml").write_text(EDITS)
    write(page.folder / "listed/Chart.yaml", "{apiVersion: v2, name: listed, version: 1.0.0}")
    write(page.folder / "listed/values.yaml", "items: [a, z]")
    write(page.folder / "listed/templates/settings.yaml", SETTINGS)
    page.shell("ansible-playbook chartlayers.helm.application --limit staging")
    seen = json.loads(cluster.get("configmap", "preview", "platform-staging")["data"]["values"])
    assert (seen["items"], seen["text"]) == (["z", "c"], "{{ braces }}")

    write(page.folder / "host_vars/staging/tag.yml", "app_releases__60:\n  preview:\n    values: {tag: 1.10}\n")
    refused = page.shell("ansible-playbook chartlayers.helm.application --limit staging", fails=True)
    assert "tag.yml, line 3: tag: This is read as a number" in refused

    cluster.kubectl("label", "namespace", "platform-staging", "team-")
    status = page.shell("ansible-playbook chartlayers.helm.status --limit staging")
    assert "Namespace platform-staging of preview was edited: metadata.labels.team" in status


def test_the_plan_lists_the_labels_of_a_new_namespace(pages, cluster):
    pages("docs/namespaces.md", example="platform").run()
    assert cluster.get("namespace", "platform-staging") is None
