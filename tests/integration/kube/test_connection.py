"""A run keeps to one cluster and identity, and survives the faults of a connection that Helm survives."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._kube import kubeconfig
from ansible_collections.chartlayers.helm.plugins.module_utils._kube.api import ApiFailure
from tests.support.proxy import ALWAYS, NOT_HELM
from tests.support.releases import HOLD, crd
from tests.support.repositories import program
from tests.support.sites import write
from tools.layout import DEV

pytestmark = pytest.mark.helm(3)

AT_ONCE = {"Retry-After": "0"}
CONFIGMAPS = "/api/v1/namespaces/default/configmaps"

PLUGIN = """#!/bin/sh
echo "${KUBECACHEDIR-unset}" >> seen
test -f "$1" || { echo "Please log in first" >&2; exit 1; }
printf '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", '
printf '"status": {"token": "%s"}}' "$(cat "$1")"
"""


class Admin:
    """These are the parts of the cluster's kubeconfig, from which a test writes its own."""

    def __init__(self, cluster, namespace):
        config = json.loads(cluster.kubeconfig.read_text())
        self.cluster, self.user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.server, self.token, self.namespace = self.cluster["server"], self.user["token"], namespace
        self.ca = base64.b64decode(self.cluster["certificate-authority-data"])

    def config(self, cluster=None, user=None):
        context = {"cluster": "main", "user": "main", "namespace": self.namespace}
        parts = {"cluster": cluster or self.cluster, "user": user or self.user, "context": context}
        sections = {f"{section}s": [{"name": "main", section: fields}] for section, fields in parts.items()}
        return {"apiVersion": "v1", "kind": "Config", "current-context": "main", **sections}

    def write(self, path, **parts):
        path.parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(self.config(**parts)))
        return path


@pytest.fixture
def admin(cluster, namespace):
    return Admin(cluster, namespace)


@pytest.fixture
def nowhere(closed_port):
    return {"server": f"https://127.0.0.1:{closed_port}"}


@pytest.mark.matrix_only(helm=4)
def test_kubeconfig_that_is_rewritten_during_a_run_does_not_move_it(app, admin, nowhere, make_chart, tmp_path):
    path = admin.write(tmp_path / "config")
    held = make_chart({"templates/hold.yaml": HOLD}, name="held")
    first = app.options(name="first", chart=held, values={"hold": "post-install"})
    stack = {"name": "both", "releases": [first, app.options(needs=["first"], values={"a": 1})]}
    run = app.module.start("helm_stack", stack, env={"KUBECONFIG": path})
    app.await_hold()
    admin.write(path, cluster=nowhere)
    app.finish_job()
    app.module.finish(run)
    assert app.seen() == {"a": 1}


@pytest.mark.matrix_only(helm=3)
def test_relative_and_merged_kubeconfigs_resolve_as_in_helm(app, admin, nowhere, tmp_path):
    near = app.module.folder / "near"
    cluster = {"server": admin.server, "certificate-authority": "ca.crt"}
    config = admin.config(cluster=cluster, user={"tokenFile": "token"})
    near.mkdir()
    (near / "ca.crt").write_bytes(admin.ca)
    (near / "token").write_text(admin.token)
    (near / "config").write_text(yaml.safe_dump({**config, "contexts": None, "current-context": ""}))
    far = admin.write(tmp_path / "far", cluster=nowhere, user={"token": "wrong"})
    env = {"KUBECONFIG": f"missing::near/config:{far}"}
    app.make_chart({"crds/widget.yaml": crd(app.group)})
    assert app(namespace=None, env=env)["namespace"] == app.namespace
    assert app.get("crd", f"widgets.{app.group}")
    if app.real_helm.major > 3:  # Helm 3.14 lets the last entry of a name win, unlike kubectl
        by_hand = app.module.spawn([app.real_helm.path, "list", "--short"], env)
        assert by_hand.communicate()[0].split() == ["app"]
    assert app(namespace=None, env=env, state="absent", validate_certs=False)["changed"]
    assert app.history() == []


