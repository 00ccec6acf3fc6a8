"""--check --diff of the whole role, and what its output must never show."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from tests.support.releases import eventually
from tests.support.sites import APPLICATION, failures, tree, write
from tools.layout import KUBERNETES

pytestmark = pytest.mark.helm(3)

pytest_plugins = ["tests.support.sites"]

PLAIN = """apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: "{}"
  size: {{ quote .Values.size }}
  word: {{ quote .Values.word }}
"""


def says(run, text):
    """Ansible wraps a warning, at hyphens too."""
    return "".join(text.split()) in "".join(run.output.split())


def object_diffs(run):
    return run.result("Converge the application")["diff"][1:]


@pytest.mark.matrix_only(helm=4)
def test_a_preview_shows_the_run_that_follows_and_leaves_nothing(helm, site):
    site.chart({"templates/settings.yaml": PLAIN, "values.yaml": "size: 0\nword: a", "site.yaml": "word: b\nwrod: c"})
    site.variables.update(
        override={"size": 1}, helm_override_files=["{{ app_helm_charts_infra_directory }}/app/s*.yaml"]
    )

    fresh = site(check=True, diff=True)
    assert (site.data.exists(), site.leftovers(), site.cluster.get("namespace", site.namespace)) == (False, [], None)
    assert says(fresh, f"{site.data}/helm_charts/app/site.yaml, line 2")
    assert not says(fresh, "chartlayers-run")
    assert object_diffs(fresh) == object_diffs(site(diff=True)) != []

    site.variables["override"] = {"size": 2}
    site.chart({"templates/settings.yaml": PLAIN + "  added: new\n"})
    before = tree(site.data)
    later = site(check=True, diff=True)
    assert (tree(site.data), site.leftovers()) == (before, [])
    [diff] = object_diffs(later)
    assert set(diff["after"].splitlines()) - set(diff["before"].splitlines()) == {
        '  size: "2"  # override',
        "  added: new",
    }
    files = later.result("Converge the application")["override_files"]
    assert files == [f"{site.data}/helm_charts/app/site.yaml", f"{site.data}/override.yaml"]


def test_a_preview_says_what_it_did_about_a_custom_file_and_cleans_up_after_a_failure(site, tmp_path):
    write(tmp_path / "roles/own/tasks/main.yml", "[]")
    write(site.data / "hosts/written/override.yaml", "a: as it stands")
    site.chart({"templates/fail.yaml": '{{ fail "broken on purpose" }}'}, "broken")
    custom = {"app_helm_override_role": "own", "app_helm_options": {"diff_detail": "full"}}
    hosts = {"written": custom, "fresh": custom, "failing": {"app_helm_chart_name": "broken"}}

    run = site(hosts=hosts, check=True, diff=True, fails=True)

    assert says(run, f"{site.data}/hosts/written/override.yaml is used as it stands")
    assert says(run, f"{site.data}/hosts/fresh/override.yaml does not exist yet")
    diffs = {each["host"]: str(each.get("diff")) for each in run.results if each["task"] == "Converge the application"}
    assert [host for host, diff in diffs.items() if "as it stands" in diff] == ["written"]
    assert failures(run).keys() == {"failing"}
    assert "broken on purpose" in failures(run)["failing"]
    assert site.leftovers() == []


def test_the_next_run_sweeps_the_journal_of_a_killed_preview_but_not_of_a_running_one(site):
    def journals():
        return list(Path(site.playbook.env["HOME"]).glob(".ansible/tmp/*/chartlayers"))

    role = {"ansible.builtin.import_role": {"name": APPLICATION, "tasks_from": "preview", "rolespec_validate": False}}
    gate, ready = site.folder / "gate", site.folder / "ready"
    waiting = [{"file": {"path": ready, "state": "touch"}}, {"wait_for": {"path": gate, "timeout": 300}}]
    play = {"hosts": "all", "gather_facts": False}
    preview = site.playbook.start([{**play, "tasks": [role, *waiting]}], inventory=site.inventory())
    eventually(ready.exists, seconds=300)
    [journal] = journals()
    assert (site.leftovers(), site.data.exists()) == ([], False)
    site(plays=[{**play, "tasks": [role]}])
    assert journals() == [journal]

    os.kill(preview.pid, signal.SIGKILL)
    preview.wait()
    gate.touch()
    site(plays=[{**play, "tasks": [role]}])
    assert journals() == []


def test_a_preview_opens_uploaded_files_by_any_option_and_leaves_a_value_that_looks_like_their_path(site):
    site.chart({"templates/settings.yaml": PLAIN + "  patched: before\n"})
    write(site.charts / "render.sh", '#!/bin/sh\nexec sed -f "$1"\n').chmod(0o755)
    write(site.charts / "edit.sed", "s/before/after/\n")
    write(site.charts / "size.txt", "large")
    folder = site.data / "helm_charts"
    flags = f"--set word={folder}/app --set-file size={folder}/size.txt --post-renderer-args {folder}/edit.sed"
    site.variables["helm_extra_install_options"] = [{"opt": flags}]
    site.variables["app_helm_options"] = {"post_renderer": folder / "render.sh", "diff_detail": "full"}

    site(plays="chartlayers.helm.plan")
    [planned] = json.loads((site.folder / "plans/target.json").read_text())["releases"]
    assert not site.data.exists()
    run = site("-e", "app_require_plan=true", diff=True)

    added = [line[1:] for line in planned["diff"][0]["text"].splitlines() if line.startswith("+")]
    assert added == object_diffs(run)[0]["after"].splitlines()
    assert site.configmaps()["app"]["data"] == {
        "values": "{}",
        "size": "large",
        "word": f"{folder}/app",
        "patched": "after",
    }


@pytest.mark.matrix_only(helm=3)
def test_no_vault_value_shows_over_ssh_when_it_is_deployed_replaced_or_beside_an_error(
    helm, site, sshd, vault, tmp_path
):
    site.chart({"templates/settings.yaml": PLAIN, "values.yaml": "size: 0\nword: a"})
    site.variables.update(app_kubeconfig=site.cluster.kubeconfig, helm_bin_dir=helm.path.parent)
    site.variables["app_helm_options"] = {"kubectl_path": KUBERNETES / "kubectl"}
    target = {**sshd.host_vars(), "app_data_path": site.data / "ssh"}
    failing = {"app_helm_options": {"values": {"password": "plain-word", "a": "{{ nope }}"}}}
    play = {"hosts": "all", "gather_facts": False, "environment": {"HOME": helm.env["HOME"]}, "roles": [APPLICATION]}
    output = ""
    for word in ("first-word", "second-word"):
        write(tmp_path / "group_vars/all.yml", f"override: {{word: {vault.inline(word)}, size: 7}}")
        run = site(vault.option, "-vvv", plays=[play], hosts={"ssh": target, "failing": failing}, diff=True, fails=True)
        assert site.configmaps()["app"]["data"]["word"] == word
        assert list(failures(run)) == ["failing"]
        assert "app_helm_options.values.a cannot be templated: 'nope' is undefined" in failures(run)["failing"]
        output += run.output
    assert [word for word in ("first-word", "second-word", "plain-word") if word in output] == []
    [diff] = object_diffs(run)
    assert diff["before"] != diff["after"]
    assert re.findall(r"Using module file .*/([a-z]\w+)\.py", run.output) == [
        *("chart_upload", "override_file", "override_list", "helm_install")
    ]


def test_no_step_shows_a_plain_value_that_the_chart_puts_in_a_secret(site):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData: {login: {{ quote .Values.login }} }"
    site.chart({"templates/settings.yaml": PLAIN, "templates/secret.yaml": secret})
    output = ""
    for login, word in (("horse-1", "one"), ("horse-2", "turquoise")):
        site.variables["override"] = {"login": login, "word": word, "size": 1}
        output += site("-v", diff=True).output
    assert site.cluster.get("secrets", "app", site.namespace)["data"] == {"login": "aG9yc2UtMg=="}
    shown = ("changed: login", "turquoise")
    assert tuple(each for each in ("horse-", *shown) if each in output) == shown


@pytest.mark.matrix_only(helm=3)
def test_a_task_without_the_role_shows_no_vault_value_also_with_async(helm, site, vault, tmp_path):
    site.chart({"templates/settings.yaml": PLAIN, "values.yaml": "size: 0\nword: a"})
    write(tmp_path / "group_vars/all/vault.yml", vault.file("from_file: in-a-file"))
    write(tmp_path / "group_vars/all/plain.yml", f"inline: {vault.inline('in-line')}")
    release = {"name": "app", "chart": site.charts / "app", "namespace": site.namespace, "create_namespace": True}
    stack = {"releases": [{**release, "values": {"word": "{{ from_file }}"}}]}
    full = {"diff_detail": "full"}
    tasks = [
        {"name": "Release", "chartlayers.helm.helm_install": {**release, **full, "values": {"word": "x-{{ inline }}"}}},
        {"name": "Stack", "chartlayers.helm.helm_stack": stack, "async": 300, "poll": 1},
    ]
    run = site.playbook(tasks, vault.option, "-vvv", diff=True)
    assert site.configmaps()["app"]["data"]["word"] == "in-a-file"
    assert 'word: "********"' in run.result("Release")["diff"][1]["after"]
    assert 'word: "******** (changed)"' in run.result("Stack")["diff"][1]["after"]
    assert [word for word in ("in-line", "in-a-file") if word in run.output] == []
