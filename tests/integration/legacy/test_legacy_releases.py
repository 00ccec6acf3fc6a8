"""Helm 2 era charts through helm_install."""

import base64
import gzip
import json
import shlex

import pytest
import yaml

from tests.support.legacy import EXAMPLES, LABELS, old, pod, workload

pytestmark = pytest.mark.helm(4)

DEPLOYMENT = """\
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: web
  name: web
spec:
  replicas: {{ .Values.replicas }}
  template:
    metadata:
      labels:
        app: {{ .Values.app }}
        chart: web-{{ .Chart.Version }}
        heritage: {{ .Release.Service }}
        {{- with .Values.team }}
        team: {{ . }}
        {{- end }}
    spec:
      containers:
        - name: web
          image: web:1
          args: ["{{ "{{ .Literal }}" }}"]
          {{- if (.Values.replicas) or (.Values.other) }}
          colour: red
          {{- end }}
"""
NAMESPACED = ("DaemonSet", "StatefulSet", "CronJob", "Ingress", "PodDisruptionBudget", "HorizontalPodAutoscaler")


def hook(item, event):
    return {**item, "metadata": {**item["metadata"], "annotations": {"helm.sh/hook": event}}}


def crd(group, kind, **spec):
    plural = f"{kind.lower()}s"
    spec = {"group": group, "version": "v1", **spec, "names": {"kind": kind, "plural": plural, **spec.get("names", {})}}
    return old("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def web(make_chart):
    def make(version="1.0.0", **templates):
        files = {f"templates/{name}.yaml": yaml.safe_dump(item) for name, item in templates.items()}
        files.update({"templates/web.yaml": DEPLOYMENT, "values.yaml": "{replicas: 1, app: web}"})
        return make_chart(files, apiVersion="v1", version=version)

    return make


@pytest.fixture
def install(module, cluster, namespace):
    def run(chart, fails=False, check=False, **options):
        task = {"name": "old", "namespace": namespace, "create_namespace": True, "chart": chart, "timeout": "20s"}
        return module("helm_install", {**task, "convert_legacy": True, **options}, fails=fails, check=check)

    return run


@pytest.fixture
def live(cluster, namespace):
    return lambda kind, name="web": cluster.get(kind, name, namespace)


@pytest.fixture
def stored(cluster, namespace):
    """Reads Helm's record of a revision, after replacing its manifest if one is given."""

    def read(revision, manifest=None):
        secret = cluster.get("secret", f"sh.helm.release.v1.old.v{revision}", namespace)
        payload = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))
        if manifest:
            payload["manifest"] = manifest
            packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(payload).encode()))).decode()
            cluster.kubectl("replace", "-f", "-", input=json.dumps({**secret, "data": {"release": packed}}))
        return payload

    return read


@pytest.fixture
def outlived(helm, make_chart, namespace, stored):
    """A release as a cluster upgrade leaves it: the old server chose the selector, and the record has old APIs."""
    item = workload("apps/v1", selector={"matchLabels": LABELS})
    chart = make_chart({"templates/web.yaml": yaml.safe_dump(item)}, name="earlier")
    helm.run("install", "old", chart, "--namespace", namespace, "--create-namespace")
    manifest = yaml.safe_dump_all([workload("extensions/v1beta1"), old("policy/v1beta1", "PodSecurityPolicy")])
    return stored(1, manifest)["manifest"]


@pytest.mark.matrix_only(helm=3)
def test_manifests_hooks_lists_subcharts_and_the_crds_folder_are_all_converted(
    helm, install, web, make_chart, live, namespace
):
    group = f"{namespace}.example.com"
    make_chart({"templates/a.yaml": yaml.safe_dump(EXAMPLES["NetworkPolicy"])}, "app/charts/net", apiVersion="v1")
    make_chart({"Chart.yaml": "{name: net, version: 1.0.0}"}, "app/charts/net")
    make_chart(
        {
            "requirements.yaml": "dependencies: [{name: net, version: 1.0.0, condition: net.enabled}]",
            "crds/widget.yaml": yaml.safe_dump(crd(group, "Widget")),
        }
    )
    chart = web(
        list={"apiVersion": "v1", "kind": "List", "items": [EXAMPLES[kind] for kind in NAMESPACED]},
        hook=hook(EXAMPLES["Role"], "pre-install"),
        policy=old("policy/v1beta1", "PodSecurityPolicy"),
        widget=old(f"{group}/v1", "Widget", spec={"size": 3}),
    )
    before = contents(chart)

    preview = install(chart, check=True)
    assert live("namespace", namespace) is None
    result = install(chart)

    converted = {*NAMESPACED, "Deployment", "NetworkPolicy", "Role"}
    assert all(live(kind) for kind in converted)
    assert live(f"widgets.{group}")["spec"] == {"size": 3}
    assert live("deployment")["spec"]["template"]["spec"]["containers"][0]["args"] == ["{{ .Literal }}"]
    done = {each["kind"]: each["changes"] for each in result["conversions"]}
    assert done.keys() == {*converted, "PodSecurityPolicy", "CustomResourceDefinition"}
    assert done["Role"] == ["apiVersion changed from rbac.authorization.k8s.io/v1beta1 to rbac.authorization.k8s.io/v1"]
    assert preview["conversions"] == result["conversions"]
    warnings = "\n".join(result["warnings"])
    assert "PodSecurityPolicy web: dropped" in warnings
    assert "Deployment web: spec.template.spec.containers[0].colour removed" in warnings
    assert contents(chart) == before
    again = install(chart)
    assert (again["changed"], again["revision"], again["drift"]) == (False, 1, [])

    install(chart, values={"net": {"enabled": False}})
    assert live("networkpolicy") is None


