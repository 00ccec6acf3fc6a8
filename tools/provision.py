"""Puts pinned programs under `.dev/`. Each function returns at once when its folder is up to date."""

from __future__ import annotations

import fcntl
import platform
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .layout import COLLECTION, DEV, KUBERNETES, ROOT, TOOLS, VENV

NEWEST_CORE = "2.22"
NEWEST_PYTHON = "3.13"
HELMFILE = "1.5.2"
ANSIBLE_BUNDLE = "15.0.0"
# Each older ansible-core, with a Python that it runs on.
_OLDER_CORES = {"2.16": ("ansible-core==2.16.*", "3.10"), "2.19": ("ansible-core==2.19.*", "3.13")}


class SetupError(Exception):
    """Something could not be installed."""


def collection_link() -> None:
    if not COLLECTION.is_symlink():
        COLLECTION.parent.mkdir(parents=True, exist_ok=True)
        COLLECTION.symlink_to("../../..")


def helm(version: str) -> Path:
    return _conda(f"helm-{version}", f"kubernetes-helm=={version}") / "helm"


def helmfile() -> Path:
    return _conda("helmfile", f"helmfile=={HELMFILE}") / "helmfile"


def crane() -> Path:
    return _conda("crane", "crane==0.21.6") / "crane"


def sops() -> Path:
    return _conda("sops", "go-sops==3.13.1") / "sops"


def kubernetes_core() -> Path:
    """A collections path with that collection alone, taken from the `ansible` bundle."""
    folder, bundle = TOOLS / "kubernetes-core", f"ansible=={ANSIBLE_BUNDLE}"

    def create() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        download = ["-m", "pip", "download", "-qq", "--no-deps", "--dest", str(folder), bundle]
        run_or_advise([development() / "python", *download], f"pip could not get {bundle}. Check your package index.")
        (wheel,) = folder.glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            wanted = [name for name in archive.namelist() if name.startswith("ansible_collections/kubernetes/core/")]
            archive.extractall(folder, wanted)
        wheel.unlink()

    once(folder, [bundle], create)
    return folder


def kubernetes() -> Path:
    return _conda(KUBERNETES.parent.name, "kubernetes-server==1.34.3", "kubernetes-client==1.34.3", "etcd==3.4.16")


def target_python(version: str) -> Path:
    """What a managed host has: Python and PyYAML, without Ansible."""
    return _conda(f"python-{version}", f"python={version}", "pyyaml") / "python"


def development() -> Path:
    return venv(VENV, _requirements("requirements.txt"), NEWEST_PYTHON)


def publishing() -> Path:
    return venv(DEV / "publishing", _requirements("publishing.txt"), NEWEST_PYTHON)


def _requirements(name: str) -> list[str]:
    return [line for line in (ROOT / "tools" / name).read_text().splitlines() if not line.startswith("#")]


def controller(core: str) -> Path:
    if core == NEWEST_CORE:
        return development()
    requirement, python = _OLDER_CORES[core]
    return venv(DEV / f"ansible-{core}", [requirement], python)


def venv(folder: Path, requirements: Sequence[str], python: str | None = None) -> Path:
    """Returns its bin folder. Without `python`, it is made from the running one."""

    def create() -> None:
        running = python in (None, f"{sys.version_info.major}.{sys.version_info.minor}")
        if not (folder / "bin" / "pip").exists():
            run_or_advise(
                [sys.executable if running else target_python(str(python)), "-m", "venv", folder],
                "Python could not make a virtual environment. On Debian and Ubuntu, install python3-venv.",
            )
        # pip compiles what it installs even under PYTHONDONTWRITEBYTECODE; Ansible starts slowly otherwise.
        run_or_advise(
            [folder / "bin" / "python", "-m", "pip", "install", "-qq", "--compile", *requirements],
            f"pip could not fill {folder}. Check that your package index can be reached.",
        )

    return once(folder, requirements, create)


def _conda(name: str, *specs: str) -> Path:
    def create() -> None:
        installer = venv(DEV / "installer", ["py-rattler==0.30.0"])
        shutil.rmtree(TOOLS / name, ignore_errors=True)
        run_or_advise(
            [installer / "python", "-I", ROOT / "tools" / "conda_install.py", TOOLS / name, *specs],
            f"Could not get {', '.join(specs)} from conda-forge, the only source that ./dev has for it. Check that "
            f"conda-forge can be reached and has a build for {platform.system()} on {platform.machine()}.",
        )

    return once(TOOLS / name, specs, create)


def once(folder: Path, contents: Sequence[str], create: Callable[[], None]) -> Path:
    stamp, wanted = folder / ".installed", "\n".join(contents)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {folder.relative_to(ROOT)}", file=sys.stderr, flush=True)
            create()
            stamp.write_text(wanted)
    return folder / "bin"


def run_or_advise(command: Sequence[str | Path], advice: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise SetupError(advice)
