"""By default a run that would lose data stops before its first write, and prints the line that allows just that."""

import base64
import json

import pytest

from tests.support.releases import (
    HOLD,
    REFUSED,
    SECRET,
    VOLUMES,
    crd,
    deleted,
    eventually,
    kill,
    warnings,
    when,
    widget,
)

pytestmark = pytest.mark.helm(3)

CLAIM = """apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""
DISK = """apiVersion: v1
kind: PersistentVolume
metadata: {name: {{ .Release.Namespace }}}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
"""
USER = """apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          env: [{name: WORD, valueFrom: {secretKeyRef: {name: app, key: word}}}]
          envFrom: [{configMapRef: {name: note, optional: true}}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
"""
DATABASE = """apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  persistentVolumeClaimRetentionPolicy: {whenScaled: {{ .Values.whenScaled | default "Retain" }}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""
RANDOM = """apiVersion: v1
kind: Secret
metadata: {name: {{ .Values.secret | default "db" }}}
data:
  {{ .Values.field | default "word" }}: {{ .Values.word | default (randAlphaNum 12) | b64enc }}
  tls.key: {{ genPrivateKey "ecdsa" | b64enc }}
"""
NOTE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\n"


def hooked(text, events, more=""):
    return text.replace("{name: ", f"{{annotations: {{helm.sh/hook: '{events}'{more}}}, name: ", 1)


def line(result):
    """The list that the refusal prints."""
    return json.loads(result["msg"].rpartition("allow_deletes: ")[2].partition("\n")[0])


def make_claims(app, *names):
    for name in names:
        app.kubectl("create", "-f-", input=CLAIM.replace("NAME", name))


@pytest.mark.matrix_only(helm=3)
def test_renamed_claim_is_refused_until_the_printed_line_allows_it(app):
    app.add(volumes=VOLUMES)
    app(values={"volumes": ["data", "cache"]})
    renamed = {"values": {"volumes": ["app-data"]}}
    assert line(app(**renamed, check=True, fails=True)) == ["PersistentVolumeClaim/data", "PersistentVolumeClaim/cache"]
    refused = app(**renamed, allow_deletes=["persistentvolumeclaim/c*"], fails=True)
    assert (line(refused), app.history()) == (["persistentvolumeclaim/c*", "PersistentVolumeClaim/data"], ["deployed"])
    assert app.uid("pvc", "cache")
    assert deleted(app(**renamed, allow_deletes=line(refused))) == [
        f"PersistentVolumeClaim {x}" for x in ("cache", "data")
    ]
    assert app.uid("pvc", "data") is None
    assert "is not Kind/name" in app(allow_deletes=["data"], fails=True)["msg"]
    assert deleted(app(state="absent")) == ["ConfigMap app", "PersistentVolumeClaim app-data"]


@pytest.mark.matrix_only(helm=3)
def test_what_the_new_revision_still_refers_to_stays(app):
    claim = CLAIM.replace("NAME", "data").replace("spec: {", "spec: {volumeName: {{ .Release.Namespace }}, ")
    app.add(user=USER, own=when("not .Values.existing", "---\n".join([SECRET, claim, DISK, NOTE])))
    app()
    uids = [app.uid("pvc", "data"), app.uid("secret", "app")]
    result = app(values={"existing": True})
    assert (deleted(result), [app.uid("pvc", "data"), app.uid("secret", "app")]) == (["ConfigMap note"], uids)
    assert f"Deployment {app.namespace}/app still refers to it" in warnings(result)


def test_prune_leaves_the_claim_that_another_release_mounts(any_app):
    app, stack = any_app, {"name": any_app.namespace, "prune": True}
    app.add(user=when(".Values.user", USER), volumes=VOLUMES)
    app.stack({"name": "old", "values": {"volumes": ["data"]}}, **stack)
    app.stack({"name": "new", "values": {"user": True}}, **stack)
    assert (app.history("old"), bool(app.uid("pvc", "data"))) == ([], True)


@pytest.mark.matrix_only(helm=3)
def test_claim_that_is_a_hook_is_not_replaced(app):
    keep = ", helm.sh/resource-policy: keep"
    scratch = hooked(
        CLAIM.replace("NAME", "scratch"), "pre-install,pre-upgrade", ", helm.sh/hook-delete-policy: hook-succeeded"
    )
    app.add(claim=hooked(CLAIM.replace("NAME", "data"), "pre-install,pre-upgrade", keep), scratch=scratch)
    app()
    uid = app.uid("pvc", "data")
    refused = app(values={"a": 1}, fails=True)
    assert (line(refused), app.uid("pvc", "data")) == (["PersistentVolumeClaim/data"], uid)
    app(state="absent")
    assert line(app(fails=True)) == line(refused), "Helm leaves a hook behind, and the next install would replace it"
    assert deleted(app(allow_deletes=line(refused))) == ["PersistentVolumeClaim data"]
    assert app.uid("pvc", "data") not in (uid, None)


def test_rollback_does_not_run_a_hook_that_would_replace_a_claim(any_app):
    app = any_app
    app.add(claim=hooked(CLAIM.replace("NAME", "data"), "pre-install,pre-rollback"), refused=REFUSED)
    app()
    uid = app.uid("pvc", "data")
    result = app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    assert "It was not rolled back, since that would delete PersistentVolumeClaim" in result["msg"]
    asked = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1}, fails=True)
    assert (line(asked), app.uid("pvc", "data")) == (["PersistentVolumeClaim/data"], uid)


