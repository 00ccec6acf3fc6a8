"""--check --diff shows the run that would follow, and leaves nothing."""

import json
from pathlib import Path

import yaml

from tests.support.releases import DEPLOYMENT, SECRET, VOLUMES, hook

JOB_BY_REVISION = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: r{{ .Release.Revision }}}\n"


def sides(result):
    """The two versions of each object, by kind and name."""
    pairs = ((yaml.safe_load(each["before"]), yaml.safe_load(each["after"])) for each in result["diff"][1:])
    return {((old or new)["kind"], (old or new)["metadata"]["name"]): (old, new) for old, new in pairs}


def test_preview_of_a_first_install_leaves_nothing(app, environment):
    app.add(hook=hook("pre-install"), later=hook("pre-upgrade"))
    result = app(check=True, diff=True, diff_detail="full")
    assert (result["changed"], result["action"], result["status"]) == (True, "install", "absent")
    assert {name: old for name, (old, _) in sides(result).items()} == {
        ("ConfigMap", "app"): None,
        ("ConfigMap", "pre-install"): None,
        ("ConfigMap", "pre-upgrade"): None,
    }
    assert app.cluster.get("namespace", app.namespace) is None
    assert [path for name in ("HOME", "TMPDIR") for path in Path(environment[name]).rglob("*") if path.is_file()] == []


def test_preview_of_an_upgrade_is_what_the_upgrade_does(app):
    app.add(settings="", deployment=DEPLOYMENT, volumes=VOLUMES, numbered=JOB_BY_REVISION)
    app(values={"volumes": ["kept", "old"]})
    app.kubectl("scale", "deployment", "app", "--replicas=7")
    values = {"volumes": ["kept", "new"], "image": "web:2"}
    options = {"values": values, "diff": True, "diff_detail": "full", "allow_deletes": ["PersistentVolumeClaim/old"]}
    preview = app(**options, check=True)
    assert app.history() == ["deployed"]
    changes = sides(preview)
    assert {name: (bool(old), bool(new)) for name, (old, new) in changes.items()} == {
        ("Deployment", "app"): (True, True),
        ("PersistentVolumeClaim", "old"): (True, False),
        ("PersistentVolumeClaim", "new"): (False, True),
        ("ConfigMap", "r1"): (True, False),
        ("ConfigMap", "r2"): (False, True),
    }
    assert [side["spec"]["replicas"] for side in changes["Deployment", "app"]] == [7, 1]

    assert app(**options)["diff"] == preview["diff"]
    assert (app.get("deployment", "app")["spec"]["replicas"], app.container()["image"]) == (1, "web:2")
    assert app.get("configmap", "r2")
    assert app(values=values, check=True, diff=True, diff_detail="full")["diff"] == []
    assert all(new is None for _, new in sides(app(state="absent", check=True, diff=True, diff_detail="full")).values())


def test_secrets_are_masked_but_shown_as_changed(app):
    app.add(secret=SECRET, deployment=DEPLOYMENT)
    app(values={"password": "old-horse", "env": {"DB_TOKEN": "old-token", "URL": "db://me:old-battery@db"}})
    new = {"password": "new-horse", "env": {"DB_TOKEN": "new-token", "URL": "db://me:new-battery@db"}}
    result = app(values=new, check=True, diff=True, diff_detail="full")
    assert [side["data"] for side in sides(result)["Secret", "app"]] == [
        {"word": "********"},
        {"word": "******** (changed)"},
    ]
    assert sides(result)["ConfigMap", "app"][1]["data"]["values"].endswith("(changed)")
    for word in ("horse", "-token", "battery", "aG9yc2"):
        assert word not in json.dumps(result)


def test_errors_do_not_quote_secrets(app):
    app.add(extra='{{ fail (printf "weak: %s %s" .Values.db.password (b64enc .Values.db.password)) }}')
    assert "weak: ******** ********" in app(values={"db": {"password": "correct-horse"}}, fails=True)["msg"]
    app.add(extra="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x, labels: {a: {{ .Values.token }} }}\n")
    refused = app(values={"token": "not a label"}, fails=True)
    assert "Invalid value" in refused["msg"]
    assert "not a label" not in json.dumps(refused)
