"""Bad input fails with its cause and its fix, before the cluster changes."""

import json
import os

import pytest

from tests.support.releases import SETTINGS, widget
from tools.layout import DEV
from tools.server import free_port

pytestmark = pytest.mark.helm(3)

BAD_FILES = {
    "a: 1\n b: [\n": "site.yaml, line 2: invalid YAML",
    "- a\n": "the top level is a list",
    "a: 1\nb: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  30\n": "line 2: Helm would deploy this !vault value",
}
BAD_OPTIONS = [
    ({"override_files": ["site.yaml"]}, '/site.yaml" does not exist on the target'),
    ({"override_files": ["/no/such.yaml"]}, '"/no/such.yaml" does not exist'),
    ({"override_files": ["/"]}, "is not a file"),
    ({"name": "My_App"}, "not a valid release name"),
    ({"namespace": "a.b"}, "not a valid namespace"),
    ({"chart": "/no/such"}, 'Chart "/no/such" does not exist'),
    ({"chart": None}, "chart is missing"),
    ({"timeout": "soon"}, 'timeout "soon" is not a duration'),
    ({"binary_path": "/no/helm"}, "is not an executable file"),
    ({"kubeconfig": "/no/config"}, "is not a readable file"),
    ({"context": "nowhere"}, "nowhere"),
    ({"create_namespace": False}, "set create_namespace"),
    ({"extra_args": ["--dry-run"]}, "--check --diff instead"),
    ({"extra_args": ["--no-such-flag"]}, "unknown flag: --no-such-flag"),
    ({"set_values": [{"value": "novalue"}]}, "key=value"),
    ({"only": ["x"]}, "Set split"),
    ({"parallel": 0}, "1 or more"),
    ({"values": {"replicaCont": 2}, "strict_values": True}, "replicaCount"),
]


def refusal(app, **options):
    result = app(**options, fails=True)
    assert app.cluster.get("namespace", app.namespace) is None
    assert "Traceback" not in json.dumps(result)
    return result["msg"]


@pytest.mark.parametrize(("text", "expected"), BAD_FILES.items(), ids=["syntax", "list", "vault"])
def test_bad_override_file(any_app, tmp_path, text, expected):
    (tmp_path / "site.yaml").write_text(text)
    assert expected in refusal(any_app, override_files=[tmp_path / "site.yaml"])


@pytest.mark.parametrize(("options", "expected"), BAD_OPTIONS, ids=[expected for _, expected in BAD_OPTIONS])
@pytest.mark.matrix_only(helm=3)
def test_bad_option(any_app, options, expected):
    template = SETTINGS.replace("toJson .Values", ".Values.replicaCount")
    any_app.make_chart({"values.yaml": "replicaCount: 1\n", "templates/settings.yaml": template})
    assert expected in refusal(any_app, **options)


def test_unreadable_override_file(any_app, tmp_path):
    # Root reads a file of any mode, but not this one.
    path = "/proc/self/mem" if os.geteuid() == 0 else tmp_path / "site.yaml"
    (tmp_path / "site.yaml").touch(mode=0)
    assert "cannot be read" in refusal(any_app, override_files=[path])


def test_missing_programs_and_helm_2(any_app, tmp_path):
    assert "helm is not on the target's PATH" in refusal(any_app, env={"PATH": tmp_path})
    (tmp_path / "helm").write_text("#!/bin/sh\necho 'Client: v2.17.0+ga690bad'; exit 1\n")
    (tmp_path / "helm").chmod(0o755)
    assert "kubectl is not on the target's PATH" in refusal(any_app, env={"PATH": tmp_path})
    assert "is Helm 2.17. Install Helm 3.14" in refusal(any_app, binary_path=tmp_path / "helm")


def test_missing_pyyaml(any_app, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['yaml'] = None\n")
    path = any_app.module.pairing.module_path
    assert "PyYAML with libyaml is missing" in refusal(any_app, env={"PYTHONPATH": f"{tmp_path}:{DEV}:{path}"})


def test_cluster_that_is_unreachable_or_not_named(any_app, tmp_path):
    assert "The cluster is unreachable" in refusal(any_app, host=f"https://127.0.0.1:{free_port()}")
    assert "rejects the credentials" in refusal(any_app, api_key="expired-token")
    assert "There is no kubeconfig" in refusal(any_app, env={"KUBECONFIG": tmp_path / "none"})


@pytest.mark.matrix_only(helm=4)
def test_chart_that_does_not_render_or_uses_an_unknown_kind(app):
    app.add(extra='{{ required "give a host" .Values.host }}')
    assert "give a host" in refusal(app)
    app.add(extra=widget(app.group))
    assert f"provides Widget in {app.group}/v1" in refusal(app)


def test_object_in_a_namespace_that_nothing_creates(any_app):
    other = f"{any_app.namespace}-other"
    any_app.add(extra=f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: far, namespace: {other}}}\n")
    assert f'Namespace "{other}" does not exist' in refusal(any_app)
    any_app.add(namespace=f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: {other}}}\n")
    any_app()
    assert any_app.cluster.get("configmap", "far", other)


def test_schema_violation_names_the_layer(app, tmp_path):
    app.make_chart({"values.schema.json": '{"properties": {"port": {"type": "integer"}}}'})
    (tmp_path / "site.yaml").write_text("\nport: http\n")
    assert "site.yaml, line 2: port" in refusal(app, override_files=[tmp_path / "site.yaml"])


@pytest.mark.matrix_only(helm=3)
def test_object_of_someone_else_is_not_taken(app):
    app.cluster.kubectl("create", "namespace", app.namespace)
    app.kubectl("create", "configmap", "app")
    assert f"ConfigMap {app.namespace}/app exists and belongs to no release" in app(fails=True)["msg"]
    assert app.history() == []


def test_objects_of_an_installed_release_are_refused_once_with_their_owner(any_app):
    one = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'shared-{{ . }}'}\n"
    any_app.add(shared="{{ range until 7 }}\n" + one + "{{ end }}")
    any_app(name="staging")
    message, owner = any_app(fails=True)["msg"], f"{any_app.namespace}/staging"
    assert f"7 objects exist and belong to release {owner}: ConfigMap " in message
    assert "and 2 more. Rename them in this release" in message
    assert message.endswith(f"only one host. Set take_ownership only if {owner} is to lose them.")
    assert any_app.history() == []


def test_findings_warn_only_when_the_release_changes(any_app):
    template = SETTINGS.replace("toJson .Values", "list .Values.replicaCount .Values.id")
    any_app.make_chart({"values.yaml": "replicaCount: 1\nid: 1\n", "templates/settings.yaml": template})
    values = {"replicaCont": 2}
    warnings = "\n".join(any_app(values=values)["warnings"])
    assert "unknown_key" in warnings
    assert "unknown_key" not in "\n".join(any_app(values=values, strict_values=True).get("warnings", ()))
