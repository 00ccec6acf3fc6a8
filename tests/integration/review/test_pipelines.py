"""The playbook `plan`, the example pipeline, and what a playbook prints."""

import json
import shlex
import shutil
import subprocess

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import secret_keys_of
from tests.support.releases import DEPLOYMENT, HOLD, VOLUMES
from tests.support.sites import failures, write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

pytest_plugins = ["tests.support.sites"]

PLAN = "chartlayers.helm.plan"


@pytest.mark.matrix_only(helm=4)
def test_the_example_pipeline_applies_its_plan_from_another_checkout(any_helm, playbook, cluster, namespace, tmp_path):
    jobs = yaml.safe_load((ROOT / "examples/pipeline/workflow.yml").read_text())["jobs"]
    steps = (step.get("run", "") for name in ("plan", "apply") for step in jobs[name]["steps"])
    plan, apply = (shlex.split(each) for each in steps if each.startswith("ansible-playbook"))

    def run(command, checkout):
        shutil.copytree(ROOT / "examples", tmp_path / checkout)
        inventory = tmp_path / checkout / "pipeline" / command[2]
        variables = {"app_kubernetes_namespace": namespace}
        return playbook(*command[3:], inventory=inventory, extra_vars=variables)

    assert run(plan, "reviewed").output.count(f"+ Deployment {namespace}/hello") == 1
    assert f"{namespace}/hello  install" in (tmp_path / "plans/production.md").read_text()
    assert (cluster.get("namespace", namespace), (tmp_path / "reviewed/pipeline/.work").exists()) == (None, False)
    run(apply, "merged")
    assert cluster.get("deployment", "hello", namespace)["spec"]["replicas"] == 3


@pytest.mark.matrix_only(helm=4)
def test_each_host_gets_its_files_and_fails_on_what_it_lists(site, tmp_path):
    site.chart({"templates/web.yaml": DEPLOYMENT, "templates/volumes.yaml": VOLUMES})
    site.variables.update(override={"volumes": ["data"]}, app_allow_deletes=["PersistentVolumeClaim/data"])
    site()
    site.cluster.kubectl("scale", "deployment", "app", "--replicas=4", "--namespace", site.namespace)
    stale = write(tmp_path / "plans/invalid.json", "{}")
    hosts = {
        "same": {"app_plan_fail_on": "changes, Deletes"},  # its working folder would change
        "drifted": {"app_plan_fail_on": ["drift"]},
        "deleting": {"app_plan_fail_on": ["deletes", "findings"], "override": {"env": {"TEXT": "``` <b>@all</b>"}}},
        "invalid": {"override": {"replicas": "two"}},
        "absent": {"app_state": "absent", "app_require_plan": True},
        "misspelt": {"app_plan_fail_on": ["change"]},
    }
    run = site(plays=PLAN, hosts=hosts, fails=True)
    messages = failures(run)
    assert "spec.replicas" in messages.pop("invalid")
    assert {host: message.partition(",")[0] for host, message in messages.items()} == {
        "drifted": "The plan has drift",
        "deleting": "The plan has deletes",
        "misspelt": 'app_plan_fail_on holds "change". Choose from: changes',
    }
    pages = {path.stem: path.read_text() for path in stale.parent.glob("*.md")}
    assert (stale.exists(), "spec.replicas" in pages["invalid"], site.leftovers()) == (False, True, [])
    assert "-  replicas: 4\n+  replicas: 1\n" in pages["drifted"]
    assert "env.TEXT (override)" in pages["deleting"]
    assert "````diff\n" in pages["deleting"]
    assert json.loads((stale.parent / "absent.json").read_text())["releases"][0]["action"] == "uninstall"
    assert "-  replicas: 4\n+  replicas: 1\n" in site(check=True, diff=True).output


def test_progress_shows_at_once_and_leaves_a_json_callback_whole(any_app, playbook, tmp_path):
    any_app.add(hold=HOLD)
    callback = """import json
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE = 2.0, "stdout"

    def v2_playbook_on_stats(self, stats):
        self._display.display(json.dumps(stats.summarize("localhost")))
"""
    write(tmp_path / "callback_plugins/as_json.py", callback)
    releases = [any_app.options(values={"hold": "post-install"}), any_app.options(name="other")]
    tasks = [{"chartlayers.helm.helm_stack": {"releases": releases}}]
    run = playbook.start(tasks, env={"ANSIBLE_STDOUT_CALLBACK": "as_json"}, stderr=subprocess.PIPE)
    assert next(line for line in run.stderr if "app: install started" in line)
    any_app.await_hold()
    any_app.finish_job()
    assert json.loads(run.communicate()[0])["changed"] == 1


