"""Profiles and findings in a deployment."""

import re
import tarfile

import pytest

from tools.layout import ROOT

pytestmark = pytest.mark.helm(3)

MANIFEST = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.DOTALL)[1]
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  city: {{ .Values.city }}
  banner: {{ .Files.Get "config/banner.txt" }}
"""


@pytest.fixture
def options(make_chart, namespace):
    files = {"values.yaml": "city: none", "templates/map.yaml": TEMPLATE, "config/banner.txt": "plain"}
    return {"name": "shop", "chart": make_chart(files, name="shop"), "namespace": namespace, "create_namespace": True}


@pytest.mark.matrix_only(helm=3)
def test_a_change_to_the_documented_profile_is_a_change_to_the_release(helm, module, cluster, options, tmp_path):
    profile = tmp_path / "edge"
    (profile / "files").mkdir(parents=True)
    (profile / "manifest.yaml").write_text(MANIFEST)

    def deploy(city, banner, packed=False):
        (profile / "edge-values.yaml").write_text(f"city: {city}")
        (profile / "files/banner.txt").write_text(banner)
        with tarfile.open(tmp_path / "edge.tar.gz", "w:gz") as archive:
            archive.add(profile, ".")
        result = module("helm_install", {**options, "profile": f"{profile}.tar.gz" if packed else profile})
        assert cluster.get("configmap", "shop", options["namespace"])["data"] == {"city": city, "banner": banner}
        return result["changed"], result["revision"]

    assert deploy("Oslo", "one") == (True, 1)
    assert deploy("Oslo", "one", packed=True) == (False, 1)
    assert deploy("Oslo", "two", packed=True) == (True, 2)
    assert deploy("Lund", "two") == (True, 3)
    assert (options["chart"] / "config/banner.txt").read_text() == "plain"


def test_findings_stop_a_strict_deployment_and_warn_only_when_the_release_changes(module, cluster, options, tmp_path):
    (tmp_path / "site.yaml").write_text("\ncitty: Oslo\n")
    options["override_files"] = [tmp_path / "site.yaml"]
    finding = f'{tmp_path}/site.yaml, line 2: citty: The chart does not know "citty" here. Did you mean "city"?'

    assert finding in module("helm_install", {**options, "strict_values": True}, fails=True)["msg"]
    assert cluster.get("namespace", options["namespace"]) is None
    assert finding in "".join(module("helm_install", options)["warnings"])
    assert not module("helm_install", options).get("warnings")
