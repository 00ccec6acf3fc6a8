"""Each run is noted on the revisions that it makes, and on no others."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._helm.store import Store
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._runs.read import read_runs
from tests.support.releases import REFUSED

pytestmark = pytest.mark.helm(4)


@pytest.fixture
def runs(connect, namespace):
    """`runs(*names)` reads the runs of those releases, oldest first."""
    cluster = connect().cluster
    return lambda *names: read_runs([Key(namespace, x) for x in names], cluster, Store(cluster)).runs[::-1]


def test_revisions_made_by_hand_never_inherit_a_run(app, runs):
    app.add(refused=REFUSED)
    first = app(record={"commit": "1234e56", "subject": "Två\nrader, a=b"}, _controller={"user": "ada@example.com"})
    app.helm("upgrade", "app", app.chart, "--set", "by=hand")
    failed = app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    app.helm("rollback", "app", "1")
    back = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})

    found = runs("app")
    assert [(x.id, x.kind, x.outcome, [each.record.revision for each in x.changes[0].made]) for x in found] == [
        (first["run"], "deployment", "succeeded", [1]),
        (None, "by hand", "succeeded", [2]),
        (failed["run"], "deployment", "rolled back", [3, 4]),
        (None, "by hand", "succeeded", [5]),
        (back["run"], "rollback", "succeeded", [6]),
    ]
    facts = found[0].facts
    assert facts.author[1:4] == ("ada@example.com", None, {"commit": "1234e56", "subject": "Två\nrader, a=b"})
    assert facts.cluster_user == app.kubectl("auth", "whoami", "--output=jsonpath={.status.userInfo.username}")
    assert (found[0].changes[0].first_installed, found[2].changes[0].origin) == (True, (2, 2, "app-1.0.0"))
    assert [each.changes[0].last.target for each in found] == [None, None, 2, 1, 2]
