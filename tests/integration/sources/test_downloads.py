"""Whatever chart plain Helm can reach, we can, and it is the same one."""

import json
import re
import subprocess

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._helm.pull import registry_logins
from tests.support.releases import SETTINGS
from tests.support.repositories import program

pytestmark = pytest.mark.helm(4)

# Logs each call and the private files that it names. A download yields the test's chart, and dials nothing.
RECORDER = """#!/bin/sh
case "$1" in pull|repo) ;; *) exec {helm} "$@" ;; esac
echo "$@" >> "$0.log"
for word; do
  case "$word" in
    --repository-config=*) cat "${{word#*=}}" >> "$0.log" ;;
    --destination=*) {helm} package {chart} "$word" ;;
  esac
done
exit 0
"""
# Helm gets these in a private file, under other names.
IN_A_FILE = {
    "--repo": '"url": "http://marker"',
    "--username": '"username": "marker"',
    "--password": '"password": "marker"',
    "--pass-credentials": '"pass_credentials_all": true',
}


def flags_of(helm, command):
    """Whether each flag takes a value, by its name."""
    found = re.findall(r"^ +(?:-\w, )?(--[\w-]+)( \w+)?", helm.run(command, "--help").stdout, re.MULTILINE)
    return {flag: bool(kind) for flag, kind in found}


def plain_helm_takes(app, *arguments):
    """The values of the chart that plain Helm renders."""
    rendered = app.real_helm.run("template", "app", *arguments).stdout
    return json.loads(json.loads(re.search(r'values: (".*")', rendered)[1]))


def test_every_download_flag_of_upgrade_reaches_the_download(helm, module, make_chart, tmp_path):
    recorder, upgrade = tmp_path / "recorder", flags_of(helm, "upgrade")
    recorder.write_text(RECORDER.format(helm=helm.path, chart=make_chart({})))
    recorder.chmod(0o700)
    flags = sorted(upgrade.keys() & flags_of(helm, "pull").keys() - flags_of(helm, "status").keys())
    flags += [flag for flag in upgrade if flag.endswith(("-config", "-cache"))]
    assert {"--devel", "--verify", "--cert-file", "--registry-config"} <= set(flags)
    values = {flag: "http://marker" if flag == "--repo" else "marker" for flag in flags if upgrade[flag]}
    words = [word for flag in flags for word in (flag, *([values[flag]] if flag in values else []))]
    module("values_info", {"chart": "app", "extra_args": words, "binary_path": str(recorder)})
    log = recorder.with_suffix(".log").read_text().partition("\npull ")[2] or recorder.with_suffix(".log").read_text()
    expected = {flag: f"{flag}={values.get(flag, '')}".rstrip("=") for flag in flags}
    assert [flag for flag, text in {**expected, **IN_A_FILE}.items() if text not in log] == []


def test_devel_takes_the_prerelease(app, chart_repository):
    repository = chart_repository()
    for version in ("1.0.0", "2.0.0-rc.1"):
        repository.publish(app.make_chart({"values.yaml": f"edition: {version}\n"}, version=version))
    app(chart="app", repo_url=repository.url, extra_args=["--devel"])
    assert app.seen() == plain_helm_takes(app, "app", "--repo", repository.url, "--devel") == {"edition": "2.0.0-rc.1"}


@pytest.mark.matrix_only(helm=4)
def test_signature_is_verified_in_a_repository_and_on_disk(app, chart_repository, environment, tmp_path):
    def gpg(*arguments):
        command = [program("gpg", "gnupg"), "--batch", "--passphrase=", "--pinentry-mode=loopback", *arguments]
        return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

    try:
        for name in ("signer", "other"):
            gpg("--quick-generate-key", name, "rsa2048", "sign")
            (tmp_path / name).write_bytes(gpg("--export-secret-keys", name))
    finally:
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], env=environment, check=True)
    repository = chart_repository()
    repository.publish(app.chart, "--sign", "--key=signer", f"--keyring={tmp_path / 'signer'}")
    for source in ({"chart": "app", "repo_url": repository.url}, {"chart": repository.folder / "app-1.0.0.tgz"}):
        refused = app(**source, extra_args=["--verify", "--keyring", tmp_path / "other"], fails=True)
        assert "unknown entity" in refused["msg"]
        app(**source, extra_args=["--verify", "--keyring", tmp_path / "signer"], convert_legacy=True)
    repository.requests.clear()
    kept = {"chart": "app", "repo_url": repository.url, "convert_legacy": True}
    assert not app(**kept, extra_args=["--verify", "--keyring", tmp_path / "signer"])["changed"]
    assert repository.requests == ["/index.yaml"]
    assert "unknown entity" in app(**kept, extra_args=["--verify", "--keyring", tmp_path / "other"], fails=True)["msg"]
    assert app.history() == ["deployed"]
    assert "cannot be verified" in app(extra_args=["--verify"], fails=True)["msg"]


