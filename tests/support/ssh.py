"""The system's sshd on loopback, as a separate target."""

import getpass
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.repositories import program
from tools.server import Server, free_port, listening


@dataclass
class Sshd:
    port: int
    key: Path
    known_hosts: Path

    def host_vars(self, user=None):
        return {
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": user or getpass.getuser(),
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"-F /dev/null -o IdentitiesOnly=yes -o UserKnownHostsFile={self.known_hosts}",
        }


@pytest.fixture
def root():
    if os.geteuid():
        pytest.skip("Needs root")


@pytest.fixture
def sshd(tmp_path_factory):
    """Accepts one new key, for the user who runs the tests; when that is root, for any account."""
    daemon, keygen = program("sshd", "openssh-server"), program("ssh-keygen", "openssh-client")
    folder, port = tmp_path_factory.mktemp("sshd"), free_port()
    for name in ("host", "client"):
        subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", folder / name], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": folder / "host",
        "PidFile": "none",
        # A command rather than a file, which other accounts could not read under pytest's private folder.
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
    server = Server([daemon, "-D", "-e", "-f", folder / "config"], folder / "log")
    server.wait_until(lambda: listening(port))
    yield Sshd(port, folder / "client", folder / "known_hosts")
    server.stop()
