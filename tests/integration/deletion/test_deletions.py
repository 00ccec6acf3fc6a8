"""Nothing is deleted that plain Helm would keep, that is someone else's, or that `deletes` does not list."""

import json

import pytest
import yaml

from tests.support.releases import (
    DEPLOYMENT,
    OWN_NAMESPACE,
    REFUSED,
    SECRET,
    VOLUMES,
    crd,
    deleted,
    eventually,
    hook,
    warnings,
    when,
    widget,
)
from tests.support.umbrellas import chart, write

pytestmark = pytest.mark.helm(3)

SHARED = "apiVersion: v1\nkind: Secret\nmetadata: {name: shared}\nstringData: {a: b}\n"
NOTE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\n"
CLAIM = VOLUMES.split("---")[1].split("{{- end")[0].replace("{{ . }}", "NAME")
PASSWORD = """apiVersion: v1
kind: Secret
metadata: {name: app}
data:
  {{- if .Release.IsInstall }}
  word: {{ randAlphaNum 12 | b64enc }}
  {{- else }}
  word: {{ (lookup "v1" "Secret" .Release.Namespace "app").data.word }}
  {{- end }}
"""
HOOKED = """apiVersion: v1
kind: Secret
metadata: {name: NAME, annotations: {helm.sh/hook: pre-install}}
stringData: {word: {{ WORD }} }
"""


@pytest.fixture
def app(app):
    app.add(volumes=VOLUMES, refused=REFUSED)
    return app


def create_owned(app, text, configmap):
    item, uid = yaml.safe_load(text), app.uid("configmap", configmap)
    item["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "ConfigMap", "name": configmap, "uid": uid}]
    app.kubectl("create", "-f-", input=json.dumps(item))


def test_own_namespace_survives_our_rollback_and_one_by_hand(app):
    app.add(namespace=when("not .Values.without", OWN_NAMESPACE))
    app()
    app(values={"a": 1})
    assert app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)["status"] == "deployed"
    app.helm("rollback", "app", "1")
    app.helm("rollback", "app", "2")
    assert app(values={"without": True})["deletes"] == []
    assert app.uid("namespace", app.namespace)


def own_widget(app):
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.kubectl("create", "-f-", input=widget(app.group, "own"))
    return app.uid("crd", f"widgets.{app.group}")


def test_templated_crd_survives_an_upgrade_and_a_rollback_by_hand(app):
    app.add(crd=crd(app.group))
    app()
    uid = own_widget(app)
    app.add(crd=crd(app.group, ("v0", "v1")))
    app.helm("upgrade", "app", app.chart)  # Helm 4 must meet no conflict with what we wrote
    app.helm("rollback", "app", "1")
    assert app.uid("crd", f"widgets.{app.group}") == uid


def test_release_of_plain_helm_with_a_templated_crd_still_rolls_back_to_any_revision(app):
    app.add(crd=crd(app.group))
    app.helm("install", "app", app.chart, "--create-namespace")
    app.helm("upgrade", "app", app.chart, "--set", "a=2")
    uid, stored = own_widget(app), app.helm("get", "manifest", "app", "--revision=2").stdout
    app(values={"a": 3})
    assert not app(values={"a": 3})["drift"]
    for revision in "1232":
        app.helm("rollback", "app", revision)
    assert (app.uid("crd", f"widgets.{app.group}"), app.seen()) == (uid, {"a": 2})
    assert app.helm("get", "manifest", "app", "--revision=2").stdout == stored


def test_rollback_keeps_the_volumes_of_failed_revisions_and_removes_the_rest(app):
    app.add(secret=when(".Values.new", SECRET), note=when(".Values.new", NOTE))
    app()
    app(values={"volumes": ["early"], "refuse": "post-upgrade"}, fails=True)
    uid = app.uid("pvc", "early")
    result = app(values={"refuse": "post-upgrade", "new": True}, rollback_on_failure=True, fails=True)
    assert (result["status"], deleted(result)) == ("deployed", ["ConfigMap note", "Secret app"])
    assert uid == app.uid("pvc", "early") is not None

    result = app(values={"volumes": ["late"], "new": True}, rollback_on_failure=True, timeout=1, fails=True)
    assert (result["status"], deleted(result), app.get("configmap", "note")) == ("deployed", ["ConfigMap note"], None)
    assert app.uid("pvc", "late")
    assert app.uid("secret", "app"), "it may hold the password of that volume"
    assert "helm.sh/resource-policy" not in app.get("pvc", "late")["metadata"]["annotations"]


