"""What plain Helm deploys is not refused, what it fails at does not pass, and a rollback is judged as an upgrade is."""

import json
import re

import pytest

from tests.support.proxy import NOT_HELM
from tests.support.releases import DEPLOYMENT, HOLD, REFUSED, crd, eventually, hook, warnings, widget

pytestmark = pytest.mark.helm(3)

CLAIM = """apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {{ toJson (.Values.labels | default dict) }}}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.size | default "1Gi" }}}}
  {{- if hasKey .Values "class" }}
  storageClassName: {{ .Values.class }}
  {{- end }}
"""
CLASS = """apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: {{ .Release.Namespace }}}
provisioner: example.com/none
allowVolumeExpansion: {{ not .Values.fixed }}
"""
JOB = """apiVersion: batch/v1
kind: Job
metadata: {name: load}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: load, image: {{ .Values.loader | default "a" }}}]}}}
"""
POLICY = """apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ["*"], resources: [deployments]}]
  validations: [{expression: "object.spec.replicas <= int(params.data.most)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE, validationActions: [Deny], paramRef: {name: NAMESPACE, parameterNotFoundAction: Deny}}
"""
QUOTING_POLICY = """apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
  validations:
    - expression: "!has(object.data.spelt)"
      messageExpression: "'saw ' + object.data.spelt + ' was ' + oldObject.data.spelt + ' end'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE, validationActions: [ACTION]}
"""
SPELT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: spelt}\ndata: {spelt: {{ b32enc .Values.word | quote }}}\n"
PARAMETERS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Namespace }}}\ndata: {most: '9'}\n"


def reasons(result):
    return {f"{each['kind']} {each['name']}": each["reason"] for each in result["not_validated"]}


def roll_back(app, revision=1, **modes):
    return app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": revision}, **modes)


def claim(app):
    live = app.get("pvc", "data")
    return live["spec"]["resources"]["requests"]["storage"], live["metadata"]["labels"].get("tier")


def give_default_class(app):
    """This is what the cluster does for a claim that names no class."""
    app.patch("pvc", "data", {"spec": {"storageClassName": "standard"}}, "--field-manager=kube-controller-manager")


@pytest.mark.matrix_only(helm=3)
def test_old_values_deploy_after_a_failed_revision_named_an_immutable_field(app, proxy):
    app.add(claim=CLAIM, refused=REFUSED)
    app()
    give_default_class(app)
    uid = app.uid("pvc", "data")
    app(values={"class": "standard", "labels": {"tier": "new"}, "refuse": "post-upgrade"}, fails=True)
    assert app(check=True)["not_validated"] == []
    busy = proxy.inject("PUT", "persistentvolumeclaims/data(?!.*dryRun)", status=409, agent=NOT_HELM)
    app(kubeconfig=proxy.kubeconfig)
    assert (app.history()[-1], app.uid("pvc", "data"), claim(app), busy.hits) == ("deployed", uid, ("1Gi", None), 1)


@pytest.mark.matrix_only(helm=4)
def test_a_hook_may_be_of_a_kind_that_an_earlier_job_defines(app):
    app.add(hold=HOLD, widget=widget(app.group, annotations="{helm.sh/hook: post-install}"))
    assert "Neither the cluster nor an earlier release provides Widget" in app(check=True, fails=True)["msg"]
    assert app(check=True, server_validation=False)["changed"]
    run = app.start(values={"hold": "pre-install"})
    app.await_hold()
    app.kubectl("apply", "--filename=-", input=crd(app.group))
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.finish_job()
    assert reasons(app.module.finish(run))["Widget one"] == "the cluster does not serve its kind yet"
    assert app.get(f"widgets.{app.group}", "one")


@pytest.mark.matrix_only(helm=3)
def test_a_deployment_that_kubectl_made_is_adopted_with_another_strategy(app):
    app.cluster.kubectl("create", "namespace", app.namespace)
    app.kubectl("create", "deployment", "web", "--image=web")
    uid = app.uid("deployment", "web")
    app.add(web=DEPLOYMENT.replace("{{ .Release.Name }}", "web") + "  strategy: {type: Recreate}\n")
    message = app(fails=True)["msg"]
    assert ("take_ownership" in message, "remove" in message, "delete" in message) == (True, False, False)
    app(take_ownership=True)
    assert (app.uid("deployment", "web"), app.get("deployment", "web")["spec"]["strategy"]) == (
        uid,
        {"type": "Recreate"},
    )


