import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._engine.decide import State, decide
from ansible_collections.chartlayers.helm.plugins.module_utils._records import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._records.record import History, Record
from ansible_collections.chartlayers.helm.plugins.module_utils._records.stamp import Fingerprint, Stamp

SAME = Fingerprint("c", "v", "o")
BY_HAND = "revision 3 came from a rollback or from an upgrade by hand"


def existing(status="deployed", stamped=3, needs_install=False, **changes):
    return State(status, 3, Stamp(stamped, SAME._replace(**changes)) if stamped else None, needs_install)


@pytest.mark.parametrize(
    ("state", "action", "reasons"),
    [
        (State(), "install", ["the release is not installed"]),
        (existing("uninstalled"), "install", ["the release is not installed"]),
        (existing(), "none", []),
        (existing(stamped=None), "compare", []),
        (existing(chart="x"), "upgrade", ["the chart changed"]),
        (existing(values="x", options="x"), "upgrade", ["the values changed", "the options changed"]),
        (existing(stamped=2), "upgrade", [BY_HAND]),
        (existing(stamped=1, values="x"), "upgrade", [BY_HAND, "the values changed"]),
        (existing("failed"), "upgrade", ["revision 3 is failed"]),
        (existing("failed", stamped=None), "upgrade", ["revision 3 is failed"]),
        (existing("failed", needs_install=True, chart="x"), "install", ["revision 3 is failed", "the chart changed"]),
        (existing("pending-upgrade"), "upgrade", ["revision 3 was left pending-upgrade"]),
        (existing("pending-install", needs_install=True), "install", ["revision 3 was left pending-install"]),
        (existing("superseded"), "upgrade", ["revision 3 is superseded"]),
    ],
)
def test_action_for_a_wanted_release(state, action, reasons):
    assert decide(SAME, state) == (action, tuple(reasons))


@pytest.mark.parametrize(
    ("status", "action"),
    [(None, "none"), *((s, "uninstall") for s in ("deployed", "failed", "superseded", "uninstalling", "uninstalled"))],
)
def test_action_for_an_absent_release(status, action):
    assert decide(None, existing(status)).action == action


def test_history_that_is_to_be_kept_is_left():
    assert decide(None, existing("uninstalled"), keep_history=True).action == "none"


def history(*statuses, our_action=None):
    labels = [{"status": status, "version": str(number)} for number, status in enumerate(statuses, 1)]
    if our_action:
        labels[-1].update({**Stamp(len(labels), SAME).labels(), stamp.ACTION: our_action})
    return History(tuple(Record({"metadata": {"labels": each}}) for each in labels))


@pytest.mark.parametrize(
    ("given", "needs_install", "standing"),
    [
        (history(), True, []),
        (history("superseded", "deployed"), False, [2]),
        (history("failed", "failed"), True, [1, 2]),
        (history("failed", "deployed", "failed", "pending-upgrade"), False, [2, 3, 4]),
        (history("superseded", "failed"), False, [2]),
        (history("superseded", "failed", our_action="install"), True, [2]),
        (history("superseded", "pending-upgrade", our_action="upgrade"), False, [2]),
        (history("superseded", "uninstalling"), True, [2]),
        (history("superseded", "uninstalled"), True, []),
    ],
)
def test_history_knows_whether_an_install_ever_finished(given, needs_install, standing):
    assert (given.needs_install, [record.revision for record in given.standing]) == (needs_install, standing)


def test_claim_that_helm_copied_to_another_revision_or_status_does_not_count():
    def claimed(status, version):
        labels = {"status": status, "version": version, stamp.CLAIM: stamp.claim("pending-upgrade", 2)}
        return Record({"metadata": {"labels": labels}}).claimed

    assert claimed("pending-upgrade", "2")
    assert not claimed("pending-upgrade", "3")
    assert not claimed("uninstalling", "2")
