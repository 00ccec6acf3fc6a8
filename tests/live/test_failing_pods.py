"""A failure comes early, and names its cause."""

import base64

import pytest

VOLUME = {
    "podSpec": {"volumes": [{"name": "key", "secret": {"secretName": "nowhere"}}]},
    "container": {"volumeMounts": [{"name": "key", "mountPath": "/key"}]},
}


def first_line(result):
    return result["msg"].splitlines()[0]


@pytest.mark.core(helm=3)
def test_the_log_of_a_hook_outlives_the_hook(pods):
    hook = {"script": "echo column $((6 * 7)) is missing; exit 4", "policy": "hook-failed"}
    message = pods({"hook": hook}, fails=True)["msg"]
    assert "exited with code 4" in message
    assert "  | column 42 is missing" in message
    assert pods.get("job", "app-hook") is None


def test_an_invalid_image_name_fails_at_once_in_a_workload_and_in_a_hook(pods):
    for values in ({}, {"hook": {"script": "true", "policy": "hook-failed"}}):
        result = pods({"image": "Not An Image", **values}, wait=True, fails=True)
        assert "has an invalid image name. Waiting cannot mend it" in first_line(result)
        assert result["status"] == pods.history()[-1] == "failed"
    assert pods.get("job", "app-hook") is None
    assert pods(wait=True)["health"] == "ready"


def test_a_failed_job_fails_at_once_with_its_log(pods):
    result = pods({"job": "sleep 3; echo row $((6 * 7)); exit 5", "replicas": 0}, wait=True, fails=True)
    assert f"Job {pods.namespace}/app-job: it has failed (BackoffLimitExceeded)" in first_line(result)
    assert "  | row 42" in result["msg"]
    assert (result["health"], pods.history()) == ("failed", ["failed"])


@pytest.mark.helm(3)
def test_a_job_that_fails_after_more_than_a_minute_fails_the_wait(any_pods):
    result = any_pods({"job": "sleep 75; exit 5", "replicas": 0}, wait=True, fails=True)
    assert f"Job {any_pods.namespace}/app-job: it has failed (BackoffLimitExceeded)" in first_line(result)
    assert any_pods.history() == ["failed"]


@pytest.mark.helm(3)
def test_a_failed_hook_is_told_by_its_main_container_and_not_by_its_sidecar(any_pods):
    hook = {"script": "echo column $((6 * 7)) is missing; exit 1", "sidecar": "trap 'exit 143' TERM; sleep inf & wait"}
    message = any_pods({"hook": hook}, fails=True)["msg"]
    assert "Container migrate of app-hook-" in message
    assert "  | column 42 is missing" in message
    assert "exited with code 143" not in message


@pytest.mark.helm(4)
@pytest.mark.parametrize(
    ("values", "cause", "detail"),
    [
        (None, "cannot pull its image", ":missing"),
        ({"container": {"envFrom": [{"secretRef": {"name": "nowhere"}}]}}, "lacks a Secret", '"nowhere" not found'),
        (VOLUME, "cannot find its Secret nowhere", "FailedMount"),
        ({"podSpec": {"nodeSelector": {"size": "huge"}}}, "cannot be scheduled", "node affinity/selector"),
        ({"init": "echo not $((6 * 7)); exit 6"}, "has crashed twice", "Init container prepare of app-"),
    ],
    ids=["image", "variable", "volume", "node", "init"],
)
def test_fail_fast_gives_up_on_a_pod_that_cannot_start(any_pods, values, cause, detail):
    values = values or {"image": any_pods.missing_image}
    result = any_pods(values, fail_fast=True, fail_fast_after=20 if "init" in values else 5, fails=True)
    assert cause in first_line(result)
    assert detail in result["msg"]
    assert any_pods.history() == ["failed"]


@pytest.mark.helm(3)
def test_logs_are_masked_bounded_and_shown_once_for_all_replicas(any_pods):
    any_pods.cluster.kubectl("create", "namespace", any_pods.namespace)
    any_pods.kubectl("create", "secret", "generic", "foreign", "--from-literal=FOREIGN=plum-tree-77")
    script = "seq 500; printf '%0230d' 0; echo $GIVEN$(seq -s , 900); echo $GIVEN $GENERATED $FOREIGN; exit 1"
    sources = {"envFrom": [{"secretRef": {"name": name}} for name in ("app", "foreign")]}
    sources["terminationMessagePolicy"] = "FallbackToLogsOnError"
    values = {"script": script, "password": "pear-tree-88", "replicas": 2, "container": sources, "probe": "false"}
    message = any_pods(values, fail_fast=True, fails=True)["msg"]
    generated = base64.b64decode(any_pods.get("secret", "app")["data"]["GENERATED"]).decode()
    assert [word for word in ("pear", "plum", generated) if word in message] == []
    assert message.count("  | ******** ******** ********") == 1
    assert len(message.splitlines()) < 20
    assert max(map(len, message.splitlines())) < 260