def test_a_custom_resource_that_a_first_install_adopts_gets_the_charts_content(any_app):
    app = any_app
    app.cluster.kubectl("create", "namespace", app.namespace)
    app.kubectl("apply", "--filename=-", input=crd(app.group))
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.kubectl("create", "--filename=-", input=widget(app.group).replace("size: 1", "size: 5"))
    app.add(widget=widget(app.group))
    app(take_ownership=True)
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}


def test_a_failed_install_is_resumed_although_an_object_has_lost_helms_label(any_app):
    any_app.add(refused=REFUSED)
    any_app(values={"refuse": "post-install"}, fails=True)
    any_app.patch("configmap", "app", {"metadata": {"labels": None}})
    any_app(values={"a": 1})
    assert (any_app.history()[-1], any_app.seen()) == ("deployed", {"a": 1})


def test_a_claim_grows_in_the_run_that_lets_its_class_expand(any_app):
    app = any_app
    app.add(claim=CLAIM, storage=CLASS)
    app(values={"class": app.namespace, "fixed": True})
    app.bind("data")
    assert (
        "must support resize" in app(values={"class": app.namespace, "fixed": True, "size": "2Gi"}, fails=True)["msg"]
    )
    result = app(values={"class": app.namespace, "size": "2Gi"})
    assert "other objects of the release may change" in reasons(result)["PersistentVolumeClaim data"]
    assert claim(app) == ("2Gi", None)


def test_a_policys_parameters_may_come_in_the_same_chart(any_app):
    app = any_app
    app()
    app.kubectl("apply", "--filename=-", input=POLICY.replace("NAMESPACE", app.namespace))
    try:
        trial = ("create", "deployment", "trial", "--image=a", "--dry-run=server")
        eventually(lambda: not app.kubectl(*trial, check=False))
        app.add(parameters=PARAMETERS, web=DEPLOYMENT)
        assert "other objects of the release may change" in reasons(app())["Deployment app"]
        app.add(web=DEPLOYMENT.replace("default 1", "default 10"))  # and no ConfigMap changes
        assert "denied request" in app(fails=True)["msg"]
    finally:
        app.kubectl("delete", "--filename=-", input=POLICY.replace("NAMESPACE", app.namespace))
    assert (app.history(), app.get("deployment", "app")["spec"]["replicas"]) == (["superseded", "deployed"], 1)


@pytest.mark.matrix_only(helm=3)
def test_a_claim_whose_template_leaves_the_class_empty_keeps_the_default_class(app):
    app.add(claim=CLAIM)
    app(values={"class": ""})
    give_default_class(app)
    app(values={"class": "", "labels": {"tier": "new"}})
    assert (app.get("pvc", "data")["spec"]["storageClassName"], claim(app)) == ("standard", ("1Gi", "new"))
    message = app(values={"class": "fast"}, check=True, fails=True)["msg"]
    assert ("cannot change spec.storageClassName" in message, "delete" in message) == (True, False)
    roll_back(app)
    assert (app.get("pvc", "data")["spec"]["storageClassName"], claim(app)) == ("standard", ("1Gi", None))


@pytest.mark.matrix_only(helm=3)
def test_a_number_in_string_data_is_refused_before_any_write(app):
    app.add(secret="apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: {pin: {{ .Values.pin }}}\n")
    app(values={"pin": "word"})
    for check in (True, False):
        assert (
            f"The server refuses Secret {app.namespace}/keys" in app(values={"pin": 12}, check=check, fails=True)["msg"]
        )
    assert app.history() == ["deployed"]


