"""An umbrella chart as one release for each subchart."""

import json

import pytest
import yaml

from tests.support.releases import VOLUMES
from tests.support.umbrellas import chart, config_map, define, needs, write

pytestmark = pytest.mark.helm(3)

SHOW = {"values": ".Values", "label": 'include "shop.label" .'}
DB = chart("db", values={"port": 1, "user": "admin", "volumes": []}, show=SHOW, files={"templates/pvc.yaml": VOLUMES})
SHOP = chart(
    "shop",
    DB,
    chart("web", show=SHOW),
    chart("extra", show=SHOW),
    chart("lib", type="library", files={"templates/_lib.tpl": define("shop.label", "lib {{ .Chart.Name }}")}),
    dependencies=[
        needs("db"),
        needs("web", alias="front-end", condition="front-end.enabled"),
        needs("extra", tags=["extras"]),
        needs("lib"),
    ],
    values={"global": {"zone": "a"}, "tags": {"extras": False}},
    show={"port": ".Values.db.port"},
)
RELEASES = ["my-shop", "my-shop-db", "my-shop-front-end"]


class Shop:
    def __init__(self, app, folder):
        self.app, self.folder = app, write(folder / "shop", SHOP)

    def __call__(self, **options):
        return self.app(**{"name": "my-shop", "chart": self.folder, "split": True, **options})

    def revisions(self):
        records = [each["metadata"]["labels"] for each in self.app.get("secrets")["items"]]
        return {each["name"]: int(each["version"]) for each in records if each["status"] == "deployed"}

    def maps(self):
        return {each["metadata"]["name"]: each for each in self.app.get("configmaps")["items"]}


@pytest.fixture
def shop(app, tmp_path):
    return Shop(app, tmp_path)


@pytest.fixture
def any_shop(any_app, tmp_path):
    return Shop(any_app, tmp_path)


def changed(result):
    return [each["name"] for each in result["releases"] if each["changed"]]


@pytest.mark.matrix_only(helm=3)
def test_each_enabled_subchart_is_a_release_with_the_objects_of_the_whole(shop, tmp_path):
    site = write(tmp_path, {"site.yaml": "global: {zone: b}\ndb: {user: null}\nfront-end: {size: 2}\n"}) / "site.yaml"
    assert changed(shop(override_files=[site], check=True)) == RELEASES
    assert shop.revisions() == {}
    assert changed(shop(override_files=[site])) == RELEASES
    whole = yaml.safe_load_all(shop.app.helm("template", shop.folder, "--values", site).stdout)
    maps = shop.maps()
    assert {name: each["data"] for name, each in maps.items()} == {
        each["metadata"]["name"]: each["data"] for each in whole if each
    }
    assert [
        maps[name]["metadata"]["annotations"]["meta.helm.sh/release-name"] for name in ("shop", "db", "front-end")
    ] == RELEASES
    assert not shop(override_files=[site])["changed"]
    assert shop.revisions() == dict.fromkeys(RELEASES, 1)

    assert changed(shop(state="absent", chart=None)) == RELEASES
    assert (shop.revisions(), shop.maps()) == ({}, {})


@pytest.mark.matrix_only(helm=3)
def test_a_change_upgrades_only_the_release_that_it_reaches(shop):
    shop()
    values = {"front-end": {"size": 2}}
    assert changed(shop(values=values)) == ["my-shop-front-end"]
    assert shop.app.seen("front-end")["size"] == 2
    write(shop.folder, {"charts/db/templates/new.yaml": config_map("new")})
    assert changed(shop(values={**values, "tags": {"extras": True}})) == ["my-shop-db", "my-shop-extra"]
    assert shop.revisions() == {"my-shop": 1, "my-shop-db": 2, "my-shop-front-end": 2, "my-shop-extra": 1}
    shop.app.helm("rollback", "my-shop-front-end", "1")
    assert "size" not in shop.app.seen("front-end")


def test_a_disabled_subchart_is_reported_and_removed_only_under_prune(any_shop):
    any_shop()
    any_shop.app.helm("install", "my-shop-unrelated", any_shop.app.chart)
    off = {"front-end": {"enabled": False}}
    result = any_shop(values=off)
    assert (result["changed"], [each["name"] for each in result["orphans"]]) == (False, ["my-shop-front-end"])
    assert "my-shop-front-end" in result["warnings"][0]
    assert not any_shop(values=off, prune=True, only=["db"])["changed"]
    assert changed(any_shop(values=off, prune=True)) == ["my-shop-front-end"]
    assert sorted(any_shop.revisions()) == ["my-shop", "my-shop-db", "my-shop-unrelated"]


def test_only_leaves_the_other_releases_alone(any_shop):
    assert changed(any_shop(only=["db"])) == ["my-shop-db"]
    assert "only names dbb" in any_shop(only=["dbb"], fails=True)["msg"]
    assert any_shop.revisions() == {"my-shop-db": 1}


def test_an_object_cannot_leave_a_subchart_that_only_leaves_out(any_app, tmp_path):
    parts = (chart(name, files={"templates/pvc.yaml": VOLUMES}) for name in ("old", "new"))
    split = {"chart": write(tmp_path / "suite", chart("suite", *parts)), "split": True}
    any_app(**split, values={"old": {"volumes": ["data"]}})
    uid, moved = any_app.uid("pvc", "data"), {"new": {"volumes": ["data"]}}
    assert "deploy both subcharts together" in any_app(**split, values=moved, only=["new"], fails=True)["msg"]
    any_app(**split, values=moved, only=["new", "old"])
    assert any_app.uid("pvc", "data") == uid


