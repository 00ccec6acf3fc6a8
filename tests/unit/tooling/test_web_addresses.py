"""`./dev build` turns a git remote into the address that Galaxy shows."""

import pytest

from tools.build import web_address


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://git.example.com/team/helm", "https://git.example.com/team/helm"),
        ("http://ci:p@ss@git.example.com:8080/team/helm.git/", "http://git.example.com:8080/team/helm"),
        ("ssh://git@git.example.com:2222/team/helm.git", "https://git.example.com/team/helm"),
        ("git@git.example.com:team/helm.git", "https://git.example.com/team/helm"),
        ("file:///srv/git/helm.git", None),
        ("/srv/git/helm.git", None),
        ("", None),
    ],
)
def test_address_has_no_login_and_is_never_a_local_path(remote, address):
    assert web_address(remote) == address
