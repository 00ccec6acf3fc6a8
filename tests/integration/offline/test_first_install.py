"""What is rendered with no cluster is what a real cluster then gets."""

import json
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import is_custom
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import with_scalars
from ansible_collections.chartlayers.helm.plugins.module_utils._offline.apis import Apis

pytestmark = pytest.mark.helm(4)


def without_secrets(item):
    def shown(path, value):
        is_secret = (item["kind"], path[0]) == ("Secret", "data") or path[-1] == "checksum/secret"
        return None if is_secret else value

    return with_scalars(item, shown)


def by_name(text):
    return {
        (each["kind"], each["metadata"]["name"]): without_secrets(each) for each in yaml.safe_load_all(text) if each
    }


def test_render_gives_the_objects_that_the_first_install_of_the_example_stores(pages, any_helm, cluster):
    page = pages("examples/platform/README.md", example="platform")
    page.shell("KUBECONFIG=/missing ansible-playbook chartlayers.helm.render --limit production")
    assert not (page.folder / ".work").exists()
    page.shell("ansible-playbook chartlayers.helm.application --limit production")

    files = sorted((page.folder / "rendered/production/platform-production").iterdir())
    assert [each.stem for each in files] == ["api", "db", "web"]
    for file in files:
        stored = any_helm.run("get", "manifest", file.stem, "--namespace=platform-production").stdout
        assert by_name(file.read_text()) == by_name(stored)
        for secret in ("example-production-password", *re.findall(r"(?m)(?:password|/secret): (\S+)$", stored)):
            assert secret not in file.read_text()
        # The redacted objects are still valid. In another namespace, they meet none of the deployed ones.
        cluster.kubectl("create", "--dry-run=server", "--namespace=default", "--filename", file)


def test_the_assumed_kinds_are_those_of_a_real_server(cluster):
    def read(path):
        return json.loads(cluster.kubectl("get", "--raw", path))

    groups = (
        each
        for each in read("/apis")["groups"]
        if each["name"] == "apiregistration.k8s.io" or not is_custom(each["name"])
    )
    paths = ["/api/v1", *(f"/apis/{version['groupVersion']}" for group in groups for version in group["versions"])]
    real = {
        (answer["groupVersion"], each["kind"], each["namespaced"])
        for answer in map(read, paths)
        for each in answer["resources"]
        if "/" not in each["name"]
    }
    assumed = Apis.of(read("/version")["gitVersion"], ()).kinds
    assert {(api, each.name, each.namespaced) for api, kinds in assumed.items() for each in kinds.values()} == real


def test_the_guide_works_as_written(pages, any_helm):
    page = pages("docs/guides/checking-an-inventory.md", example="platform")
    page.shell("export KUBECONFIG=/missing")
    output = page.run("Find mistakes")
    assert (page.folder / "rendered/production/INCOMPLETE.yaml").exists()
    output += page.run("Compare environments")
    assert list(page.folder.glob("rendered/*/INCOMPLETE*")) == []
    output += page.run()
    assert ("[WARNING]" in output, "example-production-password" in output) == (False, False)
