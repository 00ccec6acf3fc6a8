"""require_plan deploys what save_plan showed, or nothing."""

import json
import shutil

import pytest

from tests.support.releases import DEPLOYMENT, REFUSED, SECRET, VOLUMES, crd, eventually, hook, when
from tools.layout import ROOT

pytestmark = pytest.mark.helm(3)

VALUES = {"password": "1234", "volumes": ["kept"], "image": "web:2"}
ALLOWED = {"allow_deletes": ["PersistentVolumeClaim/old"]}


@pytest.fixture
def plan(tmp_path):
    return tmp_path / "plans" / "plan.json"


@pytest.mark.matrix_only(helm=4)
def test_a_plan_is_applied_from_another_folder_and_again(app, plan, tmp_path):
    app.add(volumes=VOLUMES)
    app(values={"volumes": ["kept", "old"]})
    saved = app(values=VALUES, save_plan=plan, **ALLOWED)
    assert (saved["changed"], app.history(), plan.stat().st_mode & 0o777) == (True, ["deployed"], 0o600)
    [release] = json.loads(plan.read_text())["releases"]
    assert (release["revision"], release["deletes"], saved["plan"]["releases"]) == (1, saved["deletes"], [release])

    moved = shutil.move(app.chart, tmp_path / "elsewhere")
    plan.write_bytes(b"\xef\xbb\xbf" + plan.read_bytes().replace(b"\n", b"\r\n"))
    applying = {"values": VALUES, "chart": moved, "require_plan": plan, **ALLOWED}
    assert app(**applying)["changed"]
    assert not app(**applying)["changed"]
    assert (app.seen(), app.history()) == (VALUES, ["superseded", "deployed"])
    record = app.get("secret", "sh.helm.release.v1.app.v2")["metadata"]["labels"]
    assert record["chartlayers.helm/values"] not in plan.read_text()

    app.helm("rollback", "app", "1")
    assert "since left revision 3" in app(**applying, fails=True)["msg"]


def test_each_thing_that_moved_is_named_and_nothing_is_written(any_app, plan):
    app = any_app
    app.add(volumes=VOLUMES, deployment=DEPLOYMENT)
    app(values={"volumes": ["kept", "old"]})
    app.kubectl("annotate", "pvc", "old", "helm.sh/resource-policy=keep")
    app(values=VALUES, save_plan=plan, **ALLOWED)

    def refusal(**options):
        return app(**{"values": VALUES, **ALLOWED, **options}, require_plan=plan, fails=True)["msg"]

    assert "the values changed" in refusal(values={**VALUES, "password": "1235"})
    assert "the options changed" in refusal(force=True, server_validation=False)
    assert "it is now to be absent" in refusal(state="absent")
    other = refusal(name="other", values={})
    assert ("its install is not in the plan" in other, "this run leaves it out" in other) == (True, True)
    app.kubectl("annotate", "pvc", "old", "helm.sh/resource-policy-")
    app.kubectl("scale", "deployment", "app", "--replicas=5")
    message = refusal()
    assert f"it would also delete PersistentVolumeClaim {app.namespace}/old" in message
    assert "was edited: spec.replicas" in message
    app.add(more="# A comment")
    assert "the chart changed" in refusal()
    assert (app.history(), bool(app.uid("pvc", "old"))) == (["deployed"], True)


@pytest.mark.parametrize("rollback_on_failure", [False, True])
@pytest.mark.matrix_only(helm=3)
def test_a_plan_that_failed_halfway_is_finished_by_the_next_run(any_app, plan, rollback_on_failure):
    app = any_app
    app.add(refused=REFUSED.replace("nowhere", f"{app.namespace}-late"))
    app.stack({"name": "first"}, {"name": "second"}, {"name": "dropped"}, name=app.namespace)
    failing = {"values": {"refuse": "post-upgrade"}, "rollback_on_failure": rollback_on_failure}
    releases = ({"name": "first", "values": {"a": 1}}, {"name": "second", "needs": ["first"], **failing})
    options = {"name": app.namespace, "prune": True}
    app.stack(*releases, **options, save_plan=plan)
    assert app.stack(*releases, **options, require_plan=plan, fails=True)["changed"]
    app.cluster.kubectl("create", "namespace", f"{app.namespace}-late")
    finished = app.stack(*releases, **options, require_plan=plan)
    assert [each["action"] for each in finished["releases"]] == ["none", "upgrade", "uninstall"]
    assert not app.stack(*releases, **options, require_plan=plan)["changed"]


def test_a_plan_lists_the_hooks_and_binds_the_options_that_decide_what_runs(any_app, plan):
    app = any_app
    app.add(farewell=hook("pre-delete"), check=hook("test"))
    app()
    assert app(state="absent", disable_hooks=True, save_plan=plan)["plan"]["releases"][0]["hooks"] == []
    assert "its options changed: disable_hooks" in app(state="absent", require_plan=plan, fails=True)["msg"]
    saved = app(state="absent", save_plan=plan)["plan"]
    assert saved["releases"][0]["hooks"] == [{"kind": "ConfigMap", "name": "pre-delete"}]
    assert f"Runs hooks:\n  {app.namespace}/app: ConfigMap pre-delete" in "\n".join(saved["summary"])
    app(values={"a": 1}, wait=True, save_plan=plan)
    assert "its options changed: test" in app(values={"a": 1}, test=True, require_plan=plan, fails=True)["msg"]
    assert [app.get("configmap", name) for name in ("pre-delete", "test")] == [None, None]


