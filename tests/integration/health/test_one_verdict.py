"""Our rules alone decide, whatever Helm's own wait makes of an object. The tests write the statuses."""

import json
import time
from pathlib import Path

import pytest

from tests.support.proxy import ALWAYS
from tests.support.releases import DEPLOYMENT, HOLD, VOLUMES, crd, eventually, hook, warnings, widget

AVAILABLE = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}
PROGRESS = {"_controller": {"progress_id": "a"}}
IGNORE = {"wait": True, "wait_ignore": [{"kind": "persistentvolumeclaim", "name": "spare-*"}]}
SEALED = DEPLOYMENT.replace("Deployment", "StatefulSet") + "  updateStrategy: {type: OnDelete}\n"
JOB = """apiVersion: batch/v1
kind: Job
metadata: {name: work}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}}
"""
WITH_SIDECAR = """apiVersion: v1
kind: Pod
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec:
  restartPolicy: Never
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always}]
  containers: [{name: migrate, image: migrate}]
"""
LATE_CLAIM = """apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: {{ .Release.Namespace }}}
provisioner: none.example/none
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backup}
spec: {storageClassName: {{ .Release.Namespace }}, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""
LONG_AGO = "2001-01-01T00:00:00Z"


def write_status(app, kind, name, status):
    eventually(lambda: app.get(kind, name))
    app.patch(kind, name, {"status": status}, "--subresource=status")


def await_progress(app, text):
    eventually(lambda: any(text in x.read_text() for x in Path(app.module.env["TMPDIR"]).glob("*/progress-a")))


def fail_job(app, name):
    failed = [{"type": x, "status": "True", "reason": "BackoffLimitExceeded"} for x in ("FailureTarget", "Failed")]
    write_status(app, "job", name, {"startTime": LONG_AGO, "active": 0, "failed": 1, "conditions": failed})


def helms_history(app):
    return [(x["status"], x["description"]) for x in json.loads(app.helm("history", "app", "-o", "json").stdout)]


@pytest.mark.matrix_only(helm=3)
def test_hooks_follow_our_verdict_where_helm_would_wait_for_ever(app):
    """No claim is ever bound here. Each hook runs once, in the order of its weight, and only after the workload."""
    first = hook("post-install").replace("post-install}", "post-install, helm.sh/hook-weight: '-1'}")
    last = hook("post-install").replace("name: post-install", "name: last")
    app.add(web=DEPLOYMENT, volumes=VOLUMES, hold=HOLD, first=first, last=last, before=hook("pre-install"))
    run = app.start(values={"volumes": ["spare-1"], "hold": "post-install"}, **IGNORE, **PROGRESS)
    await_progress(app, "0 of 1 ready")
    assert (app.history(), app.get("configmap", "post-install")) == (["pending-install"], None)
    write_status(app, "deployment", "app", AVAILABLE)
    app.await_hold()
    assert (app.history(), app.get("configmap", "last")) == (["pending-install"], None)
    assert app.get("configmap", "post-install")
    app.finish_job()
    result = app.module.finish(run)
    assert ([each["name"] for each in result["unhealthy"]], warnings(result)) == (["spare-1"], "")
    assert (bool(app.uid("configmap", "last")), app.uid("job", "hold")) == (True, None)
    assert helms_history(app) == [("deployed", "Install complete")]


@pytest.mark.matrix_only(helm=4)
def test_a_timeout_of_helms_wait_fails_neither_an_upgrade_nor_a_rollback_that_we_call_ready(app):
    app.add(volumes=VOLUMES, back=hook("post-rollback"), on=hook("post-upgrade"))
    app(values={"volumes": ["spare-1"]})
    app(values={"volumes": ["spare-1"], "a": 2}, timeout=2, **IGNORE)
    assert helms_history(app) == [("superseded", "Install complete"), ("deployed", "Upgrade complete")]
    assert (bool(app.get("configmap", "post-upgrade")), app.get("configmap", "post-rollback")) == (True, None)
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1, "timeout": 2, **IGNORE})
    assert helms_history(app)[1:] == [("superseded", "Upgrade complete"), ("deployed", "Rollback to 1")]
    assert app.get("configmap", "post-rollback")


@pytest.mark.helm(4)
def test_a_hook_that_fails_after_helm_was_stopped_fails_the_revision(any_app):
    app = any_app
    app.add(volumes=VOLUMES, hold=HOLD.replace("hook-succeeded", "hook-failed"))
    app()
    run = app.start(values={"volumes": ["spare-1"], "hold": "post-upgrade"}, **IGNORE)
    fail_job(app, "hold")
    assert f"hook Job {app.namespace}/hold: it has failed" in app.module.finish(run, fails=True)["msg"]
    assert (app.history(), app.uid("job", "hold")) == (["deployed", "failed"], None)


@pytest.mark.helm(3)
def test_a_hook_that_fails_and_goes_unseen_after_helm_was_stopped_fails_the_revision(any_app, proxy):
    app = any_app
    app.add(volumes=VOLUMES, hold=HOLD)
    run = app.start(values={"volumes": ["spare-1"], "hold": "post-install"}, **IGNORE)
    app.await_hold()
    outage = proxy.inject("GET", "/jobs/hold$", status=503, times=ALWAYS)
    eventually(lambda: outage.hits)
    fail_job(app, "hold")
    app.kubectl("delete", "job", "hold")  # as ttlSecondsAfterFinished does
    outage.end()
    assert f"hook Job {app.namespace}/hold: it has failed" in app.module.finish(run, fails=True)["msg"]
    assert app.history() == ["failed"]


@pytest.mark.helm(3)
def test_hooks_that_we_run_get_the_text_and_the_deletions_that_helm_would_give_them(any_app):
    app = any_app
    text = hook("post-install").replace("name: post-install", "name: a") + "data:\n  key: |\n    line\n"
    spent = hook("post-install").replace("name: post-install", "name: b")
    spent = spent.replace("post-install}", "post-install, helm.sh/hook-delete-policy: hook-succeeded}")
    app.add(volumes=VOLUMES, text=text, spent=spent, hold=HOLD.replace("hook-succeeded", "hook-failed"))
    result = app(values={"volumes": ["spare-1"], "hold": "post-install"}, timeout=2, **IGNORE, fails=True)
    assert f"hook Job {app.namespace}/hold: it has not finished, after 2 s" in result["msg"]
    assert (app.uid("configmap", "b"), app.uid("job", "hold")) == (None, None)
    assert app.get("configmap", "a")["data"] == {"key": "line\n"}


@pytest.mark.helm(3)
def test_a_revision_that_someone_else_made_meanwhile_is_not_finished_as_ours(any_app):
    app = any_app
    app.add(volumes=VOLUMES, hold=HOLD)
    app(values={"volumes": ["spare-1"]})
    run = app.start(values={"volumes": ["spare-1"], "hold": "post-upgrade"}, **IGNORE)
    app.await_hold()
    app.helm("rollback", "app", "1")
    app.finish_job()
    assert "Someone changed the release before revision 2" in app.module.finish(run, fails=True)["msg"]
    assert helms_history(app)[-1] == ("deployed", "Rollback to 1")


@pytest.mark.helm(3)
def test_helms_error_is_told_without_its_debug_log(any_app):
    any_app.add(hook=hook("post-install").replace("name: post-install", "name: lost, namespace: nowhere"))
    (line,) = any_app(wait=True, fails=True)["msg"].splitlines()[:1]
    assert ("failed post-install" in line, "[debug]" in line, any_app.history()) == (True, False, ["failed"])


@pytest.mark.matrix_only(helm=3)
def test_a_healthy_resource_whose_observed_generation_is_a_string_is_upgraded(app):
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/widget.yaml": widget(app.group)})
    app()
    app.patch(f"widgets.{app.group}", "one", {"status": {"observedGeneration": "2"}})
    assert app(values={"a": 2}, wait=True, timeout=60)["health"] == "ready"
    assert app.history() == ["superseded", "deployed"]


@pytest.mark.helm(3)
def test_a_stateful_set_with_on_delete_that_is_not_ready_is_a_success(any_app):
    any_app.add(sealed=SEALED)
    run = any_app.start(wait=True, timeout=60)
    write_status(any_app, "statefulset", "app", {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1})
    result = any_app.module.finish(run)
    assert (result["health"], any_app.history()) == ("progressing", ["deployed"])
    assert "wait goes on without StatefulSet" in warnings(result)


@pytest.mark.helm(3)
def test_a_claim_that_waits_for_its_first_consumer_is_ready_while_no_pod_wants_it(any_app):
    app = any_app
    app.add(claim=LATE_CLAIM)
    assert (app(wait=True, timeout=2)["health"], app.history()) == ("ready", ["deployed"])
    assert app()["health"] == "ready"
    volumes = {"spec": {"volumes": [{"name": "backup", "persistentVolumeClaim": {"claimName": "backup"}}]}}
    app.kubectl("run", "backup", "--image=backup", f"--overrides={json.dumps(volumes)}")
    assert "it is not bound to a volume" in app(wait=True, timeout=1, fails=True)["msg"]


def add_widget_with_status(app):
    with_status = crd(app.group).replace("served: true", "served: true, subresources: {status: {}}")
    app.make_chart({"crds/widget.yaml": with_status})
    app.add(widget=widget(app.group).replace("size: 1", "size: {{ .Values.size }}"))


@pytest.mark.helm(3)
def test_a_new_or_changed_resource_has_time_to_report(any_app):
    app, widgets = any_app, f"widgets.{any_app.group}"
    add_widget_with_status(app)
    for size in (1, 2):  # the second time, the Ready of the first is still there
        run = app.start(values={"size": size}, wait=True, **PROGRESS)
        await_progress(app, "its controller has not reported yet")
        write_status(app, widgets, "one", {"conditions": [{"type": "Ready", "status": "False"}]})
        await_progress(app, "it is not ready")
        write_status(app, widgets, "one", {"conditions": [{"type": "Ready", "status": "True"}]})
        assert app.module.finish(run)["health"] == "ready"
    assert app(values={"size": 3}, wait=True, timeout=2)["health"] == "ready", "silence is no failure"


@pytest.mark.helm(3)
def test_wait_for_gives_the_operator_of_a_changed_resource_time_to_report(any_app):
    app, widgets = any_app, f"widgets.{any_app.group}"
    add_widget_with_status(app)
    gate = {"kind": "Widget", "api_version": f"{app.group}/v1", "name": "one", "field": "status.phase", "value": "Up"}
    app(values={"size": 1})
    write_status(app, widgets, "one", {"phase": "Up"})
    assert app(values={"size": 2}, wait_for=[gate], timeout=1)["changed"], "silence is no failure"
    run = app.start(values={"size": 3}, wait_for=[gate], timeout=4)
    eventually(lambda: app.history()[2:] == ["deployed"])
    time.sleep(1)  # the operator is slow
    write_status(app, widgets, "one", {"phase": "Down", "observedGeneration": 3})
    assert "lacks the value in status.phase" in app.module.finish(run, fails=True)["msg"]


@pytest.mark.helm(3)
def test_the_advice_on_a_failed_job_of_an_unchanged_release_runs_it_again(any_app):
    app = any_app
    app.add(job=JOB)
    app(values={"a": 1})
    fail_job(app, "work")
    assert "delete it and deploy a change" in app(values={"a": 1}, wait=True, fails=True)["msg"]
    app.kubectl("delete", "job", "work")
    app(values={"a": 2})
    assert app.get("job", "work")


@pytest.mark.helm(3)
def test_a_job_that_fails_after_minutes_fails_the_wait_and_holds_its_dependants(any_app):
    app = any_app
    app.add(job="{{ if .Values.job }}\n" + JOB + "{{ end }}")
    releases = [app.options(values={"job": True}, wait=True), app.options(name="web", needs=["app"])]
    run = app.module.start("helm_stack", {"releases": releases, **PROGRESS})
    write_status(app, "job", "work", {"startTime": LONG_AGO, "active": 1})
    eventually(lambda: app.history() == ["deployed"])
    await_progress(app, "it has not finished")
    with pytest.raises(AssertionError):
        eventually(lambda: app.history("web"), seconds=2)
    fail_job(app, "work")
    assert "it has failed (BackoffLimitExceeded)" in app.module.finish(run, fails=True)["msg"]
    assert (app.history(), app.history("web")) == (["failed"], [])


@pytest.mark.helm(3)
def test_a_failed_hook_is_told_by_its_main_container_and_not_by_its_sidecar(any_app, proxy):
    def ended(name, code):
        end = {"exitCode": code, "reason": "Error", "startedAt": LONG_AGO}
        return [{"name": name, "image": name, "imageID": "", "ready": False, "state": {"terminated": end}}]

    any_app.add(hook=WITH_SIDECAR)
    proxy.inject("GET", "/log.*container=migrate", status=200, body=b"column 42 is missing\n", times=9)
    run = any_app.start()
    ends = {"initContainerStatuses": ended("proxy", 143), "containerStatuses": ended("migrate", 1)}
    write_status(any_app, "pod", "migrate", {"phase": "Failed", **ends})
    message = any_app.module.finish(run, fails=True)["msg"]
    assert "Container migrate of migrate exited with code 1 (Error). Its log ends:\n  | column 42 is missing" in message
    assert "code 143" not in message


@pytest.mark.helm(3)
def test_wait_for_takes_a_glob_and_a_field(any_app):
    app, gate = any_app, {"kind": "ConfigMap", "name": "gate-*", "field": "data.count", "value": 3}
    assert f"ConfigMap {app.namespace}/gate-* does not exist" in app(wait_for=[gate], timeout=0, fails=True)["msg"]
    for name, count in (("gate-a", "3"), ("gate-b", "hunter2")):
        app.kubectl("create", "configmap", name, f"--from-literal=count={count}")
    message = app(wait_for=[gate], timeout=0, fails=True)["msg"]
    assert ("gate-b lacks the value in data.count" in message, "hunter2" in message) == (True, False)
    app.patch("configmap", "gate-b", {"data": {"count": "3"}})
    assert not app(wait_for=[gate])["changed"]


@pytest.mark.helm(3)
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wait_for": [{"kind": "Pod", "name": "a", "value": "Up"}]}, "field"),
        ({"wait_for": [{"kind": "Pod", "name": "a", "field": "spec.a", "value": 1.10}]}, "in quotes"),
        ({"wait_for": [{"kind": "Pod", "name": "a", "field": "{.status.phase}"}]}, "such as status.phase"),
        ({"wait_ignore": [{}]}, "kind, name"),
    ],
)
def test_a_wait_that_cannot_be_meant_is_refused_before_any_change(any_app, options, cause):
    assert cause in any_app(**options, fails=True)["msg"]
    assert any_app.history() == []