@pytest.mark.matrix_only(helm=4)
def test_a_section_for_no_release_and_an_overruled_variable_are_findings_even_if_nothing_changes(site):
    site.chart({"values.yaml": "size: 0"})
    site.variables["app_releases"] = [{"name": "api", "chart": "app", "values": {"size": 1}}]
    site()
    site.variables["app_helm_options"] = {"strict_values": True}
    hosts = {
        "dropped": {"overrides": {"app": {"size": 2}}},
        "overruled": {"overrides": {"api": {"size": 2}}},
    }
    run = site(hosts=hosts, fails=True)
    assert list(failures(run)) == ["dropped"]
    assert 'Did you mean "api"? [unknown_key]' in failures(run)["dropped"]
    [result] = (each for each in run.results if each["host"] == "overruled" and "releases" in each)
    assert [(each["kind"], each["key"]) for each in result["releases"][0]["findings"]] == [("overruled", "size")]
    assert ("[overruled]" in run.output, site.seen()) == (True, {"api": {"size": 1}})
    assert 'Did you mean "api"?' in site(plays="chartlayers.helm.explain", hosts={"dropped": hosts["dropped"]}).output


def secret_keys(site):
    [generated] = site.data.rglob("override.yaml")
    return [".".join(each) for each in secret_keys_of(generated.read_text())]


@pytest.mark.matrix_only(helm=4)
def test_a_vault_value_is_masked_by_whichever_way_it_arrives(helm, site, vault, tmp_path):
    secrets = {name: f"{name}-horse" for name in ("other", "unvault", "file", "fact", "encoded", "sops", "named")}
    write(tmp_path / "host_vars/third.yml", f"remote: {vault.inline('template-horse')}")
    write(tmp_path / "templates/values.j2", "j: {{ hostvars['third'].remote }}")
    write(tmp_path / "templates/peer.j2", "l: {{ hostvars['third'].inventory_hostname }}\nm: {{ encoded }}")
    site.chart({})
    write(tmp_path / "host_vars/other.yml", f"theirs: {vault.inline(secrets['other'])}")
    for name in ("unvault", "file"):
        write(tmp_path / f"files/{name}.txt", vault.file(secrets[name]))
    write(tmp_path / "files/plain.txt", "readable")
    write(tmp_path / "host_vars/elsewhere/keys.sops.yml", "decrypted: ENC[AES256_GCM,data:x]\nsops: {version: 3}")
    layer = {
        "a": "{{ hostvars['other'].theirs }}",
        "b": "{{ lookup('unvault', 'unvault.txt') }}",
        "c": "{{ lookup('file', 'file.txt') }}",
        "d": "{{ made }}",
        "e": "{{ ('user:' ~ encoded) | b64encode }}",
        "f": "{{ decrypted }}",
        "g": secrets["named"],
        "h": "{{ lookup('file', 'plain.txt') }}",
        "i": "{{ lookup('template', 'values.j2') | from_yaml }}",
        "k": "{{ lookup('template', 'peer.j2') | from_yaml }}",
    }
    inline = "".join(f"{name}: {vault.inline(secrets[name])}\n" for name in ("fact", "encoded"))
    write(tmp_path / "host_vars/target.yml", f"{inline}decrypted: {secrets['sops']}\noverride: {json.dumps(layer)}")
    site.variables["app_helm_options"] = {"secret_keys": ["g"], "diff_detail": "full"}
    fact = {"ansible.builtin.set_fact": {"made": "x-{{ fact }}"}}
    play = {"hosts": "target", "gather_facts": False, "pre_tasks": [fact], "roles": ["chartlayers.helm.application"]}
    run = site(vault.option, plays=[play], hosts={"target": {}, "other": {}, "third": {}}, diff=True)
    seen = site.seen()["app"]
    assert seen["i"] == {"j": "template-horse"}
    assert (seen["a"], seen["c"], seen["d"]) == ("other-horse", "file-horse", "x-fact-horse")
    assert [line for line in run.output.splitlines() if "horse" in line or seen["e"][8:] in line] == []
    assert secret_keys(site) == [*"abcdefg", "i.j", "k.m"]


@pytest.mark.matrix_only(helm=3)
def test_a_number_or_a_date_in_an_encrypted_file_is_masked(helm, site, vault, tmp_path):
    site.chart({})
    write(tmp_path / "host_vars/target/vault.yml", vault.file("pin: 987652\nmore: {days: [2031-05-06], few: 2}\n"))
    layer = {"a": "{{ pin }}", "b": "pin={{ pin }}", "c": "on {{ more.days[0] }}", "d": 135791}
    write(tmp_path / "host_vars/target/plain.yml", json.dumps({"override": layer}))
    site.variables["app_helm_options"] = {"diff_detail": "full"}
    output = site(vault.option, plays="chartlayers.helm.plan").output
    output += site(vault.option, "--extra-vars=app_require_plan=true", diff=True).output
    assert site.seen()["app"]["b"] == "pin=987652"
    output += "".join(each.read_text() for each in (tmp_path / "plans").iterdir())
    assert [each for each in ("98765", "31-05") if each in output] == []
    assert secret_keys(site) == [*"abc"]
