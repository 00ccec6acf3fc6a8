"""A new size in volumeClaimTemplates grows the claims, and replaces the StatefulSet but none of its pods."""

import json
import time

import pytest

from tests.support.proxy import NOT_HELM
from tests.support.releases import REFUSED, eventually, kill, warnings
from tests.support.volumes import STATEFUL_SET, add_storage_class, apply, owners, sizes

LARGER = {"size": "2Gi"}
AUTOSCALER = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}, maxReplicas: 9}
"""


def install(app, expands=True, **options):
    """Plays the controller too. The claim of ordinal 5 is left from a scale-down."""
    add_storage_class(app, expands)
    app.add(database=STATEFUL_SET, refused=REFUSED)
    app(**options)
    live = app.get("statefulset", "app")
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "app", "uid": live["metadata"]["uid"]}

    def owned(kind, name, spec):
        metadata = {"name": name, "ownerReferences": [{**owner, "controller": True, "blockOwnerDeletion": True}]}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}

    claim, names = live["spec"]["volumeClaimTemplates"][0]["spec"], ("data-app-0", "data-app-5")
    pod = owned("Pod", "app-0", {"containers": [{"name": "db", "image": "db:1"}]})
    apply(app, pod, *(owned("PersistentVolumeClaim", name, claim) for name in names))
    app.bind(*names)
    return survivors(app)


def survivors(app):
    found = (each["metadata"] for kind in ("pods", "pvc") for each in app.get(kind)["items"])
    return {each["name"]: each["uid"] for each in found if "deletionTimestamp" not in each}


def assert_whole(app, before):
    assert survivors(app) == before
    assert [owners(each) for each in app.get("pvc")["items"]] == [[app.uid("statefulset", "app")]] * 2


def versions(app):
    return [x["metadata"]["resourceVersion"] for kind in ("sts", "pvc", "secrets") for x in app.get(kind)["items"]]


@pytest.mark.matrix_only(helm=4)
def test_claims_grow_as_planned_and_no_rollback_shrinks_them(app, tmp_path):
    before, plan = install(app), tmp_path / "plan.json"
    untouched = versions(app)
    app(values=LARGER, save_plan=plan)
    saved = json.loads(plan.read_text())
    assert 'template "data" 1Gi -> 2Gi; growing claims: data-app-0, data-app-5' in "\n".join(saved["summary"])
    (resize,) = saved["releases"][0]["resizes"]
    assert (resize["name"], resize["to"], resize["claims"]) == ("app", "2Gi", ["data-app-0", "data-app-5"])
    assert versions(app) == untouched
    saved["releases"][0]["resizes"] = []
    assert "would also resize" in app(values=LARGER, require_plan=saved, fails=True)["msg"]

    assert app(values=LARGER, require_plan=plan)["deletes"] == []
    assert sizes(app) == ["2Gi"] * 3
    again = app(values=LARGER)
    assert (again["changed"], again["drift"], warnings(again)) == (False, [], "")

    app.helm("rollback", "app", "1")
    assert (app.seen(), sizes(app)) == ({}, ["2Gi"] * 3)
    undoing = {"rollback_on_failure": True, "wait_ignore": [{"kind": "StatefulSet"}], "timeout": 30}
    assert "nowhere" in app(values={"size": "3Gi", "refuse": "pre-upgrade"}, **undoing, fails=True)["msg"]
    assert (app.seen(), sizes(app), app.history()[-1]) == ({}, ["3Gi"] * 3, "deployed")
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})
    assert (app.seen(), sizes(app)) == (LARGER, ["3Gi"] * 3)

    assert "keep their size" in warnings(app())
    assert sizes(app) == ["1Gi", "3Gi", "3Gi"]
    assert_whole(app, before)


@pytest.mark.matrix_only(helm=3)
def test_replicas_and_fields_of_others_outlast_the_replacement(app):
    app.add(autoscaler=AUTOSCALER)
    before = install(app)
    app.kubectl("scale", "statefulset", "app", "--replicas=4")
    app.patch("statefulset", "app", {"spec": {"minReadySeconds": 7}}, "--field-manager=operator")
    app.patch("pvc", "data-app-5", {"spec": {"resources": {"requests": {"storage": "5Gi"}}}})
    app(values=LARGER)
    live = json.loads(app.kubectl("get", "statefulset", "app", "--output=json", "--show-managed-fields"))
    assert (live["spec"]["replicas"], live["spec"]["minReadySeconds"], sizes(app)) == (4, 7, ["2Gi", "2Gi", "5Gi"])
    writers = [x["manager"] for x in live["metadata"]["managedFields"] if "f:minReadySeconds" in json.dumps(x)]
    assert writers == ["operator"]
    app.helm("upgrade", "app", app.chart, "--set=size=2048Mi,image=db:2")
    assert app.get("statefulset", "app")["spec"]["replicas"] == 4
    assert_whole(app, before)


@pytest.mark.helm(3)
@pytest.mark.matrix_only(helm=3)
def test_undo_spares_an_adopted_stateful_set_that_was_replaced_since(any_app):
    app = any_app
    install(app)
    app.kubectl("delete", "secret", "sh.helm.release.v1.app.v1")
    app.add(database="")
    app()
    app.kubectl("annotate", "statefulset", "app", "meta.helm.sh/release-name-")
    app.add(database=STATEFUL_SET)
    time.sleep(1)  # the server's timestamps are whole seconds
    runs = [app(take_ownership=True)["run"], app(values=LARGER)["run"]]
    for run in reversed(runs):
        undone = app.module("stack_rollback", {"name": "app", "namespace": app.namespace, "undo": run})
    assert ("took it over" in warnings(undone), sizes(app)) == (True, ["2Gi"] * 3)


@pytest.mark.helm(4)
@pytest.mark.matrix_only(helm=4)
def test_what_cannot_grow_is_refused_before_any_write(any_app):
    app = any_app
    install(app, expands=False)

    def refusal(size="2Gi"):
        untouched = versions(app)
        message = app(values={"size": size}, fails=True)["msg"]
        assert versions(app) == untouched
        return message

    message = refusal()
    assert f'the StorageClass "{app.namespace}" of its claim data-app-0 does not allow volume expansion' in message
    assert "delete" not in message
    add_storage_class(app)
    assert "cannot shrink to 512Mi" in refusal("512Mi")
    app.patch("pvc", "data-app-5", {"status": {"phase": "Pending"}}, "--subresource=status")
    assert "data-app-5 is not bound" in refusal()
    app.bind("data-app-5")
    app.add(database=STATEFUL_SET.replace("  selector:", "  serviceName: other\n  selector:"))
    assert "serviceName" in refusal()
    app.patch("statefulset", "app", {"metadata": {"finalizers": ["example.com/hold"]}})
    assert "finalizer example.com/hold" in refusal()


@pytest.mark.helm(4)
def test_an_autoscaled_count_outlasts_a_growth_under_force_although_the_chart_states_one(any_app):
    any_app.add(autoscaler=AUTOSCALER)
    before = install(any_app, values={"replicas": 1})
    any_app.kubectl("scale", "statefulset", "app", "--replicas=4")
    any_app(values={"replicas": 1, **LARGER}, force=True)
    assert (any_app.get("statefulset", "app")["spec"]["replicas"], sizes(any_app)) == (4, ["2Gi"] * 3)
    assert not any_app(values={"replicas": 1, **LARGER}, force=True)["changed"]
    assert_whole(any_app, before)


def kill_at(app, proxy, method, url):
    """Kills a run that grows the volumes, before the server acts on that request."""
    fault = proxy.inject(method, url, status=429, headers={"Retry-After": "60"}, agent=NOT_HELM)
    run = app.start(values=LARGER)
    eventually(lambda: fault.hits)
    kill(run.pid)
    run.wait()


CREATION = ("POST", r"statefulsets\?fieldManager=helm$")
# Each has the request that the run does not get past, and the size that the last claim has by then.
MOMENTS = {
    "between the claims": (("PATCH", r"data-app-5\?fieldManager=helm$"), "1Gi"),
    "before the deletion": (("DELETE", "statefulsets/app$"), "2Gi"),
    "before the creation": (CREATION, "2Gi"),
    "after the creation": (("PATCH", r"statefulsets/app\?fieldManager=helm$"), "2Gi"),
}


@pytest.mark.matrix_only(helm=4)
@pytest.mark.parametrize("moment", MOMENTS)
def test_the_same_plan_finishes_a_killed_run(app, proxy, tmp_path, moment):
    before, plan = install(app), tmp_path / "plan.json"
    app(values=LARGER, save_plan=plan)
    kill_at(app, proxy, *MOMENTS[moment][0])
    app(values=LARGER, require_plan=plan)
    assert (sizes(app), app.seen()) == (["2Gi"] * 3, LARGER)
    assert_whole(app, before)


@pytest.mark.matrix_only(helm=3)
@pytest.mark.parametrize("moment", MOMENTS)
def test_a_killed_run_converges_with_the_old_values(app, proxy, moment):
    before, (request, last_claim) = install(app), MOMENTS[moment]
    kill_at(app, proxy, *request)
    app()
    assert sizes(app) == ["1Gi", "2Gi", last_claim]
    assert_whole(app, before)
    again = app()
    assert (again["changed"], again["drift"]) == (False, [])


@pytest.mark.helm(3)
@pytest.mark.matrix_only(helm=3)
def test_an_uninstall_after_a_kill_takes_what_the_stateful_set_owned(any_app, proxy):
    install(any_app)
    kill_at(any_app, proxy, *CREATION)
    assert any_app.get("statefulset", "app") is None
    assert "did not finish replacing StatefulSet" in any_app(check=True)["reasons"][0]
    assert "so are these claims: data-app-0, data-app-5" in warnings(any_app(state="absent", check=True))
    any_app(state="absent")
    eventually(lambda: not any_app.get("pvc")["items"])


@pytest.mark.helm(4)
@pytest.mark.parametrize(("moment", "size"), [("before the creation", "1Gi"), ("after the creation", "2Gi")])
@pytest.mark.matrix_only(helm=4)
def test_a_rollback_to_the_deployed_revision_finishes_a_killed_run(any_app, proxy, moment, size):
    before = install(any_app)
    kill_at(any_app, proxy, *MOMENTS[moment][0])
    back = {"name": "app", "namespace": any_app.namespace, "revision": 1}
    assert any_app.module("release_rollback", back)["changed"]
    assert sizes(any_app) == [size, "2Gi", "2Gi"]
    assert_whole(any_app, before)
    assert not any_app.module("release_rollback", back)["changed"]


@pytest.mark.helm(4)
@pytest.mark.matrix_only(helm=4)
def test_undoing_a_run_returns_to_the_old_image_and_keeps_the_grown_volumes(any_app):
    app = any_app
    before = install(app)
    app(values={**LARGER, "image": "db:2"})
    app.module("stack_rollback", {"name": "app", "namespace": app.namespace, "undo": "last"})
    assert app.get("statefulset", "app")["spec"]["template"]["spec"]["containers"][0]["image"] == "db:1"
    assert sizes(app) == ["2Gi"] * 3
    assert_whole(app, before)
