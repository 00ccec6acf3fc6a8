"""Building a chart from a source tree: in memory, and with the module."""

import re

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._files.chart_tree import has_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.build import build_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from tests.support.umbrellas import chart, define, needs, packed, snapshot, write

pytestmark = pytest.mark.helm(4)


def local(name, **entry):
    return needs(name, **{"repository": "@local", **entry})


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def library(version, word=None):
    return chart("lib", version=version, files={"templates/_lib.tpl": define("lib.word", word or version)})


WORD = {"word": 'include "lib.word" .'}
TREE = {
    **under("shop", chart("shop", dependencies=[local("db"), local("web")], files={".helmignore": "*.tgz\n"})),
    **under("db", chart("db", show=WORD, dependencies=[local("lib", version="~1.x-0")])),
    **under("web", chart("web", show={}, dependencies=[needs("api", repository="file://parts/api")])),
    **under("web/parts/api", chart("api", show=WORD, dependencies=[local("lib")])),
    "web/.helmignore": "parts/\n",
    **under("common/lib", library("1.10.0")),
    "dist/lib-1.9.0.tgz": packed(library("1.9.0")),
    "dist/lib-2.0.0.tgz": packed(library("2.0.0")),
    "starter/Chart.yaml": "name: {{ name }}",
}


@pytest.fixture
def tree(tmp_path):
    return write(tmp_path / "tree", TREE)


@pytest.fixture
def build(module, tree, tmp_path):
    def run(fails=False, check=False, **options):
        arguments = {"src": tree, "name": "shop", "dest": tmp_path / "built", **options}
        return module("chart_build", arguments, check=check, fails=fails)

    return run


def built(tree, name="shop", version=None):
    # No such program exists, so the build cannot have started it.
    with Helm("/nonexistent/helm") as client:
        return build_chart(str(tree), name, version, client)


def versions(top):
    return sorted(f"{each.name} {each.version}" for each in top.family() if each is not top)


def test_dependencies_come_from_the_tree_by_name_and_range_each_once(tree):
    assert versions(built(tree)) == ["api 1.0.0", "db 1.0.0", "lib 1.10.0", "web 1.0.0"]


def test_the_top_chart_is_the_newest_unless_a_version_is_given(tree):
    assert [built(tree, "lib", version).version for version in (None, "1.x", "1.9.0")] == ["2.0.0", "1.10.0", "1.9.0"]


def test_a_chart_that_needs_nothing_stays_as_it_is_also_if_it_is_the_tree(tmp_path):
    remote = needs("lib", repository="https://charts.invalid")
    files = chart("shop", dependencies=[remote], files={"charts/lib.tgz": packed(library("1.0.0"))})
    write(tmp_path, {**under("shop", files), "other/shop.tgz": packed(files)})
    for path in (tmp_path / "shop", tmp_path / "other/shop.tgz"):
        assert built(path).origin == str(path)


def test_a_local_source_replaces_what_an_earlier_build_left_in_charts(tree):
    write(tree, {f"db/charts/lib-{each}.tgz": packed(library(each, "stale")) for each in ("0.9.0", "1.10.0")})
    assert [each.digest for each in built(tree, "db").subcharts.values()] == [built(tree, "lib", "1.x").digest]


def test_a_folder_under_charts_is_kept_and_gets_its_own_dependencies(tree):
    write(tree, under("shop/charts/db", chart("db", version="1.5.0", dependencies=[local("lib", version="2.x")])))
    assert {"db 1.5.0", "lib 2.0.0"} <= set(versions(built(tree)))


def test_the_range_decides_between_versions_that_one_chart_needs_under_aliases(tree):
    write(
        tree, under("db", chart("db", dependencies=[local("lib", alias="old"), local("lib", version="2", alias="new")]))
    )
    assert versions(built(tree, "db")) == ["lib 1.10.0", "lib 2.0.0"]


REFUSED = {
    r'no chart "shop" .* holds api, db, lib, web\. Chart.yaml of .*/shop, line 2': {
        "shop/Chart.yaml": "name: shop\n\t-"
    },
    r"circle: .*/db -> .*/lib -> .*/db": under(
        "common/lib", chart("lib", version="1.11.0", dependencies=[local("db")])
    ),
    r"needs api 1\.x, but .*/parts/api is api 2\.0\.0": under("web/parts/api", chart("api", version="2.0.0")),
    r"needs lib latest, which is not a version range": under(
        "db", chart("db", dependencies=[local("lib", version="latest")])
    ),
    r"(?s)needs a 1.x, which is missing.*needs lib 3, .* holds lib 1.10.0.* anywhere under": under(
        "db", chart("db", dependencies=[needs("a", repository="file://../a"), needs("lib", version="3")])
    ),
}


@pytest.mark.parametrize("message", REFUSED, ids=["broken", "circle", "mismatch", "range", "missing"])
def test_a_tree_that_cannot_be_built_is_refused_with_the_cause(tree, message):
    with pytest.raises(Failure, match=message):
        built(write(tree, REFUSED[message]))


def test_a_tree_that_helm_would_expand_without_end_is_refused(tmp_path):
    for level in range(15):
        below = [local(f"{side}{level + 1}") for side in "abc"] if level < 14 else []
        for side in "abc":
            write(tmp_path / f"{side}{level}", chart(f"{side}{level}", dependencies=below))
    with pytest.raises(Failure, match="limit of 512 MiB"):
        built(tmp_path, "a0")


