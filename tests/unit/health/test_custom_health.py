"""The rules for the Gateway API and Argo Rollouts, an operator's first answer, and what wait_for asks of an object."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._health.custom import has_reported
from ansible_collections.chartlayers.helm.plugins.module_utils._health.rules import health_of
from ansible_collections.chartlayers.helm.plugins.module_utils._health.waiting import has_value, meets

GATEWAY = "gateway.networking.k8s.io"


def resource(status, group="a.example", kind="Widget", **metadata):
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"generation": 2, **metadata}, "status": status}


def said(name, status="True", reason="", generation=2):
    return {"type": name, "status": status, "reason": reason, "observedGeneration": generation}


def having(*conditions):
    return {"conditions": list(conditions)}


def verdict(item):
    health = health_of(item)
    return ": ".join(filter(None, (health.state, health.reason, "optional" if health.optional else "")))


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (None, "ready"),
        (having(said("Accepted"), said("Programmed")), "ready"),
        (having(said("Accepted", "False", "Invalid")), "progressing: it is not accepted (Invalid)"),
        (having(said("Accepted", generation=1)), "progressing: its controller has not seen the change yet"),
        (having(said("Accepted", "Unknown", "Pending", None)), "progressing: it is not accepted (Pending): optional"),
        (having(said("Programmed", "Unknown", "Pending")), "progressing: it is not programmed (Pending)"),
        (
            having(said("Accepted"), said("Programmed", "False", "AddressNotAssigned")),
            "progressing: it is not programmed (AddressNotAssigned): optional",
        ),
        ({"parents": [having(said("Accepted")), having(said("Accepted", "False"))]}, "progressing: it is not accepted"),
        ({"parents": [having(said("Accepted")), having(said("Accepted", "False", generation=1))]}, "ready"),
        (
            {"parents": [having(said("Accepted"), said("ResolvedRefs", "False", "BackendNotFound"))]},
            "progressing: its references are not resolved (BackendNotFound)",
        ),
        ({"ancestors": [having(said("Accepted", "False"))]}, "progressing: it is not accepted"),
        ({"parents": ["odd", {"conditions": 1}]}, "ready"),
    ],
)
def test_the_gateway_api(status, expected):
    assert verdict(resource(status, GATEWAY, "HTTPRoute")) == expected


@pytest.mark.parametrize(
    ("phase", "generation", "expected"),
    [
        ("Healthy", "2", "ready"),
        ("Healthy", "5d9c7b", "ready"),
        ("Healthy", "1", "progressing: its controller has not seen the change yet"),
        ("Progressing", "2", "progressing: it is rolling out"),
        ("Paused", "2", "progressing: it is paused: optional"),
        ("Degraded", "2", "failed: it is degraded (RolloutAborted)"),
    ],
)
def test_an_argo_rollout(phase, generation, expected):
    status = {
        "phase": phase,
        "observedGeneration": generation,
        **having(said("Progressing", "False", "RolloutAborted")),
    }
    assert verdict(resource(status, "argoproj.io", "Rollout")) == expected


@pytest.mark.parametrize(
    ("status", "reported"),
    [
        (None, False),
        ({"phase": "Creating"}, False),
        ({"observedGeneration": 1}, False),
        ({"observedGeneration": 2}, True),
        ({"parents": [having(said("Accepted"))]}, True),
        (having(said("Ready", generation=None)), False),
        (having(said("Ready", "False", generation=None)), True),
    ],
)
def test_a_report_names_the_generation_or_differs_from_the_one_before(status, reported):
    assert has_reported(resource(status), resource(having(said("Ready", generation=None)))) == reported


@pytest.mark.parametrize(("generation", "met"), [("5d9c7b", True), ("2", True), ("1", False), (1, False), ([], True)])
def test_wait_for_ignores_a_hash_in_observed_generation(generation, met):
    assert meets(resource(having(said("Ready", generation=generation))), "Ready") == met
    assert meets(resource({"observedGeneration": generation, **having(said("Ready", generation=None))}), "ready") == met


@pytest.mark.parametrize(
    ("field", "value", "met"),
    [
        ("status.phase", "Up", True),
        ("status.phase", "up", False),
        ("status.count", "0", True),
        ("status.open", "True", True),
        ("status.conditions[0].status", True, True),
        ("status.hosts", "b", True),
        ("status.hosts[0]", "b", False),
        ("status.hosts", None, True),
        ("status.open", None, True),
        ("status.shut", None, False),
        ("status.shut", False, True),
        ("status.count", None, False),
        ("status.count", 0, True),
        ("status.none", None, False),
        ("status.empty", None, False),
        ("metadata.labels.app.kubernetes.io/name", "web", True),
        ("metadata.labels.app", "web", False),
    ],
)
def test_wait_for_a_field(field, value, met):
    status = {"phase": "Up", "count": 0, "open": True, "hosts": ["a", "b"], "empty": "", **having(said("Ready"))}
    status["shut"] = False
    assert has_value(resource(status, labels={"app.kubernetes.io/name": "web"}), field, value) == met


@pytest.mark.parametrize(
    ("status", "met"),
    [
        (having(said("Ready", generation=1)), False),
        (having(said("Ready", generation=1), said("Old", generation=None)), False),
        (having(said("Ready"), said("Old", generation=1)), True),
        (having(said("Ready", generation=None)), True),
        ({"observedGeneration": 2, **having(said("Old", generation=1))}, True),
    ],
)
def test_a_field_is_as_new_as_the_newest_condition_if_the_status_names_no_generation(status, met):
    assert has_value(resource({"phase": "Up", **status}), "status.phase", "Up") == met


def test_a_field_of_an_earlier_generations_status_does_not_count():
    item = resource({"phase": "Up", "observedGeneration": "1"}, name="one")
    assert (has_value(item, "status.phase", "Up"), has_value(item, "metadata.name", "one")) == (False, True)