@pytest.mark.matrix_only(helm=3)
def test_a_converted_release_is_an_ordinary_one(helm, install, web, live, cluster, namespace):
    install(web(), values={"replicas": 2})

    values = {"replicas": 3, "team": "blue"}
    assert install(web("1.1.0"), values=values)["revision"] == 2
    assert live("deployment")["spec"]["template"]["metadata"]["labels"]["chart"] == "web-1.1.0"
    assert live("deployment")["spec"]["replicas"] == 3
    assert json.loads(helm.run("get", "values", "old", "-n", namespace, "-o", "json").stdout) == values

    helm.run("rollback", "old", "1", "-n", namespace)
    assert live("deployment")["spec"]["replicas"] == 2

    install(web("1.1.0"), values=values)
    cluster.kubectl("scale", "deployment", "web", "--replicas=9", "-n", namespace)
    assert [each["fields"] for each in install(web("1.1.0"), values=values)["drift"]] == [["spec.replicas"]]
    assert install(web("1.1.0"), values=values, drift="repair")["changed"]
    assert live("deployment")["spec"]["replicas"] == 3

    install(None, state="absent")
    assert live("deployment") is None


@pytest.mark.matrix_only(helm=4)
def test_hooked_crds_follow_their_condition_and_keep_every_field(helm, install, make_chart, live, cluster, namespace):
    group = f"{namespace}.example.com"
    storage = {"properties": {"useAllNodes": {"type": "boolean"}, "nodes": {"type": "array", "items": {}}}}
    definition = crd(
        group,
        "Store",
        names={"shortNames": [f"s{namespace}"], "categories": ["storage"]},
        subresources={"status": {}},
        additionalPrinterColumns=[{"name": "Nodes", "type": "boolean", "JSONPath": ".spec.storage.useAllNodes"}],
        validation={
            "openAPIV3Schema": {"properties": {"spec": {"type": "object", "properties": {"storage": storage}}}}
        },
    )
    spec = {"storage": {"useAllNodes": True, "config": {"size": "1"}, "nodes": [{"a": {"b": 1}}]}, "mon": {"count": 3}}
    store = old(f"{group}/v1", "Store", spec=spec)
    items = [hook(definition, "crd-install"), store, hook({**store, "metadata": {"name": "late"}}, "post-install")]
    chart = make_chart({"templates/a.yaml": f"{{{{ if .Values.store }}}}\n{yaml.safe_dump_all(items)}{{{{ end }}}}"})

    install(chart, name="without")
    assert live("crd", f"stores.{group}") is None
    install(chart, values={"store": True})

    assert live(f"stores.{group}")["spec"] == live(f"stores.{group}", "late")["spec"] == spec
    made = live("crd", f"stores.{group}")["spec"]
    assert (made["names"]["categories"], made["versions"][0]["subresources"]) == (["storage"], {"status": {}})
    assert cluster.kubectl("get", f"s{namespace}", "web", "-n", namespace).split() == ["NAME", "NODES", "web", "true"]
    with pytest.raises(RuntimeError, match="must be of type boolean"):
        cluster.kubectl("apply", "-n", namespace, "-f-", input=json.dumps(store).replace("true", '"yes"'))
    assert not install(chart, values={"store": True})["changed"]


@pytest.mark.matrix_only(helm=3)
def test_a_chart_may_declare_the_namespace_that_is_created_for_it(helm, install, web, live, namespace):
    chart = web(namespace={**old("v1", "Namespace"), "metadata": {"name": namespace, "labels": {"team": "blue"}}})
    install(chart)
    assert live("namespace", namespace)["metadata"]["labels"]["team"] == "blue"
    assert not install(chart)["changed"]


@pytest.mark.parametrize("event", ["pre-install", None])
def test_an_existing_namespace_that_the_chart_declares_is_never_deleted(install, web, live, cluster, namespace, event):
    cluster.kubectl("create", "namespace", namespace)
    before = live("namespace", namespace)
    item = old("v1", "Namespace", namespace)
    install(web(namespace=hook(item, event) if event else item))
    assert live("deployment")
    install(None, state="absent")
    assert live("namespace", namespace) == before


def test_a_profile_applies_to_an_old_chart(install, web, live, tmp_path):
    profile = tmp_path / "profile"
    profile.mkdir()
    (profile / "manifest.yaml").write_text("{version: v1, type: {values: values.yaml}}")
    (profile / "values.yaml").write_text("replicas: 4")
    install(web(), profile=profile)
    assert live("deployment")["spec"]["replicas"] == 4


