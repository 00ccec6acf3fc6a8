"""The planner's tables: from what is wanted and observed to a state and an action, and from there to steps."""

from dataclasses import FrozenInstanceError, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._change.changes import (
    Deferred,
    Keep,
    Repair,
    RollBack,
    Uninstall,
    change_for,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._change.decide import Observed, Wanted, decide
from ansible_collections.chartlayers.helm.plugins.module_utils._change.facts import Facts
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
        (existing(stamped=1, rolled_back_by="ours"), "OUTDATED", "upgrade", ["revision 3 came from ours"]),
        (existing(stamped=1, changed="values"), "OUTDATED", "upgrade", [BY_HAND, "the values changed"]),
        (existing(drift=("edited",)), "DRIFTED", "repair", ["edited"]),
        (existing(changed="chart", drift=("edited",)), "OUTDATED", "upgrade", ["the chart changed"]),
        (existing(new_labels=("team",)), "UNLABELLED", "label", ["the namespace is to get team"]),
        (existing(new_labels=("team",), drift=("edited",)), "DRIFTED", "repair", ["edited"]),
        (existing(new_labels=("team",), changed="chart"), "OUTDATED", "upgrade", ["the chart changed"]),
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


def stored(status="deployed", revision=1, **labels):
    stamped = {**Stamp(1, WANTED.fingerprint).labels(), "status": status, "version": str(revision), **labels}
    return History((Record({"metadata": {"labels": stamped}}),))


def change_of(history, release=WANTED, facts=None, **policy):
    latest = history.latest
    observed = Observed(latest.status, latest.revision, latest.stamp, False) if latest else Observed()
    wanted = replace(release, policy=ReleasePolicy(**policy))
    return change_for(Facts(wanted, history, observed._replace(**facts or {})))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (change_of(stored()), Keep),
        (change_of(stored(), facts={"untested": True}, test=True), Keep),
        (change_of(stored(), facts={"drift": ("edited",)}, drift="repair"), Repair),
        (change_of(stored(), ROLLED_BACK), RollBack),
        (change_of(stored(), ROLLED_BACK, facts={"is_target": True}), Keep),
        (change_of(History()), Deferred),
        (change_of(stored(), replace(WANTED, inputs=None)), Uninstall),
        (change_of(History(), replace(WANTED, inputs=None)), Keep),
    ],
)
def test_kind_of_a_change(change, kind):
    assert type(change) is kind


@pytest.mark.parametrize(
    ("change", "work"),
    [
        (change_of(stored()), "is_idle"),
        (change_of(stored(), **WAITS), ""),
        (change_of(stored(**{stamp.UNPROVEN: "1"})), "needs_lock is_unproven"),
        (change_of(stored(**{stamp.UNPROVEN: "2"})), "is_idle"),
        (change_of(stored(**{stamp.STACK: "left"})), "lacks_labels"),
        (change_of(stored(**{stamp.FORMAT_LABEL: ""}), facts={"differences": ()}), "lacks_labels"),
        (change_of(stored(), facts={"drift": ("edited",)}, drift="repair"), "needs_lock"),
        (change_of(stored(), helm=HelmOptions(wait=True), test=True), ""),
        (change_of(stored(), facts={"untested": True}, test=True), "needs_lock runs_tests"),
        (change_of(History(), replace(WANTED, inputs=None), **WAITS), "is_idle"),
    ],
)
def test_work_on_a_release_that_keeps_its_revision(change, work):
    kinds = ("is_idle", "needs_lock", "is_unproven", "lacks_labels", "runs_tests")
    assert [kind for kind in kinds if getattr(change, kind)] == work.split()


def test_a_change_holds_until_the_revision_its_status_or_its_owner_moves():
    moved = (stored(revision=2), stored("failed"), stored(**{stamp.STACK: "other"}), History())
    assert [change_of(stored()).expects(each) for each in (stored(), *moved)] == [True, False, False, False, False]


def test_a_change_cannot_be_edited():
    with pytest.raises(FrozenInstanceError):
        change_of(stored()).drift = ()


def test_only_a_render_tells_whether_other_patches_upgrade_a_release():
    wanted, observed = Wanted(SAME, has_patches=True), existing(changed="options")
    assert decide(wanted, observed).action == "compare"
    assert decide(wanted, observed._replace(differences=())).action == "none"
    assert decide(wanted, observed._replace(stamp=observed.stamp._replace(revision=2))).action == "upgrade"
    reasons = decide(wanted, existing(changed="values options")).reasons
    assert reasons == ("the values changed", "the options or the patches changed")
