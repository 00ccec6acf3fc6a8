"""Values files that come by a relative path, by URL, from SOPS or as a template."""

import hashlib
import json
import os
import subprocess

import pytest
import yaml

from tests.support.repositories import program
from tests.support.sites import failures, write
from tools.layout import DEV

pytest_plugins = ["tests.support.sites", "tests.support.sops"]
pytestmark = pytest.mark.helm(3)


@pytest.mark.matrix_only(helm=3)
def test_relative_path_and_url_give_what_plain_helm_gives(app, chart_repository):
    server = chart_repository(auth=True)
    write(server.folder / "remote.yaml", "a: remote\nb: remote\n")
    write(app.module.folder / "local.yaml", "b: local\n")
    url = server.url.replace("//", "//deployer:open%2C%20s3same@") + "/remote.yaml?token=t0ken-text"
    options = {"values_files": [url, "local.yaml"], "chart": os.path.relpath(app.chart, app.module.folder)}
    result = app(**options)
    assert result["override_files"] == [f"{server.url}/remote.yaml", str(app.module.folder / "local.yaml")]
    app.helm("install", "plain", app.chart, "-f", url, "-f", app.module.folder / "local.yaml")
    assert app.seen() == app.seen("plain") == {"a": "remote", "b": "local"}
    write(server.folder / "remote.yaml", "a: edited\n")
    assert (app(**options)["reasons"], app.seen()["a"]) == (["the values changed"], "edited")
    missing = app(values_files=[url.replace("remote", "gone")], fails=True)
    assert "404" in missing["msg"]
    token = app(values_files=[server.url.replace("//", "//t0ken-text@") + "/gone.yaml"], fails=True)
    assert not any(secret in json.dumps([result, missing, token]) for secret in ("s3same", "t0ken-text"))


@pytest.mark.parametrize("name", ["secrets.yaml", "secrets.json", "secrets.yaml.enc"])
def test_sops_file_is_decrypted_and_all_its_values_are_secret(any_app, sops, tmp_path, name):
    values = {"note": "hush-hush", "hosts": [{"name": "quiet-host"}], "port": 54321}
    options = {"override_files": [sops.encrypt(tmp_path / name, json.dumps(values))], "sops_path": sops.path}
    any_app(values={"note": "before"})
    results = [any_app(**options, env=sops.key, diff=True)]
    assert any_app.seen() == values
    results += [any_app.module("values_info", {"chart": any_app.chart, **options}, env=sops.key)]
    results += [any_app(diff=True, check=True), any_app.module("release_info", {"namespace": any_app.namespace})]
    assert not [secret for secret in ("hush-hush", "quiet-host", "54321") if secret in json.dumps(results)]
    sops.encrypt(tmp_path / name, json.dumps(values))
    assert not any_app(**options, env=sops.key)["changed"]


