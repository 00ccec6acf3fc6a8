"""What the tasks that write files tell the tasks that read them, in a playbook without the role."""

import base64
import json
import os

import pytest

from tests.support.sites import APPLICATION, failures, write
from tools.layout import KUBERNETES

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


def task(module, **options):
    return {f"chartlayers.helm.{module}": options}


def play(*tasks):
    return [{"hosts": "all", "gather_facts": False, "tasks": list(tasks)}]


def upload(site):
    return task("chart_upload", src="application/helm_charts", dest=site.data / "charts")


def install(site, **options):
    place = {"name": "{{ inventory_hostname }}", "namespace": site.namespace, "create_namespace": True}
    return task("helm_install", **{**place, "chart": site.data / "charts/app", **options})


def test_only_a_task_in_check_mode_reads_what_check_mode_left_unwritten(site):
    file, chart = write(site.data / "values.d/20.yaml", "word: real"), site.charts / "app"
    write(site.data / "values.d/10.yaml", "beside: real")
    values = task("values_info", chart=chart, override_files="{{ listed }}")
    steps = [
        task("override_file", dest=file, layers=[{"word": "pending"}]),
        task("override_file", dest=file.with_name("30.yaml"), layers=[{"new": "pending"}]),
    ]
    listing = task("override_list", files=[site.data / "*.d"], fact="listed")
    previewed = {"check_mode": True, "block": [*steps, listing, {"name": "Preview", **values}]}

    run = site(plays=play(previewed, listing, {"name": "Real", **values}))

    assert run.result("Preview")["final_values"] == {"word": "pending", "new": "pending", "beside": "real"}
    assert run.result("Real")["final_values"] == {"word": "real", "beside": "real"}


def test_a_preview_uses_a_kubeconfig_and_programs_that_are_yet_to_be_uploaded(site, any_helm, tmp_path):
    """The kubeconfig names one file that travels with it, and one that is on the target already."""
    config, uploaded = json.loads(site.cluster.kubeconfig.read_text()), site.data / "charts"
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    authority = write(tmp_path / "ca.crt", base64.b64decode(cluster.pop("certificate-authority-data")).decode())
    write(site.charts / "token", user.pop("token"))
    cluster["certificate-authority"], user["tokenFile"] = os.path.relpath(authority, uploaded), "token"
    write(site.charts / "config", json.dumps(config))
    for name, real in (("helm", any_helm.path), ("kubectl", KUBERNETES / "kubectl")):
        script = f'#!/bin/sh\ntouch {tmp_path}/{name}.ran\nexec {real} "$@"\n'
        write(site.charts / f"own-{name}", script).chmod(0o755)
    access = {
        "kubeconfig": uploaded / "config",
        "binary_path": uploaded / "own-helm",
        "kubectl_path": uploaded / "own-kubectl",
    }
    steps = [upload(site), install(site, **access), task("release_info", namespace=site.namespace, **access)]

    run = site(plays=play({"check_mode": True, "block": steps}))

    assert (run.result("helm_install")["action"], run.result("release_info")["releases"]) == ("install", [])
    assert {path.stem for path in tmp_path.glob("*.ran")} == {"helm", "kubectl"}
    assert not site.data.exists()


@pytest.mark.matrix_only(helm=4)
def test_hosts_that_delegate_to_one_machine_share_an_upload_and_never_deploy_each_others_file(helm, site):
    """Both hosts write the same file, one after the other. The deployment runs in the background."""
    file, there = site.data / "override.yaml", {"delegate_to": "localhost"}
    generate = task("override_file", dest=file, layers=[{"of": "{{ inventory_hostname }}"}])
    writes = [{**generate, **there, "when": f"inventory_hostname == '{host}'"} for host in ("first", "second")]
    once = {**upload(site), **there, "run_once": True}
    preview = {"check_mode": True, "block": [once, {"name": "Preview", **install(site), **there}]}
    deploy = {**install(site, override_files=[file]), **there, "async": 300, "poll": 1}

    run = site(plays=play(preview, once, *writes, deploy), hosts={"first": {}, "second": {}}, fails=True)

    assert [each["action"] for each in run.results if each["task"] == "Preview"] == ["install", "install"]
    assert list(failures(run)) == ["first"]
    assert 'override.yaml" no longer has the checksum' in failures(run)["first"]
    assert site.seen() == {"second": {"of": "second"}}


def test_a_task_that_does_not_read_a_file_is_not_held_to_it(site):
    file = site.data / "override.yaml"
    removal = {"ansible.builtin.file": {"path": file, "state": "absent"}}
    mentions = install(site, set_values=[{"value": f"path={file}"}])
    site(plays=play(upload(site), task("override_file", dest=file, layers=[{"a": 1}]), removal, mentions))
    assert site.seen() == {"target": {"path": str(file)}}


def test_a_preview_leaves_out_a_file_that_an_earlier_task_would_remove(site):
    old, new = site.data / "values.d/10.yaml", site.data / "values.d/20.yaml"
    steps = [
        task("override_file", dest=new, layers=[{"new": 1}]),
        *(task("override_file", dest=file, state="absent") for file in (old, new)),
        task("override_list", files=[site.data / "values.d"], fact="listed"),
    ]
    write(site.data / "values.d/30.yaml", "stays: 1")
    run = site(plays=play(task("override_file", dest=old, layers=[{"old": 1}]), {"check_mode": True, "block": steps}))
    assert run.result("override_list")["files"] == [str(site.data / "values.d/30.yaml")]
    assert old.exists()


