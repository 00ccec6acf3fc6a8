"""`ok` means that nothing needed doing, and `changed` that it was done."""

import json
import shutil

import pytest

from tests.support.releases import DEPLOYMENT, SECRET, crd, hook

pytestmark = pytest.mark.helm(4)

OLD_TEMPLATE = "# {{ .Release.Time.Seconds }}\n"
RANDOM = """apiVersion: v1
kind: Secret
metadata: {name: random}
stringData:
  token: {{ randAlphaNum 12 }}
  found: {{ lookup "v1" "ConfigMap" .Release.Namespace "app" | empty | quote }}
"""


def test_release_is_installed_left_alone_upgraded_and_uninstalled(app, tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text("a: 1\nb: {c: 2, d: 3}\n")
    first = app(override_files=[site], values={"b": {"c": 4}}, set_values=[{"value": "e=5"}])
    assert (first["changed"], first["action"], first["revision"], first["status"]) == (True, "install", 1, "deployed")
    assert first["override_files"] == [str(site)]
    assert app.seen() == {"a": 1, "b": {"c": 4, "d": 3}, "e": 5}

    again = app(override_files=[site], values={"b": {"c": 4}}, set_values=[{"value": "e=5"}])
    assert (again["changed"], again["action"], again["revision"], again["reasons"]) == (False, "none", 1, [])

    bare = app()
    assert (bare["action"], bare["reasons"], app.seen()) == ("upgrade", ["the values changed"], {})
    assert app.history() == ["superseded", "deployed"]

    gone = app(state="absent", chart=None)
    assert (gone["changed"], gone["action"], gone["status"]) == (True, "uninstall", "absent")
    assert (app.get("configmap", "app"), app.history(), app.get("leases")["items"]) == (None, [], [])
    assert not app(state="absent")["changed"]


@pytest.mark.matrix_only(helm=3)
def test_edits_that_change_nothing_make_no_revision(app, tmp_path):
    app.add(random=RANDOM)
    site = tmp_path / "site.yaml"
    site.write_text("a: 1\nb: 2\n")
    app(override_files=[site])
    site.write_bytes(b"\xef\xbb\xbf# a comment\r\nb: 2\r\n\r\na: 1\r\n")
    assert not app(override_files=[site], wait=True, timeout=20, history_max=3)["changed"]

    elsewhere = tmp_path / """moved, "quoted" $HOME é"""
    shutil.copytree(app.chart, elsewhere / "chart")
    shutil.copy(site, elsewhere)
    assert not app(chart=elsewhere / "chart", override_files=[elsewhere / "site.yaml"])["changed"]
    app.real_helm.run("package", app.chart, "--destination", tmp_path)
    assert not app(chart=tmp_path / "app-1.0.0.tgz", override_files=[site])["changed"]
    assert app.history() == ["deployed"]

    (elsewhere / "site.yaml").write_text("a: 3\n")
    app(chart=elsewhere / "chart", override_files=[elsewhere / "site.yaml"])
    assert app.seen() == {"a": 3}


@pytest.mark.matrix_only(helm=4)
def test_any_changed_input_is_deployed_with_its_reason(app):
    sub = {"charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n", "charts/sub/values.yaml": "n: 1\n"}
    app.make_chart(sub)
    app()
    app.add(secret=SECRET)
    assert app()["reasons"] == ["the chart changed"]
    assert app.get("secret", "app")
    app.make_chart({"charts/sub/values.yaml": "size: 2\n"})
    assert (app()["reasons"], app.seen()["sub"]["size"]) == (["the chart changed"], 2)
    assert app(disable_hooks=True)["reasons"] == ["the options changed"]


@pytest.mark.matrix_only(helm=3)
def test_number_moved_from_values_to_set_is_a_change(app):
    app.add(deployment=DEPLOYMENT)
    app(values={"env": {"COUNT": 10000000}})
    assert app.container()["env"][1]["value"] == "1e+07"
    assert app(extra_args=["--set", "env.COUNT=10000000"])["changed"]
    assert app.container()["env"][1]["value"] == "10000000"


@pytest.mark.parametrize("by_hand", [("upgrade", "--set", "a=9"), ("rollback", "1")], ids=lambda words: words[0])
@pytest.mark.matrix_only(helm=4)
def test_upgrade_or_rollback_by_hand_is_undone(app, by_hand):
    app(values={"a": 1})
    app(values={"a": 2})
    app.helm(by_hand[0], "app", *([app.chart] if by_hand[0] == "upgrade" else []), *by_hand[1:])
    result = app(values={"a": 2})
    assert (result["revision"], app.seen()) == (4, {"a": 2})
    assert "revision 3 came from a rollback or from an upgrade by hand" in result["reasons"]


@pytest.mark.matrix_only(helm=4)
def test_failed_release_is_deployed_again(app):
    app.add(deployment=DEPLOYMENT)
    app()
    failed = app(values={"a": 1}, wait=True, timeout=1, fails=True)
    assert (failed["changed"], failed["status"]) == (True, "failed")
    assert app(values={"a": 1})["reasons"] == ["revision 2 is failed"]


@pytest.mark.matrix_only(helm=3)
def test_equal_release_of_plain_helm_is_adopted_without_a_revision(app):
    facts = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'r{{ .Release.Revision }}-{{ .Release.IsUpgrade }}'}\n"
    app.add(deployment=DEPLOYMENT, facts=facts, hook=hook("post-install"))
    app.helm("install", "app", app.chart, "--create-namespace")
    app.helm("upgrade", "app", app.chart, "--set", "replicas=2")
    before = app.get("secrets")["items"]
    assert not app(values={"replicas": 2}, check=True)["changed"]
    assert app.get("secrets")["items"] == before
    assert not app(values={"replicas": 2})["changed"]
    assert not app(values={"replicas": 2}, binary_path=shutil.which("false"))["changed"], "now no Helm is needed"
    assert app.history() == ["superseded", "deployed"]


