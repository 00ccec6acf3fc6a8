"""Makes the one image that the live tests run, and pushes it to a registry."""

from __future__ import annotations

import io
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .images import Layout
from .node_image import busybox, commands_of_busybox


def push(registry: str, origin: str = "", environment: Mapping[str, str] | None = None) -> str:
    """Returns the image's name. Its containers find `origin` in the variable ORIGIN. `environment` is crane's."""
    with tempfile.TemporaryDirectory() as folder:
        layout = Layout(Path(folder))
        # The node also uses it as the pods' sandbox, which needs a command.
        image = layout.image([layout.layer(_layer())], Env=["PATH=/bin", f"ORIGIN={origin}"], Cmd=["sleep", "inf"])
        layout.push(image, f"{registry}/busybox:1", environment)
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
