"""The diff is short, says where each value came from, and hides secrets in any spelling."""

import base64
import hashlib
import json

import pytest

from tests.support.releases import DEPLOYMENT, REFUSED, SECRET, VOLUMES, crd, hook, warnings
from tests.support.sites import write

pytestmark = pytest.mark.helm(4)

LABELLED = """{{- range list "a" "b" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ . }}, labels: {helm.sh/chart: app-{{ $.Chart.Version }}}}
{{- end }}
"""
SPELLINGS = """apiVersion: v1
kind: ConfigMap
metadata: {name: spelt}
data:
  json: {{ toJson .Values.db | quote }}
  yaml: {{ toYaml .Values.db | quote }}
  url: {{ urlquery .Values.db.word | quote }}
  inside: {{ printf "me:%s" .Values.db.word | b64enc }}
  hashed: {{ sha256sum .Values.db.word | quote }}
  shouted: {{ upper .Values.db.word | quote }}
  file: |
    user={{ .Values.db.user }}
    login={{ .Values.db.word | b32enc }}
"""
JOB = """apiVersion: batch/v1
kind: Job
metadata: {name: load}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: a, image: a, args: [{{ toJson .Values.db | quote }}, {{ upper .Values.db.word | quote }}]}]
"""
OLD, NEW = "it's <old> horse&battery", "it's <new> staple&correct"


def text_of(result):
    return "".join(each.get("prepared") or each["after"] for each in result["diff"])


def added_lines(result):
    pairs = ((each["before"].splitlines(), each["after"].splitlines()) for each in result["diff"] if "after" in each)
    return [line.strip() for before, after in pairs for line in after if line not in before]


def leaks(result, *secrets):
    """Returns the spellings that show."""
    output, found = json.dumps(result), []
    for secret in secrets:
        word, data = secret.split()[-1].partition("&")[0], secret.encode()
        found += [word, word.upper(), hashlib.sha256(data).hexdigest()[:12], base64.b32encode(data).decode()[-16:-8]]
        found.append(base64.b64encode(b"me:" + data).decode()[16:28])
    return [each for each in found if each in output]


def test_a_plan_starts_with_a_table_and_names_the_line_behind_each_value(any_app, tmp_path):
    app, site = any_app, write(tmp_path / "site.yaml", "volumes: [kept, old]\nimage: web:1\nreplicas: 1\n")
    app.add(settings="", deployment=DEPLOYMENT, volumes=VOLUMES, labelled=LABELLED)
    first = text_of(app(override_files=[site], diff=True))
    assert f"Release {app.namespace}/app is new:\n+ " in first
    assert (f"+ Deployment {app.namespace}/app\n" in first, "replicas" in first) == (True, False)

    app.kubectl("set", "env", "deployment/app", "EMPTY=by hand")
    write(site, "volumes: [kept]\n\nimage: web:2\nreplicas: 1\nreplicsa: 3\n")
    app.make_chart({}, version="1.1.0")
    result = app(override_files=[site], values={"replicas": 2}, check=True, diff=True, allow_deletes=["*/old"])
    lines = text_of(result).replace(app.namespace, "shop").replace(str(tmp_path), "").splitlines()
    row = next(line for line in lines if line.startswith("shop/app "))
    assert row.split()[:9] == ["shop/app", "upgrade", "1.0.0", "->", "1.1.0", "0", "3", "1", "the"]
    assert [line for line in lines if line.endswith(":") and line[0].isupper()] == [
        *("Deletes:", "Loses data:", "Findings:", "Drift:", "Restarts pods:", "Changed values:")
    ]
    assert {"  shop/app: PersistentVolumeClaim shop/old", "  shop/app: image (/site.yaml:3)"} <= {*lines}
    assert lines[-1] == "Release shop/app: version labels change on 2 objects (helm.sh/chart)."
    assert {'image: "web:2"  # site.yaml:3', "replicas: 2  # values"} <= {*added_lines(result)}
    assert "app-1.1.0" in text_of(
        app(override_files=[site], check=True, diff=True, diff_detail="full", allow_deletes=["*/old"])
    )


def test_a_crd_is_a_summary_of_versions_and_fields(any_app):
    def with_fields(fields, versions):
        text = crd(any_app.group, versions).replace("x-kubernetes-preserve-unknown-fields: true", fields)
        any_app.make_chart({"crds/widgets.yaml": text})

    with_fields("properties: {old: {type: string}, size: {type: integer}}", ["v1"])
    any_app()
    with_fields("properties: {new: {type: string}, size: {type: integer, maximum: 5, description: a}}", ["v2", "v1"])
    assert text_of(any_app(check=True, diff=True)).splitlines()[-5:] == [
        *("+ version v2", "+ v1: new", "~ v1: size (maximum)", "- v1: old", "~ descriptions of fields: 1")
    ]


