"""A release that format 1 recorded is understood by every later version. Never regenerate record.json."""

import hashlib
import json

from ansible_collections.chartlayers.helm.plugins.module_utils._files.bundle_folder import read_index
from tests.support.releases import App
from tools.layout import ROOT

CASE = ROOT / "tests" / "cases" / "format-1"
RELEASE = {
    "name": "stored",
    "namespace": "format-1",
    "chart": CASE / "chart",
    "override_files": [CASE / "site.yaml"],
    "set_values": [{"value": "size=3"}],
}


def test_stored_record_is_unchanged_owned_and_upgradable(helm, module, make_chart, cluster):
    app = App(module, make_chart, cluster, "format-1", helm)
    cluster.kubectl("create", "namespace", "format-1", check=False)  # the other Helm's run may have made it
    app.kubectl("create", "--filename", CASE / "record.json")
    app.kubectl("apply", "--filename", CASE / "chart" / "crds")

    stack = {"name": "format-1", "prune": True}
    (result,) = module("helm_stack", {**stack, "releases": [{**RELEASE, "drift": "repair"}]})["releases"]
    assert (result["action"], result["revision"]) == ("repair", 1)
    assert app.seen("stored") == {"size": 3, "label": "Malmö", "nested": {"list": [1, 2.5, None]}}
    stored = json.loads((CASE / "record.json").read_text())["metadata"]
    assert app.get("secret", stored["name"])["metadata"]["labels"] == stored["labels"]

    (upgraded,) = module("helm_stack", {**stack, "releases": [{**RELEASE, "set_values": [{"value": "size=4"}]}]})[
        "releases"
    ]
    assert (upgraded["reasons"], app.seen("stored")["size"]) == (["the values changed"], 4)
    pruned = module("helm_stack", {**stack, "releases": [{**RELEASE, "name": "other", "state": "absent"}]})
    assert (pruned["releases"][1]["kept_crds"], app.history("stored")) == (["widgets.format-1.example.com"], [])


def test_stored_index_of_a_bundle_opens_with_its_checksum():
    index = read_index(CASE)
    assert index.checksum == "sha256:" + hashlib.sha256((CASE / "bundle.json").read_bytes()).hexdigest()
    assert [(each.source, each.version) for each in index.charts] == [("https://charts.example.com/shop", "1.0.0")]
    assert [str(each.name) for each in (*index.images, *index.base_images)] == ["example.com/web:1"] * 2
    assert sorted(index.files) == [
        "charts/shop-1.0.0-cccccccccccccccc.tgz",
        f"images/blobs/sha256/{'1' * 64}",
        "images/index.json",
        "images/oci-layout",
    ]
