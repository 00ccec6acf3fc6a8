"""A lock decides which chart is deployed, and an unchanged release needs no download."""

import base64
import hashlib
import os
import shutil

import pytest
import yaml

from tests.support.releases import REFUSED, SETTINGS
from tools import provision

pytestmark = pytest.mark.helm(3)


def pin(repository, name="app", version="1.0.0"):
    digest = hashlib.sha256((repository.folder / f"{name}-{version}.tgz").read_bytes()).hexdigest()
    return {"chart": f"{repository.url}/{name}", "version": version, "digest": f"sha256:{digest}"}


def lock(**releases):
    return {"kind": "chartlayers.helm lock", "format": 1, "applications": {"shop": releases}}


def edition(app, version):
    files = {"values.yaml": f"edition: {version}\n", "templates/refused.yaml": REFUSED}
    return app.make_chart(files, version=version)


@pytest.fixture
def cached(environment, tmp_path):
    """Gives the test a cache of its own, since the usual one outlives it. Returns a function that reads the cache."""
    environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    return lambda: [each.read_bytes() for each in tmp_path.glob("cache/chartlayers.helm/charts/*")]


def test_locked_release_is_checked_repaired_and_reconfigured_while_its_repository_is_down(
    any_app, chart_repository, tmp_path
):
    app, repository = any_app, chart_repository()
    for version in ("1.0.0", "1.1.0"):
        repository.publish(edition(app, version))
    (tmp_path / "lock.yml").write_text(yaml.safe_dump(lock(app=pin(repository))))
    source = {"chart": "app", "repo_url": repository.url, "version": "^1", "lock": tmp_path / "lock.yml"}
    app(**source)
    assert app.seen() == {"edition": "1.0.0"}
    repository.stop()
    source["env"] = {"XDG_CACHE_HOME": tmp_path / "empty"}
    assert not app(**source)["changed"]
    app.patch("configmap", "app", {"data": {"values": "{}"}})
    assert app(**source, drift="repair")["action"] == "repair"
    app(**source, values={"a": 1})
    assert app.seen() == {"edition": "1.0.0", "a": 1}
    held = [min(each["data"]).partition(".")[0] for each in app.get("secrets")["items"]]
    assert held == ["release", "chartlayers-archive"]  # Helm has dropped the older revision's copy
    app(**source, values={"refuse": "pre-upgrade"}, rollback_on_failure=True, fails=True)
    assert app.history()[-2:] == ["failed", "deployed"]
    app(**source, values={"a": 2})
    assert app.seen() == {"edition": "1.0.0", "a": 2}
    app.helm("rollback", "app", "1")
    assert "cannot be pulled" in app(**source, values={"a": 1}, fails=True)["msg"]


def test_each_disagreement_with_the_lock_is_refused_before_any_write(any_app, chart_repository):
    app, repository = any_app, chart_repository()
    for version in ("1.0.0", "1.1.0"):
        repository.publish(edition(app, version))
    first, remote = pin(repository), {"chart": "app", "repo_url": repository.url}
    app(**remote, name="edited", version="1.0.0")
    cases = {
        "lacking": (remote, None, "has no pin"),
        "moved": ({**remote, "repo_url": f"{repository.url}/new"}, first, f'It pins "{first["chart"]}" instead'),
        "renamed": ({**remote, "chart": "other"}, first, "has no pin"),
        "ranged": ({**remote, "version": "~1.1"}, first, 'outside the range "~1.1"'),
        "republished": (remote, {**first, "digest": f"sha256:{'0' * 64}"}, f"the download has {first['digest']}"),
        "edited": (remote, {**first, "version": "1.1.0"}, "the file was edited"),
        "local": ({}, first, "now has the local chart"),
    }
    pins = {name: each for name, (_, each, _) in cases.items() if each}
    unpinned = [
        {"name": "fine"},
        {"name": "off", "enabled": False, **remote},
        {"name": "gone", "state": "absent", **remote},
    ]
    releases = [{"name": name, **options} for name, (options, _, _) in cases.items()]
    lines = app.stack(*releases, *unpinned, lock=lock(**pins), fails=True)["msg"].splitlines()
    assert len(lines) == len(cases)
    for line, (name, (_, _, cause)) in zip(lines, cases.items()):
        assert (f"/{name}:" in line, cause in line, "chartlayers.helm.lock" in line) == (True, True, True), line
    assert (app.history("fine"), app.history("edited")) == ([], ["deployed"])


@pytest.mark.helm(4)
def test_without_a_lock_the_index_is_read_once_and_only_a_new_digest_is_downloaded(any_app, chart_repository):
    app, repository = any_app, chart_repository()
    repository.publish(edition(app, "1.0.0"))
    releases = [{"name": name, "chart": "app", "repo_url": repository.url} for name in ("one", "two")]
    app.stack(*releases)
    # Earlier versions of the collection left no archive in the record.
    stored = app.get("secret", "sh.helm.release.v1.two.v1")
    app.patch("secret", stored["metadata"]["name"], {"data": dict.fromkeys(stored["data"].keys() - {"release"})})
    wrong = repository.folder / "wrong/app-1.0.0.tgz"
    app.helm("package", app.make_chart({"values.yaml": "edition: wrong\n"}), "--destination", wrong.parent)
    replaced = dict.fromkeys(stored["data"].keys() - {"release"}, base64.b64encode(wrong.read_bytes()).decode())
    app.patch("secret", "sh.helm.release.v1.one.v1", {"data": replaced})
    assert not app.stack(*releases)["changed"]
    repository.requests.clear()
    assert not app.stack(*releases)["changed"]
    assert repository.requests == ["/index.yaml"]
    repository.publish(app.make_chart({"values.yaml": "edition: again\n"}))
    app.stack(*releases)
    assert app.seen("one") == app.seen("two") == {"edition": "again"}