@pytest.mark.parametrize("events", ["pre-install", "pre-upgrade", "post-upgrade"])
@pytest.mark.matrix_only(helm=3)
def test_object_that_becomes_a_hook_is_there_afterwards(app, events):
    app.add(note=NOTE)
    app()
    app.add(note=hooked(NOTE, events))
    app()
    assert app.uid("configmap", "note")


@pytest.mark.matrix_only(helm=4)
def test_new_password_beside_a_volume_is_refused(app):
    app.add(secret=RANDOM, volumes=VOLUMES)
    app()
    app(values={"volumes": ["data"]})  # no volume knows the first password
    data = app.get("secret", "db")["data"]
    word, values = base64.b64decode(data["word"]).decode(), {"volumes": ["data"], "a": 1}
    refused = app(values=values, fails=True)
    assert (line(refused), app.get("secret", "db")["data"]) == (["Secret/db"], data)
    assert ("word is random" in refused["msg"], "tls.key" in refused["msg"], word in refused["msg"]) == (
        True,
        False,
        False,
    )
    app(values={**values, "word": word})
    now = app.get("secret", "db")["data"]
    assert (now["word"], now["tls.key"] != data["tls.key"]) == (data["word"], True)
    app(values={**values, "word": "rotated on purpose"})
    app(values=values, allow_deletes=["Secret/db"])


def test_new_password_under_another_name_or_after_an_uninstall_is_refused_too(any_app):
    app = any_app
    app.add(secret=RANDOM, database=DATABASE)
    app()
    make_claims(app, "data-app-0")
    assert line(app(values={"secret": "renamed"}, fails=True)) == ["Secret/renamed"]
    assert "other is random" in app(values={"field": "other"}, fails=True)["msg"]
    app.add(secret=RANDOM.replace("(randAlphaNum 12)", '(print (randAlphaNum 12) (genPrivateKey "ecdsa"))'))
    assert "word is random" in app(fails=True)["msg"], "a key beside it does not make it harmless"
    app(state="absent")
    assert line(app(fails=True)) == ["Secret/db"]


def test_password_in_a_configuration_file_is_refused_but_a_timestamp_is_not(any_app):
    app = any_app
    stamps = "stringData: {epoch: '{{ now | unixEpoch }}', at: '{{ now }}'}"
    app.add(volumes=VOLUMES, stamp=f"apiVersion: v1\nkind: Secret\nmetadata: {{name: stamp}}\n{stamps}\n")
    app.add(
        note=NOTE + 'data: {app.ini: "id = {{ uuidv4 }}\\npassword = {{ .Values.word | default (randAlpha 9) }}"}\n'
    )
    app(values={"volumes": ["data"], "word": "given"})
    assert line(app(values={"volumes": ["data"]}, fails=True)) == ["ConfigMap/note"]
    app(values={"volumes": ["data"], "word": "given", "a": 1})


