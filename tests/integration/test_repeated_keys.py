"""Charts that repeat a key in a list, as ONAP's do. Helm 3 deploys them, and so must Helm 4."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.repeated_keys import repeats_a_key

WORKLOAD = """apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: {{ quote .Values.image }}, env: {{ toJson .Values.env }} }]}
"""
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
