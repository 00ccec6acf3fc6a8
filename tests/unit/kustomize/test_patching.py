"""The real kustomize applies the patches, and changes nothing that they do not ask for."""

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._kustomize.patching import patched
from ansible_collections.chartlayers.helm.plugins.module_utils._model.listed import Listed
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import objects_of, parse
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.patches import read_patches

pytestmark = pytest.mark.helm(4)

WEB = """apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {config.kubernetes.io/local-config: "true", empty: "", "on": "1e3"}
  creationTimestamp: null
spec:
  template:
    metadata: {annotations: {}}
    spec:
      automountServiceAccountToken: no
      securityContext: {runAsUser: 9007199254740993}
      initContainers: [{name: first}, {name: second}, {name: third}]
      containers:
        - name: web
          args: ["y", "0o17", "22:22", "2030-01-01", "<<", "~"]
          env: [{name: A, value: "1"}, {name: B, value: $(A)}, {name: A, value: "2"}]
          ports: [{containerPort: 53, name: tcp}, {containerPort: 53, protocol: UDP, name: udp}]
          readinessProbe: {httpGet: {port: "http"}}
          resources: null
        - {name: side, envFrom: [{configMapRef: {name: settings}}]}
      volumes: [{name: data, configMap: {name: settings, defaultMode: 0644}}]
"""
SETTINGS = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}  # as it was\ndata: {"80": web, a/b: "on"}\n'


@pytest.fixture
def patch(any_helm, environment, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    with Helm(str(any_helm.path)) as helm:

        def run(text, *entries):
            listed = tuple(Listed(each, f"patches[{index}]") for index, each in enumerate(entries))
            return patched(parse(text, "app/templates/all.yaml"), read_patches(listed), "shop", helm).documents

        yield run


def of_pod(text):
    return {"target": {"kind": "Deployment"}, "patch": {"spec": {"template": {"spec": yaml.safe_load(text)}}}}


def pod_of(item):
    return item["spec"]["template"]["spec"]


def test_a_merge_changes_only_what_it_names(patch):
    change = """
      initContainers: [{name: second, image: two}, {name: new}]
      containers:
        - name: web
          env: [{name: B, value: "true"}, {name: C, value: "010"}]
          ports: [{containerPort: 80}, {containerPort: 53, protocol: TCP, hostPort: 53}]
          readinessProbe: {httpGet: {port: 8080}}
      volumes: [{name: data, configMap: null, emptyDir: {}}]
    """
    web, settings = patch(f"{WEB}---\n{SETTINGS}", of_pod(change))
    (expected,) = objects_of(parse(WEB))
    pod = pod_of(expected)
    pod["initContainers"][1:2] = [{"name": "second", "image": "two"}, {"name": "new"}]
    pod["containers"][0]["env"][1:2] = [{"name": "B", "value": "true"}, {"name": "C", "value": "010"}]
    pod["containers"][0]["ports"][0].update(protocol="TCP", hostPort=53)
    pod["containers"][0]["ports"].insert(0, {"containerPort": 80})
    pod["containers"][0]["readinessProbe"]["httpGet"]["port"] = 8080
    pod["volumes"] = [{"name": "data", "emptyDir": {}}]
    assert web.objects == (expected,)
    assert digest(web.objects) == digest([expected])  # to Python, True equals 1
    assert settings.text == SETTINGS


def test_operations_change_only_what_they_name_and_no_reference_follows_a_new_name(patch):
    operations = [
        {"op": "test", "path": "/data/a~1b", "value": "on"},
        {"op": "copy", "from": "/metadata/name", "path": "/data/81"},
        {"op": "replace", "path": "/data/80", "value": "<no value>\n{{ x }}\n"},
        {"op": "replace", "path": "/metadata/name", "value": "other"},
    ]
    web, settings = patch(
        f"{WEB}---\n{SETTINGS}",
        {"target": {"name": "settings"}, "patch": operations},
        {"target": {"name": "web"}, "patch": "- {op: add, path: /spec/template/spec/containers/0/args/-, value: 'n'}"},
        {"target": {"name": "other"}, "patch": {"data": {"82": "1.10"}}},
    )
    (expected,) = objects_of(parse(WEB))
    pod_of(expected)["containers"][0]["args"].append("n")
    assert digest(web.objects) == digest([expected])
    data = {"80": "<no value>\n{{ x }}\n", "81": "settings", "82": "1.10", "a/b": "on"}
    assert settings.objects == ({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}, "data": data},)
    assert "<no value>" not in settings.text  # Helm would cut it out