@pytest.mark.parametrize("failed", [True, False], ids=["after a failure", "deployed"])
def test_uninstall_spares_what_is_kept_or_now_belongs_to_another_release(app, failed):
    app.add(both=when("not .Values.refuse", f"{SHARED}---\n{NOTE}"))
    app()
    if failed:
        app(values={"refuse": "pre-upgrade"}, fails=True)
    stored = app.helm("get", "manifest", "app").stdout
    app.kubectl("annotate", "secret", "shared", "--overwrite", "meta.helm.sh/release-name=other")
    app.kubectl("annotate", "configmap", "note", "helm.sh/resource-policy=keep")
    result = app(state="absent", purge=False)
    assert (deleted(result), app.get("configmap", "app")) == (["ConfigMap app"], None)
    assert app.uid("secret", "shared")
    assert app.uid("configmap", "note")
    assert f"it belongs to release {app.namespace}/other" in warnings(result)
    assert app.helm("get", "manifest", "app").stdout == stored


def test_deletes_is_the_same_in_check_mode_and_protect_data_refuses_before_any_write(app):
    app.add(note=when(".Values.volumes", NOTE))
    app(values={"volumes": ["data", "kept"]})
    app.kubectl("annotate", "pvc", "kept", "helm.sh/resource-policy=keep")
    for state in ("present", "absent"):
        refused = app.stack({"name": "first"}, {"name": "app", "state": state, "protect_data": True}, fails=True)
        assert f"delete PersistentVolumeClaim {app.namespace}/data\n" in refused["msg"]
    assert (app.history("first"), app.history()) == ([], ["deployed"])
    preview, result = app(check=True, protect_data=False), app(protect_data=False)
    assert preview["deletes"] == result["deletes"]
    assert deleted(result) == ["ConfigMap note", "PersistentVolumeClaim data"]
    assert f"loses data. The plan is to delete PersistentVolumeClaim {app.namespace}/data" in warnings(preview)
    assert (app.uid("pvc", "data"), bool(app.uid("pvc", "kept"))) == (None, True)


def test_protect_data_on_an_entry_covers_the_stacks_prune(any_app):
    any_app.add(volumes=VOLUMES)
    stack, web = {"name": any_app.namespace, "prune": True}, {"name": "web", "protect_data": True}
    any_app.stack(web, {"name": "db", "protect_data": True, "values": {"volumes": ["data"]}}, **stack)
    assert "PersistentVolumeClaim/data" in any_app.stack(web, **stack, fails=True)["msg"]
    assert any_app.uid("pvc", "data")


def test_protect_data_sees_the_volumes_that_go_with_an_owner_or_a_namespace(any_app):
    app, far = any_app, f"{any_app.namespace}-far"
    app.add(far=OWN_NAMESPACE.replace("}}}", "}}-far}"), note=NOTE)
    app()
    create_owned(app, NOTE.replace("note", "between"), "note")
    create_owned(app, CLAIM.replace("NAME", "owned"), "between")
    app.cluster.kubectl("create", "-n", far, "-f-", input=CLAIM.replace("NAME", "inside"))
    message = app(state="absent", protect_data=True, fails=True)["msg"]
    assert all(name in message for name in (f"Namespace {far}", f"{far}/inside", f"{app.namespace}/owned"))

    app.real_helm.run("install", "tenant", app.make_chart({"templates/a.yaml": SECRET}, "tenant"), "-n", far)
    app.kubectl("annotate", "pvc", "owned", "helm.sh/resource-policy=keep")
    result = app(state="absent", protect_data=True)
    assert f"release {far}/tenant has objects in it" in warnings(result)
    assert f"{app.namespace}/owned would go with it" in warnings(result)
    assert (deleted(result), bool(app.uid("namespace", far) and app.uid("configmap", "note"))) == (
        ["ConfigMap app"],
        True,
    )


