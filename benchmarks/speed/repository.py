"""Serves a workload's charts from a repository on loopback, whose index is as large as a public one."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml

from .rig import Rig

INDEX_BYTES = 3 * 2**20
VERSION = "0.1.0"  # as `helm create` writes it


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_message: Any) -> None:
        pass


def publish(charts: Sequence[Path], folder: Path, rig: Rig) -> str:
    """Returns the repository's URL."""
    folder.mkdir()
    url = rig.servers.enter_context(_serving(folder))
    rig.helm("package", *map(str, charts), "--destination", str(folder))
    rig.helm("repo", "index", str(folder), "--url", url)
    _add_older_versions(folder / "index.yaml")
    return url


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _add_older_versions(path: Path) -> None:
    """The whole index is about the workload's own charts, so no reader can skip a part of it."""
    index = yaml.load(path.read_bytes(), yaml.CBaseLoader)
    count = INDEX_BYTES // len(yaml.dump(index["entries"], Dumper=yaml.CSafeDumper)) * 11 // 10 + 1
    for name, versions in index["entries"].items():
        newest = versions[0]
        for number in reversed(range(count)):
            version = f"0.0.{number}"
            digest = hashlib.sha256(f"{name} {version}".encode()).hexdigest()
            urls = [each.replace(f"-{VERSION}.tgz", f"-{version}.tgz") for each in newest["urls"]]
            versions.append({**newest, "version": version, "digest": digest, "urls": urls})
    path.write_text(yaml.dump(index, Dumper=yaml.CSafeDumper))
    if path.stat().st_size < INDEX_BYTES:
        raise AssertionError("The index is smaller than the case says.")