def test_an_object_that_only_an_edit_has_changed_is_judged_and_nothing_advises_deleting_it(any_app):
    app = any_app
    app.add(job=JOB)
    app()
    message = app(values={"a": 1}, force=True, fails=True)["msg"]
    assert ("Leave force out" in message, "delete" in message) == (True, False)
    app.kubectl("delete", "job", "load")
    app.kubectl("create", "job", "load", "--image=b")
    message = app(values={"a": 1}, fails=True)["msg"]
    assert ("cannot change spec.template.spec.containers[name=load].image" in message, "delete" in message) == (
        True,
        False,
    )
    assert app.history() == ["deployed"]


def test_two_services_that_ask_for_one_node_port_are_refused_before_any_write(any_app):
    spec = "spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}\n"
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: %s}\n" + spec
    any_app.add(a=service % "a", b=service % "b")
    assert "both ask for the node port 30080" in any_app(fails=True)["msg"]
    assert any_app.history() == []


@pytest.mark.helm(4)
def test_helm_4_installs_a_resource_with_an_empty_field_into_a_new_namespace(any_app):
    app = any_app
    fields = "properties: {spec: {type: object, properties: {size: {type: integer}, color: {type: string}}}}"
    app.kubectl(
        "apply", "--filename=-", input=crd(app.group).replace("x-kubernetes-preserve-unknown-fields: true", fields)
    )
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.add(widget=widget(app.group).replace("size: 1", "size: 1, color: null"))
    app()
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}


