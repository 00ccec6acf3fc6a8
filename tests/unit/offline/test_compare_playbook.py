"""The playbook `compare`. The page on checking an inventory runs it on examples/platform."""

import hashlib
import json

import pytest

from tests.support.sites import failures, write

pytestmark = pytest.mark.helm(3)


def test_releases_versions_options_and_values_are_compared_but_no_secret_shows(
    any_helm, playbook, tmp_path, closed_port
):
    for version in ("1.0.0", "2.0.0"):
        write(tmp_path / f"charts/{version}/Chart.yaml", f"{{apiVersion: v2, name: app, version: {version}}}")
        write(tmp_path / f"charts/{version}/values.yaml", "size: 1\n")
        secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {conn: '{{ .Values.conn }}'}}"
        write(tmp_path / f"charts/{version}/templates/secret.yaml", secret)

    def host(password, **releases):
        values = {"password": password, "conn": f"db/{password[:5]}", "env": [{"name": "A", "value": "same"}]}
        return {"override": {"web": values}, **releases}

    hosts = {
        "one": host("first-secret"),
        "two": host("first-secret", app_releases__own={"web": {"version": "2.0.0", "wait": True}}),
        "three": host("other-secret", app_releases__own={"db": {"enabled": False}, "web": {"values": {"size": 3}}}),
        "broken": host("x", app_releases__own={"web": {"version": "9.0.0"}}),
    }
    variables = {
        "ansible_host": "127.0.0.1",
        "ansible_port": closed_port,
        "app_name": "shop",
        "app_helm_options": {
            "patches": [{"target": {"kind": "Secret"}, "patch": {"type": "{{ inventory_hostname }}"}}]
        },
        "app_helm_charts_install_directory": tmp_path / "charts",
        "app_releases": [{"name": name, "chart": "app", "version": "1.0.0"} for name in ("db", "web")],
    }
    run = playbook(
        "chartlayers.helm.compare", inventory={"infrastructure": {"hosts": hosts, "vars": variables}}, fails=True
    )
    assert failures(run).keys() == {"broken"}
    found = {
        (each["release"], each["kind"], each["key"]): [x and (x["value"], x["variant"]) for x in each["hosts"].values()]
        for each in run.result("Show what differs")["differences"]
    }
    assert found == {
        ("db", "release", ""): [(True, 1), (True, 1), (False, 2)],
        ("web", "chart", ""): [("app-1.0.0", 1), ("app-2.0.0", 2), ("app-1.0.0", 1)],
        ("web", "option", "version"): [("1.0.0", 1), ("2.0.0", 2), ("1.0.0", 1)],
        ("web", "option", "wait"): [None, (True, 1), None],
        ("web", "option", "patches.0"): [("********", 1), ("********", 2), ("********", 3)],
        ("db", "option", "patches.0"): [("********", 1), ("********", 2)],
        ("web", "value", "conn"): [("********", 1), ("********", 1), ("********", 2)],
        ("web", "value", "password"): [("********", 1), ("********", 1), ("********", 2)],
        ("web", "value", "size"): [(1, 1), (1, 1), (3, 2)],
    }
    assert "app-2.0.0 (app_releases__own)" in run.output
    assert "3 (app_releases__own)" in run.output
    assert "-secret" not in run.output + str(run.results)


def test_a_locked_host_is_rendered_and_compared_with_its_locked_version(
    any_helm, playbook, make_chart, chart_repository, tmp_path
):
    repository = chart_repository()
    for version in ("1.0.0", "1.1.0"):
        repository.publish(make_chart({}, version=version))
    digest = hashlib.sha256((repository.folder / "app-1.0.0.tgz").read_bytes()).hexdigest()
    pin = {"chart": f"{repository.url}/app", "version": "1.0.0", "digest": f"sha256:{digest}"}
    lock = {"kind": "chartlayers.helm lock", "format": 1, "applications": {"app": {"app": pin}}}
    write(tmp_path / "locks/locked.yml", json.dumps(lock))
    variables = {"app_name": "app", "helm_repository_url": repository.url, "app_data_path": tmp_path / "data"}
    run = playbook(
        [{"import_playbook": f"chartlayers.helm.{name}"} for name in ("render", "compare")],
        inventory={"infrastructure": {"hosts": {"locked": {}, "open": {}}, "vars": variables}},
    )
    assert "# Chart app-1.0.0," in (tmp_path / "rendered/locked/app/app.yaml").read_text()
    assert "app chart app-1.0.0 (lock) app-1.1.0 (Chart.yaml)" in " ".join(run.output.split())