def test_the_umbrellas_own_gate_holds_under_only_too(any_shop):
    result = any_shop(only=["db"], wait_for=[{"kind": "ConfigMap", "name": "never"}], timeout=1, fails=True)
    assert "never does not exist" in result["msg"]


def test_later_subcharts_wait_for_the_gate_of_an_earlier_one(any_shop):
    gate = {"db": {"wait_for": [{"kind": "ConfigMap", "name": "gate"}]}}
    options = {
        "name": "my-shop",
        "chart": any_shop.folder,
        "split": True,
        "split_order": [["db"]],
        "split_options": gate,
    }
    result = any_shop(**{**options, "split_options": {"db": {**gate["db"], "timeout": 2}}}, fails=True)
    assert [each.get("blocked_by") for each in result["releases"]] == [None, None, "my-shop-db"]
    assert sorted(any_shop.maps()) == ["db", "shop"]
    any_shop.app.kubectl("create", "configmap", "gate")
    assert changed(any_shop(**options)) == ["my-shop-front-end"]


def test_a_subchart_that_cannot_render_stops_the_run_before_any_write(any_shop):
    write(any_shop.folder, {"charts/web/templates/bad.yaml": '{{ required "Give a size." .Values.size }}'})
    assert "my-shop-front-end: " in any_shop(fails=True)["msg"]
    assert any_shop.app.cluster.get("namespace", any_shop.app.namespace) is None


@pytest.mark.parametrize("made", ["whole", "split", "whole by plain Helm"])
def test_a_change_between_whole_and_split_is_refused(any_shop, made):
    if made == "whole by plain Helm":
        any_shop.app.helm("install", "my-shop", any_shop.folder, "--create-namespace")
    else:
        any_shop(split=made == "split")
    before = any_shop.revisions(), any_shop.maps()
    assert "would make Helm delete its objects" in any_shop(split=made != "split", fails=True)["msg"]
    assert (any_shop.revisions(), any_shop.maps()) == before


def deploy_as_the_plugin(shop, folder, values):
    """The parent with its library alone, and each subchart as a top chart with its section of the values."""
    plain = {
        path: text for path, text in SHOP.items() if not path.startswith(("charts/db", "charts/web", "charts/extra"))
    }
    parent = write(folder / "parent", {**plain, **chart("shop"), "site.json": json.dumps({"db": {"port": 1}})})
    shop.app.helm("upgrade", "--install", "my-shop", parent, "--values", parent / "site.json", "--create-namespace")
    library = {path: text for path, text in SHOP.items() if path.startswith("charts/lib")}
    for name in ("db", "extra"):
        own = {path.split("/", 2)[2]: text for path, text in SHOP.items() if path.startswith(f"charts/{name}/")}
        section = json.dumps({"global": {"zone": "a"}, **values.get(name, {})})
        subchart = write(folder / name, {**own, **library, "site.json": section})
        shop.app.helm("upgrade", "--install", f"my-shop-{name}", subchart, "--values", subchart / "site.json")


@pytest.mark.matrix_only(helm=4)
def test_releases_of_the_deploy_plugin_are_taken_over_in_place(shop, tmp_path):
    values = {"db": {"volumes": ["data"]}, "front-end": {"enabled": False}}
    deploy_as_the_plugin(shop, tmp_path, values)

    def identities():
        return {each["metadata"]["uid"] for kind in ("configmaps", "pvc") for each in shop.app.get(kind)["items"]}

    before = identities()
    assert len(before) == 4
    assert "It is installed split" in shop(values=values, split=False, fails=True)["msg"]
    result = shop(values=values, prune=True)
    assert [each["name"] for each in result["orphans"]] == ["my-shop-extra"]
    assert not shop(values=values)["changed"]
    assert changed(shop(values={**values, "db": {**values["db"], "user": "new"}})) == ["my-shop-db"]
    assert (identities(), shop.app.seen("db")["user"]) == (before, "new")


def test_an_unrelated_release_that_has_a_subcharts_name_is_not_taken_over(any_shop):
    any_shop.app.helm("install", "my-shop-db", any_shop.app.chart, "--create-namespace")
    assert 'is not subchart "db"' in any_shop(fails=True)["msg"]
    assert any_shop.revisions() == {"my-shop-db": 1}


def test_helm_is_never_given_two_subcharts_at_once(any_shop, any_helm, module, tmp_path):
    log, spy = tmp_path / "given", tmp_path / "helm"
    record = f'for word; do [ -d "$word/charts" ] && echo $(ls "$word/charts") >>{log}; done'
    spy.write_text(f'#!/bin/sh\n{record}\nexec {any_helm.path} "$@"\n')
    spy.chmod(0o755)
    options = {"chart": any_shop.folder, "split": True, "binary_path": spy}
    for run in (
        lambda: any_shop(**options),
        lambda: module("values_info", options),
        lambda: module("images_info", options),
    ):
        log.write_text("")
        run()
        assert set(log.read_text().splitlines()) == {"db", "front-end"}
