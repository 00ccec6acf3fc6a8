import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import History, Record
from ansible_collections.chartlayers.helm.plugins.module_utils._model.stamp import Fingerprint, Stamp

SAME = Fingerprint("c", "v", "o")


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
    assert (given.needs_install, [record.revision for record in given.possibly_live]) == (needs_install, standing)


def test_claim_that_helm_copied_to_another_revision_or_status_does_not_count():
    def claimed(status, version):
        labels = {"status": status, "version": version, stamp.CLAIM: stamp.claim("pending-upgrade", 2)}
        return Record({"metadata": {"labels": labels}}).claimed

    assert claimed("pending-upgrade", "2")
    assert not claimed("pending-upgrade", "3")
    assert not claimed("uninstalling", "2")