@pytest.mark.matrix_only(helm=4)
def test_different_release_of_plain_helm_is_upgraded(app):
    app.helm("install", "app", app.chart, "--create-namespace", "--set", "a=1")
    assert "values differ" in app(check=True)["reasons"][0]
    app.add(secret=SECRET)
    assert "objects differ" in app(values={"a": 1})["reasons"][0]
    assert app.get("secret", "app")


def test_record_has_a_format_and_no_secret(any_app):
    any_app(values={"password": "correct-horse"})
    metadata = any_app.get("secret", "sh.helm.release.v1.app.v1")["metadata"]
    assert metadata["labels"]["chartlayers.helm/format"] == "1"
    assert "correct-horse" not in json.dumps(metadata)


@pytest.mark.matrix_only(helm=3)
def test_release_uninstalled_with_its_history_is_installed_again(app):
    app.add(hook=hook("pre-install"))
    app()
    assert app(state="absent", purge=False)["status"] == "uninstalled"
    assert not app(state="absent", purge=False)["changed"]
    app.kubectl("delete", "configmap", "pre-install")
    assert (app()["action"], app.history()) == ("install", ["superseded", "deployed"])
    assert app.get("configmap", "pre-install")
    assert not app()["changed"]


@pytest.mark.matrix_only(helm=3)
def test_namespace_that_the_chart_declares_outlives_the_release(app):
    app.add(namespace="apiVersion: v1\nkind: Namespace\nmetadata: {name: {{ .Release.Namespace }}}\n")
    app()
    app(values={"a": 1})
    app(state="absent")
    assert app.cluster.get("namespace", app.namespace)["status"]["phase"] == "Active"