@pytest.mark.helm(4)
def test_split_umbrella_keeps_its_pinned_dependencies_and_a_large_one_goes_to_the_cache(
    any_app, chart_repository, make_chart, cached
):
    app, repository = any_app, chart_repository()
    noise = base64.b64encode(os.urandom(1_100_000)).decode()
    small = make_chart({"templates/x.yaml": SETTINGS, "values.yaml": "edition: 1\n"}, name="small")
    repository.publish(small)
    repository.publish(make_chart({"noise.txt": noise}, name="large"))
    pins = lock(app={"dependencies": [pin(repository, "small"), pin(repository, "large")]})
    repository.publish(make_chart({"values.yaml": "edition: 2\n"}, name="small", version="1.1.0"))
    needs = [
        {"name": name, "version": "1.x", "repository": repository.url, "condition": f"{name}.enabled"}
        for name in ("small", "large")
    ]
    chart = make_chart({}, dependencies=needs)
    options = {"dependency_update": True, "split": True, "values": {"large": {"enabled": False}}}
    assert "needs small 1.x. The lock file" in app(**options, lock=lock(), fails=True)["msg"]
    app(**options, lock=pins)
    assert app.seen("app-small")["edition"] == 1
    repository.stop()
    assert not app(**options, lock=pins)["changed"]
    assert cached() == [(repository.folder / "large-1.0.0.tgz").read_bytes()]
    (chart / "charts").mkdir()
    for name in ("small-1.1.0.tgz", "large-1.0.0.tgz"):  # as "helm dependency update" leaves them
        shutil.copy(repository.folder / name, chart / "charts")
    assert "has a copy of it" in app(**options, lock=pins, fails=True)["msg"]


@pytest.mark.helm(4)
def test_without_a_lock_a_record_grows_only_by_a_small_archive_that_a_later_run_can_find(
    any_app, chart_repository, make_chart, cached
):
    app, repository = any_app, chart_repository()
    repository.publish(edition(app, "1.0.0"))
    subchart = {"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}"}
    repository.publish(make_chart({**subchart, "charts/sub/noise.txt": os.urandom(50_000).hex()}, name="umbrella"))
    releases = [
        {"name": "file", "chart": f"{repository.url}/app-1.0.0.tgz"},
        {"name": "umbrella", "chart": "umbrella", "repo_url": repository.url},
    ]
    app.stack(*releases)
    assert [list(each["data"]) for each in app.get("secrets")["items"]] == [["release"], ["release"]]
    assert cached() == [(repository.folder / "umbrella-1.0.0.tgz").read_bytes()]


@pytest.mark.helm(4)
def test_bundle_holds_the_pinned_chart_and_the_site_refuses_another(any_app, module, chart_repository, tmp_path):
    app, repository = any_app, chart_repository()
    for version in ("1.0.0", "1.1.0"):
        repository.publish(edition(app, version))
    source, first = {"chart": "app", "repo_url": repository.url}, pin(repository)
    options = {"dest": tmp_path / "bundle", "releases": [{"name": "app", **source}], "lock": lock(app=first)}
    built = module("bundle_build", {**options, "crane_path": provision.crane()})
    assert [each["digest"] for each in built["charts"]] == [first["digest"]]
    repository.stop()
    wrong = {"newer": pin(repository, version="1.1.0"), "other": {**first, "digest": "0" * 64}}
    releases, source = [{"name": name} for name in (*wrong, "lacking")], {**source, "bundle": tmp_path / "bundle"}
    newer, other, lacking = app.stack(*releases, defaults=source, lock=lock(**wrong), fails=True)["msg"].splitlines()
    assert ("has no chart" in newer, "the bundle's archive has" in other, "has no pin" in lacking) == (True,) * 3
    app(**source, lock=lock(app=first))
    assert app.seen() == {"edition": "1.0.0"}


@pytest.mark.helm(4)
def test_site_checks_the_digest_of_a_dependency_that_the_bundle_has_packed_anew(
    any_app, module, chart_repository, make_chart, tmp_path
):
    app, repository = any_app, chart_repository()
    repository.publish(make_chart({"values.yaml": "edition: 1\n"}, name="small"))
    needs = [{"name": "small", "version": "1.x", "repository": repository.url}]
    source = {"chart": make_chart({"templates/x.yaml": SETTINGS}, dependencies=needs), "dependency_update": True}
    options = {"dest": tmp_path / "bundle", "releases": [{"name": "app", **source}]}
    module("bundle_build", {**options, "crane_path": provision.crane()})
    right, source = pin(repository, "small"), {**source, "bundle": tmp_path / "bundle"}
    repository.stop()
    pins = lock(other={"dependencies": [{**right, "digest": "0" * 64}]}, app={"dependencies": [right]})
    refused = app.stack({"name": "other"}, {"name": "lacking"}, defaults=source, lock=pins, fails=True)["msg"]
    assert [right["digest"] in line for line in refused.splitlines()] == [True, True]
    app(**source, lock=pins)
    assert app.seen()["small"]["edition"] == 1
