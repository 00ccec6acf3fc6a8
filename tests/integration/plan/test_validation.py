"""The server judges each changed object before the first write, and only a definite refusal stops the run."""

import base64
import json
import random

import pytest

from tests.support.proxy import ALWAYS, NOT_HELM
from tests.support.releases import DEPLOYMENT, HOLD, crd, hook, warnings, when, widget

pytestmark = pytest.mark.helm(3)

WORKLOADS = """apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: {{ .Values.members | default 1 }}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db, ports: [{containerPort: {{ .Values.port | default 80 }}}]}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [{{ .Values.mode | default "ReadWriteOnce" }}], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: load}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: load, image: {{ .Values.loader | default "a" }}}]}}}
"""
CLEARING_HOOK = """apiVersion: batch/v1
kind: Job
metadata: {name: clear, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, args: [delete, sts, db]}]}}}
"""
QUOTA = (
    "apiVersion: v1\nkind: LimitRange\nmetadata: {name: small}\nspec: {limits: [{type: Container, max: {cpu: %s}}]}\n"
)
SERVICE = """apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: {{ toJson .Values.ports }}}
"""
POD = """apiVersion: v1
kind: Pod
metadata: {name: large}
spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 2}}}]}
"""


def reasons(result):
    return {f"{each['kind']} {each['name']}": each["reason"] for each in result["not_validated"]}


def noise(size):
    return base64.b64encode(random.Random(0).randbytes(size))


@pytest.mark.matrix_only(helm=3)
def test_what_the_server_would_refuse_stops_the_preview_and_the_run_before_any_write(app):
    app.add(workloads=WORKLOADS, early=hook("pre-upgrade"))
    app()
    for check in (True, False):
        message = app(values={"port": 99999, "loader": "b"}, check=check, fails=True)["msg"]
        assert f"StatefulSet {app.namespace}/db" in message
        assert "containers[0].ports[0].containerPort: Invalid value: 99999" in message
        assert f"Job {app.namespace}/load cannot change spec.template.spec.containers[name=load].image" in message
        assert "restartPolicy" not in message
    assert "spec.replicas" in app(values={"members": "two"}, fails=True)["msg"]
    refused = app(values={"mode": "ReadWriteMany", "members": 2}, fails=True)
    assert "cannot change spec.volumeClaimTemplates[0].spec.accessModes[0] in place" in refused["msg"]
    assert "give the object a new name, or delete it with kubectl (--cascade=orphan" in refused["msg"]
    assert not refused.get("changed")
    assert (app.history(), app.get("configmap", "pre-upgrade"), app.seen()) == (["deployed"], None, {})


@pytest.mark.matrix_only(helm=4)
def test_a_first_install_is_checked_against_the_schema_before_its_namespace_exists(app):
    app.add(workloads=WORKLOADS)
    assert "containerPort: Invalid value: 99999" in app(values={"port": 99999}, fails=True)["msg"]
    assert app.cluster.get("namespace", app.namespace) is None
    preview = app(values={"members": 1_000_000}, check=True)  # the template prints 1e+06
    assert set(reasons(preview).values()) == {"the namespace does not exist yet, so only the schema was checked"}
    assert app.cluster.get("statefulset", "db", "default") is None


@pytest.mark.matrix_only(helm=3)
def test_a_record_that_would_not_fit_names_the_largest_file_and_a_true_changed(app):
    app.make_chart({"fits.txt": noise(500_000)})
    app()
    app.make_chart({"large.txt": noise(600_000)})
    assert "The largest parts are large.txt (" in app(check=True, fails=True)["msg"]
    by_helm = app(server_validation=False, fails=True)
    assert ("Too long" in by_helm["msg"], by_helm["changed"], app.history()) == (True, False, ["deployed"])


def test_admission_refuses_unless_the_run_itself_may_change_its_mind(any_app):
    app = any_app
    app()
    app.kubectl("apply", "--filename=-", input=QUOTA % 1)
    app.add(pod=POD)
    assert "maximum cpu usage per Container is 1" in app(fails=True)["msg"]
    assert app.history() == ["deployed"]
    app.add(limits=QUOTA % 4)
    assert "other objects of the release may change" in reasons(app(take_ownership=True, check=True))["Pod large"]


def test_a_hook_that_may_delete_the_object_lets_an_immutable_change_pass(any_app):
    any_app.add(workloads=WORKLOADS, clear=CLEARING_HOOK)
    any_app()
    shared = {"mode": "ReadWriteMany"}
    assert "a hook may delete the object" in reasons(any_app(values=shared, check=True))["StatefulSet db"]
    assert "cannot change" in any_app(values=shared, disable_hooks=True, check=True, fails=True)["msg"]


