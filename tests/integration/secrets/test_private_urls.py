"""The login or token of a values file's URL reaches the server, and no result or fact."""

import json

import pytest

from tests.support.sites import write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


@pytest.mark.parametrize("stack", [False, True], ids=["release", "stack"])
def test_no_result_of_the_role_holds_a_token(site, vault, chart_repository, tmp_path, stack):
    server = chart_repository(auth=True)
    write(server.folder / "t0ken-path" / "own.yaml", "a: remote\n")
    write(server.folder / "shared.yaml", "global: {b: remote}\n")
    write(tmp_path / "group_vars/all.yml", f"folder: {vault.inline('t0ken-path')}")
    url = server.url.replace("//", "//deployer:open%2C%20s3same@")
    own, shared = f"{url}/{{{{ folder }}}}/own.yaml", f"{url}/shared.yaml?token=t0ken-query"
    site.chart({})
    site.variables["helm_override_files"] = [shared] if stack else [shared, own]
    if stack:
        site.variables["app_releases"] = [{"name": "app", "override_files": [own]}]
    run = site(vault.option, diff=True)
    assert site.seen() == {"app": {"a": "remote", "global": {"b": "remote"}}}
    assert "/shared.yaml?token=t0ken-query" in server.requests
    recorded = run.output + json.dumps(run.results)
    assert [each for each in ("t0ken", "s3same", "censored") if each in recorded] == []
    assert run.result("override_list")["shown"][0] == f"{server.url}/shared.yaml"


def test_the_list_serves_other_tasks_of_the_same_playbook_only(
    playbook, module, make_chart, chart_repository, vault, tmp_path
):
    server, chart = chart_repository(), make_chart({})
    write(server.folder / "remote.yaml", "a: remote\n")
    write(tmp_path / "group_vars/all.yml", f"word: {vault.inline('correct-horse')}")
    options = {"chart": chart, "override_files": "{{ listed.files }}"}
    tasks = [
        {"chartlayers.helm.override_list": {"files": [f"{server.url}/remote.yaml?t0ken"]}, "register": "listed"},
        {"chartlayers.helm.values_info": {**options, "values": {"b": "{{ word }}"}}},
        {"chartlayers.helm.images_info": options},
    ]
    run = playbook(tasks, vault.option)
    assert run.result("values_info")["final_values"] == {"a": "remote", "b": "********"}
    assert (server.requests, "t0ken" in json.dumps(run.results)) == (["/remote.yaml?t0ken"] * 2, False)
    later = module("values_info", {"chart": chart, "override_files": run.result("override_list")["files"]}, fails=True)
    assert "Run override_list in the same playbook" in later["msg"]
