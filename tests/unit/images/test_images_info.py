"""The images that a chart needs."""

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._images.images import images_of
from tests.support.umbrellas import chart, needs, write

pytestmark = pytest.mark.helm(4)


def pod(image, **more):
    return {"containers": [{"name": "main", "image": image}], **more}


def item(api_version, kind, hook=None, **fields):
    annotations = {"helm.sh/hook": hook} if hook else {"image": "not-an-image"}
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a", "annotations": annotations}, **fields}


def template(image, hook=None, when="true"):
    return f"{{{{ if {when} }}}}\n{yaml.safe_dump(item('v1', 'Pod', hook, spec=pod(image)))}{{{{ end }}}}\n"


EXTRAS = {
    "initContainers": [{"image": "init"}],
    "ephemeralContainers": [{"image": "debug"}],
    "volumes": [{"image": {"reference": "data@sha256:ab"}}],
}
CUSTOM = {
    "image": "db:1",
    "imageName": "pg:2",
    "imagePullPolicy": "Always",
    "proxy": {"sidecarImage": {"registry": "r.example", "repository": "team", "name": "proxy", "tag": 3}, "image": ""},
    "backup": {"image": {"registry": "r.example"}, "podTemplate": {"spec": pod("backup:4")}},
}


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (item("v1", "Pod", spec=pod("web:1", **EXTRAS)), {"web:1", "init", "debug", "data@sha256:ab"}),
        (item("batch/v1", "CronJob", spec={"jobTemplate": {"spec": {"template": {"spec": pod("job")}}}}), {"job"}),
        (item("example.com/v1", "Database", spec=CUSTOM), {"db:1", "pg:2", "r.example/team/proxy:3", "backup:4"}),
        (item("v1", "ConfigMap", data={"image": "logo.png"}), set()),
        (item("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec={"default": pod("unused")}), set()),
        (item("v1", "Pod", spec=pod(None, initContainers=None)), set()),
    ],
    ids=lambda each: each["kind"] if isinstance(each, dict) else "",
)
def test_images_are_found_where_kubernetes_or_an_operator_would_pull_them(found, expected):
    assert set(images_of(found)) == expected


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.matrix_only(helm=4)
def test_the_list_follows_the_layers_and_includes_hooks_and_upgrades(helm, module, tmp_path, split):
    templates = {
        "templates/pod.yaml": template("web:{{ .Values.tag }}"),
        "templates/hook.yaml": template("migrate:1", hook="pre-install"),
        "templates/test.yaml": template("probe:1", hook="test"),
        "templates/upgrade.yaml": template("upgrade:1", when=".Release.IsUpgrade"),
        "templates/api.yaml": template("exporter:1", when='.Capabilities.APIVersions.Has "metrics.example/v1"'),
        "templates/version.yaml": template("kubectl:{{ .Capabilities.KubeVersion.Minor }}"),
    }
    files = chart(
        "shop",
        chart("web", values={"tag": 1}, files=templates),
        chart("off", files={"templates/pod.yaml": template("off:1")}),
        dependencies=[needs("web"), needs("off", condition="off.enabled")],
        files={"templates/pod.yaml": template("migrate:1")},
    )
    write(tmp_path, {"site.yaml": 'web: {tag: 2}\n"off": {enabled: false}\n'})
    options = {
        "override_files": [tmp_path / "site.yaml"],
        "kube_version": "1.31.0",
        "api_versions": ["metrics.example/v1"],
    }
    result = module("images_info", {"chart": write(tmp_path / "shop", files), "split": split, **options})
    assert result["images"] == ["exporter:1", "kubectl:31", "migrate:1", "probe:1", "upgrade:1", "web:2"]
    assert not result["changed"]


def test_what_looks_like_an_image_is_listed_apart(module, tmp_path):
    args = ["--reloader=r.example/reloader:v1", "--self=docker.io/library/web:1", "--listen=0.0.0.0:80"]
    main = {"image": "web:1", "args": args, "env": [{"name": "DB_IMAGE", "value": "postgres:16"}]}
    files = chart("web", files={"templates/pod.yaml": yaml.safe_dump(item("v1", "Pod", spec={"containers": [main]}))})
    result = module("images_info", {"chart": write(tmp_path / "web", files)})
    assert (result["images"], result["lookalikes"]) == (["web:1"], ["postgres:16", "r.example/reloader:v1"])


def test_a_chart_that_refuses_to_render_an_upgrade_gives_its_images_and_a_warning(module, tmp_path):
    guard = '{{ if .Release.IsUpgrade }}{{ fail "Give the current password." }}{{ end }}'
    files = chart("db", files={"templates/pod.yaml": template("db:1"), "templates/guard.yaml": guard})
    result = module("images_info", {"chart": write(tmp_path / "db", files)})
    assert result["images"] == ["db:1"]
    assert "does not render as an upgrade" in result["warnings"][0]
