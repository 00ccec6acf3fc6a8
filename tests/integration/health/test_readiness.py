"""Health and waiting, as far as they need no pod. tests/live has the rest."""

from pathlib import Path

import pytest

from tests.support.proxy import ALWAYS
from tests.support.releases import DEPLOYMENT, crd, eventually, hook, when, widget

AVAILABLE = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}


@pytest.mark.helm(4)
def test_every_result_has_health_and_an_unchanged_release_is_waited_for(any_app):
    app = any_app
    name_in_a_secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: {{ .Release.Namespace }}}\n"
    app.add(deployment=DEPLOYMENT, secret=name_in_a_secret)
    unhealthy = [{"kind": "Deployment", "namespace": app.namespace, "name": "app", "reason": "0 of 1 ready"}]
    for result in (app(), app(), app(drift="ignore"), app(values={"a": 1}, check=True)):
        assert (result["health"], result["unhealthy"]) == ("progressing", unhealthy)
    late = app(wait=True, timeout=1, fails=True)
    assert late["msg"].startswith(f"Release {app.namespace}/app failed: Deployment {app.namespace}/app: 0 of 1 ready")
    assert (late["changed"], app.history()) == (False, ["deployed"])

    run = app.start(wait=True)
    app.patch("deployment", "app", {"status": AVAILABLE}, "--subresource=status")
    assert app.module.finish(run)["health"] == "ready"
    app.kubectl("delete", "deployment", "app")
    assert "it does not exist" in app(wait=True, fails=True)["msg"]
    assert app(state="absent")["health"] is None


@pytest.mark.helm(3)
def test_a_stalled_resource_fails_the_revision_that_helm_3_took_for_a_success(any_app):
    app = any_app
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/hook.yaml": hook("post-install")})
    conditions = "status: {conditions: [{type: {{ .Values.condition }}, status: 'True', reason: NoQuota}]}\n"
    app.add(widget=widget(app.group) + conditions)
    run = app.start(values={"condition": "Reconciling"}, wait=True)
    eventually(lambda: app.history() == ["deployed"])  # had it stalled sooner, we might have stopped Helm
    stalled = {"type": "Stalled", "status": "True", "reason": "NoQuota"}
    app.patch(f"widgets.{app.group}", "one", {"status": {"conditions": [stalled]}})
    assert "it is stalled (NoQuota)" in app.module.finish(run, fails=True)["msg"]
    assert app.history() == ["failed"]
    installed = app.uid("configmap", "post-install")
    assert app(values={"condition": "Ready"}, wait=True)["action"] == "upgrade"
    assert app.uid("configmap", "post-install") == installed, "the install hook has run, and must not run again"


@pytest.mark.helm(3)
def test_a_stalled_resource_may_recover_through_another_object(any_app):
    app = any_app
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/widget.yaml": widget(app.group)})
    app()
    app.patch(f"widgets.{app.group}", "one", {"status": {"conditions": [{"type": "Stalled", "status": "True"}]}})
    run = app.start(values={"fixed": True}, rollback_on_failure=True, _controller={"progress_id": "a"})
    eventually(
        lambda: any("it is stalled" in path.read_text() for path in Path(app.module.env["TMPDIR"]).glob("*/progress-a"))
    )
    app.patch(f"widgets.{app.group}", "one", {"status": None})
    assert (app.module.finish(run)["health"], app.seen()) == ("ready", {"fixed": True})


@pytest.mark.helm(3)
def test_the_last_good_revision_outlasts_those_that_never_became_ready(any_app):
    app = any_app
    stalled = widget(app.group) + "status: {conditions: [{type: Stalled, status: 'True'}]}\n"
    stalled = stalled.replace("name: one", "name: w{{ .Values.bad }}")
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/widget.yaml": when(".Values.bad", stalled)})
    app(values={"good": True})
    for number in (3, 1):
        app(values={"bad": number}, wait=True, history_max=2, fails=True)
    assert app.history() == ["superseded", "failed", "failed"]
    result = app(values={"bad": 2}, rollback_on_failure=True, history_max=2, fails=True)
    assert ("rolled back to revision 1" in result["msg"], app.seen()) == (True, {"good": True})


@pytest.mark.helm(4)
@pytest.mark.parametrize("may_watch", [True, False])
def test_releases_that_wait_share_one_list_and_one_watch_of_a_kind(any_app, proxy, may_watch):
    app, releases = any_app, [{"name": f"r{number}"} for number in range(4)]
    app.add(deployment=DEPLOYMENT)
    app.stack(*releases)
    proxy.requests.clear()
    if not may_watch:
        proxy.inject("GET", "watch=1", status=403, times=ALWAYS)
    defaults = {"chart": app.chart, "namespace": app.namespace, "wait": True, "drift": "ignore"}
    run = app.module.start("helm_stack", {"releases": releases, "defaults": defaults, "parallel": 4})
    eventually(lambda: any("/deployments?watch" in each.url for each in proxy.requests))
    for each in releases:
        app.patch("deployment", each["name"], {"status": AVAILABLE}, "--subresource=status")
    assert [each["health"] for each in app.module.finish(run)["releases"]] == ["ready"] * 4
    assert not may_watch or sum("/deployments" in each.url for each in proxy.requests) == 2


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
