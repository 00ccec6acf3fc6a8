"""Profiles as folders and as archives."""

import io
import json
import tarfile

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.render import write_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources import profile as profiles
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.profile import apply_profile

pytestmark = pytest.mark.helm(3)

MANIFEST = """\
version: v1
type:
  values: values.yaml
  configresource:
    - filepath: files/new.yaml
      chartpath: app/templates/map.yaml
"""
FILES = {"manifest.yaml": MANIFEST, "values.yaml": "size: 2\n", "files/new.yaml": "kind: New\nsize: {{ .Values.size }}"}


class Link(str):
    pass


def write_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            (path / name).symlink_to(content)
        else:
            (path / name).write_bytes(content.encode())
    return str(path)


def write_archive(path, files):
    with tarfile.open(f"{path}.tar.gz", "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name if name.startswith("/") else f"./{name}")
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content
            else:
                member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return f"{path}.tar.gz"


@pytest.fixture
def chart(make_chart):
    files = {
        "values.yaml": "size: 1",
        "templates/map.yaml": "kind: Old",
        "charts/db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        "charts/db/templates/map.yaml": "kind: OldDatabase",
    }
    return load_chart(str(make_chart(files)))


@pytest.fixture(params=[write_folder, write_archive])
def apply(request, tmp_path, chart):
    def apply_changed(changes):
        files = {name: content for name, content in {**FILES, **changes}.items() if content is not None}
        return apply_profile(request.param(tmp_path / "profile", files), chart)

    return apply_changed


def test_files_replace_and_join_those_of_the_chart_and_its_subcharts(apply, chart, any_helm, tmp_path):
    more = "    - {filepath: db, chartpath: app/charts/db/templates/map.yaml}\n"
    more += "    - {filepath: added, chartpath: app/templates/more/added.yaml}\n"

    changed, values = apply({"manifest.yaml": MANIFEST + more, "db": "kind: NewDatabase", "added": "kind: Added"})

    output = any_helm.run(
        "template", write_chart(changed, tmp_path / "out"), "-f", "-", input=values.text.decode()
    ).stdout
    lines = {line for line in output.splitlines() if line[:1].isalpha()}
    assert lines == {"kind: New", "size: 2", "kind: NewDatabase", "kind: Added"}
    assert changed.origin is None
    assert changed.digest != chart.digest == load_chart(chart.origin).digest


@pytest.mark.parametrize(
    "changes",
    [
        {"manifest.yaml": "\ufeff" + MANIFEST.replace("\n", "\r\n")},
        {"manifest.yaml": "# site\n---\n" + MANIFEST.replace("\n", "\n\n") + "---\n"},
        {"manifest.yaml": MANIFEST.replace("filepath: ", "filePath: ./").replace("version: v", "Version: V")},
        {
            "manifest.yaml": json.dumps(
                {
                    "version": "v1",
                    "type": {
                        "values": "values.yaml",
                        "configresource": [{"filepath": "files/new.yaml", "chartpath": "app/templates/map.yaml"}],
                    },
                }
            )
        },
        {"files/new.yaml": Link("../real"), "real": "\ufeff" + FILES["files/new.yaml"]},
    ],
)
def test_a_profile_means_the_same_however_it_was_saved(apply, changes):
    changed, values = apply(changes)
    assert changed.files["templates/map.yaml"] == FILES["files/new.yaml"].encode()
    assert values.documents(3) == [{"size": 2}]


@pytest.mark.parametrize("manifest", ["version: v1\ntype: {values: empty}", "version: v1\ntype:\n", "version: v1"])
def test_values_and_files_are_optional(apply, chart, manifest):
    changed, values = apply({"manifest.yaml": manifest, "empty": ""})
    assert (changed, values.documents(3)) == (chart, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (MANIFEST, "# nothing yet\n", "has no version"),
        (MANIFEST, "- v1", "manifest.yaml is not a map"),
        ("v1", "v2", 'the unknown version "v2"'),
        ("v1", "v1\n---\n", "several documents"),
        ("  values", "\tvalues", "manifest.yaml, line 3: invalid YAML"),
        ("configresource", "configresources", 'the unknown key "configresources"'),
        ("- filepath", "  filepath", "configresource is not a list"),
        ("values.yaml", "[a, b]", r"type\.values is not a path"),
        ("app/templates/map.yaml", "", r"configresource\[0\]\.chartpath is not a path"),
        ("values.yaml", "other.yaml", 'has no file "other.yaml"'),
        ("files/new.yaml", "files", 'has no file "files"'),
        ("values.yaml", "../app/values.yaml", r'"\.\./app/values.yaml" leaves profile'),
        ("files/new.yaml", "/files/new.yaml", '"/files/new.yaml" leaves profile'),
        ("app/templates", "app/../other", r'"app/\.\./other/map.yaml" .* leaves the chart'),
        ("app/templates", "/app/templates", "leaves the chart"),
        ("app/templates", "templates", 'Start it with "app/"'),
        ("app/templates", "app/charts/dbs/templates", "Its subcharts are: db"),
        ("/map.yaml", "", "is a folder of the chart"),
        ("/map.yaml", "/map.yaml/x", "lies under one of its files"),
    ],
)
def test_a_bad_manifest_is_refused_by_name(apply, old, new, message):
    with pytest.raises(Failure, match=message):
        apply({"manifest.yaml": MANIFEST.replace(old, new)})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"manifest.yaml": None}, 'has no file "manifest.yaml"'),
        ({"values.yaml": "- a"}, "values.yaml, line 1: the top level is a list"),
        ({"values.yaml": Link("../app/values.yaml")}, 'values.yaml" leaves profile'),
        ({"values.yaml": Link("values.yaml")}, 'has no file "values.yaml"'),
        ({"files/new.yaml": None, "files": Link("../app")}, 'The link ".*files.*" leaves profile'),
    ],
)
def test_a_bad_file_or_link_is_refused_by_name(apply, changes, message):
    with pytest.raises(Failure, match=message):
        apply(changes)


@pytest.mark.parametrize("name", ["../beside", "/absolute"])
def test_a_member_that_leaves_the_archive_is_refused_even_if_nothing_uses_it(name, chart, tmp_path):
    with pytest.raises(Failure, match=f'{name}" leaves profile'):
        apply_profile(write_archive(tmp_path / "profile", {**FILES, name: "x"}), chart)


def test_a_profile_past_the_limit_is_refused(apply):
    with pytest.raises(Failure, match="limit of 64 MiB"):
        apply({"files/new.yaml": " " * profiles.MAX_BYTES})


@pytest.mark.parametrize("kept", [0, 20, 150])
def test_a_cut_archive_is_refused(kept, chart, tmp_path):
    path = write_archive(tmp_path / "profile", FILES)
    with open(path, "r+b") as file:
        file.truncate(kept)
    with pytest.raises(Failure, match="neither a folder nor a whole"):
        apply_profile(path, chart)


def test_a_missing_profile_is_named(chart, tmp_path):
    with pytest.raises(Failure, match='nowhere" cannot be read: No such file'):
        apply_profile(str(tmp_path / "nowhere"), chart)


@pytest.mark.parametrize("mode", ["w", "w:bz2", "w:xz"])
def test_an_archive_opens_whatever_its_compression(mode, chart, tmp_path):
    with tarfile.open(tmp_path / "profile.tar", mode) as archive:
        archive.add(write_folder(tmp_path / "profile", FILES), ".")
    assert apply_profile(str(tmp_path / "profile.tar"), chart)[1].documents(4) == [{"size": 2}]