def test_owner_of_a_volume_is_not_deleted_by_a_rollback_or_a_clean_up(any_app):
    app, failing = any_app, {"note": True, "refuse": "post-upgrade"}
    app.add(note=when(".Values.note", NOTE), refused=REFUSED, volumes=VOLUMES)
    app()
    app(values=failing, fails=True)
    create_owned(app, SHARED, "note")
    assert app(check=True)["deletes"] == []
    app.kubectl("delete", "secret", "shared")
    create_owned(app, CLAIM.replace("NAME", "owned"), "note")
    assert app(values=failing, rollback_on_failure=True, fails=True)["deletes"] == []
    app.kubectl("label", "pvc", "owned", "app.kubernetes.io/managed-by=Helm")
    app.kubectl(
        "annotate", "pvc", "owned", "meta.helm.sh/release-name=app", f"meta.helm.sh/release-namespace={app.namespace}"
    )
    assert app(values={**failing, "volumes": ["owned"]}, extra_args=["--cleanup-on-fail"], fails=True)["deletes"] == []
    assert app.uid("configmap", "note")


def test_rollback_leaves_each_object_with_the_owner_that_it_had(app):
    app.add(note=when(".Values.note", NOTE))
    app(values={"volumes": ["data"]})
    app(name="new", values={"volumes": ["data"]}, take_ownership=True)
    app.bind("data")
    app.kubectl("create", "-f-", input=NOTE)
    uids = [app.uid("pvc", "data"), app.uid("configmap", "note")]
    failing = {"note": True, "refuse": "post-upgrade"}
    assert app(values=failing, take_ownership=True, rollback_on_failure=True, fails=True)["status"] == "deployed"
    assert (app()["deletes"], [app.uid("pvc", "data"), app.uid("configmap", "note")]) == ([], uids)
    assert "meta.helm.sh/release-name" not in app.get("configmap", "note")["metadata"].get("annotations", {})


def test_rollback_keeps_a_config_map_of_an_earlier_failure_that_someone_has_filled(any_app):
    failing = {"note": True, "refuse": "post-upgrade"}
    any_app.add(note=when(".Values.note", NOTE), refused=REFUSED)
    any_app()
    any_app(values=failing, fails=True)
    any_app.patch("configmap", "note", {"data": {"a": "b"}})
    assert any_app(values=failing, rollback_on_failure=True, fails=True)["deletes"] == []
    assert any_app.get("configmap", "note")["data"] == {"a": "b"}


def test_rollback_leaves_the_failed_revision_as_helm_stored_it(app):
    app.add(note=when("not .Values.refuse", NOTE))
    app()
    assert app(values={"refuse": "pre-upgrade"}, rollback_on_failure=True, fails=True)["status"] == "deployed"
    manifests = [app.helm("get", "manifest", "app", f"--revision={number}").stdout for number in (1, 2, 3)]
    assert ["name: note" in each for each in manifests] == [True, False, True]


def test_rollback_takes_back_what_it_handed_to_a_release_that_never_ran(any_app):
    any_app.add(note=when(".Values.note", NOTE), refused=REFUSED)
    any_app(values={"note": True})
    giver = {"name": "app", "values": {"refuse": "post-upgrade"}, "rollback_on_failure": True}
    any_app.stack(giver, {"name": "next", "needs": ["app"], "values": {"note": True}}, fails=True)
    assert any_app.get("configmap", "note")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "app"


def test_cleanup_on_fail_passes_the_guard(any_app):
    any_app.add(note=when(".Values.volumes", NOTE), volumes=VOLUMES, refused=REFUSED)
    any_app(extra_args=["--cleanup-on-fail"])
    result = any_app(
        values={"volumes": ["data"], "refuse": "post-upgrade"}, extra_args=["--cleanup-on-fail"], fails=True
    )
    assert (deleted(result), any_app.get("configmap", "note")) == (["ConfigMap note"], None)
    assert any_app.uid("pvc", "data")