def test_reinstalled_release_may_not_draw_the_password_of_anothers_volume(any_app):
    app = any_app
    app.add(secret=when(".Values.secret", RANDOM), user=when(".Values.volumes", USER), volumes=VOLUMES)
    releases = [{"name": "login", "values": {"secret": "app"}}, {"name": "db", "values": {"volumes": ["data"]}}]
    app.stack(*releases)
    app(name="login", state="absent")
    assert line(app.stack(*releases, fails=True)) == ["Secret/app"]


def test_kept_claim_that_falls_out_of_use_is_named(any_app):
    any_app.add(volumes=VOLUMES)
    any_app(values={"volumes": ["data"]})
    any_app.kubectl("annotate", "pvc", "data", "helm.sh/resource-policy=keep")
    plan = any_app(values={"volumes": ["other"]}, check=True, diff=True)["diff"][0]["prepared"]
    assert f"Keeps:\n  {any_app.namespace}/app: PersistentVolumeClaim {any_app.namespace}/data, since" in plan


def test_first_install_may_draw_a_password_for_a_claim_that_someone_prepared(any_app):
    any_app.add(secret=RANDOM, user=USER, refused=REFUSED)
    any_app.cluster.kubectl("create", "namespace", any_app.namespace)
    make_claims(any_app, "data")
    any_app(values={"refuse": "post-install"}, fails=True)
    word = any_app.get("secret", "db")["data"]["word"]
    any_app()
    assert any_app.get("secret", "db")["data"]["word"] == word


def test_renaming_a_database_does_not_strand_its_claims(any_app):
    app, stack = any_app, {"name": any_app.namespace, "prune": True}
    backup = USER.replace("claimName: data", "claimName: 'data-{{ .Release.Name }}-0'")
    app.add(database=DATABASE, backup=hooked(backup, "test"))
    app.stack({"name": "db"}, **stack)
    make_claims(app, "data-db-0", "data-db-1", "data-db-other-0")
    refused = app.stack({"name": "postgres"}, **stack, fails=True)
    assert line(refused) == ["PersistentVolumeClaim/data-db-0", "PersistentVolumeClaim/data-db-1"]
    assert (app.history("db"), app.history("postgres")) == (["deployed"], [])
    app.stack({"name": "postgres"}, **stack, defaults={"allow_deletes": line(refused)})
    assert (app.history("db"), bool(app.uid("pvc", "data-db-0"))) == ([], True)


def test_claims_of_an_operators_stateful_set_are_not_stranded_either(any_app):
    app = any_app
    app.make_chart(
        {"crds/widget.yaml": crd(app.group), "templates/widget.yaml": widget(app.group, "{{ .Values.name }}")}
    )
    app(values={"name": "one"})
    owner = {
        "apiVersion": f"{app.group}/v1",
        "kind": "Widget",
        "name": "one",
        "uid": app.uid(f"widgets.{app.group}", "one"),
    }
    app.helm("install", "db", app.make_chart({"templates/a.yaml": DATABASE}, "db"))
    app.patch("statefulset", "db", {"metadata": {"ownerReferences": [owner]}})
    make_claims(app, "data-db-0")
    assert line(app(values={"name": "two"}, fails=True)) == ["PersistentVolumeClaim/data-db-0"]


def test_uninstall_deletes_an_object_that_shares_its_name_with_a_hook(any_app):
    any_app.add(note=NOTE, early=hooked(NOTE, "pre-install", ", helm.sh/hook-delete-policy: hook-succeeded"))
    any_app()
    any_app(state="absent")
    assert any_app.get("configmap", "note") is None


def test_scaling_down_does_not_delete_claims_by_any_path(any_app):
    app, deleting = any_app, {"whenScaled": "Delete"}
    app.add(database=DATABASE)
    app(values={**deleting, "replicas": 1})
    app(values={**deleting, "replicas": 2})
    make_claims(app, "data-app-0", "data-app-1", "data-app-2")
    assert line(app(values=deleting, fails=True)) == ["PersistentVolumeClaim/data-app-1"]
    back = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1}, fails=True)
    assert line(back) == ["PersistentVolumeClaim/data-app-1"]
    app.kubectl("scale", "statefulset", "app", "--replicas=3")
    repair = app(values={**deleting, "replicas": 2}, drift="repair", fails=True)
    assert (line(repair), app.get("statefulset", "app")["spec"]["replicas"]) == (
        ["PersistentVolumeClaim/data-app-2"],
        3,
    )
    app.add(database=DATABASE.replace("{{ .Release.Name }}", "app"))
    adopting = app(name="new", values={**deleting, "replicas": 2}, take_ownership=True, fails=True)
    assert line(adopting) == line(repair)
    assert app(values={"replicas": 1})["deletes"] == []


