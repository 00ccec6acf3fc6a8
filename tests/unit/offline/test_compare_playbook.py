"""The playbook `compare`. The page on checking an inventory runs it on examples/platform."""

import pytest

from tests.support.sites import failures, write

pytestmark = pytest.mark.helm(3)


def test_releases_versions_options_and_values_are_compared_but_no_secret_shows(
    any_helm, playbook, tmp_path, closed_port
):
    for version in ("1.0.0", "2.0.0"):
        write(tmp_path / f"charts/{version}/Chart.yaml", f"{{apiVersion: v2, name: app, version: {version}}}")
        write(tmp_path / f"charts/{version}/values.yaml", "size: 1\n")

    def host(password, **releases):
        return {"override": {"web": {"password": password, "env": [{"name": "A", "value": "same"}]}}, **releases}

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
        ("web", "value", "password"): [("********", 1), ("********", 1), ("********", 2)],
        ("web", "value", "size"): [(1, 1), (1, 1), (3, 2)],
    }
    assert "app-2.0.0 (app_releases__own)" in run.output
    assert "-secret" not in run.output + str(run.results)
