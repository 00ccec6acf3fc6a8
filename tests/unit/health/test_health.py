"""The rules of health, on statuses that the real node wrote and on variations of them."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._health.conditions import Health
from ansible_collections.chartlayers.helm.plugins.module_utils._health.patience import Patience
from ansible_collections.chartlayers.helm.plugins.module_utils._health.pods import (
    secrets_used_by,
    time_to_trust,
    trouble_of,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._health.rollout import Unready
from ansible_collections.chartlayers.helm.plugins.module_utils._health.rules import (
    health_of,
    overall,
    unhealthy,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._model.clock import seconds_at
from ansible_collections.chartlayers.helm.plugins.module_utils._model.drift_rules import DriftIgnoreRule
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import Ref
from tests.support.statuses import EXPECTED, FILE, judged

WAITING = Health("progressing")


def real(name):
    return json.loads(FILE.read_text())[name]


def created(item):
    return seconds_at(item["metadata"]["creationTimestamp"])


@pytest.mark.parametrize("name", EXPECTED)
def test_real_statuses(name):
    assert judged(real(name)) == EXPECTED[name]


@pytest.mark.parametrize("name", ["Deployment ready", "Deployment late", "StatefulSet ready", "DaemonSet nowhere"])
def test_the_status_of_an_earlier_generation_says_nothing(name):
    item = real(name)
    item["metadata"]["generation"] += 1
    assert health_of(item).state == "progressing"


@given(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3), st.data())
def test_a_deployment_is_ready_only_with_all_new_pods_and_no_old_one(wanted, new, old, data):
    item, available = real("Deployment ready"), data.draw(st.integers(0, new + old))
    item["spec"]["replicas"] = wanted
    item["status"].update(replicas=new + old, updatedReplicas=new, availableReplicas=available)
    assert (health_of(item).state == "ready") == (old == 0 and wanted == new == available)


@pytest.mark.parametrize(
    ("strategy", "state"),
    [({"type": "OnDelete"}, "ready"), ({"rollingUpdate": {"partition": 1}}, "ready"), ({}, "progressing")],
)
def test_a_stateful_set_need_not_update_what_its_strategy_holds_back(strategy, state):
    item = real("StatefulSet ready")
    item["spec"]["updateStrategy"], item["status"]["updatedReplicas"] = strategy, 0
    assert health_of(item).state == state


@pytest.mark.parametrize(
    ("status", "state"),
    [
        (None, "ready"),
        ({"conditions": "odd", "observedGeneration": "a1b2"}, "ready"),
        ({"observedGeneration": 1}, "progressing"),
        ({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 2}]}, "ready"),
        ({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}, "progressing"),
        ({"conditions": [{"type": "Ready", "status": "Unknown"}]}, "progressing"),
        (
            {"conditions": [{"type": "Reconciling", "status": "True"}, {"type": "Ready", "status": "True"}]},
            "progressing",
        ),
        ({"conditions": [{"type": "Stalled", "status": "True", "reason": "pw=hunter2"}]}, "failed"),
        ({"conditions": [{"type": "Stalled", "status": "True", "observedGeneration": 1}]}, "progressing"),
    ],
)
def test_custom_resources(status, state):
    health = health_of({"apiVersion": "a.example/v1", "kind": "Job", "metadata": {"generation": 2}, "status": status})
    assert (health.state, "hunter2" in health.reason) == (state, False)


def test_a_missing_workload_has_failed_unless_it_is_a_job_or_ignored():
    refs = [Ref("apps", "Deployment", "a", name) for name in ("web", "optional")]
    refs += [Ref("batch", "Job", "a", "cleaned-up"), Ref("", "ConfigMap", "a", "drifted")]
    found = unhealthy(refs, dict.fromkeys(refs), [DriftIgnoreRule(name="optional")])
    assert (list(found), overall(found)) == (refs[:1], "failed")


def test_a_running_job_holds_a_wait_however_old_it_is():
    job = real("Job running")
    job["status"]["startTime"] = "2001-01-01T00:00:00Z"
    assert Unready(None, job, health_of(job)).holds


def test_a_stateful_set_with_min_ready_seconds_is_ready_only_once_its_pods_are_available():
    item = real("StatefulSet ready")
    item["spec"]["minReadySeconds"] = 30
    assert health_of(item).state == "ready"
    item["status"]["availableReplicas"] = 0
    assert health_of(item).reason == "0 of 1 ready"


def ended(name, code):
    end = {"exitCode": code, "startedAt": "2001-01-01T00:00:00Z"}
    return {"name": name, "restartCount": 0, "state": {"terminated": end}}


@pytest.mark.parametrize(
    ("policy", "crashed"), [(None, False), ("Never", False), ("OnFailure", False), ("Always", True)]
)
def test_only_the_restart_policy_always_makes_an_init_container_a_sidecar(policy, crashed):
    pod = real("Pod ready")
    pod["spec"]["initContainers"] = [{"name": "first", **({"restartPolicy": policy} if policy else {})}]
    pod["status"]["initContainerStatuses"] = [ended("first", 0)]
    assert bool(trouble_of(pod, math.inf)) == crashed


@pytest.mark.parametrize(
    ("first", "main", "cause"),
    [
        ([ended("proxy", 143)], [ended("web", 1)], "web"),
        ([ended("proxy", 143)], [ended("web", 0)], ""),
        ([ended("proxy", 2), ended("prepare", 1)], [{"name": "web", "state": {"waiting": {}}}], "prepare"),
        ([], [ended("agent", 143), ended("web", 1)], "web"),
    ],
)
def test_a_container_that_was_stopped_is_not_the_cause_of_a_pods_end(first, main, cause):
    pod = real("Pod failed")
    pod["spec"]["initContainers"] = [{"name": "proxy", "restartPolicy": "Always"}, {"name": "prepare"}]
    pod["status"].update(initContainerStatuses=first, containerStatuses=main)
    assert trouble_of(pod, math.inf).container == cause


def test_a_pod_without_a_probe_is_watched_only_while_it_is_new():
    pod = real("Pod ready")
    assert 1.5 <= time_to_trust(pod, created(pod)) <= 5
    assert time_to_trust(pod, created(pod) + 3600) == 0
    pod["spec"]["containers"][0]["readinessProbe"] = {"tcpSocket": {"port": 1}}
    assert time_to_trust(pod, created(pod)) == 0


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("invalid", "yes yes yes"),
        ("crashing", "yes yes no"),
        ("init", "yes yes no"),
        ("no-image", "no yes no"),
        ("no-secret", "no yes no"),
        ("unschedulable", "no yes no"),
        ("unready", "no no no"),
    ],
)
def test_what_is_given_up_at_once_after_a_while_and_without_fail_fast(name, verdicts):
    pod = real(f"Pod {name}")
    start, troubles = created(pod), [trouble_of(pod, created(pod) + 3600)]
    fast, patient = Patience(start, 30), Patience(start, None)
    asked = ((fast, 0), (fast, 30), (patient, 3600))
    assert [x.is_exhausted(WAITING, troubles, start + t) for x, t in asked] == [x == "yes" for x in verdicts.split()]


def test_crashes_from_before_the_rollout_do_not_count():
    pod = real("Pod crashing")
    pod["status"]["containerStatuses"][0]["restartCount"] = 50
    start = created(pod) + 3600
    patience = Patience(start, 30)
    assert not any(patience.is_exhausted(WAITING, [trouble_of(pod, start)], start + late) for late in (0, 200))
    pod["status"]["containerStatuses"][0]["restartCount"] = 52
    assert patience.is_exhausted(WAITING, [trouble_of(pod, start)], start + 300)


def test_a_stateful_set_with_on_delete_holds_a_wait_only_until_its_pods_run():
    item = real("StatefulSet pending")
    item["spec"]["updateStrategy"] = {"type": "OnDelete"}
    troubles = [trouble_of(real(f"Pod {name}"), math.inf) for name in ("no-image", "crashing", "unready")]
    assert [Unready(None, item, health_of(item), (each,)).holds for each in troubles] == [True, True, False]


def test_a_stateful_set_with_on_delete_that_could_make_no_pod_holds_a_wait():
    item = real("StatefulSet pending")
    item["spec"]["updateStrategy"], item["status"]["replicas"] = {"type": "OnDelete"}, 0
    assert Unready(None, item, health_of(item)).holds


def test_every_secret_that_a_pod_can_read_is_named():
    pod = real("Pod no-secret")
    pod["spec"]["volumes"] = [{"projected": {"sources": [{"secret": {"name": "maybe", "optional": True}}]}}]
    assert secrets_used_by(pod) == {"missing", "maybe"}
