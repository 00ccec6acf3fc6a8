"""A separate target, reached by SSH."""

import os

import pytest

from tests.support.repositories import program
from tools.sshd import Sshd


@pytest.fixture
def root():
    if os.geteuid():
        pytest.skip("Needs root")


@pytest.fixture
def sshd(tmp_path_factory):
    daemon, keygen = program("sshd", "openssh-server"), program("ssh-keygen", "openssh-client")
    with Sshd(daemon, keygen, tmp_path_factory.mktemp("sshd")) as server:
        yield server
