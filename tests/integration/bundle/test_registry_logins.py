"""Which login a registry gets, and that its password goes out unencrypted only if the task says so."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.sites import write

pytest_plugins = ["tests.support.bundles"]
pytestmark = pytest.mark.helm(3)

LOGIN = {"username": "deployer", "password": "correct-horse"}


@pytest.fixture
def plain_registry():
    """It answers only HTTP, asks for a login, and notes in `logins` each one that it gets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins += filter(None, [self.headers["Authorization"]])
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="images"')
            self.end_headers()

        do_HEAD = do_POST = do_GET  # noqa: N815

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.logins, server.host = [], f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_login_for_images_goes_by_plain_http_only_with_that_option(gap, plain_registry, tmp_path):
    host = plain_registry.host
    refused = [
        gap.build(f"{name}/web:1", registries=[{"host": name, **LOGIN}], fails=True)
        for name in (host, host.replace("127.0.0.1", "localhost"))
    ]
    gap.build(gap.publish("web:1"))
    refused.append(gap.push(registry=host, **LOGIN, fails=True))
    stored = write(tmp_path / "docker/config.json", json.dumps({"auths": {host: LOGIN}}))
    options = {"src": gap.bundle, "registry": host}
    refused.append(gap.module("bundle_push", options, env={"DOCKER_CONFIG": str(stored.parent)}, fails=True))
    assert ["or set plain_http: true" in each["msg"] for each in refused] == [True] * 4
    assert plain_registry.logins == []
    gap.push(registry=host, **LOGIN, plain_http=True, fails=True)
    assert plain_registry.logins


def test_the_tasks_login_wins_over_one_in_the_environment(gap, registry):
    secure = registry(secure=True)
    other = {"auths": {secure.address: {"auth": base64.b64encode(b"pipeline:expired").decode()}}}
    gap.module.env["DOCKER_AUTH_CONFIG"] = json.dumps(other)
    image, gap.prefix = gap.publish("web:1", registry=secure), f"{secure.address}/shop"
    assert not gap.build(image, registries=[{"host": secure.address, **secure.access}]).get("warnings")
    assert "UNAUTHORIZED" in gap.push(ca_file=secure.ca_file, fails=True)["msg"]
    gap.push(**secure.access)
    assert secure.crane("digest", gap.at_site(image)) == secure.crane("digest", image)


def test_a_login_for_charts_goes_by_plain_http_only_with_that_option(helm, module, plain_registry):
    options = {"chart": f"oci://{plain_registry.host}/charts/web", "version": "1.0.0"}
    options.update(repo_username=LOGIN["username"], repo_password=LOGIN["password"])
    assert "plain_http" in module("values_info", options, fails=True)["msg"]
    assert plain_registry.logins == []
    module("values_info", {**options, "plain_http": True}, fails=True)
    assert plain_registry.logins
