"""What the options `manifests` and `patches` accept, and what they refuse before anything is rendered."""

import json

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.nested import stack_entry
from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.requests import sources_of
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._model.policy import ReleasePolicy
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._model.release import ReleaseSpec
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.inputs import read_inputs

MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
MERGE = {"spec": {"word": "hunter2"}}


def read(**options):
    with Helm("/nonexistent/helm") as helm:
        entry = stack_entry({"name": "app", "manifests": [yaml.safe_load(MAP)], **options}, {}, "entry")
        return read_inputs(sources_of(entry), helm)


def fingerprint(**options):
    return ReleaseSpec(Key("shop", "app"), ReleasePolicy(), read(**options)).fingerprint


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff# A comment\n---\n{MAP}---\n".replace("\n", "\r\n").encode(),
        MAP.encode("utf-16"),
        b'{"kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]}',
    ],
)
def test_the_form_of_a_file_is_no_input(content, tmp_path):
    (tmp_path / "a.yaml").write_bytes(content)
    assert fingerprint(manifests=[str(tmp_path)]) == fingerprint()


def test_json_may_escape_an_emoji(tmp_path):
    item = {**yaml.safe_load(MAP), "data": {"emoji": "\U0001f600", "text": "\\ud83d\\ude00"}}
    (tmp_path / "a.json").write_text(json.dumps(item))
    assert fingerprint(manifests=[str(tmp_path)]) == fingerprint(manifests=[item])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.yaml is empty"),
        ("# All gone\n", "manifests holds no object"),
        (MAP + MAP, 'a.yaml, line 5: the key "apiVersion" is also on line 1'),
        (f"{MAP}---\n{MAP}", "a.yaml, line 6: ConfigMap a is also in .*a.yaml, line 1"),
        (f"{MAP}---\nreplicas: 3\n", "a.yaml, line 6: the object has no valid apiVersion"),
        (f"{MAP}---\n- a\n", "a.yaml, line 6: this is not an object"),
        (f"{MAP}data: [\n", "a.yaml, line 6: invalid YAML"),
        (f"{MAP}  uid: abc\n", "has metadata.uid"),
        (f"{MAP}  labels: {{version: 1.10}}\n", '"version" in metadata.labels of ConfigMap a is not a string'),
        (f"{MAP}data: {{a: !vault hunter2}}\n", "line 5: Kubernetes would not get what the tag !vault"),
        (f"{MAP}data:\n  a: ENC[AES256_GCM,data:x]\n", "ciphertext of SOPS"),
        ("$ANSIBLE_VAULT;1.1;AES256\n00", "encrypted with Ansible Vault"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "a file for kustomize"),
    ],
)
def test_a_wrong_file_is_named_with_its_line(text, message, tmp_path):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(Failure, match=message) as caught:
        read(manifests=[str(tmp_path)])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("path", ["", "*.yaml", "missing.yaml"])
def test_a_path_that_names_no_file_is_refused_beside_other_objects(path, tmp_path):
    with pytest.raises(Failure, match=r"manifests\[1\] .* names no file on the target"):
        read(manifests=[yaml.safe_load(MAP), str(tmp_path / path)])


def test_what_would_be_ignored_is_refused(tmp_path):
    (tmp_path / "a.yaml.j2").write_text(MAP)
    (tmp_path / "values").write_text("app: {replicas: 2}")
    for options, message in (
        ({"manifests": []}, "holds no object"),
        ({"manifests": [{"path": "/a", "optional": True}]}, "No path can be optional"),
        ({"manifests": [str(tmp_path)]}, "is a template, so it must be on the controller"),
        ({"chart": "web"}, "both manifests and chart"),
        ({"values": {"a": 1}}, "both manifests and values"),
        ({"umbrella_files": [str(tmp_path / "values")]}, "manifests take no values"),
        ({"override_files": [str(tmp_path / "values")]}, 'the value "app", but manifests take no values'),
        ({"_controller": {"top_values": {"replicas": 2}}}, 'override gives this release the value "replicas"'),
    ):
        with pytest.raises(Failure, match=message):
            read(**options)
    assert not stack_entry({"name": "app", "manifests": ["a"]}, {"override_files": ["/shared"]}, "")["override_files"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("hunter2", "not a dictionary"),
        ({"path": "https://example.invalid/patch.yaml"}, "path is not supported"),
        ({"target": {}, "patch": MERGE, "options": {}}, "no key options"),
        ({"target": {}, "patch": "hunter2"}, "patch is empty, or a single value"),
        ({"patch": MERGE}, "target is missing"),
        ({"target": {"name": ""}, "patch": MERGE}, "target.name is empty"),
        ({"target": {"name": "*-web"}, "patch": MERGE}, "no regular expression"),
        ({"target": {"apiVersion": "v1"}, "patch": MERGE}, "target has no key apiVersion"),
        ({"target": {"labelSelector": "a: b"}, "patch": MERGE}, "is no selector"),
        ({"target": {}, "patch": "a: hunter2\n---\nb: c"}, "several YAML documents"),
        ({"target": {}, "patch": "a: hunter2\na: c"}, 'line 2: the key "a" is also on line 1'),
        ({"target": {}, "patch": {"op": "remove", "path": "/a"}}, "patch is one operation"),
        ({"target": {}, "patch": {"metadata": {"name": "new"}}}, "only names an object"),
        ({"target": {}, "patch": {"spec": {"$retainKeys": ["a"]}}}, "does not know"),
        ({"target": {}, "patch": {"spec": {"tolerations+": [{}]}}}, "a sign that only layers of values know"),
        ({"target": {}, "patch": {"$patch": "replace", **MERGE}}, "cannot replace a whole object"),
        ({"target": {}, "patch": [{"op": "add", "path": "/a"}]}, "exactly these keys: op, path, value"),
        ({"target": {}, "patch": [{"op": "remove", "path": "spec.a"}]}, "no JSON pointer"),
    ],
)
def test_a_malformed_patch_is_named_without_its_values(entry, message):
    with pytest.raises(Failure, match=rf"^patches\[0\]: .*{message}") as caught:
        read(patches=[entry])
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("target", "selected"),
    [
        ({"group": "apps", "version": "v1", "kind": "Job|Deployment", "name": "web-.*", "namespace": "shop"}, True),
        ({"name": "web"}, False),
        ({"group": ""}, False),
        ({"labelSelector": "tier=front, env in (a, b),!old,tier,other!=x,other notin (x)"}, True),
        ({"labelSelector": "tier=front,env notin (a,b)"}, False),
        ({"annotationSelector": "tier"}, False),
    ],
)
def test_a_target_selects_as_in_kustomize(target, selected):
    metadata = {"name": "web-1", "labels": {"tier": "front", "env": "b"}}
    (patch,) = read(patches=[{"target": target, "patch": MERGE}]).patches
    assert (
        patch.target.selects({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}, "shop") == selected
    )


def test_only_a_release_with_patches_has_them_in_its_fingerprint():
    assert fingerprint(patches=[]).options == ReleasePolicy().digest
    as_map, as_text = ({"target": {}, "patch": each} for each in (MERGE, yaml.safe_dump(MERGE)))
    assert fingerprint(patches=[as_map]) == fingerprint(patches=[as_text]) != fingerprint()