@pytest.mark.matrix_only(helm=3)
def test_newline_that_saves_a_last_line_from_helm_4_is_deployed(app, tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text("first: 1\nlast: ".ljust(9 + 4096, "x"))
    app(override_files=[site])
    site.write_text(site.read_text() + "\n")
    app(override_files=[site])
    assert app.seen().keys() == {"first", "last"}


@pytest.mark.matrix_only(helm=4)
def test_post_renderer_shapes_the_preview_and_the_release_once(app, tmp_path):
    plugin = tmp_path / "plugins" / "rename"
    plugin.mkdir(parents=True)
    program = plugin / "run"
    program.write_text("#!/bin/sh\nsed s/before/before-x/\n")
    program.chmod(0o755)
    facts = {"apiVersion": "v1", "type": "postrenderer/v1", "name": "rename", "version": "1.0.0"}
    runtime = {"runtime": "subprocess", "runtimeConfig": {"platformCommand": [{"command": str(program)}]}}
    (plugin / "plugin.yaml").write_text(json.dumps({**facts, **runtime}))
    helm_4 = app.real_helm.major == 4
    options = {"post_renderer": "rename", "env": {"HELM_PLUGINS": plugin.parent}} if helm_4 else {}
    options = {"post_renderer": program, "values": {"a": "before"}, **options}
    app.add(crd=crd(app.group))
    assert "before-x" in "".join(
        each.get("after", "") for each in app(**options, check=True, diff=True, diff_detail="full")["diff"]
    )
    app(**options)
    assert app.seen() == {"a": "before-x"}
    program.write_text("#!/bin/sh\nsed s/before/edited/\n")
    assert (app(**options)["changed"], app.seen()) == (True, {"a": "edited"})


def test_uninstall_of_a_split_umbrella_needs_no_chart_and_spares_a_neighbour(any_app):
    sub = {"charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n", "charts/db/templates/a.yaml": SECRET}
    any_app.helm("install", "app-other", any_app.chart, "--create-namespace")
    any_app.make_chart(sub)
    any_app(split=True)
    result = any_app(state="absent", keep_layout=True, chart="gone")
    assert [any_app.history(name) for name in ("app", "app-db", "app-other")] == [[], [], ["deployed"]]
    assert "app-other. They stay" in "".join(result["warnings"])


@pytest.mark.helm(3)
def test_adoption_needs_no_revision_for_a_block_scalar_in_a_hook_or_a_source_line_in_crds(any_app):
    app = any_app
    app.add(hook=hook("post-install") + "data:\n  script: |\n    echo done\n")
    app.make_chart({"crds/widgets.yaml": f"---\n# Source: other/templates/crd.yaml\n{crd(app.group)}"})
    app.helm("install", "app", app.chart, "--create-namespace")
    assert (app()["changed"], app.history()) == (False, ["deployed"])


@pytest.mark.matrix_only(helm=3)
def test_notes_survive_a_crd_that_comes_from_a_file(app):
    files = {"widgets.yaml": crd(app.group), "templates/NOTES.txt": "Read me, {{ .Release.Name }}."}
    app.make_chart({**files, "templates/crd.yaml": '{{ .Files.Get "widgets.yaml" }}'})
    app()
    assert "Read me, app." in app.helm("get", "notes", "app").stdout


@pytest.mark.helm(3)
def test_convert_legacy_is_suggested_only_if_it_would_help(any_app):
    any_app.add(old=OLD_TEMPLATE)
    assert "convert_legacy" in any_app(fails=True)["msg"]
    any_app.add(old="{{ if false }}" + OLD_TEMPLATE + '{{ end }}{{ required "Set masterPassword" .Values.a }}')
    message = any_app(fails=True)["msg"]
    assert ("Set masterPassword" in message, "convert_legacy" in message) == (True, False)


@pytest.mark.matrix_only(helm=3)
def test_an_exponent_that_reaches_an_object_is_a_finding_and_a_false_finding_can_be_waived(app):
    data = (
        "{a: {{ quote .Values.maxBytes }}, b: {{ int .Values.fine | quote }}, c: {{ toString .Values.exec | quote }}}"
    )
    app.add(settings=f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app}}\ndata: {data}\n")
    app.make_chart({"values.yaml": "maxBytes: 1\nfine: 1\nexec: true\n"})
    options = {"values": {"maxBytes": 1_500_000, "fine": 2_000_000, "exec": "false"}, "strict_values": True}
    assert "Choose from: unknown_key" in app(ignore_findings=[{"kind": "unknown"}], fails=True)["msg"]
    waived = [{"kind": "quoted_boolean", "key": "exec"}]
    assert "exec: This is a string" in app(**options, fails=True)["msg"]
    message = app(**options, ignore_findings=waived, fails=True)["msg"]
    assert ("maxBytes: This is read as a number" in message, "fine" in message) == (True, False)
    explained = app.module("values_info", {"chart": app.chart, "values": options["values"], "ignore_findings": waived})
    assert [(each["kind"], each["key"]) for each in explained["findings"]] == [("number_spelling", "maxBytes")]
    assert app(**options, ignore_findings=[*waived, {"key": "max*"}])["findings"] == []