def test_has_chart_counts_sources_archives_and_broken_charts_but_not_vendored_ones(tree):
    write(tree, {"a.tgz": packed(chart("packed")), "db/charts/a.tgz": packed(chart("vendored")), "cut-1.0.0.tgz": "x"})
    (tree / "loop").symlink_to(tree)
    found = [name for name in ("api", "packed", "starter", "cut", "vendored", "none") if has_chart(str(tree), name)]
    assert (found, has_chart(str(tree / "missing"), "api")) == (["api", "packed", "starter", "cut"], False)


def test_the_built_chart_renders_as_one_that_helm_built(helm, build, tree, tmp_path):
    source = snapshot(tree)
    path = build()["path"]
    assert snapshot(tree) == source
    assert load_chart(path).digest == built(tree).digest

    places = {"db": "../db", "web": "../web", "lib": str(tree / "common/lib")}
    (tree / "shop/.helmignore").unlink()
    for name in ("web/parts/api", "web", "db", "shop"):
        text = (tree / name / "Chart.yaml").read_text()
        text = re.sub(
            r"name: (\w+)\n  repository: '@local'", lambda m: f"name: {m[1]}\n  repository: file://{places[m[1]]}", text
        )
        (tree / name / "Chart.yaml").write_text(text)
        helm.run("dependency", "update", tree / name)
    assert helm.run("template", path).stdout == helm.run("template", tree / "shop").stdout


def test_only_what_an_edit_affects_is_written_again(build, tree, tmp_path):
    folder = tmp_path / "built/shop"
    assert (build(check=True)["changed"], folder.parent.exists()) == (True, False)
    assert build()["updated"] == ["Chart.yaml", "charts/db.tgz", "charts/web.tgz"]
    before = snapshot(folder)
    (tree / "db/Chart.yaml").touch()
    write(tree, under("unrelated", chart("unrelated")))
    assert (build()["changed"], snapshot(folder)) == (False, before)

    write(tree, {"web/parts/api/values.yaml": "size: 2\n"})
    assert (build(check=True)["updated"], snapshot(folder)) == (["charts/web.tgz"], before)
    assert build()["updated"] == ["charts/web.tgz"]
    assert snapshot(folder)[folder / "charts/db.tgz"] == before[folder / "charts/db.tgz"]
    assert load_chart(str(folder)).digest == built(tree).digest

    write(tree, under("shop", chart("shop", dependencies=[local("db")])))
    (folder / "charts/db.tgz").write_bytes(b"damaged")
    assert build()["updated"] == ["Chart.yaml", "charts/db.tgz", "charts/web.tgz"]
    assert snapshot(folder)[folder / "charts/db.tgz"][1] == before[folder / "charts/db.tgz"][1]
    assert ((folder / "charts/web.tgz").exists(), [each.name for each in folder.parent.iterdir()]) == (False, ["shop"])


def test_a_refused_build_leaves_everything_as_it_was(build, tree, tmp_path):
    write(tmp_path / "built", {"shop/notes.txt": "mine"})
    before = snapshot(tmp_path)
    assert 'did not write, such as "notes.txt"' in build(fails=True)["msg"]
    assert "Choose a dest outside src" in build(dest=tree / "dist", fails=True)["msg"]
    assert (
        "Choose a dest outside src"
        in build(src=tree / "common/lib", name="lib", dest=tree / "common", fails=True)["msg"]
    )
    assert snapshot(tmp_path) == before


def test_a_remote_dependency_comes_from_the_tree_before_its_repository(build, tree, tmp_path, chart_repository):
    repository = chart_repository()
    for version in ("1.1.0", "1.2.0"):
        repository.publish(write(tmp_path / version / "cache", chart("cache", version=version)))
    write(tree, under("shop", chart("shop", dependencies=[needs("cache", repository=repository.url)])))
    assert versions(load_chart(build()["path"])) == ["cache 1.2.0"]
    write(tree, {"shop/Chart.lock": "dependencies: [{name: cache, version: 1.1.0}]"})
    assert versions(load_chart(build()["path"])) == ["cache 1.1.0"]

    repository.stop()
    message = build(fails=True)["msg"]
    assert re.search(rf"needs cache 1\.x.*{repository.url}.*Put that chart.* under {tree}", message)
    write(tree, {"downloads/any.tgz": (repository.folder / "cache-1.1.0.tgz").read_bytes()})
    assert versions(load_chart(build()["path"])) == ["cache 1.1.0"]


def test_what_helm_fetched_for_one_chart_does_not_replace_the_download_of_another(tmp_path):
    remote = [needs("lib", repository="https://charts.invalid")]
    copy = {"charts/lib-1.1.0.tgz": packed(library("1.1.0")), **under("charts/sub", chart("sub", dependencies=remote))}
    write(tmp_path / "tree/other", chart("other", dependencies=remote, files=copy))
    write(tmp_path / "tree/shop", chart("shop", dependencies=remote))
    download = load_chart(str(write(tmp_path / "lib", library("1.0.0"))))
    with Helm("/nonexistent/helm") as client:
        found = [
            build_chart(str(tmp_path / "tree"), x, None, client, fetch=lambda _: download) for x in ("shop", "other")
        ]
    assert [set(versions(each)) for each in found] == [{"lib 1.0.0"}, {"lib 1.1.0", "sub 1.0.0"}]
