"""Only a revision that has passed its gates is ever the one that a rollback returns to."""

import pytest

from tests.support.proxy import ALWAYS, NOT_HELM
from tests.support.releases import HOLD, REFUSED, SECRET, crd, eventually, kill, warnings, when, widget

pytestmark = pytest.mark.helm(3)

NEVER = {"wait_for": [{"kind": "Secret", "name": "never"}], "timeout": 2}
FAILING = {"values": {"refuse": "post-upgrade"}, "rollback_on_failure": True, "fails": True}
NOTE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\n"


@pytest.mark.matrix_only(helm=4)
def test_revision_that_missed_its_gate_is_not_good_although_its_rollback_failed(app, proxy):
    app.add(refused=REFUSED)
    app(values={"good": True})
    back = proxy.inject("PATCH", "/configmaps/app", status=403, agent="Helm", times=0)
    run = app.start(values={"bad": True}, rollback_on_failure=True, **{**NEVER, "timeout": 4})
    eventually(lambda: app.history() == ["superseded", "deployed"])
    back.times = ALWAYS
    assert "the rollback failed too" in app.module.finish(run, fails=True)["msg"]
    back.end()
    assert app.history() == ["superseded", "superseded", "failed"]
    assert ("rolled back to revision 1" in app(**FAILING)["msg"], app.seen()) == (True, {"good": True})
    asked = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})
    assert "revision 2 did not pass its gates" in warnings(asked)


def test_revision_whose_tests_were_killed_is_not_good(any_app):
    app = any_app
    app.add(refused=REFUSED, hold=HOLD, note=when(".Values.hold", NOTE))
    app.add(both=NOTE.replace("note", "both") + "data: {a: b{{ if .Values.hold }}, bad: c{{ end }} }\n")
    app(values={"good": True})
    run = app.start(values={"hold": "test"}, test=True)
    app.await_hold()
    kill(run.pid)
    run.communicate()
    result = app(**{**FAILING, "values": {"refuse": "pre-upgrade"}}, history_max=2)
    assert ("rolled back to revision 1" in result["msg"], app.seen()) == (True, {"good": True})
    assert app.get("configmap", "note") is None, "only the revision in between held it"
    assert app.get("configmap", "both")["data"] == {"a": "b"}


def test_revision_becomes_good_when_a_later_run_sees_it_pass(any_app):
    app = any_app
    app.add(refused=REFUSED)
    app(values={"a": 1})
    app(values={"a": 2}, **NEVER, fails=True)
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})
    assert "chartlayers.helm/unproven" in app.get("secret", "sh.helm.release.v1.app.v2")["metadata"]["labels"]
    app.kubectl("create", "secret", "generic", "never")
    assert not app(values={"a": 2}, **NEVER)["changed"]
    assert ("rolled back to revision 2" in app(**FAILING)["msg"], app.seen()) == (True, {"a": 2})


def test_next_run_finishes_what_a_run_that_was_killed_after_helm_left_undone(any_app, proxy):
    app = any_app
    app.add(secret=SECRET.replace("stringData: {", "stringData: {a: b, {{ if .Values.old }}old: c, {{ end }}"))
    app(values={"old": True})
    removal = proxy.inject("PUT", "/secrets/app(?!.*dryRun)", status=500, delay=60, agent=NOT_HELM)
    run = app.start()
    eventually(lambda: removal.hits)
    kill(run.pid)
    run.communicate()
    assert "old" in app.get("secret", "app")["data"]
    assert app()["changed"]
    assert ("old" in app.get("secret", "app")["data"], app.history()) == (False, ["superseded", "deployed"])


def test_empty_key_that_leaves_string_data_leaves_the_secret(any_app):
    any_app.add(secret=SECRET.replace("stringData: {", "stringData: {a: b, {{ if .Values.old }}old: '', {{ end }}"))
    any_app(values={"old": True})
    any_app()
    assert "old" not in any_app.get("secret", "app")["data"]


@pytest.mark.helm(4)
def test_key_that_a_patch_added_outlasts_a_rollback_to_a_revision_of_server_side_apply(any_app):
    app = any_app
    app.add(secret=SECRET.replace("stringData: {", "stringData: {a: b, {{ if .Values.new }}new: c, {{ end }}"))
    app()
    app(values={"new": True}, server_side=False)
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1})
    assert (app.seen(), "new" in app.get("secret", "app")["data"]) == ({}, True)


