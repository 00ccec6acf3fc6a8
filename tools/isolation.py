"""An environment in which Helm, kubectl and Ansible see none of the user's own settings."""

from __future__ import annotations

import os
from pathlib import Path

from .layout import DEV, KUBERNETES, ROOT


def environment(folder: Path, helm: Path, kubeconfig: Path | None = None) -> dict[str, str]:
    """Keeps all state but bytecode under `folder`. Without `kubeconfig`, KUBECONFIG names a missing file."""
    home, temporary = folder / "home", folder / "tmp"
    for path in (home, temporary):
        path.mkdir(exist_ok=True)
    return {
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "LC_ALL": "C.UTF-8",
        "PATH": os.pathsep.join([str(helm.parent), str(KUBERNETES), "/usr/bin", "/bin"]),
        "KUBECONFIG": str(kubeconfig or folder / "no-kubeconfig"),
        "HELM_CACHE_HOME": str(home / "helm" / "cache"),
        "HELM_CONFIG_HOME": str(home / "helm" / "config"),
        "HELM_DATA_HOME": str(home / "helm" / "data"),
        "XDG_CACHE_HOME": str(DEV / "cache"),
        "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(DEV),
        # On a local connection Ansible looks `~` up in the password file, and ignores HOME.
        "ANSIBLE_REMOTE_TMP": str(home / ".ansible" / "tmp"),
        "ANSIBLE_ASYNC_DIR": str(home / ".ansible_async"),
    }
