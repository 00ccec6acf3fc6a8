"""Charts that repeat a key in a list, as ONAP's do. Helm 3 deploys them, and so must Helm 4."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.repeated_keys import repeats_a_key
from tests.support.proxy import NOT_HELM
from tests.support.releases import HOLD, eventually, kill

WORKLOAD = """apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: {{ quote .Values.image }}, env: {{ toJson .Values.env }} }]}
"""
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: app}\nspec: {ports: {{ toJson .Values.ports }}}\n"
USER = {"name": "USER", "value": "a"}


@pytest.mark.parametrize("first", [[USER, USER], [USER]], ids=["install", "upgrade"])
@pytest.mark.matrix_only(helm=3)
def test_a_variable_that_is_set_twice_is_deployed(app, first):
    app.add(workload=WORKLOAD)
    app(values={"image": "web:1", "env": first})
    values = {"image": "web:2", "env": [USER, USER]}
    assert app(values=values)["revision"] == 2
    assert (app.container()["image"], app.container()["env"][-1]) == ("web:2", USER)
    again = app(values=values)
    assert (again["changed"], again["drift"]) == (False, [])


OVERRIDE, OTHER = {"name": "USER", "value": "b"}, {"name": "OTHER", "value": "c"}


@pytest.mark.matrix_only(helm=3)
def test_the_live_variables_are_the_rendered_ones_as_a_repeat_comes_and_goes(app):
    app.add(workload=WORKLOAD)
    app(values={"image": "web:1", "env": [USER, OTHER, OVERRIDE]})
    theirs = {"name": "THEIRS", "value": "d"}
    addition = [{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": theirs}]
    app.kubectl("patch", "deployment", "app", "--type=json", "--patch", json.dumps(addition))
    for env in ([USER, OTHER], [USER, OTHER, OVERRIDE], [USER, OTHER, {**USER, "value": "e"}], [OVERRIDE]):
        app(values={"image": "web:1", "env": env})
        assert [each for each in app.container()["env"] if each != theirs] == env
        assert theirs in app.container()["env"]


@pytest.mark.helm(3)
def test_the_variables_are_right_while_helm_still_waits_and_after_a_rollback(any_app):
    any_app.add(workload=WORKLOAD, hold=HOLD)
    any_app(values={"image": "web:1", "env": [USER, OVERRIDE]})
    running = any_app.start(values={"image": "web:2", "env": [USER], "hold": "post-upgrade"})
    any_app.await_hold()
    eventually(lambda: any_app.container().get("env") == [USER], 30)
    any_app.finish_job()
    any_app.module.finish(running)
    any_app.module("release_rollback", {"name": "app", "namespace": any_app.namespace, "revision": 1, "wait": False})
    assert (any_app.container()["image"], any_app.container()["env"]) == ("web:1", [USER, OVERRIDE])


@pytest.mark.helm(3)
def test_a_port_that_an_earlier_patch_lost_comes_with_the_next_upgrade(any_app):
    ports = [{"name": name.lower(), "port": 443, "protocol": name} for name in ("TCP", "UDP")]
    any_app.add(service=SERVICE)
    any_app(values={"ports": ports})
    any_app.patch("service", "app", {"spec": {"ports": ports[:1]}})
    any_app(values={"ports": ports, "a": 1})
    assert [each["protocol"] for each in any_app.get("service", "app")["spec"]["ports"]] == ["TCP", "UDP"]


@pytest.mark.helm(3)
def test_the_next_run_mends_the_ports_of_a_rollback_that_was_killed_after_helm(any_app, proxy):
    def names():
        return sorted(each["name"] for each in any_app.get("service", "app")["spec"]["ports"])

    ports = [{"name": "web", "port": 80}, *({"name": x.lower(), "port": 443, "protocol": x} for x in ("TCP", "UDP"))]
    any_app.add(service=SERVICE)
    any_app(values={"ports": ports[:2]})
    any_app(values={"ports": ports})
    undo = {"name": "app", "namespace": any_app.namespace, "undo": "last"}
    mending = proxy.inject("PUT", "/services/app(?!.*dryRun)", status=500, delay=60, agent=NOT_HELM)
    run = any_app.module.start("stack_rollback", undo)
    eventually(lambda: mending.hits)
    kill(run.pid)
    run.communicate()
    assert names() != ["tcp", "web"]
    assert any_app.module("stack_rollback", undo)["changed"]
    assert (names(), len(any_app.history())) == (["tcp", "web"], 3)
    assert not any_app.module("stack_rollback", undo)["changed"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "TCP"}]}, True),
        ({"ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]}, False),
        ({"ports": [{"port": 1}, {"port": 2}], "env": None, "args": ["a", "a"]}, False),
        ({"imagePullSecrets": [{"name": "a"}, {"name": "a"}]}, True),
        ({"containers": [{"env": [USER]}, {"env": [USER]}]}, False),
    ],
    ids=json.dumps,
)
def test_only_a_repeated_key_gives_up_server_side_apply(spec, expected):
    assert repeats_a_key([{"spec": spec}]) == expected