@pytest.mark.matrix_only(helm=3)
def test_a_resource_is_checked_once_its_crd_is_written_and_before_helm_starts(app):
    strict = crd(app.group).replace(
        "x-kubernetes-preserve-unknown-fields: true",
        "properties: {spec: {type: object, properties: {size: {type: integer, maximum: 1}}}}",
    )
    app.make_chart({"crds/widgets.yaml": strict})
    app.add(widget=widget(app.group).replace("size: 1", "size: {{ .Values.size }}, unheardOf: 1"))
    assert reasons(app(values={"size": 2}, check=True))["Widget one"] == "this run brings or changes the CRD"
    assert "spec.size" in app(values={"size": 2}, fails=True)["msg"]
    assert (app.history(), app.get("configmap", "app")) == ([], None)
    assert "the server drops spec.unheardOf from Widget" in warnings(app(values={"size": 1}))
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}
    adopting = app(name="next", values={"size": 1}, take_ownership=True, check=True)  # Helm's patch is empty then
    assert "the server drops spec.unheardOf from Widget" in warnings(adopting)


@pytest.mark.matrix_only(helm=3)
def test_rollback_validates_a_resource_if_it_leaves_the_crd_as_it_is(any_app):
    app = any_app
    strict = crd(app.group).replace("x-kubernetes-preserve-unknown-fields: true", "properties: {spec: {type: object}}")
    app.add(crd=strict, widget=when(".Values.widget", widget(app.group)))
    app.helm("install", "app", app.chart, "--create-namespace")
    app(values={"widget": True})
    app()
    result = app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 2})
    assert ("the server drops spec.size from Widget" in warnings(result), result["not_validated"]) == (True, [])


def test_what_this_identity_may_not_ask_is_listed(any_app):
    app = any_app
    app()
    viewer = app.cluster.limited_kubeconfig(app.namespace, "view")
    app.kubectl("create", "role", "records", "--verb=get,list", "--resource=secrets")
    app.kubectl("create", "rolebinding", "records", "--role=records", "--group=system:serviceaccounts")
    preview = app(values={"a": 1}, kubeconfig=viewer, check=True)
    assert reasons(preview) == {"ConfigMap app": "you lack the right to ask"}


def test_a_server_that_cannot_tell_is_not_said_to_refuse(any_app, proxy):
    app = any_app
    app()
    proxy.inject(
        "PUT", "configmaps.*dryRun", status=500, message="failed calling webhook", times=ALWAYS, agent=NOT_HELM
    )
    result = app(values={"a": 1}, kubeconfig=proxy.kubeconfig)
    assert (reasons(result), app.seen()) == ({"ConfigMap app": "the server says: failed calling webhook"}, {"a": 1})
    app.make_chart({"crds/widgets.yaml": crd(app.group)})
    proxy.inject("POST", "customresourcedefinitions", status=504, message="Timeout: too slow", times=ALWAYS)
    message = app(kubeconfig=proxy.kubeconfig, fails=True)["msg"]
    assert ("gave no answer" in message, "refuses" in message) == (True, False)


@pytest.mark.matrix_only(helm=4)
def test_a_key_that_leaves_string_data_leaves_the_secret_unless_someone_changed_it(app):
    app.add(secret="apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: {{ toJson .Values.keys }}\n")
    app(values={"keys": {"stays": "a", "goes": "b", "empty": "", "rotated": "c"}})
    app.patch("secret", "keys", {"stringData": {"rotated": "by hand", "added": "by hand"}})
    result = app(values={"keys": {"stays": "a"}}, diff=True)
    assert sorted(app.get("secret", "keys")["data"]) == ["added", "rotated", "stays"]
    [after] = (each["after"] for each in result["diff"] if each.get("after_header", "").startswith("Secret"))
    assert ("goes" in after, "rotated" in after, "keeps rotated" in warnings(result)) == (False, True, True)


@pytest.mark.matrix_only(helm=3)
def test_ports_that_differ_only_in_protocol_come_and_go(app):
    entries = "{{ range .Values.ports }}{containerPort: {{ .port }}, protocol: {{ .protocol }}},{{ end }}"
    unnamed = f"          ports: [{entries}]\n"
    app.add(service=SERVICE, deployment=DEPLOYMENT + unnamed)
    for protocols in (["TCP"], ["TCP", "UDP"], ["UDP"]):
        wanted = [(80, "TCP"), *((443, each) for each in protocols)]
        ports = [
            {"name": f"{protocol}-{port}".lower(), "port": port, "protocol": protocol} for port, protocol in wanted
        ]
        app(values={"ports": ports})
        assert sorted((x["port"], x["protocol"]) for x in app.get("service", "web")["spec"]["ports"]) == wanted
        assert sorted((x["containerPort"], x["protocol"]) for x in app.container()["ports"]) == wanted


