"""Both sides of the upload, and the stage that stands in for it in a preview."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._files import stage
from ansible_collections.chartlayers.helm.plugins.module_utils._files.checksums import checksum, unchanged_files
from ansible_collections.chartlayers.helm.plugins.module_utils._files.upload import RECORD, Upload
from ansible_collections.chartlayers.helm.plugins.plugin_utils import _upload as charts
from tests.support.sites import tree, write


@pytest.fixture
def source(tmp_path):
    for name in ("app/Chart.yaml", "app/templates/a b, é.yaml", ".git/HEAD"):
        write(tmp_path / "source" / name, name)
    return tmp_path / "source"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def upload(source, target, tmp_path):
    """Returns the files that were sent."""

    def run(into=lambda folder: folder):
        plan = Upload(str(target), charts.signatures(source))
        with open(tmp_path / "archive", "wb") as archive:
            charts.pack(source, plan.wanted, archive)
        plan.apply(into(str(target)), archive.name)
        return plan.wanted

    return run


def test_only_what_differs_is_sent(upload, source, target):
    assert upload() == ["app/Chart.yaml", "app/templates/a b, é.yaml"]
    os.utime(source / "app/Chart.yaml", (0, 0))
    assert upload() == []
    (source / "app/Chart.yaml").chmod(0o600)
    assert upload() == ["app/Chart.yaml"]
    assert (target / "app/Chart.yaml").stat().st_mode & 0o777 == 0o600
    write(target / "app/Chart.yaml", "edited on the target")
    assert upload() == ["app/Chart.yaml"]


def test_only_files_that_were_in_the_source_are_removed(upload, source, target):
    write(source / "found.yaml", "same on both sides")
    write(target / "found.yaml", "same on both sides")
    write(target / "app/own.yaml", "the user's")
    upload()
    shutil.rmtree(source / "app/templates")
    (source / "found.yaml").unlink()
    upload()
    assert tree(target).keys() == {RECORD, "app/own.yaml", "app/Chart.yaml"}
    assert not (target / "app/templates").exists()


def test_a_file_that_another_run_replaces_during_the_upload_is_noticed(upload, source, target):
    upload()
    write(target / "app/Chart.yaml", "from another run")
    with pytest.raises(Failure, match="changed during the upload"):
        Upload(str(target), charts.signatures(source)).apply(str(target), None)


def test_a_file_that_is_replaced_and_put_back_while_it_is_read_is_noticed(tmp_path):
    path = write(tmp_path / "override.yaml", "ours")
    copy = write(tmp_path / "copy.yaml", "ours")
    with pytest.raises(Failure, match="no longer has the checksum"), unchanged_files({str(path): checksum(b"ours")}):
        copy.replace(path)


def test_a_folder_can_become_a_file(upload, source, target):
    upload()
    shutil.rmtree(source / "app")
    write(source / "app", "now a file")
    upload()
    assert (target / "app").read_text() == "now a file"


@pytest.mark.parametrize("record", ['{"files": ["../outside"]}', "[]", "{"])
def test_a_damaged_record_removes_nothing(upload, target, tmp_path, record):
    outside = write(tmp_path / "outside", "")
    write(target / RECORD, record)
    upload()
    assert outside.exists()
    assert (target / "app/Chart.yaml").exists()


def test_links_arrive_as_files(upload, source, target):
    (source / "soft").symlink_to("app")
    os.link(source / "app/Chart.yaml", source / "hard.yaml")
    upload()
    assert not (target / "soft").is_symlink()
    assert tree(target)["soft/Chart.yaml"] == tree(target)["hard.yaml"] == b"app/Chart.yaml"


@pytest.mark.parametrize(
    ("destination", "words"), [("..", "links to a folder that contains it"), ("no", "broken links")]
)
def test_a_looping_or_broken_link_is_refused(source, destination, words):
    (source / "app/link").symlink_to(destination)
    with pytest.raises(Failure, match=words):
        charts.signatures(source)


def test_a_stage_gets_the_upload_and_no_write_passes_through_a_link(upload, target, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write(tmp_path / "elsewhere/Chart.yaml", "untouched")
    write(target / "own.yaml", "the user's")
    (target / "app").symlink_to(tmp_path / "elsewhere")
    copy = stage.Stage.create("owner")
    upload(copy.add)
    assert tree(tmp_path / "elsewhere") == {"Chart.yaml": b"untouched"}
    staged = tree(Path(copy.path(str(target))))
    assert (staged["own.yaml"], staged["app/Chart.yaml"]) == (b"the user's", b"app/Chart.yaml")
    assert copy.path(f"{target}-other") == f"{target}-other"
    assert Path(copy.root).stat().st_mode & 0o777 == 0o700


def test_the_sweep_takes_finished_and_old_stages_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    finished, old, running, other = folders = [
        tmp_path / name for name in ("chartlayers-stage-a", "chartlayers-stage-b", "chartlayers-stage-c", "other")
    ]
    for folder in folders:
        folder.mkdir()
    os.utime(old, (time.time() - 7 * 3600,) * 2)
    assert stage.sweep([str(finished), str(other)]) == [str(running)]
    assert sorted(tmp_path.iterdir()) == [running, other]
