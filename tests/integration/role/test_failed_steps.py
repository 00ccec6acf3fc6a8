"""Once a step of the role has failed, nothing is deployed, whatever the caller ignores."""

import json

import pytest

from tests.support.sites import APPLICATION, write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)

AFTER = {"name": "After", "debug": {"msg": "{{ app_helm_result is failed }}"}}
MISSING = {"helm_override_files": ["/nowhere/site.yaml"]}


def own_role(folder, name, *tasks):
    write(folder / f"roles/{name}/tasks/main.yml", json.dumps(tasks))


def play(**keywords):
    return {"hosts": "all", "gather_facts": False, **keywords}


def hosts_at(run, task):
    return {each["host"]: str(each["msg"]) for each in run.results if each["task"] == task}


@pytest.mark.matrix_only(helm=4)
def test_no_step_runs_after_a_failed_one_and_the_play_goes_on(helm, site, tmp_path):
    own_role(tmp_path, "broken", {"fail": {}}, {"name": "Too late", "debug": {}})
    own_role(tmp_path, "post", {"name": "Post", "debug": {}})
    site.variables.update(app_helm_release_name="{{ inventory_hostname }}", application_post_install_role="post")
    hosts = {
        "variables": {"app_skip_helm_override": "perhaps"},
        "upload": {"app_helm_charts_install_directory": "nowhere", "app_helm_chart": site.charts / "app"},
        "pre-install": {"application_pre_install_role": "broken"},
        "own-override": {"app_helm_override_role": "broken"},
        "generated": {"override": {"a": "{{ nowhere }}"}},
        "list": MISSING,
        "stack": {**MISSING, "app_releases": [{"name": "stacked", "chart": "app"}]},
        "deployment": {"app_helm_options": {"timeout": "soon"}},
        "sound": {},
    }
    for host in ("own-override", "generated"):
        write(site.data / f"hosts/{host}/override.yaml", "left: by an earlier run\n")

    run = site(plays=[play(ignore_errors=True, roles=[APPLICATION], tasks=[AFTER])], hosts=hosts)

    assert site.seen() == {"sound": {}}
    assert hosts_at(run, "After") == {host: str(host != "sound") for host in hosts}
    assert (list(hosts_at(run, "Post")), hosts_at(run, "Too late")) == (["sound"], {})


@pytest.mark.matrix_only(helm=3)
def test_an_earlier_use_of_the_role_does_not_pass_for_a_failed_one(helm, site, tmp_path):
    own_role(tmp_path, "broken", {"fail": {}})
    own_role(tmp_path, "post", {"name": "Post", "debug": {}})
    site.variables.update(helm_override_files=[write(tmp_path / "site.yaml", "kept: true\n")])
    role, ignoring = {"name": APPLICATION}, {"ignore_errors": True}
    post = {"application_post_install_role": "post", "override": {"new": 1}}
    uses = [
        {"import_role": role, "vars": {**post, **MISSING}, **ignoring},
        {"block": [{"include_role": role, "vars": {**post, "application_pre_install_role": "broken"}}], **ignoring},
        {"include_role": {**role, "apply": {**ignoring, "tags": ["app"]}}, "vars": {**post, "app_state": "gone"}},
    ]
    tasks = [{"import_role": role}, *(task for use in uses for task in (use, AFTER))]
    misspelt = {"role": APPLICATION, "helm_override_file": [], **post, **ignoring, "tags": ["app"]}

    run = site("--tags=app", plays=[play(tasks=[{**x, "tags": ["app"]} for x in tasks]), play(roles=[misspelt])])

    assert [str(each["msg"]) for each in run.results if each["task"] == "After"] == ["True"] * len(uses)
    assert (site.seen(), hosts_at(run, "Post")) == ({"app": {"kept": True}}, {})


@pytest.mark.matrix_only(helm=4)
def test_a_host_that_was_out_of_reach_for_one_step_gets_no_deployment(helm, site, tmp_path, closed_port):
    away = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": closed_port}
    own_role(tmp_path, "away", {"ping": {}, "vars": away})
    site.variables.update(app_helm_release_name="{{ inventory_hostname }}")
    hosts = {"ours": away, "yours": {"application_pre_install_role": "away"}}

    run = site(plays=[play(ignore_unreachable=True, roles=[APPLICATION], tasks=[AFTER])], hosts=hosts, fails=True)

    assert (hosts_at(run, "After"), list(hosts_at(run, "Deploy nothing"))) == ({"ours": "True"}, ["ours"])
    assert site.cluster.get("namespace", site.namespace) is None


def test_the_role_override_writes_nothing_after_its_check_has_failed(site):
    file = site.data / "one.yaml"
    site.variables.update(app_helm_override_file=file, override={"of": "{{ inventory_hostname }}"})
    site(plays=[play(ignore_errors=True, roles=["chartlayers.helm.override"])], hosts={"a": {}, "b": {}})
    assert not file.exists()