@pytest.mark.matrix_only(helm=4)
def test_hooks_with_generated_names_deploy_and_each_is_shown(app):
    unnamed = hook("pre-install").replace("name: pre-install", "generateName: job-")
    # By default Helm first deletes the hook's earlier object, for which it needs a name.
    unnamed = unnamed.replace("}}", ", helm.sh/hook-delete-policy: hook-failed}}")
    app.add(one=unnamed + "data: {a: one}\n", two=unnamed + "data: {a: two}\n")
    shown = json.dumps(app(diff=True, diff_detail="full")["diff"])
    assert ("a: one" in shown, "a: two" in shown) == (True, True)
    assert sorted(x["data"]["a"] for x in app.get("configmaps")["items"] if "a" in x["data"]) == ["one", "two"]


@pytest.mark.parametrize("addition", ["  strategy: {type: Recreate}\n", "  unheardOf: 1\n"], ids=["strategy", "field"])
@pytest.mark.helm(4)
def test_helm_4_deploys_what_only_a_patch_can_apply(any_app, addition):
    any_app.add(deployment=DEPLOYMENT + when(".Values.image", addition))
    any_app()
    any_app(values={"image": "web:2"})
    assert (any_app.history(), any_app.container()["image"]) == (["superseded", "deployed"], "web:2")


def test_what_a_hook_writes_after_the_upgrade_stays(any_app):
    app = any_app
    app.add(hold=HOLD, service=SERVICE)
    app(values={"ports": [{"port": 80}]})
    run = app.start(values={"ports": [{"port": 81}], "hold": "post-upgrade"})
    app.await_hold()
    app.patch("configmap", "app", {"data": {"values": '"by the hook"'}})
    app.patch("service", "web", {"spec": {"selector": {"app": "by-the-hook"}}})
    app.finish_job()
    app.module.finish(run)
    assert (app.seen(), app.get("service", "web")["spec"]["selector"]) == ("by the hook", {"app": "by-the-hook"})


def test_a_resource_whose_size_cannot_go_back_is_upgraded_as_by_plain_helm(any_app):
    app = any_app
    size = '{type: integer, x-kubernetes-validations: [{rule: "self >= oldSelf"}]}'
    fields = f"properties: {{spec: {{type: object, properties: {{size: {size}, color: {{type: string}}}}}}}}"
    app.make_chart({"crds/widgets.yaml": crd(app.group).replace("x-kubernetes-preserve-unknown-fields: true", fields)})
    app.add(widget=widget(app.group).replace("size: 1", "size: 1, color: {{ .Values.color }}"))
    app(values={"color": "red"})
    app.patch(f"widgets.{app.group}", "one", {"spec": {"size": 2}})
    assert "depends on how Helm patches" in reasons(app(values={"color": "blue"}))["Widget one"]
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 2, "color": "blue"}


def test_an_answer_that_is_no_verdict_quotes_no_secret(any_app, proxy):
    any_app()
    proxy.inject("PUT", "configmaps.*dryRun", status=500, message="bad horse-battery", times=ALWAYS, agent=NOT_HELM)
    preview = any_app(values={"password": "horse-battery"}, kubeconfig=proxy.kubeconfig, check=True)
    assert reasons(preview) == {"ConfigMap app": "the server says: bad ********"}


@pytest.mark.matrix_only(helm=3)
def test_a_port_that_gains_a_name_and_a_twin_keeps_its_node_port(app):
    app.add(service=SERVICE.replace("spec: {", "spec: {type: NodePort, "))
    app(values={"ports": [{"port": 53}]})
    [before] = app.get("service", "web")["spec"]["ports"]
    result = app(values={"ports": [{"port": 53, "name": "tcp"}, {"port": 53, "name": "udp", "protocol": "UDP"}]})
    ports = {each["name"]: each for each in app.get("service", "web")["spec"]["ports"]}
    assert (ports["tcp"], ports["udp"]["protocol"], warnings(result)) == ({**before, "name": "tcp"}, "UDP", "")


def test_the_default_priority_may_move_to_another_class(any_app):
    one = "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: {{ $.Release.Namespace }}-{{ . }}}\n"
    any_app.add(
        classes='{{ range list "a" "b" }}\n---\n' + one + "value: 0\nglobalDefault: {{ eq . $.Values.it }}\n{{ end }}"
    )
    any_app(values={"it": "a"})
    any_app(values={"it": "b"})
    assert any_app.cluster.get("priorityclass", f"{any_app.namespace}-b")["globalDefault"]
    any_app(state="absent")


@pytest.mark.helm(4)
def test_an_unknown_field_that_force_cannot_replace_is_refused_before_any_write(any_app):
    any_app.add(service=SERVICE.replace("selector:", "unheardOf: true, selector:"))
    values = {"ports": [{"port": 80}]}
    any_app(values=values)
    for check in (True, False):
        result = any_app(values={**values, "other": 1}, force=True, check=check, fails=True)
        assert 'unknown field "spec.unheardOf"' in result["msg"]
    assert any_app.history() == ["deployed"]