def test_rollback_that_drops_an_autoscalers_count_is_refused_if_claims_would_go(any_app):
    app, deleting = any_app, {"whenScaled": "Delete"}
    autoscaler = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}}
"""
    count = "  replicas: {{ .Values.replicas | default 1 }}\n"
    app.add(
        database=DATABASE.replace(count, when(".Values.replicas", count)),
        autoscaler=when("not .Values.replicas", autoscaler),
    )
    for replicas in (None, 2, None):
        app(values={**deleting, "replicas": replicas})
    make_claims(app, "data-app-0", "data-app-1")
    back = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1}, fails=True)
    assert line(back) == ["PersistentVolumeClaim/data-app-1"]


@pytest.mark.matrix_only(helm=4)
def test_claim_that_changes_hands_survives_a_rollback_beside_its_former_owner(app):
    app.add(
        volumes=VOLUMES,
        refused=REFUSED,
        hold=HOLD.replace("name: hold\n", "name: {{ .Release.Name }}-{{ .Values.hold }}\n"),
    )
    app.stack({"name": "old", "values": {"volumes": ["data"]}}, {"name": "new", "values": {"hold": "pre-rollback"}})
    app.bind("data")
    uid, failing = app.uid("pvc", "data"), {"volumes": ["data"], "hold": "pre-upgrade", "refuse": "post-upgrade"}
    releases = [
        {"name": "old", "values": {"hold": "pre-upgrade"}},
        {"name": "new", "values": failing, "take_ownership": True, "rollback_on_failure": True},
    ]
    defaults = {"chart": app.chart, "namespace": app.namespace}
    run = app.module.start("helm_stack", {"releases": releases, "defaults": defaults, "parallel": 2})
    eventually(lambda: app.get("job", "old-pre-upgrade") and app.get("job", "new-pre-upgrade"))
    app.finish_job("new-pre-upgrade")
    eventually(lambda: app.get("job", "new-pre-rollback"))
    app.finish_job("old-pre-upgrade")
    eventually(lambda: app.history("old")[-1] == "deployed" and not app.get("lease", "chartlayers-old"))
    app.finish_job("new-pre-rollback")
    assert "rolled back to revision 1" in app.module.finish(run, fails=True)["msg"]
    assert app.uid("pvc", "data") == uid


@pytest.mark.parametrize("event", ["post-upgrade", "pre-rollback", "pre-delete"])
def test_next_run_undoes_the_edits_of_a_killed_one(any_app, event):
    app, first = any_app, {"hold": event, "note": True}
    app.add(note=when(".Values.note", NOTE), hold=HOLD, refused=REFUSED)
    app(values=first)
    stored = app.helm("get", "manifest", "app").stdout
    app.kubectl("annotate", "configmap", "note", "meta.helm.sh/release-name=other", "--overwrite")
    options = {
        "post-upgrade": {"values": {"hold": event}},
        "pre-rollback": {"values": {"refuse": "post-upgrade"}, "rollback_on_failure": True},
        "pre-delete": {"state": "absent", "purge": False},
    }[event]
    run = app.start(**options)
    app.await_hold()
    kill(run.pid)
    run.communicate()

    def manifests():
        return [app.helm("get", "manifest", "app", f"--revision={n + 1}").stdout for n in range(len(app.history()))]

    assert "chartlayers.helm edited" in "".join(manifests())
    app(**{"state": "absent", "purge": False} if event == "pre-delete" else {}, disable_hooks=True)
    assert (manifests()[0], "chartlayers.helm edited" in "".join(manifests())) == (stored, False)
    assert "helm.sh/resource-policy" not in app.get("configmap", "note")["metadata"]["annotations"]
