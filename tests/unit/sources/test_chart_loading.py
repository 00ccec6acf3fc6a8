"""Charts in memory, against Helm's own loading and packaging."""

import codecs
import io
import json
import tarfile
from random import Random

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.render import write_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources import load
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from tests.support.umbrellas import chart, in_memory, needs, packed, write

pytestmark = pytest.mark.helm(3)

SPREAD = [
    *(
        "a.txt",
        "b.md",
        "ab.md",
        "top",
        "docs/a.txt",
        "docs/top",
        "docs/deep/a.txt",
        "build/x",
        "src/build",
        ".git/HEAD",
    ),
    *("templates/.hidden.yaml", "templates/deep/.kept.txt", "charts/db/a.txt", "charts/db/docs/b.md"),
    *("#note", "!.md"),
    *("charts/_parked/x", "charts/.old/x"),
]
RULES = [
    "",
    "*.txt\n# b.md\n\n  .git/  \n",
    "/top\nbuild/\n",
    "docs/*.txt\r\n?.md\r\n",
    "\ufeffdocs\n[^a]*.md\n",
    "charts/*/docs/\n*/deep\n",
    "!*.*\n",
    "[!a].md\n\\#*\n",
]


@pytest.mark.parametrize("rules", RULES)
def test_a_folder_gives_the_files_that_helm_packages(any_helm, tmp_path, rules):
    files = {**dict.fromkeys(SPREAD, ""), ".helmignore": rules, "charts/db/.helmignore": "*.md\n"}
    folder = write(tmp_path / "app", chart("app", chart("db"), dependencies=None, files=files))
    any_helm.run("package", folder, "--destination", tmp_path)
    with tarfile.open(tmp_path / "app-1.0.0.tgz") as archive:
        expected = {name.removeprefix("app/") for name in archive.getnames()}
    assert {path for path, _ in load_chart(str(folder)).paths()} == expected


@pytest.mark.matrix_only(helm=4)
def test_random_rules_ignore_and_refuse_what_helm_does(helm, tmp_path):
    names = ["a", "b", "ab", "ba", "-", "]", "[", "!", "^", "#a", "*", "é", "a b", "d/a", "d/b", "d/e/a", "dxa"]
    terms = [
        *"aab*?/!#-^][\\é ",
        "d",
        "d/",
        "[a-b]",
        "[^a]",
        "[!a]",
        "[b-a]",
        "[\\]-]",
        "[\\-\\]]",
        "\\*",
        "\\#",
        "[.-0]",
    ]
    folder = write(tmp_path / "app", chart("app", files=dict.fromkeys(names, "")))
    random = Random(1)
    for _ in range(30):
        lines = ["".join(random.choices(terms, k=random.randint(1, 3))) for _ in range(3)]
        (folder / ".helmignore").write_text("\n".join(lines))
        try:
            found = {path for path, _ in load_chart(str(folder)).paths()}
        except Failure:
            found = None
        expected = None
        if helm.run("package", folder, "--destination", tmp_path, check=False).returncode == 0:
            with tarfile.open(tmp_path / "app-1.0.0.tgz") as archive:
                expected = {name.removeprefix("app/") for name in archive.getnames()}
        assert found == expected, lines


def test_a_chart_has_one_digest_as_a_folder_an_archive_and_a_copy(helm, tmp_path):
    listed = [needs("db", repository="@local")]
    files = chart("app", chart("db", values={"a": 1}), dependencies=listed, files={"data/raw": b"\xff\x00"})
    original = load_chart(str(write(tmp_path / "app", files)))
    helm.run("package", tmp_path / "app", "--destination", tmp_path)
    copies = (tmp_path / "app-1.0.0.tgz", write_chart(original, tmp_path / "copy"))
    assert {load_chart(str(path)).digest for path in copies} == {original.digest}


@pytest.mark.parametrize(
    "edit", [{"values.yaml": "a: 2"}, {"data/new": ""}, {"charts/db/values.yaml": "b: 1"}, chart("app", appVersion="2")]
)
def test_any_edit_changes_the_digest(edit):
    files = chart("app", chart("db"), values={"a": 1}, dependencies=None)
    assert in_memory({**files, **edit}).digest != in_memory(files).digest


