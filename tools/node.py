"""Runs a kubelet in an emulated machine, where it can change no setting of this one.

The machine reaches the API server and a registry, and nothing else. It has no cluster DNS and no kube-proxy.
"""

from __future__ import annotations

import json
from contextlib import ExitStack

from . import busybox_image, node_image
from .control_plane import ControlPlane
from .registry import start_registry
from .server import Server, free_port

_VOLUMES = 30  # each serves one claim


class Node:
    """The node runs inside a `with` block. Its control plane must have been made `for_node`."""

    image: str

    def __init__(self, plane: ControlPlane) -> None:
        self._plane, self._running = plane, ExitStack()

    def __enter__(self) -> Node:
        node_image.machine()
        try:
            self._start_machine(self._start_registry())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _start(self, name: str, *arguments: str) -> Server:
        server = Server([node_image.program(name), *arguments], self._plane.folder / f"{name}.log")
        self._running.callback(server.stop)
        return server

    def _start_registry(self) -> int:
        port = free_port()
        self._running.callback(
            start_registry(node_image.program("docker-registry"), self._plane.folder / "registry", port).stop
        )
        self.image = busybox_image.push(f"127.0.0.1:{port}")
        return port

    def _start_machine(self, registry: int) -> None:
        kubectl, api, kubelet = self._plane.kubectl, self._plane.port, free_port()
        kubectl("create", "serviceaccount", "node")
        kubectl("create", "clusterrolebinding", "node", "--clusterrole=system:node", "--serviceaccount=default:node")
        kubectl("create", "--filename=-", input="\n".join(map(_volume, range(_VOLUMES))))
        token = kubectl("create", "token", "node", "--duration=720h").strip()
        relay = f"cmd:{node_image.busybox()} nc 127.0.0.1"
        network = [
            "user",
            "model=virtio-net-pci",
            "restrict=on",
            "ipv6=off",
            f"hostfwd=tcp:127.0.0.1:{kubelet}-:{kubelet}",
        ]
        network += [f"guestfwd=tcp:10.0.2.100:{port}-{relay} {port}" for port in (api, registry)]
        boot = "root=/dev/nvme0n1 rootwait rw init=/init console=ttyS0 quiet mitigations=off"
        self._start(
            "qemu-system-x86_64",
            *("-nodefaults", "-display", "none", "-serial", "stdio", "-accel", "tcg", "-m", "3G"),
            *("-cpu", "qemu64,+popcnt,+ssse3,+sse4.1,+sse4.2", "-nic", ",".join(network)),
            *("-drive", f"id=disk,if=none,format=raw,snapshot=on,file={node_image.DISK}"),
            *("-device", "nvme,serial=disk,drive=disk", "-kernel", str(node_image.KERNEL)),
            *("-append", f"{boot} API_PORT={api} REGISTRY_PORT={registry} KUBELET_PORT={kubelet} TOKEN={token}"),
        ).wait_until(self._takes_pods, seconds=300)

    def _takes_pods(self) -> bool:
        node = self._plane.get("node", "localhost")
        conditions = {each["type"]: each["status"] for each in node["status"].get("conditions", ())} if node else {}
        return conditions.get("Ready") == "True" and not node["spec"].get("taints")


def _volume(number: int) -> str:
    host_path = {"path": f"/volumes/{number}", "type": "DirectoryOrCreate"}
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "10Gi"}, "hostPath": host_path}
    return json.dumps(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"v{number}"}, "spec": spec}
    )