def test_server_and_token_lie_over_the_context(any_app, admin, nowhere, tmp_path):
    cluster = {**admin.cluster, **nowhere, "tls-server-name": "elsewhere"}
    env = {"KUBECONFIG": admin.write(tmp_path / "config", cluster=cluster, user={"token": "wrong"})}
    assert any_app(namespace=None, env=env, host=admin.server, api_key=admin.token)["namespace"] == any_app.namespace
    env.update(HELM_KUBEAPISERVER=admin.server, HELM_KUBETOKEN=admin.token)
    assert not any_app(namespace=None, env=env)["changed"]
    assert 'User "guest" cannot' in any_app(env={**env, "HELM_KUBEASUSER": "guest"}, fails=True)["msg"]
    assert "connection refused" in any_app(host=nowhere["server"].removeprefix("https://"), fails=True)["msg"]
    assert 'no context "typo"' in any_app(env={**env, "HELM_KUBECONTEXT": "typo"}, fails=True)["msg"]


def test_credential_plugin_keeps_its_folders_and_is_heard(any_app, admin, environment, tmp_path):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "./login", "args": ["token"]}
    path = admin.write(tmp_path / "kube" / "config", user={"exec": plugin})
    path.with_name("login").write_text(PLUGIN)
    path.with_name("login").chmod(0o700)
    assert "Please log in first" in any_app(kubeconfig=path, fails=True)["msg"]

    (any_app.module.folder / "token").write_text(admin.token)
    seen, cache = any_app.module.folder / "seen", tmp_path / "cache"
    for env in ({}, {"KUBECACHEDIR": str(cache)}):
        seen.unlink()
        assert any_app(kubeconfig=path, validate_certs=True, env=env, check=True)["changed"]
        calls = seen.read_text().split()
        assert len(calls) > 1, "both kubectl and Helm log in"
        assert set(calls) == {env.get("KUBECACHEDIR", "unset")}
    assert not cache.exists()
    assert not (Path(environment["HOME"]) / ".kube").exists()


def test_kubectl_sees_the_credential_plugin_by_its_own_command(any_app, admin, tmp_path):
    """This kubectl stands in for one of version 1.35, whose allowlist holds only that command."""
    token, plugin = write(tmp_path / "token", admin.token), write(tmp_path / "login", PLUGIN)
    check = f"""grep -q '"command": "{plugin}"' "${{1#--kubeconfig=}}" || exit 1"""
    kubectl = write(tmp_path / "kubectl", f'#!/bin/sh\n{check}\nexec kubectl "$@"\n')
    plugin.chmod(0o700)
    kubectl.chmod(0o700)
    running = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "./login", "args": [str(token)]}
    any_app(kubeconfig=admin.write(tmp_path / "config", user={"exec": running}), kubectl_path=kubectl)
    assert any_app.history() == ["deployed"]


def test_kubeconfig_as_text_works_and_is_never_shown(any_app, admin):
    text = yaml.safe_dump(admin.config())
    assert any_app(kubeconfig=text, namespace=None, state="absent")["namespace"] == any_app.namespace
    encoded = base64.b64encode(text.encode()).decode()
    for broken in (f"{text}\nother: *{admin.token}", f"users: {admin.token}\nkind: Config", encoded):
        result = json.dumps(any_app(kubeconfig=broken, fails=True))
        assert "kubeconfig" in result
        assert admin.token not in result
        assert encoded[:40] not in result


def test_files_that_kubectl_cannot_merge_are_refused_unquoted(admin, connect, environment, tmp_path):
    broken = admin.write(tmp_path / "broken", user={"token": [admin.token]})
    environment["KUBECONFIG"] = f"{admin.write(tmp_path / 'config')}:{broken}"
    with pytest.raises(Failure, match="kubectl cannot merge the files of KUBECONFIG") as refusal:
        connect()
    assert admin.token not in str(refusal.value)


@pytest.mark.parametrize("merged", [False, True], ids=["alone", "merged"])
def test_refreshed_login_reaches_the_users_own_file(admin, proxy, connect, environment, tmp_path, merged):
    claims = base64.urlsafe_b64encode(b'{"exp": 9999999999}').decode().rstrip("=")
    tokens = {"access_token": "a", "token_type": "Bearer", "id_token": f"e30.{claims}.c2ln", "refresh_token": "new"}
    proxy.inject("GET", "openid-conf", status=200, body=json.dumps({"token_endpoint": f"{proxy.url}/token"}).encode())
    proxy.inject("POST", "^/token", status=200, body=json.dumps(tokens).encode())
    proxy.inject("GET", "^/version", status=200, body=b"{}")
    login = {"idp-issuer-url": proxy.url, "idp-certificate-authority": str(proxy.ca), "client-id": "tests"}
    parts = {
        "cluster": {"server": proxy.url, "certificate-authority": os.path.relpath(proxy.ca, tmp_path)},
        "user": {"auth-provider": {"name": "oidc", "config": {**login, "refresh-token": "old"}}},
    }
    path = admin.write(tmp_path / "config", **parts)
    overruled = admin.write(tmp_path / "overruled", **parts)
    environment["KUBECONFIG"] = f"{write(tmp_path / 'empty', '')}:{path}:{overruled}"
    connect(kubeconfig=None if merged else path).cluster.api.request("GET", "/version")
    assert yaml.safe_load(overruled.read_text()) == admin.config(**parts)
    parts["user"]["auth-provider"]["config"].update({"refresh-token": "new", "id-token": tokens["id_token"]})
    assert yaml.safe_load(path.read_text()) == admin.config(**parts)