def test_a_preview_finds_pending_files_through_a_link_and_a_dependency(site):
    site.chart({}, name="parent", dependencies=[{"name": "app", "version": "1.0.0", "repository": "file://../sub"}])
    write(site.data / "real/values.yaml", "word: old")
    (site.data / "link").symlink_to("real")
    steps = [
        task("chart_upload", src=site.charts / "parent", dest=site.data / "parent"),
        task("chart_upload", src=site.charts / "app", dest=site.data / "sub"),
        task("override_file", dest=site.data / "real/values.yaml", layers=[{"word": "new"}]),
        task("override_list", files=[site.data / "link/*.yaml"], fact="listed"),
        task("values_info", chart=site.data / "parent", dependency_update=True, override_files="{{ listed }}"),
    ]
    run = site(plays=play(*steps), check=True)
    assert run.result("override_list")["files"] == [str(site.data / "link/values.yaml")]
    assert run.result("values_info")["final_values"] == {"word": "new", "app": {"global": {}}}


def test_a_file_that_was_replaced_is_refused_also_through_a_link(site):
    file = write(site.data / "real/override.yaml", "")
    (site.data / "link").symlink_to("real")
    replace = {"ansible.builtin.copy": {"dest": file, "content": "of: another"}}
    deploy = install(site, chart=site.charts / "app", override_files=[site.data / "link/override.yaml"])
    run = site(plays=play(task("override_file", dest=file, layers=[{"of": "ours"}]), replace, deploy), fails=True)
    assert "no longer has the checksum" in failures(run)["target"]
    assert site.cluster.get("namespace", site.namespace) is None


def test_a_second_upload_does_not_remove_the_files_of_the_first_before_they_are_used(site):
    sources = [write(site.folder / name / f"{name}.yaml", "a: 1").parent for name in ("common", "site")]
    run = site(plays=play(*(task("chart_upload", src=each, dest=site.data) for each in sources)), fails=True)
    assert "Give each upload a dest of its own" in failures(run)["target"]
    assert [each.name for each in site.data.glob("*.yaml")] == ["common.yaml"]


def test_a_folder_takes_another_source_once_its_charts_were_built_or_read_through_a_link(site):
    (site.folder / "link").symlink_to(site.data / "charts")
    chart = (site.charts / "app/Chart.yaml").read_text()
    second, third = (write(site.folder / name / name / "Chart.yaml", chart).parents[1] for name in ("second", "third"))
    steps = [
        upload(site),
        task("chart_build", src=site.data / "charts", name="app", dest=site.folder / "built"),
        task("chart_upload", src=second, dest=site.data / "charts"),
        task("values_info", chart=site.folder / "link/second"),
        task("chart_upload", src=third, dest=site.data / "charts"),
    ]
    site(plays=play(*steps))
    assert [each.parent.name for each in site.data.glob("charts/*/Chart.yaml")] == ["third"]


def test_the_role_deploys_the_next_application_after_one_that_never_read_its_upload(site):
    def use(**given):
        return {"import_role": {"name": APPLICATION, "rolespec_validate": False}, "vars": given}

    other = write(site.folder / "other/notes.txt", "").parent
    broken = use(app_helm_charts_install_directory=other, helm_override_files=[site.folder / "missing.yaml"])
    site(plays=play({"block": [broken], "rescue": [use(override={"of": "next"})]}))
    assert site.seen() == {"app": {"of": "next"}}


def test_an_upload_into_a_chart_adds_only_the_users_files_to_it(site):
    names = """{kind: ConfigMap, apiVersion: v1, metadata: {name: conf}, data:
      {{ (.Files.Glob "conf/*").AsConfig | fromYaml | toJson }} }"""
    site.chart({"templates/conf.yaml": names})
    conf = task("chart_upload", src=write(site.folder / "conf/site.conf", "x").parent, dest=site.charts / "app/conf")
    site(plays=play(conf, install(site, chart=site.charts / "app")))
    assert site.configmaps()["conf"]["data"] == {"site.conf": "x"}


def test_a_file_that_an_earlier_run_generated_keeps_its_values_secret(site):
    file, plan = site.data / "override.yaml", site.folder / "plan.json"
    layers = [{"greeting": "Zebra-Quux-991", "plain": "readable"}]
    site(plays=play(task("override_file", dest=file, layers=layers, secret_keys=[["greeting"]])))
    save = install(site, chart=site.charts / "app", override_files=[file], save_plan=plan, diff_detail="full")
    run = site("--diff", plays=play(save))
    for shown in (plan.read_text(), json.dumps(run.results)):
        assert "readable" in shown
        assert "Zebra" not in shown


def test_a_values_file_encrypted_with_ansible_vault_is_refused_by_that_name(site, vault):
    file = write(site.folder / "secret.yaml", vault.file("a: 1"))
    run = site(plays=play(install(site, chart=site.charts / "app", override_files=[file])), fails=True)
    assert "secret.yaml is encrypted with Ansible Vault" in failures(run)["target"]