def test_a_plan_may_delete_what_its_own_failed_attempt_made(any_app, plan):
    app = any_app
    app.add(named="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: migrate-{{ .Release.Revision }}}\n")
    app.add(refused=REFUSED.replace("nowhere", f"{app.namespace}-late"))
    app()
    values = {"refuse": "post-upgrade"}
    app(values=values, save_plan=plan)
    app(values=values, require_plan=plan, fails=True)
    app.cluster.kubectl("create", "namespace", f"{app.namespace}-late")
    app(values=values, require_plan=plan)
    assert [bool(app.get("configmap", f"migrate-{number}")) for number in (1, 2, 3)] == [False, False, True]


def test_a_release_that_is_planned_again_may_not_claim_anothers_object(any_app):
    app = any_app
    shared = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\n"
    app.add(shared=when('or .Values.first (lookup "v1" "ConfigMap" .Release.Namespace "first")', shared))
    second = {"name": "second", "needs": ["first"], "take_ownership": True}
    assert "both claim ConfigMap" in app.stack({"name": "first", "values": {"first": True}}, second, fails=True)["msg"]
    assert app.get("configmap", "shared")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "first"


def test_a_release_that_moves_while_the_run_waits_is_refused(any_app, plan):
    app = any_app
    app.stack({"name": "first"}, {"name": "app"})
    gate = [{"kind": "ConfigMap", "name": "gate"}]
    releases = [{"name": "first", "values": {"a": 1}, "wait_for": gate}]
    releases.append({"name": "app", "needs": ["first"], "values": {"a": 1}})
    app.stack(*releases, save_plan=plan)
    defaults = {"chart": app.chart, "namespace": app.namespace}
    run = app.module.start("helm_stack", {"releases": releases, "defaults": defaults, "require_plan": plan})
    eventually(lambda: app.seen("first"))
    app.helm("upgrade", "app", app.chart, "--set", "a=theirs")
    app.kubectl("create", "configmap", "gate")
    assert "someone has since left revision 2" in app.module.finish(run, fails=True)["msg"]
    assert app.seen() == {"a": "theirs"}


def test_a_user_of_one_namespace_can_plan_and_apply(any_app, plan):
    limited = {"kubeconfig": any_app.cluster.limited_kubeconfig(any_app.namespace)}
    any_app(**limited, save_plan=plan)
    assert any_app(**limited, require_plan=json.loads(plan.read_text()))["revision"] == 1
    assert not any_app(**limited, require_plan=plan.read_text())["changed"]


def test_an_applied_plan_does_not_undo_a_later_uninstall(any_app, plan):
    any_app(save_plan=plan)
    any_app(require_plan=plan)
    any_app.helm("uninstall", "app", "--keep-history")
    assert "since left revision 1 (uninstalled)" in any_app(require_plan=plan, fails=True)["msg"]
    assert any_app.get("configmap", "app") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, "cannot be read"),
        ('{"format": 1, "releases": [', "is not a whole plan"),
        (
            (ROOT / "tests/cases/format-1/plan.json").read_text().replace('"revision": ', '"revision": Infinity, "": '),
            "is not a whole plan",
        ),
        ('{"format": 2}', "a format that this version does not know"),
        ((ROOT / "tests/cases/format-1/plan.json").read_text(), "made for another cluster"),
    ],
    ids=["missing", "cut", "infinite", "newer", "format-1"],
)
def test_what_is_no_plan_for_this_cluster_is_refused(any_app, tmp_path, text, expected):
    if text:
        (tmp_path / "plan.json").write_text(text)
    assert expected in any_app(require_plan=tmp_path / "plan.json", fails=True)["msg"]
    assert any_app.cluster.get("namespace", any_app.namespace) is None


@pytest.mark.matrix_only(helm=3)
def test_what_appeared_in_the_cluster_since_the_plan_is_not_overwritten(app, plan):
    app.make_chart({"crds/widgets.yaml": crd(app.group)})
    app.add(other="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\ndata: {a: a}\n")
    app()
    app.make_chart({"crds/widgets.yaml": crd(app.group, ["v2", "v1"])})
    app.add(secret=SECRET, other="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\ndata: {a: a, b: chart}\n")
    app(take_ownership=True, save_plan=plan)
    app.kubectl("create", "secret", "generic", "app", "--from-literal=word=precious")
    app.patch("configmap", "other", {"data": {"b": "by hand"}})
    app.kubectl("apply", "--filename=-", input=crd(app.group, ["v3", "v1"]))
    message = app(take_ownership=True, require_plan=plan, fails=True)["msg"]
    assert f"take over Secret {app.namespace}/app" in message
    assert ("was edited: data.b" in message, f"CRD widgets.{app.group} has changed" in message) == (True, True)
    assert (
        "options changed"
        in app(take_ownership=True, drift_ignore=[{"name": "*"}], require_plan=plan, fails=True)["msg"]
    )
    assert app.history() == ["deployed"]

    [release] = app(take_ownership=True, save_plan=plan)["plan"]["releases"]
    shown = "".join(each["text"] for each in release["diff"])
    assert [each["kind"] for each in release["takes_over"]] == ["Secret"]
    assert ('word: "******** (changed)"' in shown, "by hand" in shown) == (True, True)
    assert app(take_ownership=True, require_plan=plan)["changed"]
