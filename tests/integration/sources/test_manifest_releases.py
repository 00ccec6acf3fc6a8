"""The option `manifests`, from the inventory or the module's options to the cluster."""

import json

import pytest

from tests.support.releases import crd, deleted, warnings, widget
from tests.support.sites import APPLICATION, failures, write
from tools.layout import KUBERNETES

pytest_plugins = ["tests.support.sites", "tests.support.sops"]

TEXT = "{{ .Values.a }} {% raw %} <no value>\n---\n# Source: elsewhere\n\n"


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


@pytest.mark.matrix_only(helm=3)
def test_manifests_are_an_ordinary_release(app, tmp_path):
    folder = tmp_path / "manifests"
    write(folder / "widgets.yaml", f"{widget(app.group)}---\n{crd(app.group)}")
    write(folder / "text.json", json.dumps(config_map("text", text=TEXT)))
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"a": "hunter2"}}
    options = {"chart": None, "manifests": [folder, secret]}
    assert "hunter2" not in json.dumps(app(**options, diff=True, diff_detail="full"))
    assert app.get("configmap", "text")["data"] == {"text": TEXT}
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 1}
    assert not app(**options, binary_path="/bin/false")["changed"]

    app.patch("configmap", "text", {"data": {"text": "edited"}})
    folder = options["manifests"][0] = folder.rename(tmp_path / "moved")
    assert app(**options, drift="repair")["action"] == "repair"

    (folder / "widgets.yaml").unlink()
    result = app(**options, patches=[{"target": {"name": "text"}, "patch": {"data": {"more": "y"}}}])
    assert (deleted(result), result["kept_crds"]) == (["Widget one"], [f"widgets.{app.group}"])
    assert app.uid("crd", f"widgets.{app.group}")
    assert app.get("configmap", "text")["data"] == {"text": TEXT, "more": "y"}


@pytest.mark.helm(4)
def test_a_stack_of_only_manifests_warns_of_values_that_no_release_gets(any_app, tmp_path):
    file = write(tmp_path / "site.yaml", "global: {a: 1}\nargs: [--mine]\n")
    plain = {"name": "plain", "manifests": [config_map("plain")], "umbrella_files": [file]}
    assert "line 2: args: No release of the stack has this name" in warnings(any_app.stack(plain))


@pytest.mark.helm(4)
def test_in_a_stack_they_take_no_defaults_for_charts_and_are_checked_and_pruned(any_app, tmp_path, sops):
    file = sops.encrypt(tmp_path / "hidden.yaml", json.dumps(config_map("hidden", word="hunter2-hunter2")))
    plain = {"name": "plain", "manifests": [file], "needs": ["web"]}
    stack = {"name": "all", "prune": True, "defaults": {"values": {"a": 1}, "sops_path": sops.path}, "env": sops.key}
    any_app.stack({"name": "web"}, plain, **stack)
    assert any_app.get("configmap", "hidden")["data"] == {"word": "hunter2-hunter2"}

    service = "apiVersion: v1\nkind: Service\nmetadata: {name: wrong}\nspec: {ports: [{port: '80'}]}\n"
    wrong = write(tmp_path / "wrong.yaml", f"# The port is a string.\n{service}")
    message = any_app.stack({"name": "web"}, {**plain, "manifests": [wrong]}, **stack, fails=True)["msg"]
    assert f"Service {any_app.namespace}/wrong is in {wrong}, line 2." in message
    misspelt = {**config_map("hidden"), "dta": {}}
    shown = json.dumps(any_app(name="plain", chart=None, manifests=[misspelt], check=True, diff=True, fails=None))
    assert "dta" in shown
    shown = json.dumps(any_app(name="plain", chart=None, manifests=[config_map("hidden")], check=True, diff=True))
    assert "word" in shown
    assert "hunter2" not in shown

    any_app.stack({"name": "web"}, **stack)
    assert any_app.get("configmap", "hidden") is None


@pytest.mark.matrix_only(helm=3)
def test_the_role_finds_manifests_on_either_machine_and_names_the_line_of_a_patch(helm, site, sshd, vault, tmp_path):
    write(site.charts / "plain/uploaded.yaml", json.dumps(config_map("uploaded")))
    write(tmp_path / "objects/a.yaml", json.dumps(config_map("beside", text="{{ stays }}")))
    write(
        tmp_path / "objects/b.yaml.j2", json.dumps(config_map("made", by="{{ app_release.name }}", word="{{ word }}"))
    )
    write(tmp_path / "group_vars/all.yml", f"word: {vault.inline('hunter2-hunter2')}")
    write(
        tmp_path / "host_vars/wrong.yml",
        """app_releases:
  - name: app
    patches:
      - target: {kind: ConfigMap}
        patch: [{op: add, path: /no/where, value: "{{ word }}"}]
  - {name: left-out, manifests: [missing], enabled: false}
""",
    )
    site.variables.update(app_kubeconfig=site.cluster.kubeconfig, helm_bin_dir=helm.path.parent)
    options = {
        "kubectl_path": KUBERNETES / "kubectl",
        "manifests": ["objects", "{{ app_helm_charts_infra_directory }}/plain/*.yaml", config_map("inline")],
        "patches": [{"target": {"name": "inline"}, "patch": {"data": {"word": "{{ word }}"}}}],
        "diff_detail": "full",
    }
    single = {**sshd.host_vars(), "app_helm_options": options, "app_data_path": site.data / "ssh"}
    play = {"hosts": "all", "gather_facts": False, "environment": {"HOME": helm.env["HOME"]}, "roles": [APPLICATION]}
    hosts = {"single": single, "wrong": {}}
    preview = site(vault.option, plays=[play], hosts=hosts, check=True, diff=True, fails=True)
    assert list(failures(preview)) == ["wrong"]
    origin = f"patches[0] (app_releases in {tmp_path}/host_vars/wrong.yml, line 4) does not apply to ConfigMap app"
    assert origin in failures(preview)["wrong"]
    assert "name: uploaded" in preview.output
    assert not site.data.exists()

    run = site(vault.option, "-vvv", plays=[play], hosts={"single": single}, diff=True)
    assert {name: each.get("data") for name, each in site.configmaps().items()} == {
        "beside": {"text": "{{ stays }}"},
        "made": {"by": "app", "word": "hunter2-hunter2"},
        "uploaded": None,
        "inline": {"word": "hunter2-hunter2"},
    }
    assert "hunter2" not in preview.output + run.output
