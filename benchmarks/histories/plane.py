"""The control plane, tuned to spend memory in place of CPU time."""

from __future__ import annotations

from tools.control_plane import ControlPlane
from tools.layout import KUBERNETES
from tools.server import Server

_GO = {"GOGC": "800", "GOMEMLIMIT": "1500MiB", "GOMAXPROCS": "1", "ETCD_UNSUPPORTED_ARCH": "arm64"}


class ThriftyControlPlane(ControlPlane):
    def _start(self, program: str, *options: str) -> Server:
        self._servers[program] = Server([KUBERNETES / program, *options], self.folder / f"{program}.log", _GO)
        return self._servers[program]