@pytest.mark.parametrize(
    "declared", [{"secret_keys": ["d*.word"]}, {"secret_values": [OLD, NEW]}], ids=["key", "vault"]
)
def test_a_secret_shows_in_no_spelling_when_it_comes_changes_or_goes(any_app, declared, tmp_path):
    app, shown = any_app, {"diff": True, "diff_detail": "full"}
    app.add(settings="", spelt=SPELLINGS)
    assert leaks(app(values={"db": {"user": "anna", "word": OLD}}, **declared, **shown), OLD) == []
    changed = {"values": {"db": {"user": "bert", "word": NEW}}, **declared}
    result = app(**changed, save_plan=tmp_path / "plan.json", **shown)
    assert leaks([result, (tmp_path / "plan.json").read_text()], OLD, NEW) == []
    assert {"user=bert", "login=******** (changed)", 'hashed: "******** (changed)"'} <= {*added_lines(result)}
    # The value has left the vault, and only the record remembers that it was in it.
    assert leaks(app(values={"db": {"user": "anna", "word": "public"}}, check=True, **shown), OLD) == []
    app.patch("configmap", "spelt", {"data": {"url": "edited"}})
    drifted = app(values={"db": {"user": "anna", "word": OLD}}, **declared, **shown)
    assert (drifted["changed"], "url: " in text_of(drifted), leaks(drifted, OLD)) == (False, True, [])


def test_a_chart_that_refuses_stand_ins_has_all_its_values_masked(any_app):
    any_app.add(spelt=SPELLINGS, guard='{{ if not (hasPrefix "it" .Values.db.word) }}{{ fail "no" }}{{ end }}')
    options = {"values": {"db": {"user": "anna", "word": OLD}}, "secret_keys": ["db.word"], "diff_detail": "full"}
    result = any_app(**options, check=True, diff=True)
    assert (leaks(result, OLD), "every value in its diff is masked" in warnings(result)) == ([], True)


@pytest.mark.matrix_only(helm=3)
def test_no_error_quotes_a_secret(app):
    app.add(job=JOB)
    app(values={"db": {"word": OLD}}, secret_keys=["db.word"])
    for validation in (True, False):
        refused = app(values={"db": {"word": NEW}}, secret_keys=["db.word"], server_validation=validation, fails=True)
        assert ("immutable" in refused["msg"], leaks(refused, OLD, NEW)) == (True, [])
    app.add(job="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: {{ .Values.word }}\n")
    refused = app(values={"word": "*horse-battery!staple"}, secret_values=["*horse-battery!staple"], fails=True)
    assert ("does not render" in refused["msg"], "horse" in refused["msg"]) == (True, False)
    refused = app(values={"word": "*horse-battery"}, secret_values=["*horse-battery"], fails=True)
    assert "unknown anchor '********'" in refused["msg"]


@pytest.mark.helm(3)
def test_a_failed_patch_does_not_print_a_key_that_someone_added(any_app):
    any_app.add(secret="apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: {{ .Values.text }}}\n")
    any_app(values={"text": "YQ=="})
    any_app.patch("secret", "a", {"stringData": {"theirs": "horse-battery"}})
    message = any_app(values={"text": "not-base64!"}, server_validation=False, fails=True)["msg"]
    assert ("illegal base64" in message, "aG9yc2UtYmF0" in message, "theirs" in message) == (True, False, False)


def test_a_secret_stays_hidden_when_only_the_chart_moves_it(any_app):
    template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  %s\n"
    options = {"values": {"word": OLD}, "secret_keys": ["word"]}
    any_app.add(settings=template % "a: {{ b32enc .Values.word }}\n  b: {{ sha256sum .Values.word }}")
    any_app(**options)
    any_app.add(settings=template % "c: login/{{ b32enc .Values.word }}/home")
    result = any_app(**options, check=True, diff=True)
    assert ("c: " in text_of(result), leaks(result, OLD)) == (True, [])


def test_an_uninstall_shows_no_default_that_secret_keys_names(any_app):
    any_app.make_chart({"values.yaml": f"db: {{user: anna, word: {json.dumps(OLD)}}}", "templates/a.yaml": SPELLINGS})
    any_app(secret_keys=["db.word"])
    result = any_app(secret_keys=["db.word"], state="absent", check=True, diff=True, diff_detail="full")
    assert ("shouted" in json.dumps(result["diff"]), leaks(result, OLD)) == (True, [])


def test_a_compact_plan_shows_the_charts_tests_only_if_they_will_run(any_app):
    any_app.add(check=hook("test"))
    for options, shown in (({}, False), ({"test": True}, True), ({"diff_detail": "full"}, True)):
        assert ("(test hook)" in json.dumps(any_app(check=True, diff=True, **options)["diff"])) == shown


def test_a_hook_that_runs_only_later_is_in_the_plan(any_app):
    any_app.add(later=hook("pre-delete") + "data: {does: {{ .Values.does }}}\n")
    assert "/pre-delete (pre-delete hook)" in text_of(any_app(values={"does": "backup"}, diff=True))
    assert "does: wipe  # values" in added_lines(any_app(values={"does": "wipe"}, check=True, diff=True))


def test_forced_upgrade_shows_the_keys_that_it_takes_from_a_secret(any_app):
    app = any_app
    app.add(
        refused=REFUSED,
        secret=SECRET.replace("stringData: {", "stringData: { {{ if .Values.refuse }}old: c, {{ end }}"),
    )
    app(values={"refuse": "post-install"}, fails=True)
    diffs = app(force=True, diff=True, diff_detail="full")["diff"]
    (shown,) = (each for each in diffs if each.get("after_header", "").startswith("Secret"))
    assert ("old:" in shown["before"], "old:" in shown["after"]) == (True, False)
    assert "old" not in app.get("secret", "app")["data"]
