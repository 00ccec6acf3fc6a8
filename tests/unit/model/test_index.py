"""The quick reading of an index gives Helm's own choice, or none."""

import json

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._model.index import Index
from ansible_collections.chartlayers.helm.plugins.module_utils._model.lock import DEVEL

VERSIONS = ["1.9.0", "1.10.0", "v2.0.0", "2.1.0+a", "2.1.0+b", "2.2.0", "3.0.0-rc.1"]


class Indenting(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


LAYOUTS = {
    "helm": yaml.safe_dump,
    "version first": lambda index: yaml.safe_dump(index, sort_keys=False),
    "wide": lambda index: yaml.safe_dump(index, indent=4),
    "indented lists": lambda index: yaml.dump(index, Dumper=Indenting),
    "crlf": lambda index: yaml.safe_dump(index).replace("\n", "\r\n"),
    "json": json.dumps,
}


def document(versions=VERSIONS):
    def entries(name, listed):
        return [
            {
                "version": version,
                "name": name,
                "apiVersion": "v2",
                "dependencies": [{"name": "common", "version": "9.9.9"}],
                "description": "Two lines:\nversion: 8.8.8\n- other: x",
                "digest": f"{number:064x}",
                "urls": [f"{name}-{version}.tgz"],
            }
            for number, version in enumerate(listed, 10)
        ]

    charts = {"a": entries("a", ["7.0.0"]), "web": entries("web", versions), "web-2": entries("web-2", ["7.0.0"])}
    return {"apiVersion": "v1", "entries": charts, "generated": "2030-01-01T00:00:00Z"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_usual_layout_gives_the_versions_and_a_part_that_holds_them_all(layout):
    index = Index(LAYOUTS[layout](document()).encode())
    assert index.offers("web") == [(each, f"sha256:{number:064x}") for number, each in enumerate(VERSIONS, 10)]
    for name, entries in document()["entries"].items():
        assert yaml.safe_load(index.only(name))["entries"] == {name: entries}
    assert (index.only("none"), index.choice("none", "*")) == (None, None)


def test_what_is_in_doubt_is_left_to_helm():
    index = Index(yaml.safe_dump(document()).encode())
    assert [index.choice("web", each) for each in ("~2.1", ">=2.0.0-0 <4", "9", "no range")] == [None] * 4
    assert Index(yaml.safe_dump(document(["1.0.0", "1.10"])).encode()).choice("web", "*") is None
    assert Index(yaml.safe_dump(document(), default_flow_style=True).encode()).only("web") is None
    shared = document()
    shared["entries"]["web"][0]["dependencies"] = shared["entries"]["a"][0]["dependencies"]
    assert Index(yaml.safe_dump(shared).encode()).only("web") is None


def test_choice_is_that_of_helm(helm, tmp_path):
    content = yaml.safe_dump(document()).encode()
    (tmp_path / "shelf-index.yaml").write_bytes(Index(content).only("web"))
    (tmp_path / "known.yaml").write_text("repositories: [{name: shelf, url: 'none://shelf'}]")
    places = [f"--repository-cache={tmp_path}", f"--repository-config={tmp_path / 'known.yaml'}"]
    for wanted in ("*", "1", "2.0.0", DEVEL):
        (found,) = json.loads(helm.run("search", "repo", "web", f"--version={wanted}", "-ojson", *places).stdout)
        assert Index(content).choice("web", wanted).version == found["version"]
    assert Index(content).choice("web", "2.1.0+a").version == "2.1.0+a"
