"""A generated chart is the user's chart to every Helm command, and a preview renders what Helm will."""

import base64
import json
import random

import pytest

from tests.support.releases import SECRET, crd, when

CLAIM = """apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""
UMBRELLA = """apiVersion: v2
name: app
version: 1.0.0
dependencies:
  - {name: db, version: 1.0.0, alias: store, condition: store.enabled, import-values: [{child: shared, parent: taken}]}
  - {name: db, version: 1.0.0, alias: spare, condition: spare.enabled}
"""
DB = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
JOB = """apiVersion: batch/v1
kind: Job
metadata: {name: "migrate-{{ .Release.Revision }}"}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "migrate:{{ .Values.tag }}"}]}}}
"""


def stored(app, what, *flags, name="app"):
    return app.helm("get", what, name, *flags).stdout


def is_generated(app):
    return "chartlayers-rendered" in stored(app, "manifest")


def umbrella(app, persistence):
    app.make_chart(
        {
            "Chart.yaml": UMBRELLA,
            "values.yaml": "spare: {enabled: false}\nglobal: {zone: a}\n",
            "charts/db/Chart.yaml": DB,
            "charts/db/values.yaml": f"persistence: {persistence}\nshared: {{port: 5432}}\n",
            "charts/db/templates/claim.yaml": when(".Values.persistence", CLAIM),
        }
    )


@pytest.mark.matrix_only(helm=3)
def test_reuse_values_by_hand_keeps_the_defaults_of_a_subchart(app):
    app.add(crd=crd(app.group))
    umbrella(app, "true")
    app(values={"a": 1})
    claim = app.uid("pvc", "data")
    assert claim
    assert is_generated(app)
    umbrella(app, "false")
    app.helm("upgrade", "app", app.chart, "--reuse-values")
    assert app.uid("pvc", "data") == claim


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.matrix_only(helm=3)
def test_helm_reports_the_values_and_dependencies_of_a_plain_install(app, enabled):
    app.add(crd=when('eq .Release.Name "app"', crd(app.group)))
    umbrella(app, "false")
    app(values={"store": {"enabled": enabled}})
    app.helm("install", "twin", app.chart, "--set", f"store.enabled={str(enabled).lower()}")
    assert is_generated(app)
    ours, plain = (json.loads(stored(app, "values", "--all", "-o", "json", name=name)) for name in ("app", "twin"))
    assert ours == plain
    assert ("taken" in ours) == enabled
    ours, plain = (json.loads(stored(app, "metadata", "-o", "json", name=name)) for name in ("app", "twin"))
    assert ours.get("dependencies") == plain.get("dependencies")


@pytest.mark.parametrize("options", [{}, {"image_registry": "mirror.example.com"}], ids=["plain", "generated"])
@pytest.mark.matrix_only(helm=3)
def test_the_revision_is_true_wherever_a_template_comes_from(app, options):
    named = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '%s-{{ .Release.Revision }}', annotations: %s}\n"
    app.make_chart(
        {
            "templates/job.yaml": "{{ tpl .Values.job . }}",
            "templates/NOTES.txt": "{{ tpl .Values.note . }}",
            "templates/hook.yaml": '{{ tpl (.Files.Get "hook.txt") . }}',
            "hook.txt": named % ("hook", "{helm.sh/hook: post-upgrade}"),
            "charts/db/Chart.yaml": DB,
            "charts/db/templates/a/b/c/deep.yaml": '{{ tpl (.Files.Get "deep.txt") . }}',
            "charts/db/deep.txt": named % ("deep", "{}"),
        }
    )
    values = {"job": JOB, "note": 'This is revision {{ index .Release "Revision" }}.'}
    app(values={**values, "tag": "1"}, **options)
    result = app(values={**values, "tag": "2"}, diff=True, **options)
    assert is_generated(app) == bool(options)
    for kind, name in (("job", "migrate-2"), ("configmap", "hook-2"), ("configmap", "deep-2")):
        assert app.uid(kind, name)
        assert any(name in each.get("after_header", "") for each in result["diff"])
    assert "This is revision 2." in stored(app, "notes")


@pytest.mark.helm(3)
def test_notes_are_masked_as_those_of_the_users_chart(any_app):
    any_app.make_chart({"templates/NOTES.txt": "Log in with {{ .Values.password | upper }} now."})
    any_app.add(secret=SECRET, crd=crd(any_app.group))
    result = any_app(values={"password": "correcthorse"})
    info = any_app.module("release_info", {"name": "app", "namespace": any_app.namespace})
    assert is_generated(any_app)
    assert "Log in with CORRECTHORSE now." in stored(any_app, "notes")
    assert "Log in with" in json.dumps([result, info])
    assert "CORRECTHORSE" not in json.dumps([result, info])


@pytest.mark.helm(3)
@pytest.mark.parametrize("size", [10, 900_000], ids=["small", "too large for a record"])
def test_a_template_in_the_values_can_read_the_crds_folder(any_app, size):
    noise = base64.b64encode(random.Random(0).randbytes(size)).decode()
    text = f"{crd(any_app.group)}# {noise}\n"
    reader = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: read}\ndata: {size: '{{ tpl .Values.size . }}'}\n"
    any_app.make_chart({"crds/widgets.yaml": text, "templates/read.yaml": reader})
    any_app(values={"size": '{{ len (.Files.Get "crds/widgets.yaml") }}'})
    assert any_app.get("configmap", "read")["data"] == {"size": str(len(text))}


@pytest.mark.helm(4)
def test_the_notes_of_subcharts_are_stored_when_asked_for(any_app):
    notes = {"templates/NOTES.txt": "Of the top", "charts/db/templates/NOTES.txt": "Of {{ .Chart.Name }}"}
    any_app.make_chart({**notes, "charts/db/Chart.yaml": DB, "templates/crd.yaml": crd(any_app.group)})
    any_app()
    assert "Of db" not in stored(any_app, "notes")
    any_app(extra_args=["--render-subchart-notes"])
    assert is_generated(any_app)
    assert "Of the top\nOf db" in stored(any_app, "notes")
