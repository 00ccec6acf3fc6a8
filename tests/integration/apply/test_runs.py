"""Each run is noted on the revisions that it makes, and on no others."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._apply.revisions import Revisions, replace_notes
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.store import Store
from ansible_collections.chartlayers.helm.plugins.module_utils._kube.api import ApiFailure
from ansible_collections.chartlayers.helm.plugins.module_utils._kube.writer import ClusterWriter
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._model.run_note import maker_of, note_labels
from tests.support.proxy import ALWAYS
from tests.support.releases import HOLD, REFUSED, kill

pytestmark = pytest.mark.helm(4)

RECORD = {"commit": "1234e56", "subject": "Två\nrader, a=b"}


def runs_of(app):
    """Oldest first."""
    return app.module("release_info", {"namespace": app.namespace})["runs"][::-1]


def results(run):
    return {each["name"]: each["result"] for each in run["changes"]}


@pytest.mark.matrix_only(helm=3)
def test_revisions_made_by_hand_never_inherit_a_run(app):
    app.add(refused=REFUSED)
    first = app(record=RECORD, _controller={"user": "ada@example.com"})
    app.helm("upgrade", "app", app.chart, "--set", "by=hand")
    failed = app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    app.helm("rollback", "app", "1")
    back = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})

    runs = runs_of(app)
    assert [(each["id"], each["type"], each["outcome"]) for each in runs] == [
        (first["run"], "deployment", "succeeded"),
        (None, "by hand", "succeeded"),
        (failed["run"], "deployment", "rolled back"),
        (None, "by hand", "succeeded"),
        (back["run"], "rollback", "succeeded"),
    ]
    changes = [(x["action"], x["from_revision"], x["revisions"], x["rollback_to"]) for r in runs for x in r["changes"]]
    assert changes == [
        ("install", 0, [1], None),
        ("upgrade", 1, [2], None),
        ("upgrade", 2, [3, 4], 2),
        ("rollback", 4, [5], 1),
        ("rollback", 5, [6], 2),
    ]
    known_as = app.kubectl("auth", "whoami", "--output=jsonpath={.status.userInfo.username}")
    assert [runs[0][name] for name in ("user", "cluster_user", "record")] == ["ada@example.com", known_as, RECORD]
    assert [each["record"] for each in runs[1:]] == [{}] * 4


def test_record_causes_no_revision_and_an_unchanged_run_makes_no_request_for_it(any_app, proxy, tmp_path):
    app, plan = any_app, tmp_path / "plan.json"
    proxy.inject("POST", "selfsubjectreviews", status=403, times=ALWAYS)
    proxy.inject("PATCH", "/secrets/", status=403, times=ALWAYS)
    preview = app(save_plan=plan, record={"commit": "first-commit"}, diff=True)
    assert (preview["run"], "first-commit" in f"{preview}{plan.read_text()}") == (None, False)
    assert not any("selfsubjectreviews" in each.url for each in proxy.requests)
    assert app(require_plan=plan, record={"commit": "second-commit"})["run"]

    proxy.requests.clear()
    again = app(record={"commit": "third-commit"})
    assert (again["changed"], again["run"]) == (False, None)
    assert [(each.method, each.url.partition("?")[0]) for each in proxy.requests] == [
        ("GET", f"/api/v1/namespaces/{app.namespace}/secrets"),
        ("GET", "/api/v1"),
        ("GET", f"/api/v1/namespaces/{app.namespace}/configmaps/app"),
    ]
    (run,) = runs_of(app)
    assert (run["record"], run["cluster_user"], run["outcome"]) == ({"commit": "second-commit"}, None, "succeeded")


def test_killed_run_says_whose_it_was_and_stays_interrupted(any_app):
    app = any_app
    app.add(hold=HOLD)
    run = app.start(values={"hold": "pre-install"}, _controller={"user": "ada"})
    app.await_hold()
    assert [(each["outcome"], results(each)) for each in runs_of(app)] == [("running", {"app": "unfinished"})]
    kill(run.pid)
    run.communicate()
    app()
    killed, later = runs_of(app)
    assert (killed["user"], killed["outcome"], killed["ended"]) == ("ada", "interrupted", None)
    assert (results(killed), later["outcome"]) == ({"app": "failed"}, "succeeded")


def test_history_of_a_stack_has_its_removals_and_leavers_but_not_its_namesake(any_app):
    app = any_app
    app.add(refused=REFUSED)
    kept, left, gone = ({"name": name} for name in ("kept", "left", "gone"))
    own = {"name": app.namespace, "instance": "own"}
    first = app.stack(kept, left, gone, **own)
    app.stack({"name": "other"}, name=app.namespace, instance="other")
    removal = app.stack(kept, left, {**gone, "state": "absent"}, **own)
    failed = app.stack({**kept, "values": {"refuse": "pre-upgrade"}}, **own, fails=True)

    runs = app.module("_history", {**own, "releases": [{**kept, "namespace": app.namespace}]})["runs"]
    assert [(x["id"], x["outcome"], results(x), x["missing"]) for x in runs] == [
        (failed["run"], "failed", {"kept": "failed"}, 0),
        (removal["run"], "succeeded", {}, 0),
        (first["run"], "succeeded", {"kept": "ok", "left": "ok"}, 1),
    ]
    assert [[each["name"] for each in run["removed"]] for run in runs] == [[], ["gone"], []]


def test_run_that_notes_its_end_does_not_fail_the_next_holder_of_the_lock(any_app, connect):
    any_app()
    cluster, key = connect().cluster, Key(any_app.namespace, "app")
    store = Store(cluster)
    revisions = Revisions(key, store.reread(key), store, cluster, ClusterWriter(cluster))
    read = revisions.latest
    replace_notes(read, note_labels(read.labels), maker_of(read)._replace(result="later"), cluster)
    revisions.label(read, {"next": "holder"})
    stored = store.reread(key).latest
    assert (stored.labels["next"], maker_of(stored).result) == ("holder", "later")

    any_app.kubectl("label", "secret", "sh.helm.release.v1.app.v1", "by=hand")
    with pytest.raises(ApiFailure, match="has been modified"):
        revisions.label(revisions.latest, {"next": "again"})


def test_rollback_does_not_inherit_the_note_that_a_killed_one_left_on_its_target(any_app, connect):
    app = any_app
    app()
    app(values={"version": 2})
    cluster = connect().cluster
    target = Store(cluster).reread(Key(app.namespace, "app")).find(1)
    first = maker_of(target)
    killed = first._replace(run=first.run._replace(id="a", ended=None), revision=3, action="rollback", target=1)
    replace_notes(target, (), killed, cluster)

    back = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1})
    assert [(each["id"], each["outcome"]) for each in runs_of(app)[2:]] == [(back["run"], "succeeded")]
