"""release_info, release_rollback and the playbook status."""

import json
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import release_info, release_rollback
from tests.support.releases import DEPLOYMENT, HOLD, REFUSED, SECRET, SETTINGS, VOLUMES, deleted, warnings, when

EXTRA = when(".Values.extra", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n")
NOTES = "Log in with {{ .Values.password }} or {{ .Values.pin | toString | b32enc | trunc 8 }} at {{ .Release.Name }}."


def roll_back(app, revision, check=False, fails=False, **options):
    arguments = {"name": "app", "namespace": app.namespace, "revision": revision, **options}
    return app.module("release_rollback", arguments, check=check, diff=True, fails=fails)


def info(app, **options):
    return app.module("release_info", {"namespace": app.namespace, **options})["releases"]


@pytest.mark.matrix_only(helm=4)
def test_a_rollback_is_previewed_keeps_data_is_idempotent_and_is_not_undone_in_silence(app):
    app.add(volumes=VOLUMES, extra=EXTRA, secret=when(".Values.extra", SECRET))
    second = {"extra": True, "volumes": ["data"], "password": "second-word"}
    app(values={"password": "first-word"})
    app(values=second)
    kept = [app.uid("pvc", "data"), app.uid("secret", "app")]

    preview = roll_back(app, 1, check=True)
    assert (preview["changed"], deleted(preview), len(app.history())) == (True, ["ConfigMap extra"], 2)
    assert "ConfigMap" in json.dumps(preview["diff"])
    assert not re.search("(first|second)-word", json.dumps(preview))

    result = roll_back(app, 1)
    assert (result["action"], result["revision"], deleted(result)) == ("rollback", 3, ["ConfigMap extra"])
    assert (app.seen(), app.get("configmap", "extra")) == ({"password": "first-word"}, None)
    assert [app.uid("pvc", "data"), app.uid("secret", "app")] == kept
    assert "/data is not deleted, since it may hold data" in warnings(result)
    assert (roll_back(app, 1)["changed"], len(app.history())) == (False, 3)

    assert "undoes someone's rollback to revision 1" in warnings(app(values=second, check=True))
    roll_back(app, 2)
    assert (app.seen(), app.uid("pvc", "data")) == (second, kept[0])


@pytest.mark.matrix_only(helm=3)
def test_a_rollback_over_a_revision_that_never_arrived_removes_fields_but_no_secret_key(app):
    secret = SECRET.replace("stringData: {", "stringData: { {{ if .Values.env }}key: k, {{ end }}")
    app.add(web=DEPLOYMENT, secret=secret, refused=REFUSED)
    app()
    app(values={"env": {"NEW": "on"}})
    roll_back(app, 1)
    assert app.get("secret", "app")["data"].keys() == {"key", "word"}
    roll_back(app, 2)
    app(values={"refuse": "pre-upgrade"}, fails=True)
    diffs = roll_back(app, 1)["diff"]
    assert [each["name"] for each in app.container()["env"]] == ["EMPTY"]
    assert any("NEW" in each["before"] for each in diffs if each.get("before_header", "").startswith("Deployment"))


@pytest.mark.helm(4)
def test_a_rollback_tells_of_edits_that_it_overwrites_or_leaves(any_app):
    any_app.add(secret=when(".Values.extra", SECRET))
    any_app()
    any_app(values={"extra": True})
    assert len(roll_back(any_app, 1)["warnings"]) == 1
    any_app.patch("secret", "app", {"stringData": {"word": "rotated"}})
    assert "overwrites those edits" in warnings(roll_back(any_app, 2, check=True))
    any_app.patch("configmap", "app", {"data": {"values": "mine"}})
    again = roll_back(any_app, 1)
    assert (again["changed"], [each["fields"] for each in again["drift"]]) == (False, [["data.values"]])


@pytest.mark.helm(3)
@pytest.mark.matrix_only(helm=3)
def test_a_rollback_that_cannot_be_made_is_refused_before_any_write(any_app):
    assert "is not installed" in roll_back(any_app, 1, fails=True)["msg"]
    any_app.add(extra=EXTRA)
    any_app(values={"extra": True})
    any_app()
    any_app(name="other", values={"extra": True})
    assert "has no revision 9. Choose from: 1, 2." in roll_back(any_app, 9, fails=True)["msg"]
    assert "Name the revision itself" in roll_back(any_app, 0, fails=True)["msg"]
    assert f"now belongs to release {any_app.namespace}/other" in roll_back(any_app, 1, fails=True)["msg"]
    assert any_app.history() == ["superseded", "deployed"]


@pytest.mark.helm(4)
def test_a_rollback_waits_for_the_lock_and_then_starts_from_what_it_finds(any_app):
    any_app.add(hold=HOLD)
    any_app(values={"a": 1})
    upgrade = any_app.start(values={"a": 2, "hold": "pre-upgrade"})
    any_app.await_hold()
    rollback = any_app.module.start("release_rollback", {"name": "app", "namespace": any_app.namespace, "revision": 1})
    any_app.finish_job()
    assert [any_app.module.finish(each)["revision"] for each in (upgrade, rollback)] == [2, 3]
    assert any_app.seen() == {"a": 1}


@pytest.mark.helm(4)
@pytest.mark.matrix_only(helm=4)
def test_only_a_rollback_that_someone_asked_for_is_warned_of(any_app):
    any_app(values={"a": 1})
    any_app(values={"a": 2}, wait_for=[{"kind": "Secret", "name": "never"}], timeout=2, atomic=True, fails=True)
    assert "rollback" not in warnings(any_app(values={"a": 3}))
    any_app.helm("rollback", "app", "1")
    assert "undoes someone's rollback" in warnings(any_app(values={"a": 3}))


@pytest.mark.helm(3)
def test_a_release_is_reported_with_its_secrets_masked(any_app):
    any_app.make_chart({"templates/NOTES.txt": NOTES, "templates/web.yaml": DEPLOYMENT}, appVersion="2.5")
    values = {"password": "pear-tree", "pin": "plum-tree", "size": 2}
    any_app()
    result = any_app(values=values, secret_keys=["pin"])
    any_app.kubectl("scale", "deployment/app", "--replicas=4")
    any_app.helm("install", "plain", any_app.chart)

    ours, plain = info(any_app)
    for each in (result, ours):
        assert (each["chart"], each["chart_version"], each["app_version"]) == ("app", "1.0.0", "2.5")
        assert (each["notes"], each["health"]) == ("Log in with ******** or ******** at app.", "progressing")
    assert ours["values"] == {"password": "********", "pin": "********", "size": 2}
    assert [(each["revision"], each["status"]) for each in ours["history"]] == [(1, "superseded"), (2, "deployed")]
    assert [(each["kind"], each["fields"]) for each in ours["drift"]] == [("Deployment", ["spec.replicas"])]
    assert [(each["name"], each["reason"]) for each in plain["unhealthy"]] == [("plain", "0 of 1 ready")]
    (shown,) = info(any_app, name="app", show_secrets=True)
    assert shown["release_values"] == shown["values"] == values
    assert info(any_app, name="missing") == []
    assert any_app.namespace in [each["namespace"] for each in info(any_app, namespace=None, name="plain")]


@pytest.mark.helm(4)
def test_status_prints_one_table_for_all_hosts_and_fails_for_one_that_it_cannot_read(any_app, playbook, closed_port):
    any_app.add(web=DEPLOYMENT)
    any_app()
    any_app.kubectl("delete", "configmap", "app")
    hosts = {"east": {}, "west": {"app_helm_release_name": "later"}, "down": {"app_kube_context": "missing"}}
    hosts["far"] = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": closed_port}
    shared = {"ansible_connection": "local", "app_name": "app", "app_kubernetes_namespace": any_app.namespace}
    run = playbook(
        "chartlayers.helm.status", inventory={"infrastructure": {"hosts": hosts, "vars": shared}}, fails=True
    )
    rows = [line.split() for line in run.output[run.output.index("HOST ") :].splitlines()[1:4]]
    assert rows == [
        ["east", f"{any_app.namespace}/app", "app", "1.0.0", "-", "1", "deployed", "progressing", "1"],
        ["west", f"{any_app.namespace}/later", "-", "-", "-", "absent", "-", "-"],
        ["down", "-", "-", "-", "-", "unknown", "-", "-"],
    ]
    assert "east: ConfigMap app of app was deleted" in run.output
    assert re.search("^far: .*Connection refused", run.output, re.MULTILINE)
    assert "The status of down, far could not be read" in run.output


@pytest.mark.helm(3)
def test_the_modules_examples(any_app, playbook):
    any_app.make_chart({"templates/settings.yaml": SETTINGS}, name="charts/shop")
    (any_app.chart.parent / "charts/shop/Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    tasks = yaml.safe_load(release_rollback.EXAMPLES + release_info.EXAMPLES)
    run = playbook(tasks, extra_vars={"shop_namespace": any_app.namespace})
    assert (any_app.seen("shop"), run.result("debug")["msg"]) in (({"replicas": 1}, []), ({"replicas": "1"}, []))
