"""Where charts come from, and how the cluster is chosen."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.releases import SETTINGS

pytestmark = pytest.mark.helm(3)


@pytest.fixture
def spy(tmp_path, pairing):
    """Real Helm behind a script that notes its arguments in `spy.log`."""
    script = tmp_path / "spy"
    script.write_text(f'#!/bin/sh\necho "$@" >> "$0.log"\nexec {shlex.quote(str(pairing.helm))} "$@"\n')
    script.chmod(0o755)
    return script


@pytest.mark.matrix_only(helm=3)
def test_unpinned_repository_chart_follows_new_versions(app, chart_repository):
    repository = chart_repository()
    repository.publish(app.chart)
    app.real_helm.run("repo", "add", "shelf", repository.url)
    assert app(chart="app", repo_url=repository.url)["action"] == "install"
    assert not app(chart="shelf/app")["changed"]
    repository.publish(app.make_chart({"values.yaml": "edition: 2\n"}, version="1.1.0"))
    assert not app(chart="shelf/app", version="1.0.0")["changed"]
    assert (app(chart="shelf/app")["reasons"], app.seen()) == (["the chart changed"], {"edition": 2})
    assert not app(chart=f"{repository.url}/app-1.1.0.tgz")["changed"]
    assert "cannot be pulled" in app(chart="shelf/app", version="9", fails=True)["msg"]
    repository.stop()
    assert "cannot be pulled" in app(chart="shelf/app", fails=True)["msg"]


@pytest.mark.matrix_only(helm=3)
def test_private_repository_gets_its_password_outside_argv(app, chart_repository, spy):
    repository = chart_repository(auth=True, tls=True)
    repository.publish(app.chart)
    access = {"repo_username": repository.username, "repo_ca_file": repository.ca_file, "binary_path": spy}
    refused = app(chart="app", repo_url=repository.url, repo_password="wrong-word", **access, fails=True)
    assert "401" in refused["msg"]
    access["repo_password"] = repository.password
    assert app(chart="app", repo_url=repository.url, **access)["action"] == "install"
    assert not app(chart=f"{repository.url}/app-1.0.0.tgz", **access)["changed"]
    assert "s3same" not in spy.with_suffix(".log").read_text()


@pytest.mark.matrix_only(helm=3)
def test_private_registry_gets_its_password_outside_argv(app, registry, spy):
    secure = registry(secure=True)
    access = {"chart": secure.publish(app.chart), "repo_ca_file": secure.ca_file, "binary_path": spy}
    assert "cannot be pulled" in app(**access, fails=True)["msg"]
    access.update(repo_username=secure.username, repo_password=secure.password)
    assert app(**access)["action"] == "install"
    assert not app(**access, version="1.0.0")["changed"]
    assert "s3same" not in spy.with_suffix(".log").read_text()


def test_plain_http_registry(app, registry):
    plain = registry()
    plain.publish(app.chart)
    app(chart="app", repo_url=plain.url, plain_http=True, values={"a": 1})
    assert app.seen() == {"a": 1}


def test_dependency_update_leaves_the_folder_alone(any_app, make_chart):
    make_chart({"templates/x.yaml": SETTINGS.replace("{{ .Release.Name }}", "lib")}, name="lib")
    make_chart({}, dependencies=[{"name": "lib", "version": "1.x", "repository": "file://../lib"}])
    any_app(dependency_update=True, values={"lib": {"a": 1}})
    assert any_app.seen("lib")["a"] == 1
    assert not (any_app.chart / "charts").exists()


def test_task_written_for_kubernetes_core_works(app, tmp_path):
    (tmp_path / "site.yaml").write_text("a: 1\n")
    task = {
        "release_name": "app",
        "release_namespace": app.namespace,
        "chart_ref": app.chart,
        "values_files": [tmp_path / "site.yaml"],
        "release_values": {"b": 2},
        "create_namespace": True,
        "disable_hook": True,
        "atomic": True,
        "wait_timeout": "1m",
        "update_repo_cache": True,
        "force": True,
    }
    env = {"KUBECONFIG": tmp_path / "none", "K8S_AUTH_KUBECONFIG": app.cluster.kubeconfig}
    app.module("helm_install", task, env=env)
    app.module("helm_install", {**task, "set_values": [{"value": "c=3", "value_type": "string"}]}, env=env)
    assert app.seen() == {"a": 1, "b": 2, "c": "3"}


@pytest.mark.parametrize("names", [("K8S_AUTH_HOST", "K8S_AUTH_API_KEY"), ("HELM_KUBEAPISERVER", "HELM_KUBETOKEN")])
def test_server_and_token_from_the_environment_reach_both_programs(any_app, spy, tmp_path, names):
    config = json.loads(any_app.cluster.kubeconfig.read_text())
    server, token = config["clusters"][0]["cluster"]["server"], config["users"][0]["user"]["token"]
    env = {"KUBECONFIG": tmp_path / "none", **dict(zip(names, (server, token)))}
    any_app(env=env, validate_certs=False, binary_path=spy, values={"a": 1})
    assert any_app.seen() == {"a": 1}
    assert token not in spy.with_suffix(".log").read_text()


def test_namespace_defaults_to_that_of_the_context(any_app):
    config = json.loads(Path(any_app.cluster.kubeconfig).read_text())
    other = {"cluster": "local", "user": "local", "namespace": any_app.namespace}
    config["contexts"].append({"name": "other", "context": other})
    result = any_app(namespace=None, kubeconfig=config, context="other", values={"a": 1})
    assert (result["namespace"], any_app.seen()) == (any_app.namespace, {"a": 1})


def test_values_stay_out_of_argv_and_unchanged_run_starts_no_helm(app, spy):
    app(values={"password": "correct-horse"}, binary_path=spy)
    log = spy.with_suffix(".log")
    assert "install app" in log.read_text()
    assert "correct-horse" not in log.read_text()
    log.unlink()
    app(values={"password": "correct-horse"}, binary_path=spy)
    assert not log.exists()