@pytest.mark.matrix_only(helm=3)
def test_diff_shows_that_a_key_leaves_although_no_revision_is_deployed(any_app):
    app = any_app
    app.add(secret=SECRET.replace("stringData: {", "stringData: {a: b, {{ if .Values.old }}old: c, {{ end }}"))
    app.add(refused=REFUSED)
    app(values={"old": True})
    app(values={"old": True, "refuse": "test"}, test=True, fails=True)
    assert app.history() == ["superseded", "failed"]
    diffs = app(diff=True, diff_detail="full")["diff"]
    (shown,) = (each for each in diffs if each.get("after_header", "").startswith("Secret"))
    assert ("old:" in shown["before"], "old:" in shown["after"]) == (True, False)
    assert "old" not in app.get("secret", "app")["data"]


@pytest.mark.matrix_only(helm=3)
def test_diff_shows_that_a_key_of_a_revision_that_missed_its_gate_leaves(app):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\ndata: {a: Yg==, {{ .Values.more }} }\n"
    app.add(secret=secret, refused=REFUSED)
    app(values={"more": ""})
    app(values={"more": "new: Yw==", "refuse": "test"}, test=True, fails=True)
    assert app.history() == ["superseded", "failed"]
    diffs = app(values={"more": ""}, diff=True, diff_detail="full")["diff"]
    (shown,) = (each for each in diffs if each.get("after_header", "").startswith("Secret"))
    assert ("new:" in shown["before"], "new:" in shown["after"]) == (True, False)
    assert app.get("secret", "app")["data"] == {"a": "Yg=="}


def test_key_that_someone_put_back_after_a_missed_gate_stays(any_app):
    app = any_app
    app.add(secret=SECRET.replace("stringData: {", "stringData: {a: b, {{ if .Values.old }}old: c, {{ end }}"))
    app(values={"old": True})
    app(**NEVER, extra_args=["--description", "4711"], fails=True)
    assert "old" not in app.get("secret", "app")["data"]
    app.patch("secret", "app", {"stringData": {"old": "c"}})
    assert not app(extra_args=["--description", "4711"])["changed"]
    assert "old" in app.get("secret", "app")["data"]


def test_revision_of_an_earlier_installation_is_never_returned_to(any_app):
    app = any_app
    app.add(refused=REFUSED)
    app(values={"a": 1})
    app(state="absent", purge=False)
    app(values={"a": 2}, **NEVER, fails=True)
    assert "There is no good revision" in app(**FAILING)["msg"]


def test_rollback_runs_although_a_step_before_it_fails(any_app, proxy):
    app = any_app
    stalled = widget(app.group) + "status: {conditions: [{type: Stalled, status: 'True'}]}\n"
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/widget.yaml": when(".Values.bad", stalled)})
    app(values={"good": True})
    proxy.inject("PUT", r"release\.v1\.app\.v2", status=403, agent=NOT_HELM)
    result = app(values={"bad": True}, rollback_on_failure=True, fails=True)
    assert "Then marking the revision as bad failed too" in result["msg"]
    assert ("rolled back to revision 1" in result["msg"], app.seen()) == (True, {"good": True})


def test_diff_after_a_failure_starts_from_what_the_cluster_holds(any_app):
    app = any_app
    app.add(refused=REFUSED, note=NOTE + "data: {a: b}\n")
    app(values={"refuse": "post-install"}, fails=True)
    app.patch("configmap", "note", {"data": {"a": "edited"}})
    (note,) = (each for each in app(diff=True)["diff"] if "/note " in each.get("after_header", ""))
    assert ("edited" in note["before"], app.get("configmap", "note")["data"]) == (True, {"a": "b"})


def test_diff_under_force_shows_a_key_that_no_revision_holds(any_app):
    app = any_app
    app.add(secret=SECRET)
    app()
    app.patch("secret", "app", {"stringData": {"added": "by-hand"}})
    diffs = app(values={"a": 1}, force=True, diff=True)["diff"]
    (secret,) = (each for each in diffs if each.get("after_header", "").startswith("Secret"))
    assert ("added" in secret["before"], "added" in secret["after"]) == (True, False)
    assert "added" not in app.get("secret", "app")["data"]