@pytest.mark.matrix_only(helm=4)
def test_a_grown_claim_keeps_its_size_while_the_rest_goes_back(app):
    app.add(claim=CLAIM, storage=CLASS, refused=REFUSED)
    first = {"class": app.namespace, "labels": {"tier": "old"}}
    app(values=first)
    app.bind("data")
    grown = {**first, "size": "2Gi", "labels": {"tier": "new"}}
    failed = app(values={**grown, "refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    assert ("rolled back to revision 1" in failed["msg"], "keeps its size of 2Gi" in failed["msg"]) == (True, True)
    assert (claim(app), app.seen(), app.history()[-1]) == (("2Gi", "old"), first, "deployed")
    app(values={**grown, "size": "3Gi"})
    result = roll_back(app, diff=True)
    assert ("keeps its size of 3Gi" in warnings(result), "1Gi" in json.dumps(result["diff"])) == (True, False)
    assert (claim(app), app.seen(), roll_back(app)["drift"]) == (("3Gi", "old"), first, [])
    app(values={**first, "labels": {"tier": "next"}})
    assert claim(app) == ("3Gi", "next")


@pytest.mark.helm(4)
def test_a_grown_claim_keeps_its_size_when_another_release_takes_it_over(any_app):
    any_app.add(claim=CLAIM, storage=CLASS)
    values = {"class": any_app.namespace, "labels": {"tier": "old"}}
    any_app(values=values)
    any_app.bind("data")
    any_app(values={**values, "size": "2Gi"})
    renamed = {"name": "renamed", "take_ownership": True, "values": {**values, "labels": {"tier": "new"}}}
    assert "1Gi" not in json.dumps(any_app(**renamed, diff=True, diff_detail="full")["diff"])
    assert (claim(any_app), any_app(**renamed)["changed"]) == (("2Gi", "new"), False)


@pytest.mark.matrix_only(helm=4)
def test_a_rollback_that_the_server_would_refuse_writes_nothing_or_leaves_that_object(app):
    app.add(job=JOB, refused=REFUSED)
    app()
    app.kubectl("delete", "job", "load")
    options = {"rollback_on_failure": True, "wait_ignore": [{"kind": "Job"}], "timeout": 20}
    failed = app(values={"loader": "b", "refuse": "post-upgrade"}, **options, fails=True)
    assert f"Job {app.namespace}/load stays as it is" in failed["msg"]
    assert (app.seen(), app.history()[-1]) == ({}, "deployed")
    assert app.get("job", "load")["spec"]["template"]["spec"]["containers"][0]["image"] == "b"
    app(values={"loader": "b"})
    for check in (True, False):
        message = roll_back(app, check=check, fails=True)["msg"]
        assert ("load cannot change spec.template" in message, "delete" in message) == (True, False)
    assert (app.seen(), len(app.history())) == ({"loader": "b"}, 4)


def test_a_rollback_names_the_hook_whose_later_settings_stay(any_app):
    app = any_app
    app.add(settings=hook("pre-upgrade") + "data: {level: {{ .Values.level }}}\n", refused=REFUSED)
    app(values={"level": "low"})
    staying = f"ConfigMap {app.namespace}/pre-upgrade keeps the content of a later revision"
    assert (
        staying in app(values={"level": "mid", "refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)["msg"]
    )
    app(values={"level": "high"})
    assert staying in warnings(roll_back(app, check=True))
    assert app.get("configmap", "pre-upgrade")["data"] == {"level": "high"}


@pytest.mark.matrix_only(helm=4)
def test_the_servers_warnings_are_in_the_plan_and_the_result_without_secrets(app, tmp_path):
    app.cluster.kubectl("create", "namespace", app.namespace)
    app.kubectl("label", "namespace", app.namespace, "pod-security.kubernetes.io/enforce=restricted")
    app.add(web=DEPLOYMENT.replace("- name: web", "- name: {{ .Values.password }}"))
    values, said = {"password": "horse-battery"}, "would violate PodSecurity"
    preview = app(values=values, save_plan=tmp_path / "plan.json")
    plan = json.loads((tmp_path / "plan.json").read_text())
    assert "Server warnings:" in plan["summary"]
    assert f"Deployment {app.namespace}/app: {said}" in plan["releases"][0]["server_warnings"][0]
    by_dry_run = app(values=values)
    by_helm = app(values={**values, "image": "web:2"}, server_validation=False)
    for result in (preview, by_dry_run, by_helm):
        assert (warnings(result).count(said), 'container "********"' in warnings(result)) == (1, True)
    assert "horse-battery" not in json.dumps([plan, preview, by_dry_run, by_helm])


@pytest.mark.parametrize("action", ["Warn", "Deny"])
def test_the_server_quotes_no_spelling_of_an_old_a_new_or_a_restored_secret(any_app, action):
    app = any_app
    policy = QUOTING_POLICY.replace("NAMESPACE", app.namespace).replace("ACTION", action)
    app.add(spelt=SPELT, refused=REFUSED)
    app(values={"word": "correct-horse"}, secret_values=["correct-horse"])
    app.kubectl("apply", "--filename=-", input=policy)
    try:
        new = {"values": {"word": "battery-staple", "refuse": "post-upgrade"}, "secret_values": ["battery-staple"]}
        eventually(lambda: "saw " in json.dumps(app(**new, check=True, fails=None)))
        result = app(**new, rollback_on_failure=True, fails=True)
    finally:
        app.kubectl("delete", "--filename=-", input=policy)
    assert set(re.findall("saw (.*?) was (.*?) end", json.dumps(result))) == {("********", "********")}
    assert ("rolled back to revision 1" in result["msg"]) == (action == "Warn")


def test_a_port_gets_another_number_than_a_failed_install_gave_it(any_app):
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: X}\nspec: {ports: [{name: web, port: {{ .Values.X }}}]}"
    any_app.add(**{name: service.replace("X", name) for name in ("back", "front")})
    any_app(values={"back": 81, "front": 99999}, server_validation=False, fails=True)
    assert any_app.get("service", "back")["spec"]["ports"][0]["port"] == 81
    any_app(values={"back": 80, "front": 80})
    assert [(x["port"], x["targetPort"]) for x in any_app.get("service", "back")["spec"]["ports"]] == [(80, 80)]


def test_the_server_quotes_no_spelling_of_a_secret_to_a_rollback_that_has_no_chart(any_app):
    app = any_app
    policy = QUOTING_POLICY.replace("NAMESPACE", app.namespace).replace("ACTION", "Warn")
    app.add(spelt=SPELT)
    for word in ("correct-horse", "battery-staple"):
        app(values={"word": word}, secret_values=[word])
    app.kubectl("apply", "--filename=-", input=policy)
    try:
        eventually(lambda: "saw " in json.dumps(roll_back(app, check=True)))
        result = roll_back(app)
    finally:
        app.kubectl("delete", "--filename=-", input=policy)
    assert set(re.findall("saw (.*?) was (.*?) end", json.dumps(result))) == {("********", "********")}
