"""The generated file holds decrypted secrets, so git does not see it, and it goes with the application."""

import subprocess

import pytest

from tests.support.repositories import program
from tests.support.sites import write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


@pytest.fixture
def staged(tmp_path, environment):
    """Makes tmp_path a checkout. `staged(folder)` returns what `git add` takes from that folder."""

    def git(*words):
        command = [program("git", "git"), "-C", tmp_path, *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    git("init", "--quiet")
    return lambda folder: git("ls-files", "--others", "--exclude-standard", folder).split()


def test_git_ignores_the_working_folder_and_absent_removes_the_generated_file(site, staged, vault, tmp_path):
    write(tmp_path / "group_vars/all.yml", f"override: {{note: {vault.inline('hush-hush')}}}\n")
    file = site.data / "override.yaml"
    site(vault.option)
    assert ("hush-hush" in file.read_text(), staged(site.data)) == (True, [])
    site(vault.option, "-e", "app_state=absent", check=True)
    assert file.exists()
    site(vault.option, "-e", "app_state=absent")
    assert (file.exists(), site.seen()) == (False, {})


def test_secrets_in_a_folder_of_the_users_are_ignored_and_nothing_else_is(any_helm, module, staged, tmp_path):
    write(tmp_path / "own/.gitignore", "*.log")
    own = write(tmp_path / "own/site.yaml", "a: 1\n")
    secret = {"dest": tmp_path / "own/a [1].yaml", "layers": [{"note": "hush"}], "secret_keys": [["note"]]}
    for options in (secret, secret, {"dest": tmp_path / "own/plain.yaml", "layers": [{"a": 1}]}):
        module("override_file", options)
    assert staged("own") == ["own/.gitignore", "own/plain.yaml", "own/site.yaml"]
    assert len((tmp_path / "own/.gitignore").read_text().splitlines()) == 2
    assert not module("override_file", {"dest": own, "state": "absent"})["changed"]
    assert own.exists()


def test_absent_succeeds_where_the_generated_file_cannot_be_removed(site, tmp_path):
    site.variables.update(app_state="absent", app_helm_chart=str(site.charts / "app"))
    (tmp_path / "unreadable").mkdir()
    hosts = {"relative": {"app_data_path": "here"}, "folder": {"app_helm_override_file": str(tmp_path / "unreadable")}}
    assert site(hosts=hosts).output.count("The override file was not removed") == 1