def test_directives_delete_and_replace(patch):
    change = """
      initContainers: [{name: third}, {name: first}, {$patch: replace}]
      containers: [{name: side, $patch: delete}, {name: web, env: [{name: A, $patch: delete}]}]
      securityContext: {$patch: replace, fsGroup: 1}
      volumes: [{name: data, $patch: delete}]
    """
    deletion = {"patch": {"kind": "ConfigMap", "metadata": {"name": "settings"}, "$patch": "delete"}}
    (web,) = objects_of(patch(f"{WEB}---\n{SETTINGS}", of_pod(change), deletion))
    pod = pod_of(web)
    assert pod["initContainers"] == [{"name": "third"}, {"name": "first"}]
    assert [(each["name"], each["env"]) for each in pod["containers"]] == [("web", [{"name": "B", "value": "$(A)"}])]
    assert pod["securityContext"] == {"fsGroup": 1}
    assert not pod.get("volumes")


def test_hooks_may_share_a_name_or_have_none_and_the_items_of_a_list_stay_hooks(patch):
    text = """
{apiVersion: batch/v1, kind: Job, metadata: {name: same, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: same, annotations: {helm.sh/hook: pre-upgrade}}}
---
apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/hook: post-install, helm.sh/hook-weight: "5"}}
items: [{apiVersion: batch/v1, kind: Job, metadata: {generateName: any-}}]
---
{apiVersion: example.com/v1, kind: AccessList, metadata: {name: own, namespace: other}, spec: {all: [{name: a}]}}
"""
    documents = patch(
        text,
        {
            "target": {"namespace": "shop"},
            "patch": {"metadata": {"name": "ignored", "labels": {"a/b": "c", "d": None}}},
        },
        {"target": {"kind": "AccessList"}, "patch": {"spec": {"all": [{"name": "b"}]}}},
        {"target": {"name": "own"}, "patch": {"metadata": {"annotations": {"helm.sh/hook": "test"}}}},
    )
    assert [set(each.hooks) for each in documents] == [{"pre-install"}, {"pre-upgrade"}, {"post-install"}, {"test"}]
    first, second, listed, own = objects_of(documents)
    assert [each["metadata"]["name"] for each in (first, second)] == ["same", "same"]
    annotations = {"helm.sh/hook": "post-install", "helm.sh/hook-weight": "5"}
    assert listed["metadata"] == {"generateName": "any-", "labels": {"a/b": "c"}, "annotations": annotations}
    assert own["metadata"] == {"name": "own", "namespace": "other", "annotations": {"helm.sh/hook": "test"}}
    assert own["spec"] == {"all": [{"name": "b"}]}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ([{"op": "add", "path": "/spec/a~1b/c", "value": "hunter2"}], "/spec/a~1b/c"),
        (of_pod("volumes: []")["patch"], "passes over patch.spec.template.spec.volumes"),
        ([{"op": "test", "path": "/kind", "value": "hunter2"}], "/kind"),
        ([{"op": "remove", "path": "/metadata"}], "leaves no apiVersion, kind or name"),
        ({"spec": {"template": ["hunter2"]}}, "SequenceNode"),
        (of_pod("containers: [{image: hunter2}]")["patch"], "passes over patch.spec.template.spec.containers[0]"),
        (of_pod("containers: [{name: web, env: [{name: A, value: hunter2}]}]")["patch"], "cannot tell apart"),
    ],
)
def test_a_patch_that_does_not_apply_is_named_without_its_values(patch, body, cause):
    harmless = {"target": {"kind": "ConfigMap"}, "patch": {"data": {"a": "b"}}}
    with pytest.raises(Failure, match=r"^patches\[1\] does not apply to Deployment web: ") as caught:
        patch(f"{SETTINGS}---\n{WEB}", harmless, {"target": {"name": "web"}, "patch": body})
    assert cause in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert "chartlayers" not in str(caught.value)
