"""Makes the one image that the live tests run, and pushes it to a registry."""

from __future__ import annotations

import hashlib
import io
import json
import tarfile
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

from .node_image import busybox, commands_of_busybox
from .server import ServerError

_OCI = "application/vnd.oci.image"


def push(registry: str) -> str:
    """The registry must speak plain HTTP and ask for no login. Returns the image's name."""
    layer = _layer()
    config = {
        "os": "linux",
        "architecture": "amd64",
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "inf"]},  # the node also uses it as the pods' sandbox
        "rootfs": {"type": "layers", "diff_ids": [_digest(layer)]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_OCI}.manifest.v1+json",
        "config": _upload(registry, json.dumps(config).encode(), f"{_OCI}.config.v1+json"),
        "layers": [_upload(registry, layer, f"{_OCI}.layer.v1.tar")],
    }
    _send(registry, "PUT", "/v2/busybox/manifests/1", json.dumps(manifest).encode(), f"{_OCI}.manifest.v1+json")
    return f"{registry}/busybox:1"


def _layer() -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.add(busybox(), "bin/busybox")
        for name in commands_of_busybox():
            link = tarfile.TarInfo(f"bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            archive.addfile(link)
    return content.getvalue()


def _upload(registry: str, blob: bytes, media_type: str) -> dict[str, object]:
    location = _send(registry, "POST", "/v2/busybox/blobs/uploads/", b"")
    _send(registry, "PUT", f"{location}{'&' if '?' in location else '?'}digest={_digest(blob)}", blob)
    return {"mediaType": media_type, "digest": _digest(blob), "size": len(blob)}


def _send(registry: str, method: str, url: str, body: bytes, media_type: str = "application/octet-stream") -> str:
    with closing(HTTPConnection(registry, timeout=60)) as connection:
        connection.request(method, url, body, {"Content-Type": media_type})
        response = connection.getresponse()
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise ServerError(f"The registry {registry} refused the image: {response.status} {response.read()!r}")
        return response.getheader("Location", "")


def _digest(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"
