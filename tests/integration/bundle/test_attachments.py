"""Signatures, other referrers and foreign layers cross with their image."""

import json
import shutil
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.releases import warnings
from tests.support.sites import write
from tools import provision

pytest_plugins = ["tests.support.bundles"]
pytestmark = pytest.mark.helm(3)

FOREIGN = "application/vnd.oci.image.layer.nondistributable.v1.tar"


def tag_of(subject, suffix=""):
    return subject["digest"].replace(":", "-") + suffix


def referrers_at_site(gap, repository, subject):
    """Debian's registry has no referrers API, so they are listed under a tag."""
    listed = json.loads(gap.site.crane("manifest", gap.at_site(f"{repository}:{tag_of(subject)}")))["manifests"]
    for each in listed:
        gap.site.crane(
            "pull", "--format=oci", gap.at_site(f"{repository}@{each['digest']}"), gap.site.folder / "pulled"
        )
    return {each["digest"] for each in listed}


@pytest.fixture
def modern_registry(gap):
    """It stands before the source, wants a token, and lists `referrers` by the API, one on each page."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, page = self.path.partition("?page=")
            if path.startswith("/token"):
                self.answer(200, {}, b'{"token": "granted"}')
            elif self.headers["Authorization"] != "Bearer granted":
                self.answer(401, {"WWW-Authenticate": f'Bearer realm="http://{server.host}/token"'}, b"")
            elif path.endswith(".att") and server.status == 403:
                self.answer(403, {}, b"")
            elif "/referrers/" in path:
                rest = server.referrers.get(path.rpartition("/")[2], [])[int(page or 0) :]
                link = {"Link": f'<{path}?page={int(page or 0) + 1}>; rel="next"'} if rest[1:] else {}
                self.answer(server.status, link, json.dumps({"manifests": rest[:1]}).encode())
            else:
                source = HTTPConnection(gap.source.address)
                source.request("GET", path, headers={"Accept": self.headers["Accept"] or "*/*"})
                response = source.getresponse()
                headers = {name: response.headers[name] or "" for name in ("Content-Type", "Docker-Content-Digest")}
                self.answer(response.status, headers, response.read())
                source.close()

        do_HEAD = do_GET  # noqa: N815

        def answer(self, status, headers, body):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.referrers, server.status, server.host = {}, 200, f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_signatures_and_referrers_of_a_list_and_of_its_platforms_travel(gap, registry, tmp_path):
    layout, source = gap.layout, registry(secure=True)
    repository, login = f"{source.address}/web", {"registries": [{"host": source.address, **source.access}]}
    amd64, arm64 = (layout.image([layout.layer(each.encode())], each) for each in ("amd64", "arm64"))
    image = layout.platforms([amd64, arm64])
    sbom = layout.artifact("packages", subject=image)
    tags = {tag_of(image, ".sig"): "signed", tag_of(amd64, ".att"): "built", tag_of(arm64, ".sbom"): "listed"}
    tags = {tag: layout.artifact(content) for tag, content in tags.items()}
    of_sbom = layout.artifact("vouched", subject=sbom)
    for tag, each in {"1": image, **tags}.items():
        layout.push(each, f"{repository}:{tag}", source.crane_environment)
    for each in (sbom, of_sbom):
        layout.push(each, f"{repository}@{each['digest']}", source.crane_environment)

    assert not gap.build(f"{repository}:1", **login).get("warnings")
    assert not gap.build(f"{repository}:1", **login)["changed"]
    gap.push()
    assert [gap.site.crane("digest", gap.at_site(f"{repository}:{x}")) for x in tags] == [
        each["digest"] for each in tags.values()
    ]
    assert [referrers_at_site(gap, repository, x) for x in (image, sbom)] == [{sbom["digest"]}, {of_sbom["digest"]}]

    later = layout.artifact("scanned", subject=image)
    layout.push(later, f"{repository}@{later['digest']}", source.crane_environment)
    base = shutil.copy(gap.bundle / "bundle.json", tmp_path)
    gap.push(src=gap.build(f"{repository}:1", dest=tmp_path / "delta", base=base, **login)["path"])
    assert referrers_at_site(gap, repository, image) == {sbom["digest"], later["digest"]}

    narrowed = gap.build(f"{repository}:1", platforms=["linux/amd64"], **login)
    assert [each["name"].rpartition(":")[2] for each in narrowed["images"]] == ["1", tag_of(amd64, ".att")]
    assert f"cover all platforms of {repository}:1 at once" in warnings(narrowed)


def test_referrers_that_only_the_api_lists_travel(gap, modern_registry):
    layout, repository = gap.layout, f"{modern_registry.host}/web"
    image, signature = layout.image([layout.layer(b"web")]), layout.artifact("signed")
    listed = [layout.artifact(each) for each in ("packages", "provenance")]  # with a subject, crane would tag a list
    for tag, each in {"1": image, tag_of(image, ".sig"): signature, "a": listed[0], "b": listed[1]}.items():
        layout.push(each, f"{gap.source.address}/web:{tag}")
    modern_registry.referrers[image["digest"]] = [*listed, layout.artifact("deleted")]
    access = {"registries": [{"host": modern_registry.host, "plain_http": True}]}
    assert not gap.build(f"{repository}:1", **access).get("warnings")
    gap.push()
    for each in (signature, *listed):
        assert gap.site.crane("digest", gap.at_site(f"{repository}@{each['digest']}")) == each["digest"]

    modern_registry.status = 429
    assert "Run again later" in gap.build(f"{repository}:1", **access, fails=True)["msg"]
    modern_registry.status = 403
    built = gap.build(f"{repository}:1", **access)
    assert f"The referrers of {repository} cannot be listed: status code 403." in warnings(built)
    assert "will not say which signatures it has" in warnings(built)
    assert [each["digest"] for each in built["images"]] == [image["digest"], signature["digest"]]


def test_a_push_adds_signatures_but_never_drops_those_of_the_site(gap):
    image = gap.publish("web:1")
    tag = f"{gap.source.address}/web:{tag_of({'digest': gap.source.crane('digest', image)}, '.sig')}"

    def signed(signers, name):
        gap.layout.push(signature := gap.layout.artifact(signers), name)
        return signature["digest"]

    for signers in ("vendor", "vendor auditor"):
        digest = signed(signers, tag)
        gap.build(image)
        gap.push()
        assert gap.site.crane("digest", gap.at_site(tag)) == digest
    for signers, warned in (("vendor auditor site", False), ("site", True)):
        digest, pushed = signed(signers, gap.at_site(tag)), gap.push()
        assert (pushed["changed"], gap.site.crane("digest", gap.at_site(tag))) == (False, digest)
        assert bool(pushed.get("warnings")) == warned


def test_foreign_layers_travel_and_an_earlier_bundle_without_them_is_still_pushed(gap, closed_port, tmp_path):
    layout, name = gap.layout, f"{gap.source.address}/windows:1"
    layer = {**layout.layer(b"base"), "mediaType": FOREIGN, "urls": [f"http://127.0.0.1:{closed_port}/base"]}
    image = layout.image([layer, layout.layer(b"own")])
    layout.push(image, name)
    assert "The layer is a foreign one" in gap.build(name, fails=True)["msg"]

    # crane takes no layer from a URL on this machine, so this one's `pull` gives what it would have downloaded.
    pull = f'if [ "$1" = pull ]; then exec cp -R {layout.folder}/blobs "$4"; fi'
    crane = write(tmp_path / "crane", f'#!/bin/sh\n{pull}\nexec {provision.crane()} "$@"\n')
    crane.chmod(0o700)
    checksum = gap.build(name, crane_path=crane)["checksum"]
    gap.push()
    assert gap.site.crane("blob", gap.at_site(f"{gap.source.address}/windows@{layer['digest']}")) == "base"

    gap.blob(layer).unlink()
    layout.push(layout.image([layer]), f"{gap.source.address}/windows:base", None, "--allow-nondistributable-artifacts")
    assert (gap.build(name)["checksum"], gap.blob(layer).read_bytes()) == (checksum, b"base")

    earlier = gap.index()
    del earlier["images"][0]["blobs"][layer["digest"]]
    write(gap.bundle / "bundle.json", f"{json.dumps(earlier, indent=1, sort_keys=True)}\n")
    gap.blob(layer).unlink()
    gap.prefix = f"{gap.site.address}/earlier"
    gap.push()
    assert gap.site.crane("digest", gap.at_site(name)) == image["digest"]