def test_pod_without_a_kubeconfig_uses_its_service_account(admin, connect, environment, monkeypatch, tmp_path):
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    for name, content in {"token": admin.token, "ca.crt": admin.ca.decode(), "namespace": "of-pod\n"}.items():
        (tmp_path / name).write_text(content)
    host, port = admin.server.removeprefix("https://").split(":")
    environment.update(KUBECONFIG=str(tmp_path / "none"), KUBERNETES_SERVICE_HOST=host, KUBERNETES_SERVICE_PORT=port)
    cluster = connect().cluster
    assert cluster.kubeconfig.namespace == "of-pod"
    assert cluster.api.request("GET", CONFIGMAPS)["kind"] == "ConfigMapList"
    with pytest.raises(ApiFailure, match="rejects the credentials"):
        connect(api_key="wrong").cluster.api.request("GET", CONFIGMAPS)


def test_context_without_a_namespace_has_that_of_the_pod(admin, connect, environment, monkeypatch, tmp_path):
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    write(tmp_path / "namespace", "of-pod\n")
    write(tmp_path / "token", "not used")

    def namespace(own):
        admin.namespace = own
        return connect(kubeconfig=admin.config()).cluster.kubeconfig.namespace

    assert namespace("") == "default"
    host, port = admin.server.removeprefix("https://").split(":")
    environment.update(KUBERNETES_SERVICE_HOST=host, KUBERNETES_SERVICE_PORT=port)
    assert [namespace(own) for own in ("", "default")] == ["of-pod", "default"]


@pytest.mark.parametrize("section", ["context", "cluster", "user"])
def test_kubeconfig_that_names_an_entry_twice_is_refused_as_by_helm(admin, connect, any_helm, tmp_path, section):
    config = admin.config()
    config[f"{section}s"] *= 2
    path = write(tmp_path / "twice", json.dumps(config))
    with pytest.raises(Failure, match=f'names the {section} "main" twice'):
        connect(kubeconfig=path)
    plain = subprocess.run([any_helm.path, "list", "--kubeconfig", path], capture_output=True, text=True, check=False)
    assert "duplicate name" in plain.stderr


def test_unchanged_run_starts_only_the_proxy_even_from_a_long_folder(any_app, tmp_path):
    any_app()
    kubectl, log, long = tmp_path / "kubectl", tmp_path / "log", tmp_path / ("long" * 30)
    real = shutil.which("kubectl", path=any_app.module.env["PATH"])
    kubectl.write_text(f'#!/bin/sh\necho "$@" >> {log}\nexec {real} "$@"\n')
    kubectl.chmod(0o700)
    long.mkdir()
    assert not any_app(kubectl_path=kubectl, env={"TMPDIR": long})["changed"]
    (call,) = log.read_text().splitlines()
    assert call.startswith(f"--kubeconfig={long}/")


def test_deployment_outlasts_passing_faults(any_app, proxy):
    faults = [
        proxy.inject("GET", "/secrets", agent="Helm", status=429, headers=AT_ONCE),
        proxy.inject("GET", "/secrets", agent=NOT_HELM, status=503, headers=AT_ONCE),
        proxy.inject("POST", "/namespaces[?]", status=500, message="etcdserver: leader changed", arrives=True),
        proxy.inject("POST", "/customresourcedefinitions(?!.*dryRun)", status=504, headers=AT_ONCE, arrives=True),
        proxy.inject("POST", "/leases", status=500, message="raft proposal dropped", arrives=True),
    ]
    any_app.make_chart({"crds/widget.yaml": crd(any_app.group)})
    assert any_app()["status"] == "deployed"
    assert [fault.hits for fault in faults] == [1] * len(faults)
    assert any_app.get("leases")["items"] == []