def test_a_written_chart_renders_as_its_source(helm, tmp_path):
    show = {"text": '.Files.Get "marked.txt"', "linked": '.Files.Get "linked/a"', "values": ".Values"}
    archives = {
        "charts/db-1.0.0.tgz": packed(chart("db", show={"kept": '.Files.Get "a.md"'}, files={"a.md": "in an archive"})),
        "charts/any.tgz": packed(chart("_odd", show={})),
    }
    files = {**archives, "marked.txt": codecs.BOM_UTF8 + b"text", ".helmignore": "*.md\n"}
    folder = write(tmp_path / "app", chart("app", show=show, files=files))
    (folder / "linked").symlink_to(write(tmp_path / "outside", {"a": "followed"}))
    expected = helm.run("template", folder).stdout
    assert all(text in expected for text in ("in an archive", "followed", "name: _odd"))
    assert helm.run("template", write_chart(load_chart(str(folder)), tmp_path / "copy")).stdout == expected


def test_requirements_yaml_supplies_the_dependencies_of_an_old_chart(any_helm, tmp_path):
    requirements = yaml.safe_dump({"dependencies": [{"name": "db", "version": "1.x", "alias": "store"}]})
    files = chart("app", chart("db", show={}), apiVersion="v1", dependencies=None)
    edited = in_memory({**files, "requirements.yaml": requirements}).with_metadata(description="new")
    assert [entry["alias"] for entry in edited.dependencies] == ["store"]
    assert "name: store" in any_helm.run("template", write_chart(edited, tmp_path / "copy")).stdout


def test_a_subchart_that_occurs_twice_is_held_once(tmp_path):
    library = {"charts/lib.tgz": packed(chart("lib"))}
    folder = write(tmp_path / "app", chart("app", chart("a", files=library), chart("b", files=library)))
    assert sorted(each.name for each in load_chart(str(folder)).family()) == ["a", "app", "b", "lib"]


def test_editing_templates_reaches_subcharts_and_leaves_the_rest_shared():
    original = in_memory(chart("app", chart("a", show={"old": "1"}), chart("b", show={}), files={"old.txt": "old"}))
    edited = original.edit_templates(lambda _path, text: text.replace(b"old", b"new"))
    assert [path for path, text in edited.paths() if b"old" in text] == ["old.txt"]
    assert len([path for path, text in original.paths() if b"old" in text]) == 2
    assert edited.subcharts["b"] is original.subcharts["b"]
    assert original.edit_templates(lambda _path, text: text) is original


def nested(depth):
    return chart("app", nested(depth - 1), dependencies=None) if depth else chart("app")


def escaping():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("db/../../outside"))
    return buffer.getvalue()


BROKEN = {
    "has no Chart.yaml. Name the folder": {"values.yaml": ""},
    "charts/db.* has no Chart.yaml": chart("app", files={"charts/db/values.yaml": ""}),
    "has no name": {"Chart.yaml": "version: 1.0.0"},
    "is not a map": {"Chart.yaml": "- app"},
    "line 2: invalid YAML": {"Chart.yaml": "name: app\n\tversion: 1"},
    "are not a list": chart("app", dependencies=5),
    "is a path": chart("app", files={"charts/db.tgz": packed({"Chart.yaml": json.dumps({"name": "../../db"})}, "db")}),
    "not a chart archive": chart("app", files={"charts/db.tgz": packed(chart("db"))[:60]}),
    "leaves the chart": chart("app", files={"charts/db.tgz": escaping()}),
    "limit of 20": nested(21),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_chart_is_refused_with_the_cause(tmp_path, message):
    with pytest.raises(Failure, match=message):
        _ = load_chart(str(write(tmp_path / "app", BROKEN[message]))).digest


def test_the_limit_of_size_counts_what_archives_unpack_to(tmp_path, monkeypatch):
    monkeypatch.setattr(load, "MAX_BYTES", 2**20)
    archive = packed(chart("db", files={"zeros": bytes(600_000)}))
    assert load_chart(str(write(tmp_path / "app", chart("app", files={"charts/a.tgz": archive})))).subcharts
    with pytest.raises(Failure, match="limit of 1 MiB"):
        load_chart(str(write(tmp_path / "app", {"charts/b.tgz": archive})))


def test_a_link_that_loops_is_refused(tmp_path):
    (write(tmp_path / "app", chart("app")) / "loop").symlink_to(".")
    with pytest.raises(Failure, match="cannot be read"):
        load_chart(str(tmp_path / "app"))
