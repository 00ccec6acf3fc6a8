"""`wait` means ready, and `fail_fast` gives up only on what is broken."""

import json

import pytest

from tests.support.releases import eventually, kill, warnings

CRASH = "echo cannot open table $((6 * 7)); exit 3"
SLOW = {"script": "sleep 40; touch /ready; sleep inf", "probe": "test -e /ready"}
AT_ONCE = {"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}}}}


@pytest.mark.core(helm=4)
def test_a_crash_is_told_with_its_log_and_rolled_back_to_ready_pods(pods):
    first = pods(wait=True)
    assert (first["health"], pods.running()) == ("ready", ["sleep inf"])
    result = pods({"script": CRASH, "probe": "false"}, fail_fast=True, rollback_on_failure=True, fails=True)
    cause, *rest = result["msg"].splitlines()
    assert "has crashed" in cause
    assert "fail_fast gave it up" in cause
    assert "exited with code 3" in result["msg"]
    assert "  | cannot open table 42" in rest
    assert len(rest) < 12
    assert (pods.history(), pods.running()) == (["superseded", "failed", "deployed"], ["sleep inf"])
    assert result["health"] == "ready"


def test_a_timeout_tells_the_log_and_nothing_of_older_pods(pods):
    pods({"probe": "false"})
    (old,) = eventually(lambda: [x for x in pods.get("events")["items"] if x["reason"] == "Unhealthy"])
    message = pods({"script": CRASH, "probe": "false"}, wait=True, timeout=25, fails=True)["msg"]
    assert "after 25 s" in message.splitlines()[0]
    assert "  | cannot open table 42" in message
    assert old["involvedObject"]["name"] not in message


def test_a_container_without_a_probe_that_exits_at_once_is_no_success(pods):
    """Its pod is ready for a second or so, which satisfies either Helm."""
    assert "cannot open table 42" in pods({"script": CRASH, **AT_ONCE}, wait=True, timeout=20, fails=True)["msg"]
    assert pods.history() == ["failed"]


@pytest.mark.core(helm=3)
def test_a_release_with_no_ready_pod_is_neither_a_success_nor_ok_later(pods):
    """With one replica and maxUnavailable: 1, Helm 3 waits for no pod at all."""
    broken = {"script": CRASH, "probe": "false", **AT_ONCE}
    assert "cannot open table 42" in pods(broken, fail_fast=True, fails=True)["msg"]
    assert pods.history() == ["failed"]

    assert pods(broken)["status"] == "deployed"
    unchanged = pods(broken, wait=True, timeout=3, fails=True)
    assert (unchanged["changed"], unchanged["action"], unchanged["status"]) == (False, "none", "deployed")
    assert "cannot open table 42" in unchanged["msg"]


def test_a_slow_starter_is_not_given_up_and_a_killed_run_is_not_ok_before_it_is_ready(pods):
    pods(SLOW)
    run = pods.start(values=SLOW, fail_fast=True, fail_fast_after=5)
    eventually(lambda: pods.get("pods")["items"])
    kill(run.pid)
    assert pods(SLOW)["health"] == "progressing"
    result = pods(SLOW, fail_fast=True, fail_fast_after=5)
    assert (result["changed"], result["health"], pods.running()) == (False, "ready", [SLOW["script"]])


def test_without_fail_fast_a_pod_may_crash_until_it_works(pods):
    third_start = "echo >> /state/starts; test $(wc -l < /state/starts) = 3 && sleep inf"
    state = {"podSpec": {"volumes": [{"name": "state", "emptyDir": {}}]}}
    state["container"] = {"volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    assert pods({"script": third_start, **state}, wait=True)["health"] == "ready"
    (status,) = pods.get("pods")["items"][0]["status"]["containerStatuses"]
    assert (status["restartCount"], status["ready"]) == (2, True)


def test_a_stateful_set_keeps_its_volume_through_an_upgrade_and_shows_no_drift(pods):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    values = {"kind": "StatefulSet", "container": {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}}
    values["spec"] = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}
    pods({**values, "script": "echo kept > /data/word; sleep inf", "probe": "test -e /data/word"}, wait=True)
    second = {**values, "script": "cat /data/word; sleep inf", "job": "true"}
    assert pods(second, wait=True)["health"] == "ready"
    assert pods.kubectl("logs", "app-0") == "kept\n"
    again = pods(second, wait=True)
    assert (again["changed"], again["drift"], warnings(again)) == (False, [], "")


@pytest.mark.helm(4)
def test_a_stateful_set_with_on_delete_whose_pod_is_never_ready_is_a_success(any_pods):
    sealed = {"kind": "StatefulSet", "spec": {"updateStrategy": {"type": "OnDelete"}}, "probe": "false"}
    result = any_pods(sealed, wait=True)
    assert (result["health"], any_pods.history()) == ("progressing", ["deployed"])
    assert "wait goes on without StatefulSet" in warnings(result)


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
def test_real_controllers_cause_no_drift(pods, kind):
    pods({"kind": kind}, wait=True)
    pods.kubectl("rollout", "restart", f"{kind}/app")
    again = pods({"kind": kind}, wait=True)
    assert (again["changed"], again["drift"], again["health"]) == (False, [], "ready")


@pytest.mark.helm(4)
def test_a_broken_old_pod_does_not_fail_its_fix(any_pods):
    any_pods({"image": "Not An Image"})
    eventually(lambda: "InvalidImageName" in json.dumps(any_pods.get("pods")))
    assert any_pods({"hook": {"script": "sleep 22"}}, fail_fast=True, fail_fast_after=10)["health"] == "ready"


@pytest.mark.helm(3)
def test_a_dependant_starts_when_its_need_is_ready_and_the_wait_is_shown(any_pods, playbook):
    slow = {"script": "sleep 8; touch /ready; sleep inf", "probe": "test -e /ready", **AT_ONCE}
    defaults = any_pods.options(wait=True)
    releases = [
        {"name": "db", "values": {**defaults["values"], **slow}},
        {"name": "web", "needs": ["db"], "wait": False},
    ]
    run = playbook([{"chartlayers.helm.helm_stack": {"defaults": defaults, "releases": releases}}])
    assert f"/db: Deployment {any_pods.namespace}/db: 0 of 1 ready; db-" in run.output
    assert "is running, but not ready" in run.output
    available = next(x for x in any_pods.get("pods")["items"] if x["metadata"]["labels"]["app"] == "db")
    ready = next(each for each in available["status"]["conditions"] if each["type"] == "Ready")
    assert ready["status"] == "True"
    assert ready["lastTransitionTime"] <= any_pods.get("deployment", "web")["metadata"]["creationTimestamp"]