def test_without_the_option_an_old_chart_is_refused_before_any_change(helm, install, make_chart, live, namespace):
    definition = hook(crd(f"{namespace}.example.com", "Widget"), "crd-install")
    items = [workload("apps/v1beta2"), hook(EXAMPLES["Role"], "pre-install"), definition]
    message = install(make_chart({"templates/a.yaml": yaml.safe_dump_all(items)}), True, convert_legacy=False)["msg"]
    for words in ("Deployment web", "Role web", "CustomResourceDefinition widgets.", "convert_legacy"):
        assert words in message
    assert live("namespace", namespace) is None


def test_without_the_option_a_template_for_helm_2_gets_a_hint(install, web):
    assert "convert_legacy" in install(web(), fails=True, convert_legacy=False)["msg"]


def test_all_that_cannot_be_converted_is_named_before_any_change(helm, install, web, live, namespace):
    chart = web(
        preset=old("settings.k8s.io/v1alpha1", "PodPreset", "preset"),
        bare=workload("apps/v1beta1", name="bare", template=pod({})),
        definition=crd(f"{namespace}.example.com", "Widget"),
    )
    message = install(chart, fails=True)["msg"]
    assert "PodPreset preset" in message
    assert "Deployment bare" in message
    assert live("namespace", namespace) is None
    assert live("crd", f"widgets.{namespace}.example.com") is None


@pytest.mark.matrix_only(helm=3)
def test_a_release_that_outlived_its_apis_is_upgraded_in_place(
    helm, outlived, install, web, live, stored, namespace, module
):
    uid = live("deployment")["metadata"]["uid"]

    result = install(web("1.1.0"), values={"replicas": 2})

    deployment = live("deployment")
    assert (deployment["metadata"]["uid"], deployment["spec"]["replicas"]) == (uid, 2)
    assert deployment["spec"]["selector"] == {"matchLabels": LABELS}
    assert any("pod label chart keeps its old value" in warning for warning in result["warnings"])
    assert stored(1)["manifest"] == outlived
    (change,) = module("release_info", {"namespace": namespace})["runs"][0]["changes"]
    assert [change[name] for name in ("action", "from_revision", "revisions", "result")] == ["upgrade", 1, [2, 3], "ok"]
    again = install(web("1.1.0"), values={"replicas": 2})
    assert (again["changed"], again["drift"]) == (False, [])
    helm.run("rollback", "old", "-n", namespace)
    assert live("deployment")["spec"]["replicas"] == 1


@pytest.mark.matrix_only(helm=3)
def test_undoing_an_upgrade_in_place_returns_to_the_converted_revision(outlived, install, web, live, namespace, module):
    uid = live("deployment")["metadata"]["uid"]
    install(web("1.1.0"), values={"replicas": 2}, history_max=1)
    module("stack_rollback", {"name": "old", "namespace": namespace, "undo": "last"})
    deployment = live("deployment")
    assert (deployment["metadata"]["uid"], deployment["spec"]["replicas"]) == (uid, 1)


@pytest.mark.matrix_only(helm=3)
def test_a_release_that_outlived_its_apis_is_uninstalled(helm, outlived, install, live, namespace):
    assert "convert_legacy" in install(None, fails=True, state="absent", convert_legacy=False)["msg"]
    assert live("deployment")
    install(None, state="absent")
    assert live("deployment") is None
    assert helm.run("status", "old", "-n", namespace, check=False).returncode


@pytest.mark.parametrize(("label", "values"), [("app", {"app": "other"}), ("chart", {})])
def test_a_label_that_can_neither_change_nor_be_held_back_is_refused(
    install, web, live, cluster, namespace, label, values
):
    cluster.kubectl("create", "namespace", namespace)
    item = workload("apps/v1", selector={"matchLabels": LABELS})
    cluster.kubectl("create", "-n", namespace, "-f-", input=json.dumps(item))
    service = old("v1", "Service", spec={"selector": {label: "new"}, "ports": [{"port": 80}]})
    assert f"by the label {label}," in install(web("1.1.0", service=service), fails=True, values=values)["msg"]
    assert live("service") is None


@pytest.mark.matrix_only(helm=4)
def test_conversion_renders_for_the_plan_and_under_the_lock_and_never_without_a_change(helm, install, web, tmp_path):
    log, spy = tmp_path / "commands", tmp_path / "helm"
    spy.write_text(f'#!/bin/sh\necho "$1" >> {shlex.quote(str(log))}\nexec {shlex.quote(str(helm.path))} "$@"\n')
    spy.chmod(0o755)

    def commands(**values):
        log.write_text("")
        install(web(), binary_path=spy, values=values)
        return [word for word in log.read_text().split() if word != "version"]

    assert commands() == ["template", "template", "install"]
    assert commands() == []
    assert commands(replicas=2) == ["template", "template", "upgrade"]
