"""A file that may be meant as a host's lock is obeyed, or the run stops."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.lock_file import lock_text
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.lock_file import LockFolders
from tests.support.sites import write


class Host:
    """This stands for the variables of the host "east"."""

    def __init__(self, root, sources, **variables):
        paths = [str(root / each) for each in sources]
        self.raw = {"inventory_hostname": "east", "ansible_inventory_sources": paths, **variables}
        self.text, self.search_folders = self.raw.get, [root]


@pytest.fixture
def site(tmp_path, monkeypatch):
    root = tmp_path / "site"
    for source in ("inventory/hosts.yml", "other/hosts.yml"):
        write(root / source, "{}")
    monkeypatch.chdir(root)

    def folders(files, sources=("inventory/hosts.yml",), **variables):
        for each in files:
            write(root / each, lock_text({"shop": {}}))
        return LockFolders(Host(root, sources, **variables))

    return folders


@pytest.mark.parametrize(
    ("file", "sources"),
    [
        ("inventory/locks/east.yml", ["inventory/hosts.yml"]),
        ("inventory/locks/east.yaml", ["inventory/hosts.yml"]),
        ("inventory/locks/east.yml", ["inventory"]),
        ("locks/east.yml", ["inventory"]),
        ("locks/east.yml", ["inventory/hosts.yml"]),
        ("other/locks/east.yml", ["inventory/hosts.yml", "other/hosts.yml"]),
        ("locks/east.yml", ["east,"]),
    ],
)
def test_lock_is_found_however_the_inventory_is_named(site, tmp_path, file, sources):
    assert site([file], sources).open().path == tmp_path / "site" / file


def test_new_lock_lies_outside_a_folder_that_ansible_reads_as_an_inventory(site, tmp_path):
    assert site([], ["inventory"]).new_path() == tmp_path / "site/locks/east.yml"
    assert site([]).new_path() == tmp_path / "site/inventory/locks/east.yml"


@pytest.mark.parametrize(
    ("files", "variables", "message"),
    [
        (["inventory/locks/east.yml", "inventory/locks/east.yaml"], {}, "several lock files"),
        (["inventory/lock/east.yml"], {}, "inventory/lock/east.yml looks like the lock file of east"),
        (["inventory/locks/East.yml"], {}, "looks like the lock file"),
        (["pins/east.yml"], {"app_lock_dir": "pnis"}, "is not a folder"),
    ],
)
def test_doubt_about_the_lock_stops_the_run(site, files, variables, message):
    with pytest.raises(Failure, match=message):
        site(files, **variables).open()


def test_host_without_a_lock_among_locked_ones_gets_a_warning(site, tmp_path):
    write(tmp_path / "site/inventory/host_vars/east.yml", "app_name: shop")
    warnings, folders = [], site(["inventory/locks/west.yml"])
    assert folders.open() is None
    folders.warn_if_left_out(warnings.append)
    assert "none for east" in warnings[0]
