"""Runs Debian's container registry on loopback."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .server import Server, listening


def start_registry(program: str | Path, folder: Path, port: int, tls: Any = None, **settings: Any) -> Server:
    """It keeps its configuration, its data and its log in `folder`."""
    http = {"addr": f"127.0.0.1:{port}", **({"tls": tls} if tls else {})}
    settings.setdefault("validation", {"disabled": True})  # it would refuse every image with a foreign layer
    config = {"version": 0.1, "http": http, "storage": {"filesystem": {"rootdirectory": folder / "data"}}, **settings}
    folder.mkdir(exist_ok=True)
    (folder / "config.yml").write_text(json.dumps(config, default=str))
    server = Server([program, "serve", folder / "config.yml"], folder / "log")
    server.wait_until(lambda: listening(port))
    return server
