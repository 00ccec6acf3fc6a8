"""The planner's tables: from what is wanted and observed to a state and an action, and from there to steps."""

import inspect
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._apply.executor import STEPS
from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.policy import (
    HelmOptions,
    ReleasePolicy,
    WaitCondition,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import PENDING, History, Key, Record
from ansible_collections.chartlayers.helm.plugins.module_utils._model.release import ReleaseInputs, ReleaseSpec
from ansible_collections.chartlayers.helm.plugins.module_utils._model.stamp import Fingerprint, Stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._plan.decide import Observed, Wanted, decide
from ansible_collections.chartlayers.helm.plugins.module_utils._plan.plan import ReleasePlan, Step

SAME = Fingerprint("c", "v", "o")
BY_HAND = "revision 3 came from a rollback or from an upgrade by hand"


def existing(status="deployed", stamped=3, changed="", **facts):
    fingerprint = SAME._replace(**dict.fromkeys(changed.split(), "x"))
    return Observed(status, 3, Stamp(stamped, fingerprint, "apis") if stamped else None, False)._replace(**facts)


@pytest.mark.parametrize(
    ("observed", "state", "action", "reasons"),
    [
        (Observed(), "NOT_INSTALLED", "install", ["the release is not installed"]),
        (existing("uninstalled"), "NOT_INSTALLED", "install", ["the release is not installed"]),
        (existing(), "IN_SYNC", "none", []),
        (existing(capabilities="apis"), "IN_SYNC", "none", []),
        (existing(capabilities="more"), "NOT_COMPARED", "compare", []),
        (existing(capabilities="more", differences=()), "IN_SYNC", "none", []),
        (existing(stamped=None), "NOT_COMPARED", "compare", []),
        (existing(stamped=None, differences=()), "IN_SYNC", "none", []),
        (existing(stamped=None, differences=("other values",)), "OUTDATED", "upgrade", ["other values"]),
        (existing(stamped=None, outdated=("a CRD is gone",)), "OUTDATED", "upgrade", ["a CRD is gone"]),
        (existing(changed="chart"), "OUTDATED", "upgrade", ["the chart changed"]),
        (existing(changed="values options"), "OUTDATED", "upgrade", ["the values changed", "the options changed"]),
        (existing(stamped=2), "OUTDATED", "upgrade", [BY_HAND]),
        (existing(stamped=1, changed="values"), "OUTDATED", "upgrade", [BY_HAND, "the values changed"]),
        (existing(drift=("edited",)), "DRIFTED", "repair", ["edited"]),
        (existing(changed="chart", drift=("edited",)), "OUTDATED", "upgrade", ["the chart changed"]),
        (existing("failed"), "UPGRADE_UNFINISHED", "upgrade", ["revision 3 is failed"]),
        (existing("failed", stamped=None), "UPGRADE_UNFINISHED", "upgrade", ["revision 3 is failed"]),
        (
            existing("failed", changed="chart", needs_install=True),
            "INSTALL_UNFINISHED",
            "install",
            ["revision 3 is failed", "the chart changed"],
        ),
        (existing("pending-upgrade"), "UPGRADE_UNFINISHED", "upgrade", ["revision 3 was left pending-upgrade"]),
        (
            existing("pending-install", needs_install=True),
            "INSTALL_UNFINISHED",
            "install",
            ["revision 3 was left pending-install"],
        ),
        (existing("superseded"), "UPGRADE_UNFINISHED", "upgrade", ["revision 3 is superseded"]),
    ],
)
def test_decision_on_a_wanted_release(observed, state, action, reasons):
    decision = decide(Wanted(SAME, repair_drift=True), observed)
    assert (decision.state.name, decision.action, list(decision.reasons)) == (state, action, reasons)


def test_drift_is_left_unless_it_is_to_be_repaired():
    assert decide(Wanted(SAME), existing(drift=("edited",))).action == "none"


@pytest.mark.parametrize(
    ("observed", "keep_history", "state", "action"),
    [
        (Observed(), False, "ABSENT", "none"),
        *((existing(s), True, "UNWANTED", "uninstall") for s in ("deployed", "failed", "superseded", "uninstalling")),
        (existing("uninstalled"), False, "UNWANTED", "uninstall"),
        (existing("uninstalled"), True, "ABSENT", "none"),
        (existing(has_new_owner=True), False, "HAS_NEW_OWNER", "none"),
        (existing("uninstalled", has_new_owner=True), False, "HAS_NEW_OWNER", "none"),
    ],
)
def test_decision_on_a_release_that_is_to_be_absent(observed, keep_history, state, action):
    decision = decide(Wanted(None, keep_history), observed)
    assert (decision.state.name, decision.action) == (state, action)


@given(
    st.builds(
        existing,
        st.sampled_from([None, "deployed", "failed", "superseded", "uninstalled", *PENDING]),
        st.sampled_from([None, 2, 3]),
        st.sampled_from(["", "chart", "values", "options"]),
        needs_install=st.booleans(),
        capabilities=st.sampled_from([None, "apis", "more"]),
        differences=st.sampled_from([None, (), ("other",)]),
    )
)
def test_a_wanted_release_is_ok_only_if_it_is_deployed_and_proved_equal(observed):
    decision = decide(Wanted(SAME), observed)
    assert decision.action != "uninstall"
    if decision.action == "none":
        assert observed.status == "deployed"
        assert observed.stamp[:2] == (3, SAME) if observed.stamp else observed.differences == ()
    else:
        assert decision.reasons or decision.action == "compare"


WANTED = ReleaseSpec(Key("shop", "web"), ReleasePolicy(), ReleaseInputs(Chart({"Chart.yaml": b"name: a"}), Values()))
ROLLED_BACK = replace(WANTED, inputs=None, revision=1)
WAITS = {"wait_for": (WaitCondition("Job", "a", "shop"),)}
CHANGE = "LOCK UNDO_EDITS WRITE_CRDS VALIDATE END_PENDING MARK HAND_OVER CLEAR_FAILED DEPLOY RECONCILE"


def stored(status="deployed", revision=1, **labels):
    stamped = {**Stamp(1, WANTED.fingerprint).labels(), "status": status, "version": str(revision), **labels}
    return History((Record({"metadata": {"labels": stamped}}),))


def plan_of(history, release=WANTED, facts=None, **policy):
    latest = history.latest
    observed = Observed(latest.status, latest.revision, latest.stamp, False) if latest else Observed()
    return ReleasePlan(replace(release, policy=ReleasePolicy(**policy)), history, observed._replace(**facts or {}))


@pytest.mark.parametrize(
    ("plan", "steps"),
    [
        (plan_of(stored()), ""),
        (plan_of(stored(), **WAITS), "WAIT"),
        (plan_of(stored(**{stamp.UNPROVEN: "1"}), **WAITS), "LOCK UNDO_EDITS RECONCILE WAIT APPROVE"),
        (plan_of(stored(**{stamp.UNPROVEN: "2"})), ""),
        (plan_of(stored(**{stamp.STACK: "left"})), "LABEL"),
        (plan_of(stored(**{stamp.FORMAT_LABEL: ""}), facts={"differences": ()}), "LABEL"),
        (plan_of(stored(), facts={"drift": ("edited",)}, drift="repair"), "LOCK UNDO_EDITS REPAIR"),
        (plan_of(stored(), helm=HelmOptions(wait=True), test=True), "WAIT"),
        (
            plan_of(stored(), facts={"untested": True}, helm=HelmOptions(wait=True), test=True),
            "LOCK UNDO_EDITS WAIT TEST",
        ),
        (plan_of(History(), helm=HelmOptions(wait=True), test=True), f"{CHANGE} WAIT TEST APPROVE"),
        (plan_of(stored(), ROLLED_BACK), "LOCK UNDO_EDITS END_PENDING HAND_OVER RESTORE RECONCILE APPROVE"),
        (plan_of(stored(), ROLLED_BACK, facts={"is_target": True}, helm=HelmOptions(wait=True)), "WAIT"),
        (plan_of(History()), f"{CHANGE} APPROVE"),
        (plan_of(History(), create_namespace=True, **WAITS), f"CREATE_NAMESPACE {CHANGE} WAIT APPROVE"),
        (plan_of(stored("failed"), create_namespace=True), f"{CHANGE} APPROVE"),
        (plan_of(stored(), replace(WANTED, inputs=None), **WAITS), "LOCK UNDO_EDITS END_PENDING HAND_OVER UNINSTALL"),
        (plan_of(History(), replace(WANTED, inputs=None), **WAITS), ""),
    ],
)
def test_steps_of_a_plan(plan, steps):
    assert [step.name for step in plan.steps] == steps.split()


def test_only_a_deployment_that_asks_for_it_is_rolled_back():
    assert Step.ROLL_BACK in plan_of(stored("failed"), rollback_on_failure=True).on_failure
    assert Step.ROLL_BACK not in plan_of(stored("failed")).on_failure
    assert Step.ROLL_BACK not in plan_of(stored(), replace(WANTED, inputs=None), rollback_on_failure=True).on_failure


def test_a_plan_holds_until_the_revision_its_status_or_its_owner_moves():
    moved = (stored(revision=2), stored("failed"), stored(**{stamp.STACK: "other"}), History())
    assert [plan_of(stored()).expects(each) for each in (stored(), *moved)] == [True, False, False, False, False]


def test_a_plan_cannot_be_edited():
    with pytest.raises(FrozenInstanceError):
        plan_of(stored()).verdicts = ()


def test_each_step_is_run_by_the_file_of_its_name():
    assert {step: Path(inspect.getfile(run)).stem.upper() for step, run in STEPS.items()} == {s: s.name for s in Step}
