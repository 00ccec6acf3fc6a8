"""The option `patches`, from the module's options to the cluster."""

import json

import pytest

from tests.support.releases import DEPLOYMENT, VOLUMES, crd, hook, warnings, when
from tests.support.umbrellas import chart, write
from tools.layout import KUBERNETES

pytest_plugins = ["tests.support.bundles"]


def labelling(name, label="patched", **more):
    return {"target": {"name": name}, "patch": {"metadata": {"labels": {label: "yes"}}}, **more}


def of_container(**fields):
    pod = {"containers": [{"name": "web", **fields}]}
    return {"target": {"kind": "Deployment"}, "patch": {"spec": {"template": {"spec": pod}}}}


def labels(app, name, kind="configmap"):
    return app.get(kind, name)["metadata"].get("labels", {})


def test_patches_reach_objects_hooks_and_crds_and_are_inputs(app, tmp_path):
    app.add(web=DEPLOYMENT, before=hook("pre-install"), later=when(".Release.IsUpgrade", hook("post-upgrade")))
    app.make_chart({"crds/widgets.yaml": crd(app.group)})
    patches = [labelling("pre-install|widgets.*"), labelling("post-upgrade"), of_container(image="other:1")]
    app(patches=patches, image_registry="site.test")
    assert app.container()["image"] == "site.test/docker.io/library/other:1"
    assert labels(app, "pre-install")["patched"] == labels(app, f"widgets.{app.group}", "crd")["patched"] == "yes"

    kubectl = tmp_path / "kubectl"
    kubectl.write_text(f'#!/bin/sh\n[ "$1" = kustomize ] && exit 1\nexec {KUBERNETES / "kubectl"} "$@"\n')
    kubectl.chmod(0o755)
    idle = app(patches=patches, image_registry="site.test", binary_path="/bin/false", kubectl_path=kubectl)
    assert (idle["changed"], idle["drift"]) == (False, [])

    edited = app(patches=[*patches[:2], of_container(image="other:2")], diff=True)
    assert any('image: "other:2"' in each.get("after", "") for each in edited["diff"])
    assert (app.container()["image"], labels(app, "post-upgrade")["patched"]) == ("other:2", "yes")


@pytest.mark.helm(4)
def test_a_wrong_patch_is_named_before_any_write(any_app):
    any_app.add(web=DEPLOYMENT)
    message = any_app(patches=[labelling("nothing", optional=True), labelling("ap")], fails=True)["msg"]
    assert f"patches[1] matches no object of release {any_app.namespace}/app. Its target is name: ap." in message
    assert "patches[0]" not in message
    assert any_app.cluster.get("namespace", any_app.namespace) is None

    any_app.add(volumes=VOLUMES)
    any_app(values={"volumes": ["data"]})
    any_app.bind("data")
    message = any_app(values={"volumes": ["data"]}, patches=[of_container(imagePullPolicy="Oft")], fails=True)["msg"]
    assert "The server refuses" in message
    assert f"Deployment {any_app.namespace}/app is patched by patches[0]." in message
    deletion = {"target": {"name": "data"}, "patch": {"$patch": "delete"}}
    message = any_app(values={"volumes": ["data"]}, patches=[deletion], fails=True)["msg"]
    assert '  allow_deletes: ["PersistentVolumeClaim/data"]' in message.splitlines(), "This line must be fit to copy."
    assert any_app.history() == ["deployed"]


@pytest.mark.helm(3)
def test_a_shared_patch_must_match_in_one_release_and_an_own_patch_in_its_entry(any_app, tmp_path):
    umbrella = write(tmp_path / "shop", chart("shop", chart("one", show={}), chart("two", show={})))
    shop = {"name": "shop", "chart": umbrella, "split": True, "patches": [labelling("two")]}
    defaults = {"patches": [labelling("a", "shared")]}
    any_app.stack({"name": "a"}, {"name": "b"}, shop, defaults=defaults)
    assert [{"shared", "patched"} & {*labels(any_app, name)} for name in ("a", "b", "one", "two")] == [
        *({"shared"}, set(), set(), {"patched"})
    ]

    changed = {"name": "b", "values": {"new": 1}}
    assert not warnings(any_app.stack({"name": "a"}, changed, defaults=defaults, check=True))
    partial = any_app.stack({"name": "a"}, changed, defaults=defaults, only=["b"], check=True)
    assert "It may be meant for a release that this run leaves out" in warnings(partial)

    own = {"name": "b", "inherit": ["patches"], "patches": [labelling("a")]}
    message = any_app.stack({"name": "a"}, own, defaults=defaults, fails=True)["msg"]
    assert message.startswith(f"patches[1] matches no object of release {any_app.namespace}/b.")


@pytest.mark.helm(4)
def test_a_secret_stays_masked_after_its_patch_is_removed(any_app):
    any_app.add(web=DEPLOYMENT)
    text = 'metadata: {annotations: {computed: "hunter2-md5", lines: "hunter2-a\\nhunter2-b"}}'
    patches = [of_container(args=["--word", "hunter2-hunter2"], workingDir="/plain")]
    patches.append({"target": {"kind": "Deployment"}, "patch": text})
    first = any_app(patches=patches, secret_values=["hunter2-hunter2", text], diff=True, diff_detail="full")
    assert "hunter2" not in json.dumps(first["diff"])
    assert any_app.get("deployment", "app")["metadata"]["annotations"]["computed"] == "hunter2-md5"
    assert any_app.container()["args"] == ["--word", "hunter2-hunter2"]
    shown = json.dumps(any_app(diff=True, check=True))
    assert "/plain" in shown
    assert "hunter2" not in shown


@pytest.mark.helm(4)
def test_a_bundle_holds_the_images_of_patches_and_manifests(any_helm, gap):
    patched, plain = gap.publish("patched:1"), gap.publish("plain:1")
    operation = {"op": "replace", "path": "/template/spec/containers/0/image", "value": patched}
    patches = [{"target": {"kind": "PodTemplate"}, "patch": [operation]}]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"image": plain}]}}
    of_chart = {"name": "a", "chart": gap.chart, "values": {"images": {"web": "replaced.invalid/web:1"}}}
    built = gap.build(releases=[{**of_chart, "patches": patches}, {"name": "b", "manifests": [pod]}])
    assert sorted(each["name"] for each in built["images"]) == [patched, plain]
    assert [each["name"] for each in built["charts"]] == ["app"]
