"""What was changed by hand is reported or restored; what the cluster changes by itself is neither."""

import json

import pytest

from tests.support.releases import DEPLOYMENT, SECRET, VOLUMES, crd, eventually, hook, warnings, widget

pytestmark = pytest.mark.helm(3)

SELF_CHANGING = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, maxReplicas: 9}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
---
apiVersion: v1
kind: Service
metadata: {name: app, labels: {app.kubernetes.io/managed-by: someone}}
spec: {clusterIP: "", publishNotReadyAddresses: false, ports: [{port: 80}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: [{apiGroups: [none], resources: [none], verbs: [get]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  # With no rules, the server never calls it.
  - name: idle.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: Cg==, service: {name: app, namespace: {{ .Release.Namespace }}}}
"""
IMAGE = "spec.template.spec.containers[name=web].image"


def found(result):
    return {(each["kind"], each["state"], *each["fields"]) for each in result["drift"]}


@pytest.mark.matrix_only(helm=3)
def test_edits_and_deletions_are_reported_then_repaired(app):
    app.make_chart({"crds/widget.yaml": crd(app.group)})
    app.add(deployment=DEPLOYMENT, secret=SECRET, widget=widget(app.group), hook=hook("post-upgrade"))
    app(values={"a": 1})
    app.kubectl("set", "image", "deployment/app", "web=web:edited")
    app.kubectl("scale", "deployment", "app", "--replicas=4")
    app.patch("secret", "app", {"stringData": {"word": "edited-word"}})
    app.patch(f"widgets.{app.group}", "one", {"spec": {"size": 2}})
    app.kubectl("delete", "configmap", "app")
    expected = {
        ("Deployment", "edited", "spec.replicas", IMAGE),
        ("Secret", "edited", "data.word"),
        ("Widget", "edited", "spec.size"),
        ("ConfigMap", "deleted"),
    }

    report = app(values={"a": 1})
    assert (report["changed"], found(report), len(report["warnings"])) == (False, expected, 4)
    assert IMAGE in "".join(report["warnings"])
    assert app(values={"a": 1}, drift="ignore")["drift"] == []
    assert app(values={"a": 1}, drift="repair", check=True)["changed"]
    assert app.get("configmap", "app") is None

    repaired = app(values={"a": 1}, drift="repair", diff=True)
    assert (repaired["changed"], repaired["action"], found(repaired)) == (True, "repair", expected)
    assert len(repaired["diff"][1:]) == 4
    assert (app.seen(), app.container()["image"]) == ({"a": 1}, "web:1")
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}
    assert app.get("secret", "app")["data"] == {"word": "Zmlyc3Qtd29yZA=="}
    assert (app.history(), app.get("configmap", "post-upgrade")) == (["deployed"], None)
    assert not app(values={"a": 1}, drift="repair")["changed"]
    app.helm("upgrade", "app", app.chart, "--set", "image=web:3,replicas=2")
    assert app.container()["image"] == "web:3", "plain Helm meets no conflict with the repair"


@pytest.mark.matrix_only(helm=4)
def test_waived_drift_is_neither_reported_nor_repaired(app):
    app.add(deployment=DEPLOYMENT, secret=SECRET)
    app()
    app.kubectl("set", "image", "deployment/app", "web=web:edited")
    app.kubectl("scale", "deployment", "app", "--replicas=4")
    app.kubectl("delete", "secret", "app")
    waivers = [{"kind": "secret", "name": "a*"}, {"kind": "Deployment", "fields": ["spec.replicas"]}]
    assert found(app(drift="repair", drift_ignore=waivers)) == {("Deployment", "edited", IMAGE)}
    assert (app.get("deployment", "app")["spec"]["replicas"], app.container()["image"]) == (4, "web:1")
    assert app.get("secret", "app") is None


@pytest.mark.matrix_only(helm=3)
def test_the_clusters_own_work_is_not_drift(app):
    app.add(deployment=DEPLOYMENT, secret=SECRET, others=SELF_CHANGING)
    app()
    app.kubectl("scale", "deployment", "app", "--replicas=5")
    app.kubectl("delete", "job", "once")
    injection = '[{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]'
    app.kubectl("patch", "validatingwebhookconfiguration", app.namespace, "--type=json", "--patch", injection)
    eventually(lambda: len(app.get("clusterrole", app.namespace)["rules"]) > 1)
    result = app(drift="repair")
    assert (result["changed"], result["drift"], result.get("warnings")) == (False, [], None)


@pytest.mark.matrix_only(helm=3)
def test_upgrade_after_edits_by_hand_wins_and_removes_what_left_the_values(app):
    app.make_chart({"crds/widget.yaml": crd(app.group)})
    app.add(deployment=DEPLOYMENT, widget=widget(app.group))
    app(values={"env": {"MODE": "a"}})
    app.patch(f"widgets.{app.group}", "one", {"spec": {"size": 2}})
    app.kubectl("scale", "deployment", "app", "--replicas=4")
    app.kubectl("set", "env", "deployment/app", "MODE=b", "OWN=c")
    app(values={"replicas": 2})
    assert app.get("deployment", "app")["spec"]["replicas"] == 2
    assert {each["name"] for each in app.container()["env"]} == {"EMPTY", "OWN"}
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}


def test_drift_among_many_objects_of_a_kind(any_app):
    many = (
        "{{ range until 6 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: m{{ . }}}\ndata: {a: b}\n{{ end }}"
    )
    any_app.add(many=many)
    any_app()
    any_app.kubectl("label", "configmap", "m1", "app.kubernetes.io/managed-by-")
    any_app.patch("configmap", "m2", {"data": None})
    any_app.kubectl("delete", "configmap", "m3")
    assert [(each["name"], each["fields"]) for each in any_app()["drift"]] == [("m2", ["data.a"]), ("m3", [])]


EMPTY = """apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: app}
spec: {podSelector: {}, policyTypes: [Ingress], ingress: []}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: blank}
data: {key: "", theirs: ""}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {tls.crt: ""}
stringData: {token: ""}
"""


def fill_as_controllers(app):
    app.patch("configmap", "blank", {"data": {"theirs": "x"}}, "--field-manager=operator")
    app.patch("secret", "tls", {"stringData": {"tls.crt": "pem", "token": "abc"}}, "--field-manager=issuer")


@pytest.mark.matrix_only(helm=4)
def test_empty_value_that_a_person_fills_is_drift_and_one_that_a_controller_fills_stays(app):
    app.add(empty=EMPTY, deployment=DEPLOYMENT)
    app()
    fill_as_controllers(app)
    app.patch("networkpolicy", "app", {"spec": {"ingress": [{}]}})
    app.patch("configmap", "blank", {"data": {"key": "x"}})
    app.kubectl("set", "env", "deployment/app", "EMPTY=x")
    assert found(app(drift="repair")) == {
        ("NetworkPolicy", "edited", "spec.ingress"),
        ("ConfigMap", "edited", "data.key"),
        ("Deployment", "edited", "spec.template.spec.containers[name=web].env[name=EMPTY].value"),
    }
    assert (app.get("configmap", "blank")["data"], app.container()["env"]) == (
        {"key": "", "theirs": "x"},
        [{"name": "EMPTY"}],
    )
    assert app.get("secret", "tls")["data"] == {"tls.crt": "cGVt", "token": "YWJj"}
    assert ("ingress" in app.get("networkpolicy", "app")["spec"], app()["drift"]) == (False, [])


@pytest.mark.matrix_only(helm=3)
def test_upgrade_spares_what_controllers_own_unless_it_changes_that(app):
    others = SELF_CHANGING.replace("caBundle: Cg==", 'caBundle: ""').split("rules: [{")
    app.add(empty=EMPTY, deployment=DEPLOYMENT, others=others[0] + "rules: []\n" + others[1].partition("\n")[2])
    app.make_chart({"templates/NOTES.txt": "Some notes"})
    app()
    fill_as_controllers(app)
    app.kubectl("scale", "deployment", "app", "--replicas=5")
    injection = '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]'
    app.kubectl("patch", "validatingwebhookconfiguration", app.namespace, "--type=json", "--patch", injection)
    eventually(lambda: app.get("clusterrole", app.namespace)["rules"])

    def state():
        webhook = app.get("validatingwebhookconfiguration", app.namespace)["webhooks"][0]["clientConfig"]
        data = [app.get(*each)["data"] for each in (("secret", "tls"), ("configmap", "blank"))]
        return webhook, data, app.get("deployment", "app")["spec"]["replicas"]

    before = state()
    for number in (1, 2):
        app(values={"a": number})
        assert state() == before
    stored = app.helm("get", "all", "app").stdout
    assert ("Some notes" in stored, "rules: []" in stored) == (True, False)
    app.patch("secret", "tls", {"stringData": {"tls.crt": "renewed"}}, "--field-manager=issuer")
    assert app(values={"a": 2})["drift"] == []
    app(values={"replicas": 2})
    assert app.get("deployment", "app")["spec"]["replicas"] == 2


def test_volume_that_is_being_deleted_is_drift_that_cannot_be_repaired(any_app):
    any_app.add(volumes=VOLUMES)
    any_app(values={"volumes": ["data"]})
    any_app.patch("pvc", "data", {"metadata": {"finalizers": ["example.com/hold"]}})
    any_app.kubectl("delete", "pvc", "data", "--wait=false")
    assert found(any_app(values={"volumes": ["data"]})) == {("PersistentVolumeClaim", "deleted")}
    refused = any_app(values={"volumes": ["data"]}, drift="repair", fails=True)
    assert ("cannot be undone" in refused["msg"], refused["changed"]) == (True, False)


@pytest.mark.matrix_only(helm=3)
def test_upgrade_overwrites_an_edit_to_a_custom_resource_in_a_group_of_kubernetes(app):
    group = f"{app.namespace}.k8s.io"
    app.make_chart({"crds/a.yaml": crd(group, annotations="{api-approved.kubernetes.io: unapproved}")})
    app.add(widget=widget(group))
    app()
    app.patch(f"widgets.{group}", "one", {"spec": {"size": 2}})
    app(values={"a": 1})
    assert app.get(f"widgets.{group}", "one")["spec"] == {"size": 1}


def test_server_error_while_spellings_are_settled_is_not_drift(any_app, proxy):
    any_app.add(deployment=DEPLOYMENT)
    any_app()
    once = proxy.inject("PUT", "dryRun", status=500)
    result = any_app(drift="repair")
    assert (once.hits, result["changed"], warnings(result)) == (1, False, "")
    proxy.inject("PUT", "dryRun", status=500, times=99)
    result = any_app(drift="repair")
    assert (result["changed"], result["drift"], "failed to tell" in warnings(result)) == (False, [], True)


@pytest.mark.helm(4)
def test_text_with_control_characters_arrives_whole_and_is_no_drift(any_app):
    """Server-side apply turns the first into a space, and refuses the second."""
    for name, text in (("line", "a\x85b"), ("delete", "a\x7f\x9bb")):
        config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"text": text}}
        any_app.add(text=f"# YAML\n{json.dumps(config, indent=1)}\n")
        any_app()
        assert any_app.get("configmap", name)["data"] == {"text": text}
        assert any_app()["drift"] == []