def test_uninstall_obeys_a_policy_on_a_list_and_in_any_spelling(any_app):
    claim = json.dumps(yaml.safe_load(CLAIM.replace("NAME", "listed")))
    listed = (
        f"apiVersion: v1\nkind: List\nmetadata: {{annotations: {{helm.sh/resource-policy: keep}}}}\nitems: [{claim}]"
    )
    any_app.add(listed=listed, note=NOTE.replace("note", "note, annotations: {helm.sh/resource-policy: Keep}"))
    any_app()
    assert deleted(any_app(state="absent")) == ["ConfigMap app"]
    assert any_app.uid("pvc", "listed")
    assert any_app.uid("configmap", "note")


def test_renamed_release_takes_its_volume_along_only_with_take_ownership(app):
    values, stack = {"volumes": ["data"]}, {"name": app.namespace, "prune": True}
    app.stack({"name": "old", "values": values}, **stack)
    uid = app.uid("pvc", "data")
    assert "Set take_ownership" in app.stack({"name": "new", "values": values}, **stack, fails=True)["msg"]
    for check in (True, False):
        result = app.stack({"name": "new", "values": values, "take_ownership": True}, **stack, check=check)
        assert [deleted(each) for each in result["releases"]] == [[], ["ConfigMap old"]]
    assert (app.uid("pvc", "data"), app.history("old")) == (uid, [])


def test_rename_that_failed_and_was_reverted_gives_the_volume_back(any_app):
    app, values, stack = any_app, {"volumes": ["data"]}, {"name": any_app.namespace, "prune": True}
    app.add(volumes=VOLUMES, refused=REFUSED)
    app.stack({"name": "old", "values": values}, **stack)
    uid, failing = app.uid("pvc", "data"), {**values, "refuse": "post-install"}
    app.stack({"name": "new", "values": failing, "take_ownership": True}, **stack, fails=True)
    app.stack({"name": "old", "values": values}, **stack)
    assert (app.uid("pvc", "data"), app.history("new")) == (uid, [])
    assert app.get("pvc", "data")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "old"


def test_former_owner_does_not_delete_an_adopted_volume_and_its_new_owner_can(app):
    app(name="old", values={"volumes": ["data"]})
    uid = app.uid("pvc", "data")
    app(name="new", values={"volumes": ["data"]}, take_ownership=True)
    assert (app(name="old")["deletes"], app.uid("pvc", "data")) == ([], uid)
    assert (deleted(app(name="new", allow_deletes=["*/data"])), app.uid("pvc", "data")) == (
        ["PersistentVolumeClaim data"],
        None,
    )


def test_volume_moves_within_a_split_umbrella_in_place(app, tmp_path):
    volumes = {"files": {"templates/pvc.yaml": VOLUMES}, "show": {}}
    split = {"chart": write(tmp_path / "shop", chart("shop", chart("db", **volumes), **volumes)), "split": True}
    above, below = {"volumes": ["data"]}, {"db": {"volumes": ["data"]}}
    app(**split, values=above)
    uid = app.uid("pvc", "data")
    for values, only in ((below, None), (above, None), (below, ["app"]), (below, None)):
        assert app(**split, values=values, only=only, protect_data=True)["deletes"] == []
        assert app.uid("pvc", "data") == uid
    assert app.get("pvc", "data")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "app-db"


def test_move_that_would_change_an_immutable_field_is_refused_before_any_write(any_app):
    text = DEPLOYMENT.replace("name: {{ .Release.Name }}", "name: web").replace("app: web", "app: {{ .Release.Name }}")
    any_app.add(deployment=when(".Values.web", text))
    any_app.stack({"name": "a", "values": {"web": True}})
    result = any_app.stack({"name": "a"}, {"name": "b", "needs": ["a"], "values": {"web": True}}, fails=True)
    assert "web cannot change spec.selector.matchLabels.app in place" in result["msg"]
    assert (any_app.history("a"), any_app.history("b")) == (["deployed"], [])


def test_install_after_a_failed_one_keeps_its_passwords_and_runs_the_unfinished_hooks(app):
    random = HOOKED.replace("NAME", "random").replace("WORD", "randAlpha 12")
    given = HOOKED.replace("NAME", "given").replace("WORD", ".Values.word")
    app.add(secret=PASSWORD, random=random, given=given, last=when(".Release.IsInstall", hook("post-install")))
    app(values={"volumes": ["data"], "word": "typo"}, wait=True, timeout=1, fails=True)
    before = [app.get("secret", name)["data"] for name in ("app", "random")]
    assert app.get("configmap", "post-install") is None
    assert app(values={"volumes": ["data"], "word": "right"})["action"] == "install"
    assert [app.get("secret", name)["data"] for name in ("app", "random")] == before
    assert app.get("secret", "given")["data"] == {"word": "cmlnaHQ="}
    assert app.get("configmap", "post-install")
    again = app(values={"volumes": ["data"], "word": "right"})
    assert (again["changed"], again["drift"]) == (False, [])


