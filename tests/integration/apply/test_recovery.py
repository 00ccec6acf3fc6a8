"""After any interruption, the same task again finishes the work and loses nothing."""

import os
import signal
import stat
from pathlib import Path

import pytest

from tests.support.connections import lease_timing
from tests.support.releases import (
    DEPLOYMENT,
    HOLD,
    SECRET,
    VOLUMES,
    App,
    alive,
    descendants,
    eventually,
    helm_under,
    hook,
    kill,
)


@pytest.fixture
def app(app):
    app.add(deployment=DEPLOYMENT, volumes=VOLUMES, secret=SECRET, hold=HOLD, installed=hook("post-install"))
    return app


def uids(app, *volumes):
    return [app.uid("secret", "app"), *(app.uid("pvc", name) for name in volumes)]


def kill_run(process):
    helm = helm_under(process.pid)
    kill(process.pid)
    process.communicate()
    eventually(lambda: not alive(helm), seconds=10)


@pytest.mark.matrix_only(helm=3)
def test_killed_first_install_keeps_its_volumes_and_gets_its_hooks(app, environment):
    values = {"volumes": ["data"], "password": "correct-horse"}
    run = app.start(values=values, wait=True)
    eventually(lambda: app.get("deployment", "app") and app.get("pvc", "data"))
    before = uids(app, "data")
    kill_run(run)
    (left,) = Path(environment["TMPDIR"]).iterdir()
    assert stat.S_IMODE(left.stat().st_mode) == 0o700
    assert (app.history(), app.get("configmap", "post-install")) == (["pending-install"], None)

    result = app(values=values)
    assert (result["action"], result["reasons"]) == ("install", ["revision 1 was left pending-install"])
    assert (app.history(), uids(app, "data")) == (["failed", "deployed"], before)
    assert app.get("configmap", "post-install")
    assert not left.exists()
    assert not app(values=values)["changed"]


@pytest.mark.matrix_only(helm=4)
def test_upgrade_whose_helm_is_killed_resumes_past_its_leftover_hook(app):
    app(values={"volumes": ["data"]})
    values = {"volumes": ["data", "more"], "hold": "post-upgrade"}
    run = app.start(values=values)
    app.await_hold()
    before, old_hook = uids(app, "data", "more"), app.uid("job", "hold")
    kill(helm_under(run.pid))
    assert "was killed by signal 9" in app.module.finish(run, fails=True)["msg"]

    run = app.start(values=values)
    eventually(lambda: (app.get("job", "hold") or {"metadata": {"uid": old_hook}})["metadata"]["uid"] != old_hook)
    app.finish_job()
    assert app.module.finish(run)["action"] == "upgrade"
    assert (app.history(), uids(app, "data", "more")) == (["superseded", "failed", "deployed"], before)


@pytest.mark.matrix_only(helm=3)
def test_what_only_a_killed_upgrade_had_goes_away_but_its_volume(app):
    app(values={"volumes": ["data"]})
    app.add(extra="{{ if .Values.hold }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n{{ end }}")
    run = app.start(values={"volumes": ["data", "more"], "env": {"BAD": "1"}, "hold": "post-upgrade"})
    app.await_hold()
    kill_run(run)
    result = app(values={"volumes": ["data"]})
    assert ([each["name"] for each in app.container()["env"]], app.get("configmap", "extra")) == (["EMPTY"], None)
    assert "deletionTimestamp" not in app.get("pvc", "more")["metadata"]
    assert "more is not deleted, since it is left from a failed revision" in "".join(result["warnings"])


@pytest.mark.matrix_only(helm=3)
def test_killed_rollback_is_recovered(app):
    good = {"volumes": ["data"], "hold": "post-rollback"}
    app(values=good)
    before = uids(app, "data")
    run = app.start(values={**good, "image": "web:2"}, rollback_on_failure=True, timeout=3)
    eventually(lambda: app.history()[-1] == "pending-rollback")
    kill_run(run)
    assert app(values={**good, "image": "web:2"})["reasons"][0] == "revision 3 was left pending-rollback"
    assert (app.container()["image"], uids(app, "data")) == ("web:2", before)


@pytest.mark.parametrize("state", ["absent", "present"])
@pytest.mark.matrix_only(helm=4)
def test_killed_uninstall_is_finished_or_undone(app, state):
    values = {"volumes": ["data"], "hold": "pre-delete"}
    app(values=values)
    before = uids(app, "data")
    run = app.start(state="absent")
    app.await_hold()
    kill_run(run)
    assert app.history() == ["uninstalling"]
    app(values=values, state=state, disable_hooks=True)
    if state == "absent":
        assert (app.history(), app.get("deployment", "app")) == ([], None)
    else:
        assert (app.history()[-1], uids(app, "data")) == ("deployed", before)


