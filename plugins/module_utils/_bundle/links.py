"""Makes layers that one repository of a registry holds known to another, without sending them again.

A registry looks for a layer only in the image's own repository, and crane links layers only while it copies a
manifest. Copying the image that has them would let the readers of the other repository pull all of it. So a manifest
of nothing but the shared layers is put beside that image, and copied instead.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from .._model.bundle import digest_of

_TYPE = "application/vnd.oci.image"


def write_link(layout: Path, layers: Mapping[str, int]) -> str:
    """Write an image layout with the manifest of `layers`, which maps digests to sizes. Return its digest."""
    blobs = layout / "blobs" / "sha256"
    blobs.mkdir(parents=True)

    def stored(kind: str, content: object) -> dict[str, object]:
        text = json.dumps(content).encode()
        (blobs / digest_of(text).partition(":")[2]).write_bytes(text)
        return {"mediaType": f"{_TYPE}.{kind}.v1+json", "digest": digest_of(text), "size": len(text)}

    digests = sorted(layers)
    config = {"architecture": "unknown", "os": "unknown", "rootfs": {"type": "layers", "diff_ids": digests}}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}.manifest.v1+json",
        "config": stored("config", config),
        "layers": [{"mediaType": f"{_TYPE}.layer.v1.tar+gzip", "digest": x, "size": layers[x]} for x in digests],
    }
    entry = stored("manifest", manifest)
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [entry]}))
    (layout / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
    return str(entry["digest"])