@pytest.mark.matrix_only(helm=4)
def test_client_certificate_serves_charts_and_dependencies(app, chart_repository, make_chart):
    repository = chart_repository(tls="mutual")
    repository.publish(app.make_chart({"values.yaml": "a: 1\n"}))
    client, source = repository.client, {"chart": "app", "repo_url": repository.url}
    flags = ["--cert-file", client.certificate, "--key-file", client.key, "--insecure-skip-tls-verify"]
    assert "cannot be pulled" in app(**source, insecure_skip_tls_verify=True, fails=True)["msg"]
    app(**source, extra_args=flags)
    assert app.seen() == plain_helm_takes(app, "app", "--repo", repository.url, *flags)
    parent = make_chart({}, "parent", dependencies=[{"name": "app", "version": "1.x", "repository": repository.url}])
    files = {"repo_cert_file": client.certificate, "repo_key_file": client.key, "repo_ca_file": client.ca}
    app(name="parent", chart=parent, dependency_update=True, **files)
    assert app.seen("parent")["a"] == 1


@pytest.mark.matrix_only(helm=4)
def test_stored_login_serves_by_name_and_by_url(app, chart_repository, make_chart):
    repository = chart_repository(auth=True)
    repository.publish(app.chart)
    needs = [{"name": "app", "version": "1.x", "repository": f"{repository.url}/"}]
    parent = {"name": "parent", "chart": make_chart({}, "parent", dependencies=needs), "dependency_update": True}
    assert "401" in app(**parent, fails=True)["msg"]
    assert "404" in app(chart="app", repo_url=f"{chart_repository().url}/none", fails=True)["msg"]
    with_login = repository.url.replace("//", "//deployer:open%2C%20s3same@")
    app(chart=f"{with_login}/app-1.0.0.tgz", version="7.7.7")
    login = ["--username", repository.username, "--password", repository.password]
    app.real_helm.run("repo", "add", "shelf", repository.url, *login)
    others = [{"name": "by-name", "chart": "shelf/app"}, {"name": "by-url", "chart": "app", "repo_url": repository.url}]
    app.stack(others[0], defaults={"repo_username": "meant", "repo_password": "for-another-server"})
    app.stack(parent, *others, {"name": "app", "chart": f"{repository.url}/app-1.0.0.tgz"})
    assert [app.history(name) for name in ("parent", "by-name", "by-url", "app")] == [["deployed"]] * 4


def test_default_repository_and_its_login_leave_paths_and_other_hosts_alone(any_app, chart_repository, make_chart):
    own, other = chart_repository(auth=True), chart_repository(auth=True)
    for repository in (own, other):
        repository.publish(any_app.chart)
    defaults = {"repo_url": own.url, "repo_username": own.username, "repo_password": own.password}
    any_app.stack({"name": "local", "chart": any_app.chart}, {"name": "remote", "chart": "app"}, defaults=defaults)
    assert any_app.history("local") == any_app.history("remote") == ["deployed"]
    parent = make_chart({}, "parent", dependencies=[{"name": "app", "version": "1.x", "repository": other.url}])
    elsewhere = [{"chart": f"{other.url}/app-1.0.0.tgz"}, {"chart": "app", "repo_url": other.url}]
    for entry in (*elsewhere, {"chart": parent, "dependency_update": True}):
        assert "401" in any_app.stack({"name": "third", **entry}, defaults=defaults, fails=True)["msg"]


def test_dependency_in_a_plain_http_registry(any_app, registry, make_chart):
    plain = registry()
    plain.publish(make_chart({"templates/x.yaml": SETTINGS.replace("{{ .Release.Name }}", "lib")}, name="lib"))
    make_chart({}, dependencies=[{"name": "lib", "version": "1.0.0", "repository": plain.url}])
    any_app(dependency_update=True, plain_http=True, values={"lib": {"a": 1}})
    assert any_app.seen("lib")["a"] == 1


@pytest.mark.parametrize("host", ["registry-1.docker.io", "docker.io"])
def test_login_for_docker_hub_is_also_under_its_legacy_address(host):
    logins = json.loads(registry_logins(host, "user", "word"))["auths"]
    assert logins == {name: {"auth": "dXNlcjp3b3Jk"} for name in (host, "https://index.docker.io/v1/")}
    assert list(json.loads(registry_logins("example.com", "user", "word"))["auths"]) == ["example.com"]


def test_update_repo_cache_refreshes_helms_own_cache(any_app, chart_repository):
    repository = chart_repository()
    repository.publish(any_app.chart)
    any_app.real_helm.run("repo", "add", "shelf", repository.url)
    repository.publish(any_app.make_chart({}, version="1.1.0"))
    for check, version in ((True, "1.0.0"), (False, "1.1.0")):
        any_app(update_repo_cache=True, check=check)
        assert version in any_app.real_helm.run("search", "repo", "shelf/app").stdout