@pytest.mark.matrix_only(helm=3)
def test_run_after_an_api_outage_converges(helm, module, make_chart, own_cluster, namespace, tmp_path):
    app = App(module, make_chart, own_cluster, namespace, helm)
    app.add(volumes=VOLUMES, secret=SECRET, hold=HOLD)
    app(values={"volumes": ["data"]})
    before = uids(app, "data")
    brief = lease_timing(tmp_path, module.pairing, duration=5, give_up=4, renew=0.2)
    run = module.start("helm_install", app.options(values={"volumes": ["data"], "hold": "post-upgrade"}), env=brief)
    app.await_hold()
    children = descendants(run.pid)
    own_cluster.stop_apiserver()
    # Helm may give up by itself before the Lease stops it.
    message = module.finish(run, fails=True)["msg"]
    assert "could not be renewed" in message or "The cluster is unreachable" in message
    assert not any(map(alive, children))
    own_cluster.start_apiserver()
    assert app(values={"volumes": ["data"], "a": 1}, timeout=1)["status"] == "deployed"
    assert (app.seen()["a"], uids(app, "data")) == (1, before)


@pytest.mark.matrix_only(helm=3)
def test_live_run_is_waited_for_and_never_taken_over(app, proxy, cluster):
    values = {"hold": "post-install"}
    first = app.start(values=values, kubeconfig=cluster.kubeconfig)  # only the later runs pass the proxy
    app.await_hold()
    impatient = app(values=values, timeout=1, take_over_after=0, fails=True)
    assert f"Another run is working on it: process {first.pid} on" in impatient["msg"]
    assert (impatient["changed"], app.history()) == (False, ["pending-install"])

    polls = proxy.inject("GET", "/leases/chartlayers-app", times=2)
    patient = app.start(values=values)
    eventually(lambda: polls.hits == 2 or patient.poll() is not None)
    assert polls.hits == 2, app.module.finish(patient, fails=None)  # it found the lock held, and has come back
    app.finish_job()
    assert app.module.finish(first)["changed"]
    assert not app.module.finish(patient)["changed"]
    assert app.history() == ["deployed"]


@pytest.mark.matrix_only(helm=4)
def test_pending_release_of_plain_helm_needs_take_over_after(app):
    app()
    command = [app.real_helm.path, "upgrade", "app", app.chart, "-n", app.namespace, "--set", "hold=pre-upgrade"]
    by_hand = app.module.spawn(command, {})
    app.await_hold()
    os.killpg(by_hand.pid, signal.SIGKILL)
    assert "set take_over_after" in "".join(app(check=True)["warnings"])
    assert "set take_over_after" in app(timeout=1, fails=True)["msg"]
    assert "older than take_over_after" in app(timeout=1, take_over_after="1h", fails=True)["msg"]
    assert app.history() == ["deployed", "pending-upgrade"]
    assert app(take_over_after=1)["status"] == "deployed"


def test_rollback_on_failure_returns_to_the_last_good_revision(app):
    app.add(old="{{ if not .Values.hold }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}\n{{ end }}")
    app.add(deployment="", volumes="")
    app(values={"a": 1})
    for hold in ("pre-upgrade", "post-upgrade"):
        result = app(values={"a": 2, "hold": hold}, rollback_on_failure=True, timeout=2, fails=True)
        assert "It was rolled back to revision" in result["msg"]
        assert (result["changed"], result["status"], app.seen()) == (True, "deployed", {"a": 1})
        assert app.get("configmap", "old")
        app.kubectl("delete", "job", "hold")


@pytest.mark.matrix_only(helm=3)
def test_failed_first_install_is_not_uninstalled_and_still_gets_its_hooks(app):
    result = app(values={"volumes": ["data"]}, rollback_on_failure=True, timeout=1, fails=True)
    assert "no good revision to return to" in result["msg"]
    before = uids(app, "data")
    assert app(values={"volumes": ["data"]})["action"] == "install"
    assert uids(app, "data") == before
    assert app.get("configmap", "post-install")


@pytest.mark.matrix_only(helm=3)
def test_uninstall_after_a_failed_upgrade_removes_the_objects_of_both_revisions_but_their_data(app):
    app(values={"volumes": ["data"]})
    before = uids(app, "data")
    app.add(secret="", deployment="")
    app(values={"hold": "pre-upgrade"}, timeout=1, allow_deletes=["PersistentVolumeClaim/data"], fails=True)
    assert {each["kind"] for each in app(state="absent")["deletes"]} == {"ConfigMap", "Deployment"}
    assert (app.get("configmap", "app"), app.get("deployment", "app"), uids(app, "data")) == (None, None, before)
