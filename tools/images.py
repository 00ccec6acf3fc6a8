"""Makes container images of given layers, and puts them in a registry with crane."""

from __future__ import annotations

import hashlib
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import provision

_OCI = "application/vnd.oci.image"
Descriptor = dict[str, Any]


class Layout:
    """This is an OCI layout, in which images are put together. A layer is any bytes: no registry looks inside."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "blobs" / "sha256").mkdir(parents=True)
        (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')

    def layer(self, content: bytes) -> Descriptor:
        return self._blob(content, "layer.v1.tar")

    def image(self, layers: Sequence[Descriptor], architecture: str = "amd64", **settings: Any) -> Descriptor:
        platform = {"os": "linux", "architecture": architecture}
        config = {
            **platform,
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [x["digest"] for x in layers]},
        }
        described = self._blob(json.dumps(config).encode(), "config.v1+json")
        return {**self._manifest("manifest", config=described, layers=layers), "platform": platform}

    def platforms(self, images: Sequence[Descriptor]) -> Descriptor:
        return self._manifest("index", manifests=images)

    def artifact(self, content: str, subject: Descriptor | None = None) -> Descriptor:
        """Makes something like a signature, with one layer for each word."""
        parts = {
            "config": self._blob(b"{}", "config.v1+json"),
            "layers": [self.layer(x.encode()) for x in content.split()],
        }
        return self._manifest("manifest", **parts, **({"subject": subject} if subject else {}))

    def push(self, image: Descriptor, name: str, environment: Mapping[str, str] | None = None, *flags: str) -> None:
        (self.folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [image]}))
        command = [str(provision.crane()), "push", "--insecure", *flags, str(self.folder), name]
        subprocess.run(command, env=environment or {}, check=True, capture_output=True)

    def _manifest(self, kind: str, **parts: Any) -> Descriptor:
        manifest = {"schemaVersion": 2, "mediaType": f"{_OCI}.{kind}.v1+json", **parts}
        return self._blob(json.dumps(manifest).encode(), f"{kind}.v1+json")

    def _blob(self, content: bytes, kind: str) -> Descriptor:
        checksum = hashlib.sha256(content).hexdigest()
        (self.folder / "blobs" / "sha256" / checksum).write_bytes(content)
        return {"mediaType": f"{_OCI}.{kind}", "digest": f"sha256:{checksum}", "size": len(content)}
