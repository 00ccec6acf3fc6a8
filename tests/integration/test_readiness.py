"""Waiting, and what a failure tells."""

import json

import pytest

from tests.support.releases import DEPLOYMENT

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app-7d9-x"}}
EVENT = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "pull"}, "type": "Warning", "reason": "Failed"}


@pytest.mark.matrix_only(helm=3)
def test_failure_names_the_object_its_pods_and_its_events(app):
    name_in_a_secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: {{ .Release.Namespace }}}\n"
    app.add(deployment=DEPLOYMENT, secret=name_in_a_secret)
    app()
    app.kubectl("create", "-f-", input=json.dumps({**POD, "spec": {"containers": [{"name": "web", "image": "w"}]}}))
    state = {"name": "web", "image": "w", "imageID": "", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
    app.patch("pod", "app-7d9-x", {"status": {"containerStatuses": [state]}}, "--subresource=status")
    subject = {"kind": "Pod", "name": "app-7d9-x", "namespace": app.namespace}
    app.kubectl("create", "-f-", input=json.dumps({**EVENT, "involvedObject": subject, "message": "no such image"}))
    message = app(values={"image": "web:2"}, wait=True, timeout=1, fails=True)["msg"]
    assert message.startswith(f"Release {app.namespace}/app failed")
    assert f"Deployment {app.namespace}/app is not ready: 0 of 1 pods are ready" in message
    assert "app-7d9-x: Pending; web is waiting (ImagePullBackOff" in message
    assert "Event on Pod app-7d9-x: Failed: no such image" in message


@pytest.mark.matrix_only(helm=3)
def test_wait_for_holds_until_the_condition_is_met_also_when_nothing_changes(app):
    app.add(deployment=DEPLOYMENT)
    gates = [{"kind": "deployment", "name": "app", "condition": "Available"}, {"kind": "ConfigMap", "name": "gate"}]
    first = app(wait_for=gates, timeout=1, fails=True)
    assert (first["changed"], first["status"]) == (True, "deployed")
    assert f"does not meet the condition Available; ConfigMap {app.namespace}/gate does not exist" in first["msg"]
    assert not app(wait_for=gates, timeout=1, fails=True)["changed"]

    run = app.start(wait_for=gates)
    app.kubectl("create", "configmap", "gate")
    status = {"observedGeneration": 1, "conditions": [{"type": "Available", "status": "True"}]}
    app.patch("deployment", "app", {"status": status}, "--subresource=status")
    assert not app.module.finish(run)["changed"]
    stale = app(values={"image": "web:2"}, wait_for=gates, timeout=1, fails=True)
    assert "does not meet the condition" in stale["msg"], "the status is that of the earlier generation"


@pytest.mark.matrix_only(helm=4)
def test_failed_wait_for_rolls_back(app):
    app(values={"a": 1})
    app(values={"a": 2}, wait_for=[{"kind": "Secret", "name": "never"}], timeout=2, atomic=True, fails=True)
    assert app.seen() == {"a": 1}