def test_only_what_client_go_retries_is_retried(proxy, connect):
    api = connect().cluster.api
    # Go itself repeats a read once if a connection that it had used before breaks.
    broken = proxy.inject("GET", "/version", drop=True, times=2)
    assert (api.request("GET", "/version")["major"], broken.hits) == ("1", 2)
    for method, details, attempts in [
        ("GET", {"status": 503, "headers": AT_ONCE}, 11),
        ("GET", {"status": 503, "headers": {"Retry-After": "3600"}}, 1),
        ("GET", {"status": 500}, 1),
        ("GET", {"status": 403, "headers": AT_ONCE}, 1),
        ("POST", {"drop": True}, 1),
    ]:
        fault = proxy.inject(method, CONFIGMAPS, times=ALWAYS, **details)
        with pytest.raises(ApiFailure):
            api.request(method, CONFIGMAPS, {} if method == "POST" else None)
        assert fault.hits == attempts, details
        fault.end()


def test_retried_write_tells_its_own_first_attempt_from_anothers_write(proxy, connect, namespace):
    api, path = connect().cluster.api, f"{CONFIGMAPS}/{namespace}"
    first = api.request("POST", CONFIGMAPS, {"metadata": {"name": namespace}, "data": {"a": "1", "b": "1"}})
    proxy.inject("PUT", path, status=503, headers=AT_ONCE, arrives=True)
    second = api.request("PUT", path, {**first, "data": {"a": "2", "b": "2"}})
    assert second["data"] == {"a": "2", "b": "2"}

    proxy.inject("PUT", path, status=503, headers=AT_ONCE)
    with pytest.raises(ApiFailure) as refusal:
        api.request("PUT", path, {**first, "data": {"a": "2"}})
    assert refusal.value.conflict
    assert api.request("GET", path) == second


# Runs a command as in a pod whose service account is the folder $0. The mount is seen by that command alone.
IN_A_POD = """mount -t tmpfs none /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
cp -r "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"
"""


@pytest.mark.matrix_only(helm=3)
def test_each_way_to_log_in_finds_the_release_that_plain_helm_finds(app, admin, nowhere, environment, tmp_path):
    app()
    token, plugin = write(tmp_path / "kube" / "token", admin.token), write(tmp_path / "kube" / "login", PLUGIN)
    plugin.chmod(0o700)
    running = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "./login", "args": [str(token)]}
    write(token.with_name("ca.crt"), admin.ca.decode())
    write(token.with_name("namespace"), app.namespace)
    host, port = admin.server.removeprefix("https://").split(":")
    pod = {"KUBECONFIG": "", "KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
    over = {"HELM_KUBEAPISERVER": admin.server, "HELM_KUBETOKEN": admin.token}
    elsewhere = {"cluster": {**admin.cluster, **nowhere}, "user": {"token": "wrong"}}
    ways = [
        {"KUBECONFIG": admin.write(token.with_name("plugin"), user={"exec": running})},
        {"KUBECONFIG": admin.write(token.with_name("file"), user={"tokenFile": "token"})},
        {"KUBECONFIG": admin.write(token.with_name("elsewhere"), **elsewhere), **over},
        pod,
    ]
    arguments = write(
        tmp_path / "arguments", json.dumps({"ANSIBLE_MODULE_ARGS": {"name": "app", "chart": str(app.chart)}})
    )
    ours = [
        app.module.pairing.python,
        "-m",
        "ansible_collections.chartlayers.helm.plugins.modules.helm_install",
        arguments,
    ]
    inside = [program("unshare", "util-linux"), "--map-root-user", "--mount", "sh", "-c", IN_A_POD, token.parent]
    for way in ways:
        env = {**environment, **way, "PYTHONPATH": f"{DEV}:{app.module.pairing.module_path}"}
        del env["KUBERNETES_MASTER"]  # each way names a server, and in a pod this would replace it
        plain, result = (
            json.loads(subprocess.run([*inside, *x], env=env, cwd=tmp_path, capture_output=True, check=True).stdout)
            for x in ([app.real_helm.path, "status", "app", "-o", "json"], ours)
        )
        assert (result["changed"], result["namespace"]) == (False, plain["namespace"])
