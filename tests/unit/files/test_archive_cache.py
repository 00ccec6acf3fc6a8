"""The cache of charts' archives stays small, and trusts nothing in its folder."""

import os
import time

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._files import archive_cache
from ansible_collections.chartlayers.helm.plugins.module_utils._files.archive_cache import (
    cache_archives,
    cached_archive,
)

A, B, C = (f"chartlayers-archive.{each}" for each in "abc")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/chartlayers.helm/charts"


def age(path, days):
    os.utime(path, (time.time() - days * 24 * 3600,) * 2)


def test_unused_archives_go_although_nothing_new_comes_and_no_other_file_does(folder):
    cache_archives({})
    assert not folder.parent.exists()
    cache_archives({A: b"a", B: b"b"})
    (folder / "notes.txt").write_text("mine")
    for name, days in {A: 31, B: 29, "notes.txt": 31}.items():
        age(folder / name, days)
    cache_archives({})
    assert sorted(os.listdir(folder)) == [B, "notes.txt"]


def test_full_cache_drops_the_archive_that_was_used_longest_ago(folder, monkeypatch):
    monkeypatch.setattr(archive_cache, "_MOST_BYTES", 4, raising=False)
    cache_archives({A: b"aa", B: b"bb"})
    age(folder / A, 2)
    age(folder / B, 1)
    cache_archives({A: b"aa", C: b"cc"})
    assert [cached_archive(each) for each in (A, B, C)] == [b"aa", None, b"cc"]


def test_device_in_the_place_of_an_archive_is_not_read(folder):
    folder.mkdir(parents=True)
    os.mkfifo(folder / A)
    assert cached_archive(A) is None
