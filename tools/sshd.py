"""The system's sshd on loopback, as a separate target."""

from __future__ import annotations

import getpass
import os
import subprocess
from pathlib import Path

from .server import Server, free_port, listening


class Sshd:
    """Accepts one new key, for the current user; when that is root, for any account. Runs inside a `with` block."""

    def __init__(self, daemon: str, keygen: str, folder: Path) -> None:
        self._daemon, self._keygen, self._folder = daemon, keygen, folder
        self.port, self.key, self.known_hosts = free_port(), folder / "client", folder / "known_hosts"

    def __enter__(self) -> Sshd:
        folder = self._folder
        for name in ("host", "client"):
            subprocess.run([self._keygen, "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", folder / name], check=True)
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": folder / "host",
            "PidFile": "none",
            # A command rather than a file, which other accounts could not read in a private folder.
            "AuthorizedKeysFile": "none",
            "AuthorizedKeysCommand": f"/bin/echo {(folder / 'client.pub').read_text().strip()}",
            "AuthorizedKeysCommandUser": getpass.getuser(),
            "AuthenticationMethods": "publickey",
            "Subsystem": "sftp internal-sftp",
        }
        (folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        if os.geteuid() == 0:
            # The service manager makes this folder when it starts sshd.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self._server = Server([self._daemon, "-D", "-e", "-f", folder / "config"], folder / "log")
        self._server.wait_until(lambda: listening(self.port))
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def host_vars(self, user: str | None = None) -> dict[str, object]:
        return {
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": user or getpass.getuser(),
            "ansible_ssh_use_tty": os.geteuid() == 0,  # only root's sshd can hand out a terminal
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"-F /dev/null -o IdentitiesOnly=yes -o UserKnownHostsFile={self.known_hosts}",
        }
