"""Encrypts values files with the real SOPS, under a key that lasts for one test."""

import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tools import provision


class Sops:
    """`path` is the program, and `key` the variables that let it decrypt."""

    def __init__(self, folder):
        key, file = Ed25519PrivateKey.generate(), folder / "sops-key"
        file.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
        self.path, self.key = provision.sops(), {"SOPS_AGE_SSH_PRIVATE_KEY_FILE": str(file)}
        self._recipient = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()

    def encrypt(self, file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        command = [self.path, "--encrypt", "--in-place", "--age", self._recipient, file]
        subprocess.run(command, env={}, check=True, capture_output=True)
        return file


@pytest.fixture
def sops(tmp_path):
    return Sops(tmp_path)
