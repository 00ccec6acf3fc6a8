"""Both sides of the upload, and the copy that stands in for it in a preview."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._base.user_files import Files, Witness
from ansible_collections.chartlayers.helm.plugins.module_utils._base.workspace import Workspace
from ansible_collections.chartlayers.helm.plugins.module_utils._files.checksums import checksum
from ansible_collections.chartlayers.helm.plugins.module_utils._files.preview import files_after, with_original_paths
from ansible_collections.chartlayers.helm.plugins.module_utils._files.upload import RECORD, receive
from ansible_collections.chartlayers.helm.plugins.module_utils._model.origin import GENERATED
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

    def run():
        listed, archive = charts.signatures(source), tmp_path / "archive"
        wanted = receive(str(target), listed, None, check_mode=False)[0].wanted
        charts.pack(source, wanted, archive)
        receive(str(target), listed, str(archive), check_mode=False)
        return wanted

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


def test_a_file_that_another_run_replaces_during_the_upload_is_noticed(upload, source, target, tmp_path):
    upload()
    charts.pack(source, [], tmp_path / "archive")
    write(target / "app/Chart.yaml", "from another run")
    with pytest.raises(Failure, match="changed during the upload"):
        receive(str(target), charts.signatures(source), str(tmp_path / "archive"), check_mode=False)


def test_a_file_that_is_replaced_and_put_back_while_it_is_read_is_noticed(tmp_path):
    path = write(tmp_path / "override.yaml", "ours")
    copy = write(tmp_path / "copy.yaml", "ours")
    files = Files({str(path): Witness(str(path), checksum(b"ours"))})
    files.path(str(path))
    with pytest.raises(Failure, match="no longer has the checksum"), files.unchanged():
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


def test_a_previews_copy_gets_the_upload_and_no_write_passes_through_a_link(source, target, tmp_path):
    write(tmp_path / "elsewhere/Chart.yaml", "untouched")
    write(target / "own.yaml", "the user's")
    (target / "app").symlink_to(tmp_path / "elsewhere")
    changes, _ = receive(str(target), charts.signatures(source), None, check_mode=True)
    charts.pack(source, changes.wanted, tmp_path / "archive")
    pending = {**changes._asdict(), "archive": str(tmp_path / "archive")}

    with closing(Workspace(parent=str(tmp_path))) as workspace:
        files = files_after([{"path": str(target), "witness": None, "pending": pending}], workspace)
        copy = files.path(str(target))
        seen = tree(Path(copy))
        assert with_original_paths({"msg": [f"in {copy}/app"]}, workspace) == {"msg": [f"in {target}/app"]}
        assert workspace.root.stat().st_mode & 0o777 == 0o700

    assert tree(tmp_path / "elsewhere") == {"Chart.yaml": b"untouched"}
    assert (seen["own.yaml"], seen["app/Chart.yaml"]) == (b"the user's", b"app/Chart.yaml")
    assert files.path(f"{target}-other") == f"{target}-other"
    assert not Path(copy).exists()


def test_what_we_wrote_inside_the_source_is_left_out_only_if_the_upload_goes_there(source):
    write(source / "work/override.yaml", GENERATED)
    write(source / "work/other/charts" / RECORD, "{}")
    write(source / "work/other/charts/Chart.yaml", "of another host")
    write(source / "work/charts/Chart.yaml", "of this host")
    assert [path for path in charts.signatures(source, source / "work/charts") if path.startswith("work")] == []
    assert "work/override.yaml" in charts.signatures(source, source.with_name("target"))