def test_key_with_a_passphrase_fails_although_there_is_a_terminal(any_app, sops, tmp_path):
    file, key = sops.encrypt(tmp_path / "secrets.yaml", "note: hush-hush\n"), sops.key["SOPS_AGE_SSH_PRIVATE_KEY_FILE"]
    os.chmod(key, 0o600)
    subprocess.run([program("ssh-keygen", "openssh-server"), "-p", "-N", "passphrase", "-f", key], check=True)
    options = any_app.options(override_files=[file], sops_path=sops.path)
    arguments = write(tmp_path / "arguments", json.dumps({"ANSIBLE_MODULE_ARGS": options}, default=str))
    runner, name = any_app.module, "ansible_collections.chartlayers.helm.plugins.modules.helm_install"
    on_terminal = [runner.pairing.python, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    env = {**sops.key, "PYTHONPATH": f"{DEV}:{runner.pairing.module_path}"}
    run = runner.spawn([*on_terminal, runner.pairing.python, "-m", name, arguments], env)
    message = json.loads(run.communicate(timeout=120)[0])["msg"]
    assert "/dev/tty" in message
    assert "It must need no passphrase" in message


def test_ciphertext_is_never_deployed(any_app, sops, tmp_path):
    file = sops.encrypt(tmp_path / "secrets.yaml", "note: hush-hush\n")
    stripped = write(tmp_path / "stripped.yaml", file.read_text().partition("sops:")[0])
    edited = write(tmp_path / "edited.yaml", f"added: by-hand\n{file.read_text()}")
    with_key = {"sops_path": sops.path, "env": sops.key}
    cases = {
        "sops is not on the target's PATH": {"override_files": [file]},
        "Failed to get the data key": {"override_files": [file], "sops_path": sops.path},
        "a value was put in by hand": {"override_files": [edited], **with_key},
        '"note" is ciphertext': {"override_files": [stripped], **with_key},
        'values: "note" is ciphertext': {"values": yaml.safe_load(file.read_text())},
    }
    for message, options in cases.items():
        assert message in any_app(**options, fails=True)["msg"]
    assert any_app.history() == []
    for_an_operator = {"objects": [{"kind": "SopsSecret", **yaml.safe_load(file.read_text())}]}
    any_app(values=for_an_operator)
    assert any_app.seen() == for_an_operator


@pytest.mark.matrix_only(helm=4)
def test_role_renders_templates_once_on_the_controller(helm, site, vault, chart_repository, tmp_path):
    write(site.charts / "site.yaml.j2", "host: {{ inventory_hostname }}\ntpl: {{ meant_for_helm | to_json }}\n")
    write(tmp_path / "values" / "token.yaml.j2", '{"digest": "{{ hidden | hash("sha1") }}"}')
    write(
        tmp_path / "group_vars" / "all.yml",
        f"commented: {vault.inline('before-it #x')}\n"
        f"hidden: {vault.inline('hush-hush')}\nmeant_for_helm: !unsafe '{{{{ .Release.Name }}}}'\n",
    )
    write(tmp_path / "values" / "read.yaml.j2", "read: {{ lookup('file', inventory_dir ~ '/encrypted') }}\n")
    write(tmp_path / "encrypted", vault.file("from-a-file"))
    write(tmp_path / "values" / "outer.yaml.j2", "{% include 'inner' %}")
    write(tmp_path / "values" / "inner", "inner: {{ hidden | replace('-', '+') }}\n")
    write(tmp_path / "values" / "slice.yaml.j2", "slice: {{ hidden[1:] }}\n")
    write(tmp_path / "values" / "cut.yaml.j2", "cut: {{ commented }}\n")
    server = chart_repository()
    write(server.folder / "remote.yaml", "{}")
    site.variables["helm_override_files"] = [
        f"{server.url}/remote.yaml?token=t0ken-text",
        "{{ app_helm_charts_infra_directory }}/site.yaml.j2",
        "values/*.j2",
        {"path": "absent.yaml.j2", "optional": True},
    ]
    preview = site(vault.option, "-v", check=True, diff=True)
    site(vault.option)
    digest = hashlib.sha1(b"hush-hush").hexdigest()
    secrets = {"digest": digest, "read": "from-a-file", "inner": "hush+hush", "slice": "ush-hush", "cut": "before-it"}
    assert site.seen() == {"app": {"host": "target", "tpl": "{{ .Release.Name }}", **secrets}}
    explained = site(vault.option, plays="chartlayers.helm.explain")
    assert "site.yaml.j2" in explained.output
    assert not [each for each in (*secrets.values(), "t0ken") if each in preview.output + explained.output]


def test_template_that_cannot_be_rendered_is_named(site, tmp_path):
    write(tmp_path / "undefined.yaml.j2", "a: {{ nowhere }}\n")
    write(site.charts / "values" / "plain.yaml.j2", 'a: "{{ app_name }}"\n')
    cases = {
        "undefined": ("undefined.yaml.j2", "undefined.yaml.j2 cannot be templated: 'nowhere' is undefined"),
        "missing": ("/only/on/the/target.yaml.j2", "must be on the controller"),
        "glob": ("{{ app_helm_charts_infra_directory }}/values/*", "is a template, which Helm would take"),
    }
    run = site(hosts={host: {"helm_override_files": [file]} for host, (file, _) in cases.items()}, fails=True)
    assert {host: text in failures(run)[host] for host, (_, text) in cases.items()} == dict.fromkeys(cases, True)


def test_downloader_plugin_gets_a_url_that_has_no_path(app, tmp_path):
    plugin = {"name": "secrets", "version": "1.0.0", "downloaders": [{"command": "get", "protocols": ["secrets"]}]}
    folder = write(tmp_path / "plugins" / "secrets" / "plugin.yaml", json.dumps(plugin)).parent
    write(folder / "get", '#!/bin/sh\necho "url: $4"\n').chmod(0o755)
    app(values_files=["secrets://secrets.yaml"], env={"HELM_PLUGINS": folder.parent})
    assert app.seen() == {"url": "secrets://secrets.yaml"}


def test_file_that_never_ends_is_refused(any_app, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for options in ({"require_plan": pipe}, {"set_values": [{"value": f"a={pipe}", "value_type": "file"}]}):
        assert "not a regular file" in any_app(**options, fails=True)["msg"]
    assert "not a regular file" in any_app(require_plan="/dev/zero", fails=True)["msg"]
    assert "not a regular file" in any_app(env={"KUBECONFIG": pipe}, fails=True)["msg"]
    assert any_app.history() == []