def test_run_after_a_failure_deletes_no_hook_that_holds_data(app):
    def hooked(name, events="pre-install", policy="before-hook-creation"):
        return NOTE.replace(
            "note", f"{name}, annotations: {{helm.sh/hook: '{events}', helm.sh/hook-delete-policy: {policy}}}"
        )

    names = ("filled", "owner", "both", "plain")
    app.add(filled=hooked("filled"), owner=hooked("owner"), plain=hooked("plain"))
    app.add(both=hooked("both", "pre-install,pre-upgrade", "hook-failed"))
    app(values={"refuse": "post-install"}, fails=True)
    app.patch("configmap", "filled", {"data": {"a": "b"}})
    create_owned(app, SHARED, "owner")
    before = [app.uid("configmap", name) for name in names]
    assert "filled is not made again" in warnings(app())
    assert [app.uid("configmap", name) == uid for name, uid in zip(names, before)] == [True, True, False, False]

    app.patch("configmap", "both", {"data": {"a": "b"}})
    for _ in range(2):
        app(values={"a": 1}, fails=None)
    assert app.get("configmap", "both")["data"] == {"a": "b"}


def test_install_that_failed_before_its_secret_was_made_still_gets_a_password(any_app):
    any_app.add(secret=PASSWORD, refused=REFUSED, early=hook("pre-install"))
    any_app(values={"refuse": "pre-install"}, fails=True)
    any_app()
    assert len(any_app.get("secret", "app")["data"]["word"]) == 16


def test_install_that_cannot_render_as_an_upgrade_keeps_its_first_password(any_app):
    second = when(".Values.second", PASSWORD.replace("name: app", "name: second").replace('"app"', '"second"'))
    any_app.add(secret=PASSWORD, second=second, refused=REFUSED)
    any_app(values={"refuse": "post-install"}, fails=True)
    before = any_app.get("secret", "app")["data"]
    any_app(values={"second": True})
    assert (any_app.get("secret", "app")["data"], len(any_app.get("secret", "second")["data"]["word"])) == (before, 16)


def test_repair_leaves_a_rotated_password_and_another_releases_object(any_app):
    app = any_app
    app.add(secret=PASSWORD, note=NOTE + "data: {a: old}\n")
    app()
    app.patch("secret", "app", {"data": {"word": "bmV3"}})
    app.patch(
        "configmap", "note", {"metadata": {"annotations": {"meta.helm.sh/release-name": "b"}}, "data": {"a": "new"}}
    )
    app.kubectl("delete", "configmap", "app")
    assert [app(drift="repair")["changed"] for _ in range(2)] == [True, False]
    assert warnings(app(drift="repair")).count("It is never repaired") == 2
    assert (app.get("secret", "app")["data"], app.get("configmap", "note")["data"]) == ({"word": "bmV3"}, {"a": "new"})


def test_absent_removes_a_release_of_superseded_records_and_a_kept_history(app):
    app()
    app(values={"a": 1})
    app.kubectl("delete", "secret", "sh.helm.release.v1.app.v2")
    assert app(state="absent", purge=False)["changed"]
    assert (app.get("configmap", "app"), app.history()) == (None, ["uninstalled"])
    assert (app(state="absent")["changed"], app.history()) == (True, [])
    assert not app(state="absent")["changed"]


def test_uninstall_obeys_helms_flags_for_keeping(any_app):
    any_app()
    create_owned(any_app, NOTE, "app")
    any_app(state="absent", extra_args=["--cascade", "orphan", "--keep-history"])
    eventually(lambda: any_app.get("configmap", "app") is None)
    assert "ownerReferences" not in any_app.get("configmap", "note")["metadata"]
    assert any_app.history() == ["uninstalled"]
