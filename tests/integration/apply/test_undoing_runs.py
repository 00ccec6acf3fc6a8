"""A whole run is taken back: by stack_rollback afterwards, or by rollback_all_on_failure at once."""

import time

import pytest

from tests.support.proxy import ALWAYS
from tests.support.releases import DEPLOYMENT, HOLD, REFUSED, VOLUMES, crd, eventually, kill, warnings, when, widget

pytestmark = pytest.mark.helm(4)

NAMES = ("db", "api", "web")
ALL = {"rollback_all_on_failure": True}
MAPS = "{{ range .Values.maps }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ . }}}\n{{ end }}"
SET = """apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.set }}
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
"""
CLAIM = """apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""
NO_PODS = {"wait_ignore": [{"kind": "StatefulSet"}, {"kind": "PersistentVolumeClaim"}]}


def chain(version, names=NAMES, **values):
    """Each release needs the one before it."""
    return [
        {"name": name, "needs": list(names[:index]), "values": {"version": version, **values.get(name, {})}}
        for index, name in enumerate(names)
    ]


def deploy(app, *releases, **options):
    return app.stack(*releases, name=app.namespace, **options)


def start(app, *releases, **options):
    defaults = {"chart": app.chart, "namespace": app.namespace, "timeout": "90s"}
    return app.module.start(
        "helm_stack", {"name": app.namespace, "releases": releases, "defaults": defaults, **options}
    )


def undo(app, check=False, diff=False, fails=False, **options):
    arguments = {"name": app.namespace, "undo": "last", **options}
    return app.module("stack_rollback", arguments, check=check, diff=diff, fails=fails)


def versions(app, names=NAMES):
    return [app.seen(name)["version"] for name in names]


def standing(result):
    """The last column of the closing table, by release."""
    header, *rows = result["summary"][1:]
    return {row.split()[0]: row[header.index("NOW") :] for row in rows}


def owner(app, name):
    return app.get("configmap", name)["metadata"]["annotations"]["meta.helm.sh/release-name"]


def killed_in_hold(app, process):
    app.await_hold()
    kill(process.pid)
    process.communicate()


def finished_after_hold(app, process, fails):
    """The Job that the killed run left must first make way for a new one."""
    left = app.uid("job", "hold")
    while process.poll() is None and app.uid("job", "hold") in (left, None):
        time.sleep(0.5)
    app.finish_job()
    return app.module.finish(process, fails)


@pytest.mark.matrix_only(helm=4)
def test_undo_goes_dependants_first_and_finishes_after_a_kill(app):
    app.add(hold=HOLD, volumes=VOLUMES, maps=MAPS)
    deploy(app, *chain(1, db={"maps": ["moved"]}, api={"hold": "pre-rollback"}), {"name": "old"})
    moved, new = app.uid("configmap", "moved"), chain(2, web={"volumes": ["data"], "maps": ["moved", "added"]})
    run = deploy(app, *new, {"name": "extra"}, prune=True, defaults={"history_max": 1})["run"]

    preview = undo(app, check=True, diff=True)
    assert [(each["name"], each["action"]) for each in preview["releases"]] == [(x, "rollback") for x in NAMES[::-1]]
    plan = "".join(each.get("prepared", "") for each in preview["diff"])
    assert f"Undoing run {run}" in plan
    assert "/extra stays, since the run first installed it" in plan
    assert "/old cannot come back" in plan
    assert versions(app) == [2, 2, 2]

    arguments = {"name": app.namespace, "undo": "last", "history_max": 1}
    killed_in_hold(app, app.module.start("stack_rollback", arguments))
    assert versions(app) == [2, 2, 1]
    result = finished_after_hold(app, app.module.start("stack_rollback", arguments), fails=False)
    assert (result["undone"], [each["changed"] for each in result["releases"]]) == (run, [False, True, True])
    assert versions(app) == [1, 1, 1]
    assert (app.uid("configmap", "moved"), owner(app, "moved")) == (moved, "db")
    assert (bool(app.uid("pvc", "data")), app.uid("configmap", "added")) == (True, None)

    again = undo(app)
    assert (again["changed"], again["undone"], again["run"]) == (False, run, None)
    assert f"rollback to revision 1, which took back run {run}" in warnings(deploy(app, *new, check=True))


@pytest.mark.matrix_only(helm=3)
def test_failed_run_takes_itself_back_and_a_kill_loses_nothing_of_that(app):
    app.add(hold=HOLD, refused=REFUSED, volumes=VOLUMES, maps=MAPS)
    deploy(app, *chain(1, db={"maps": ["moved"]}, api={"hold": "pre-rollback"}), {"name": "old"})
    new = chain(2, api={"volumes": ["data"]}, web={"refuse": "post-upgrade"})
    new = [{**each, "history_max": 1, **NO_PODS} for each in new]
    new += [{"name": "late", "needs": ["web"], "values": {"maps": ["moved"]}}]

    killed_in_hold(app, start(app, *new, prune=True, **ALL))
    assert versions(app) == [2, 2, 1]
    result = finished_after_hold(app, start(app, *new, prune=True, **ALL), fails=True)
    assert (versions(app), owner(app, "moved"), bool(app.uid("pvc", "data"))) == ([1, 1, 1], "db", True)
    assert standing(result) == {**dict.fromkeys(NAMES, "rolled back to 1"), "late": "not installed", "old": "unchanged"}
    assert [each.get("rolled_back_to") for each in result["releases"]] == [1, 1, 1, None, None]
    assert app.module("release_info", {"namespace": app.namespace})["runs"][0]["outcome"] == "rolled back"
    assert not undo(app)["changed"]


def test_undo_refuses_a_changed_release_and_a_lost_revision_but_steps_back_run_by_run(any_app):
    app, names = any_app, ("db", "api")
    deploy(app, *chain(1, names))
    second = deploy(app, *chain(2, names))["run"]
    third = deploy(app, *chain(3, names), only=["api"])["run"]
    assert f"revision 3 came from run {third}" in undo(app, undo=second, fails=True)["msg"]
    assert f"Choose from: last, {third}, {second}" in undo(app, undo="other", fails=True)["msg"]
    assert versions(app, names) == [2, 3]

    app.helm("rollback", "api", "2")
    assert not undo(app)["changed"]
    app.kubectl("delete", "secret", "sh.helm.release.v1.db.v1")
    assert "db: Its earlier revision 1 is no longer stored" in undo(app, undo=second, fails=True)["msg"]
    assert undo(app, undo=second, only=["api"])["remarks"] == [f"{app.namespace}/db stays, since only leaves it out."]
    assert versions(app, names) == [2, 1]


@pytest.mark.matrix_only(helm=4)
def test_undo_of_one_release_skips_a_failed_revision_and_spares_what_the_run_adopted(any_app):
    app = any_app
    app.add(refused=REFUSED, maps=MAPS)
    app(values={"version": 1})
    app.kubectl("create", "configmap", "adopted")
    time.sleep(1)  # the server's timestamps are whole seconds
    app(values={"version": 2, "refuse": "post-upgrade", "maps": ["tried"]}, fails=True)
    app(values={"version": 3, "maps": ["tried", "adopted"]}, take_ownership=True)

    waits = [{"kind": "ConfigMap", "name": "tried"}]
    result = undo(app, name="app", namespace=app.namespace, wait_for=waits, timeout="2s")
    assert "returns to revision 1, since revision 2 was not a good one" in result["remarks"][0]
    assert (app.seen(), app.uid("configmap", "tried"), bool(app.uid("configmap", "adopted"))) == (
        {"version": 1},
        None,
        True,
    )


def test_rollback_that_would_lose_a_claim_holds_only_the_releases_that_it_needs(any_app):
    app = any_app
    app.add(refused=REFUSED, set=when(".Values.set", SET))
    deploy(app, *chain(1, api={"set": 1}), defaults=NO_PODS)
    for name in ("data-api-1", "data-web-0"):  # as the controller makes them for the run's new pods
        app.kubectl("create", "--filename=-", input=CLAIM % name)
    new = chain(2, api={"set": 2}, web={"set": 1, "refuse": "post-upgrade"})
    result = deploy(app, *new, defaults=NO_PODS, fails=True, **ALL)
    assert standing(result) == {
        "db": "not rolled back, since api needs it and could not go back",
        "api": "not rolled back, since that was refused",
        "web": "rolled back to 1",
    }
    assert 'allow_deletes: ["PersistentVolumeClaim/data-api-1"]' in result["msg"]
    assert (versions(app), app.uid("statefulset", "web"), bool(app.uid("pvc", "data-web-0"))) == ([2, 2, 1], None, True)

    undo(app, allow_deletes=["PersistentVolumeClaim/data-api-1"])
    assert versions(app) == [1, 1, 1]


@pytest.mark.matrix_only(helm=4)
def test_undo_leaves_a_running_deployment_alone_and_takes_back_a_killed_one(any_app, proxy):
    app, names = any_app, ("db", "api")
    proxy.inject("GET", r"/leases(\?|$)", status=403, times=ALWAYS)  # a deployment needs no right to list them
    app.add(hold=HOLD)
    deploy(app, *chain(1, names))
    process = start(app, *chain(2, names, api={"hold": "post-upgrade"}))
    app.await_hold()
    assert "still holds a Lease" in undo(app, fails=True)["msg"]
    killed_in_hold(app, process)
    assert versions(app, names) == [2, 2]
    app(name="unrelated")  # it clears away the folder that proves the run dead
    app.patch("lease", "chartlayers-api", {"spec": {"leaseDurationSeconds": 8}})
    undo(app)
    assert versions(app, names) == [1, 1]


@pytest.mark.matrix_only(helm=4)
def test_option_waits_and_an_old_version_that_is_not_ready_holds_up_nothing(any_app):
    app, names = any_app, ("db", "api")
    app.add(workload=when(".Values.image", DEPLOYMENT))
    deploy(app, *chain(1, names, api={"image": "api:1"}))
    db, api = chain(2, names, api={"image": "api:2"})
    result = deploy(app, {"name": "new"}, db, {**api, "timeout": "2s"}, fails=True, **ALL)
    assert versions(app, names) == [1, 1]
    assert standing(result) == {
        "new": "stays, since the run first installed it",
        "db": "rolled back to 1",
        "api": "rolled back to 1, but not ready",
    }


@pytest.mark.matrix_only(helm=4)
def test_removals_come_last_and_one_that_has_begun_ends_the_chance_to_roll_back(any_app):
    app = any_app
    app.add(refused=REFUSED)
    deploy(app, *chain(1, ["db"]), {"name": "old", "values": {"refuse": "pre-delete"}})
    (db,), old = chain(2, ["db"]), {"name": "old", "state": "absent"}
    assert "to be removed first" in deploy(app, {**db, "needs": ["old"]}, old, fails=True, **ALL)["msg"]
    result = deploy(app, old, db, parallel=1, fails=True, **ALL)
    assert standing(result) == {"old": "not removed", "db": "not rolled back, since a removal had begun"}
    assert versions(app, ["db"]) == [2]


def test_release_that_cannot_go_back_holds_up_only_those_that_it_needed(any_app):
    app = any_app
    app.add(refused=REFUSED)
    deploy(app, *chain(1, ["db", "api"], api={"refuse": "pre-rollback"}), *chain(1, ["mail"]))
    deploy(app, *chain(2, ["db", "api"]), *chain(2, ["mail"]))
    undo(app, fails=True)
    assert versions(app, ["db", "api", "mail"]) == [2, 2, 1]


@pytest.mark.matrix_only(helm=4)
def test_last_is_not_the_run_of_an_environment_that_shares_a_release(any_app):
    app = any_app

    def on(host):
        return {"_controller": {"hosts": {"own": [host]}}}

    own = [{"name": "shared", "values": {"version": 1}}, *chain(1, ["web"])]
    deploy(app, *own, **on("production"))
    bad = deploy(app, own[0], *chain(2, ["web"]), **on("production"))["run"]
    deploy(app, *chain(2, ["shared"]), **on("staging"))
    assert undo(app, releases=own, namespace=app.namespace, **on("production"))["undone"] == bad
    assert versions(app, ["shared", "web"]) == [2, 1]


@pytest.mark.matrix_only(helm=4)
def test_failing_repeat_takes_back_a_run_that_was_killed_between_two_releases(any_app):
    app = any_app
    app.add(refused=REFUSED)
    db, gate, web = chain(1, ("db", "gate", "web"))
    deploy(app, db, gate, web)
    waiting = {**gate, "wait_for": [{"kind": "ConfigMap", "name": "go"}]}
    new = [{**db, "values": {"version": 2}}, waiting, {**web, "values": {"refuse": "pre-upgrade"}}]
    process = start(app, *new, **ALL)
    eventually(lambda: versions(app, ["db"]) == [2] and not app.get("leases")["items"])
    kill(process.pid)
    process.communicate()
    app.kubectl("create", "configmap", "go")
    deploy(app, *new, fails=True, **ALL)
    assert versions(app, ["db", "web"]) == [1, 1]


@pytest.mark.matrix_only(helm=4)
def test_patches_and_manifests_go_back_but_crds_and_namespace_labels_stay(any_app):
    app = any_app

    def deploy_version(version, served):
        app.make_chart({"crds/widget.yaml": crd(app.group, served)})
        patch = {"target": {"name": "chart"}, "patch": {"data": {"patched": version}}}
        plain = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "plain"}, "data": {"version": version}}
        chart = {"name": "chart", "chart": app.chart, "patches": [patch], "namespace_labels": {"team": version}}
        deploy(app, chart, {"name": "plain", "manifests": [plain]}, defaults={"chart": None})

    app.add(widget=widget(app.group))
    deploy_version("old", ["v1"])
    deploy_version("new", ["v2", "v1"])
    remarks = "\n".join(undo(app)["remarks"])
    assert [app.get("configmap", "chart")["data"]["patched"], app.get("configmap", "plain")["data"]["version"]] == [
        "old",
        "old",
    ]
    assert len(app.get("crd", f"widgets.{app.group}")["spec"]["versions"]) == 2
    assert app.get("namespace", app.namespace)["metadata"]["labels"]["team"] == "new"
    assert "keeps its CRDs" in remarks
    assert "keeps the namespace_labels" in remarks


@pytest.mark.matrix_only(helm=3)
def test_taken_objects_return_to_a_release_that_the_run_did_not_change(app, proxy):
    moved = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: moved}\ndata: {{ toJson .Values.data }}\n"
    app.add(refused=REFUSED, moved=when(".Values.data", moved), claim=when(".Values.data", CLAIM % "data"))
    deploy(app, {"name": "old", "values": {"data": {"v": "1"}}}, *chain(1, ["api", "web"]))
    uids = app.uid("configmap", "moved"), app.uid("pvc", "data")
    time.sleep(1)  # the server's timestamps are whole seconds

    def assert_back():
        claims_owner = app.get("pvc", "data")["metadata"]["annotations"]["meta.helm.sh/release-name"]
        assert (owner(app, "moved"), claims_owner, app.get("configmap", "moved")["data"]) == ("old", "old", {"v": "1"})
        assert (app.uid("configmap", "moved"), app.uid("pvc", "data")) == uids

    taking, defaults = {"data": {"v": "2", "added": "2"}}, {"take_ownership": True, **NO_PODS}
    new = chain(2, ["api", "web"], api=taking, web={"refuse": "pre-upgrade"})
    result = deploy(app, *new, defaults=defaults, prune=True, fails=True, **ALL)
    assert standing(result)["api"].endswith("back to old")
    assert_back()

    deploy(app, {"name": "renamed", "values": taking}, defaults=defaults)
    assert (undo(app, check=True)["changed"], owner(app, "moved")) == (True, "renamed")
    hidden = proxy.inject("GET", r"/secrets\?.*name=old", status=403, times=ALWAYS)
    assert "you may not read" in undo(app)["remarks"][-1]
    hidden.end()
    refusal = proxy.inject("PUT|PATCH", "/configmaps/moved", status=403, times=ALWAYS)
    assert "was not given back" in undo(app, fails=True)["msg"]
    refusal.end()
    assert undo(app)["changed"]
    assert_back()
    assert not undo(app)["changed"]


@pytest.mark.matrix_only(helm=4)
@pytest.mark.parametrize("options", [{}, ALL], ids=["afterwards", "at once"])
def test_object_returns_from_a_release_that_had_no_good_revision(any_app, options):
    app, holding = any_app, {"maps": ["moved"]}
    app.add(refused=REFUSED, maps=MAPS)
    deploy(app, *chain(1, ["giver", "taker"], giver=holding, taker={"refuse": "post-install"}), fails=True)
    *moving, last = chain(2, ["giver", "taker", "last"], taker=holding, last={"refuse": "post-install"})
    deploy(app, *moving, last, fails=True, **options)
    if not options:
        assert "Give it back" in undo(app, only=["giver"], fails=True)["msg"]
        assert owner(app, "moved") == "taker"
        undo(app)
    assert (owner(app, "moved"), versions(app, ["giver", "taker"])) == ("giver", [1, 2])


@pytest.mark.matrix_only(helm=4)
def test_object_returns_to_a_release_that_had_rolled_itself_back(any_app):
    app, holding = any_app, {"maps": ["moved"]}
    app.add(refused=REFUSED, maps=MAPS)
    giver, taker = {"name": "giver", "values": holding}, {"name": "taker", "values": holding}
    deploy(app, {**taker, "values": {**holding, "refuse": "post-install"}}, fails=True)
    deploy(app, {**giver, "take_ownership": True})
    # The giver hands the object over before the taker's turn, and fails only once the taker has deployed it.
    failing = {"name": "giver", "wait_for": [{"kind": "Secret", "name": "never"}], "timeout": "6s"}
    defaults = {"take_ownership": True, "rollback_on_failure": True}
    others = {"name": "first"}, {**taker, "needs": ["first"]}
    deploy(app, failing, *others, defaults=defaults, parallel=2, fails=True, **ALL)
    assert (owner(app, "moved"), app.history("taker")[-1]) == ("giver", "deployed")


@pytest.mark.matrix_only(helm=4)
def test_run_that_outlives_its_playbook_is_interrupted_and_a_failing_repeat_takes_it_back(app):
    names = ("db", "api")
    deploy(app, *chain(1, names))
    db, api = chain(2, names)
    api["wait_for"] = [{"kind": "ConfigMap", "name": "never"}]
    process = start(app, db, api, _controller={"progress_id": "a"}, **ALL)
    eventually(lambda: app.get("secret", "sh.helm.release.v1.api.v1")["metadata"]["labels"]["status"] == "superseded")
    process.stdout.close()  # as when Ansible is killed
    process.wait(timeout=60)
    assert app.module("release_info", {"namespace": app.namespace})["runs"][0]["outcome"] == "interrupted"
    assert versions(app, names) == [2, 2]
    deploy(app, db, {**api, "timeout": "2s"}, fails=True, **ALL)
    assert versions(app, names) == [1, 1]


@pytest.mark.matrix_only(helm=4)
def test_undo_leaves_a_disabled_release_alone(any_app):
    app, names = any_app, ("db", "api")
    deploy(app, *chain(1, names))
    deploy(app, *chain(2, names))
    result = undo(app, namespace=app.namespace, releases=[{"name": "db"}, {"name": "api", "enabled": False}])
    assert result["remarks"] == [f"{app.namespace}/api stays, since it is not enabled."]
    assert versions(app, names) == [1, 2]


@pytest.mark.matrix_only(helm=4)
def test_undo_refuses_a_release_that_was_brought_forward_again_by_hand(any_app):
    app = any_app
    deploy(app, *chain(1, ["db"]))
    deploy(app, *chain(2, ["db"]))
    undo(app)
    app.helm("rollback", "db", "2")
    assert "revision 4 came from an upgrade or a rollback by hand" in undo(app, fails=True)["msg"]
    assert versions(app, ["db"]) == [2]


@pytest.mark.matrix_only(helm=4)
def test_run_whose_gates_a_repeat_has_passed_is_not_offered_for_undoing(any_app):
    app = any_app
    deploy(app, *chain(1, ["db"]))
    gated = {"wait_for": [{"kind": "ConfigMap", "name": "go"}], "timeout": "2s"}
    deploy(app, *chain(2, ["db"]), defaults=gated, fails=True)
    app.kubectl("create", "configmap", "go")
    deploy(app, *chain(2, ["db"]), defaults=gated)
    run = app.module("release_info", {"namespace": app.namespace})["runs"][0]
    assert (run["outcome"], run["changes"][0]["result"]) == ("failed", "gates passed later")
    deploy(app, *chain(3, ["db"]))
    assert (undo(app)["remarks"], versions(app, ["db"])) == ([], [2])


@pytest.mark.matrix_only(helm=4)
def test_last_is_refused_while_a_listed_release_is_not_installed(any_app):
    app, names = any_app, ("db", "api")
    deploy(app, *chain(1, names))
    healthy = deploy(app, *chain(2, names), only=["db"])["run"]
    deploy(app, *chain(2, names))
    app.helm("uninstall", "api")
    listed = {"namespace": app.namespace, "releases": chain(2, names)}
    assert f"still recorded is {healthy}" in undo(app, fails=True, **listed)["msg"]
    assert versions(app, ["db"]) == [2]
    absent = [{"name": "db"}, {"name": "api", "state": "absent"}]
    assert undo(app, check=True, namespace=app.namespace, releases=absent)["undone"] == healthy
    undo(app, undo=healthy, **listed)
    assert versions(app, ["db"]) == [1]


@pytest.mark.matrix_only(helm=4)
def test_undo_does_not_hold_the_old_version_to_the_gate_of_the_new_one(any_app):
    app = any_app
    deploy(app, *chain(1, ["db"]))
    gated = [{**chain(2, ["db"])[0], "wait_for": [{"kind": "ConfigMap", "name": "never"}], "timeout": "2s"}]
    deploy(app, *gated, fails=True)
    undo(app, namespace=app.namespace, releases=gated)
    assert versions(app, ["db"]) == [1]


@pytest.mark.matrix_only(helm=4)
def test_release_that_was_renamed_away_is_told_to_take_its_claim_back(any_app):
    app, old, new = any_app, {"name": "old", "values": {"claim": True}}, {"name": "new"}
    app.add(claim=when(".Values.claim", CLAIM % "data"))
    deploy(app, old, new)
    uid = app.uid("pvc", "data")
    time.sleep(1)  # the server's timestamps are whole seconds
    deploy(app, {**old, **new, "take_ownership": True}, prune=True)
    undo(app)
    message = deploy(app, old, new, fails=True)["msg"]
    assert message.endswith("gives it up in this run. Set take_ownership to move it.")
    assert "a new, empty claim" in deploy(app, old, fails=True)["msg"]
    deploy(app, {**old, "take_ownership": True}, new)
    claim = app.get("pvc", "data")["metadata"]
    assert (claim["uid"], claim["annotations"]["meta.helm.sh/release-name"]) == (uid, "old")
