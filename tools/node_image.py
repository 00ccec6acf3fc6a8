"""Builds the emulated node's disk from Debian's packages, once."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from .layout import ROOT, TOOLS
from .provision import SetupError, kubernetes, once, run_or_advise

FOLDER = TOOLS / "node"
KERNEL, DISK = FOLDER / "kernel", FOLDER / "disk"
_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
_HOST_PROGRAMS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "docker-registry": "docker-registry",
    "depmod": "kmod",
    "mkfs.ext4": "e2fsprogs",
}
_GUEST_PACKAGES = ("busybox-static", "containerd", "containernetworking-plugins", "libc6", "libseccomp2", "runc")
_INIT = ROOT / "tools" / "node_init.sh"
_ADVICE = "Debian's packages for the node could not be had. Run apt-get update, or use ./dev live --kubeconfig."


def program(name: str) -> str:
    """Returns the path of a program that the node needs on this machine. Only root can install a missing one."""
    if not shutil.which(name, path=_PATH):
        install = ["apt-get", "install", "-qq", "--no-install-recommends", *_HOST_PROGRAMS.values()]
        if os.geteuid() or not shutil.which("apt-get"):
            raise SetupError(f"The node needs {name}. On Debian, run as root: {' '.join(install)}")
        run_or_advise(["apt-get", "update", "-qq"], _ADVICE)
        run_or_advise(["env", "DEBIAN_FRONTEND=noninteractive", *install], _ADVICE)
    return str(shutil.which(name, path=_PATH))


def busybox() -> Path:
    """Returns a static busybox, which is all that the tests' image holds."""
    folder = TOOLS / "busybox"
    once(folder, ["busybox-static"], lambda: _unpack(["busybox-static"], folder))
    return next(folder.glob("**/bin/busybox"))


def commands_of_busybox() -> list[str]:
    return sorted({*subprocess.check_output([busybox(), "--list"], text=True).split()} - {"busybox"})


def machine() -> None:
    """Makes sure of KERNEL and DISK, and of the programs that run them."""
    for name in _HOST_PROGRAMS:
        program(name)
    kubelet = kubernetes() / "kubelet"
    once(FOLDER, [*_GUEST_PACKAGES, str(kubelet.stat().st_size), _INIT.read_text()], lambda: _build(kubelet))


def _build(kubelet: Path) -> None:
    root = FOLDER / "root"
    dependencies = subprocess.check_output(["apt-cache", "depends", "linux-image-cloud-amd64"], text=True)
    _unpack([*_GUEST_PACKAGES, *re.findall(r"linux-image-\d\S+", dependencies)[:1]], root)
    for name in ("dev", "proc", "run", "sys", "tmp"):
        (root / name).mkdir(exist_ok=True)
    for name in commands_of_busybox():
        if not (root / "bin" / name).exists():
            (root / "bin" / name).symlink_to("busybox")
    shutil.copy(kubelet, root / "usr" / "bin")
    shutil.copy(_INIT, root / "init")
    (kernel,) = root.glob("boot/vmlinuz-*")
    run_or_advise([program("depmod"), "-b", root, kernel.name.removeprefix("vmlinuz-")], "depmod failed.")
    kernel.replace(KERNEL)
    DISK.unlink(missing_ok=True)
    run_or_advise([program("mkfs.ext4"), "-qF", "-d", root, DISK, "12G"], f"{DISK} could not be written.")
    shutil.rmtree(root)


def _unpack(packages: list[str], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    download = ["apt-get", "download", "-qq", "-o", "APT::Sandbox::User=root", *packages]
    run_or_advise(["env", f"--chdir={folder}", *download], _ADVICE)
    for package in list(folder.glob("*.deb")):
        run_or_advise(["dpkg-deb", "--extract", package, folder], _ADVICE)
        package.unlink()
