"""Which releases of a stack a run works on, and what an entry takes from the defaults."""

import pytest

from tests.support.releases import SETTINGS, VOLUMES, warnings
from tests.support.sites import write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


def actions(result):
    return [each["action"] for each in result["releases"]]


def test_disabled_release_is_not_deployed_pruned_or_removed(any_app):
    stack = {"name": "shop", "prune": True}
    any_app.stack({"name": "db"}, {"name": "web"}, **stack)
    db = {"name": "db", "enabled": False, "chart": "/nowhere", "needs": ["unknown"]}
    result = any_app.stack(db, {"name": "web", "needs": ["db"], "values": {"a": 1}}, **stack)
    assert (actions(result), result["orphans"]) == (["skipped", "upgrade"], [])
    assert result["releases"][0]["reasons"] == ["not enabled"]
    assert "nothing was done" in warnings(any_app.stack(db, {"name": "web"}, only=["db"], **stack))
    assert actions(any_app.stack(db, {"name": "web"}, state="absent", **stack)) == ["skipped", "uninstall"]
    assert any_app.history("db") == ["deployed"]


def test_disabled_release_stays_where_it_is_until_it_is_enabled_in_its_new_namespace(any_app):
    stack = {"name": any_app.namespace, "prune": True}
    any_app.stack({"name": "db"}, {"name": "web"}, **stack)
    moved = {"name": "db", "namespace": f"{any_app.namespace}-new"}
    result = any_app.stack({**moved, "enabled": False}, {"name": "web"}, **stack)
    assert (result["changed"], any_app.history("db")) == (False, ["deployed"])
    assert "its entry is disabled" in warnings(result)
    any_app.stack(moved, {"name": "web"}, **stack)
    assert any_app.history("db") == []


def test_one_of_two_entries_of_a_name_may_be_enabled(any_app):
    variants = [{"name": "web", "values": {"size": size}, "enabled": size == "large"} for size in ("large", "small")]
    result = any_app.stack(*variants, {"name": "after", "needs": ["web"]})
    assert (actions(result), any_app.seen("web")) == (["install", "skipped", "install"], {"size": "large"})


def test_release_may_need_one_that_is_absent_and_take_its_volume(any_app):
    any_app.add(volumes=VOLUMES)
    values = {"volumes": ["data"]}
    any_app(name="old", values=values)
    before = any_app.uid("pvc", "data")
    new = {"name": "new", "needs": ["old"], "values": values, "take_ownership": True}
    assert actions(any_app.stack(new, {"name": "old", "state": "absent"})) == ["install", "uninstall"]
    assert any_app.uid("pvc", "data") == before
    assert not any_app.stack(new, {"name": "old", "state": "absent"})["changed"]


def test_entry_adds_to_the_defaults_only_when_asked(any_app, tmp_path):
    common, own = write(tmp_path / "common.yaml", "a: common\nb: common\n"), write(tmp_path / "own.yaml", "b: own\n")
    entry = {"override_files": [own], "values": {"map": {"own": 1}}}
    defaults = {"override_files": [common], "values": {"map": {"common": 1}}}
    adding = {"name": "adds", **entry, "inherit": ["override_files", "values"]}
    any_app.stack(adding, {"name": "replaces", **entry}, defaults=defaults)
    assert any_app.seen("adds") == {"a": "common", "b": "own", "map": {"common": 1, "own": 1}}
    assert any_app.seen("replaces") == {"b": "own", "map": {"own": 1}}


@pytest.mark.matrix_only(helm=3)
def test_role_selects_inherits_and_needs_nothing_of_a_disabled_release(helm, site, tmp_path):
    write(tmp_path / "common.yaml.j2", "name: {{ app_release.name }}\n")
    own = write(tmp_path / "own.yaml", "own: 1\n")
    site.variables["app_helm_options"] = {"override_files": ["common.yaml.j2"], "inherit": ["override_files"]}
    site.variables["app_releases"] = [
        {"name": "web", "chart": "app", "labels": {"tier": "front", "public": True}, "override_files": [own]},
        {"name": "admin", "chart": "app", "labels": {"tier": "front"}},
        {"name": "gone", "enabled": "{{ 1 > 2 }}", "override_files": ["/nowhere.yaml", "nowhere.j2"]},
    ]
    site("-e", "app_only=tier=front,public=true")
    assert site.seen() == {"web": {"name": "web", "own": 1}}
    site("-e", "app_only=adm*,web")
    assert site.seen()["admin"] == {"name": "admin"}


def test_disabled_entry_in_another_environment_gives_no_right_to_prune_there(any_app):
    def deploy(environment):
        backup = {"name": "backup", "namespace": f"{any_app.namespace}-prod", "enabled": environment == "prod"}
        web = {"name": "web", "namespace": f"{any_app.namespace}-{environment}"}
        return any_app.stack(web, backup, name=any_app.namespace, prune=True)

    assert actions(deploy("prod")) == ["install", "install"]
    assert actions(deploy("staging")) == ["install", "skipped"]
    assert actions(deploy("prod")) == ["none", "none"]


def test_subcharts_are_selected_by_glob_but_not_by_label(any_app):
    for name in ("db", "web"):
        files = {"Chart.yaml": f"{{apiVersion: v2, name: {name}, version: 1.0.0}}", "templates/x.yaml": SETTINGS}
        any_app.make_chart({f"charts/{name}/{path}": text for path, text in files.items()})
    any_app(split=True, reset_values=False, values={"a": 1})
    assert "have no labels" in any_app(split=True, state="absent", only=["name!=db"], fails=True)["msg"]
    any_app(split=True, state="absent", only=["w*"])
    assert (any_app.history("app-db"), any_app.history("app-web")) == (["deployed"], [])


def test_only_refuses_a_release_whose_need_was_never_installed(any_app):
    releases = ({"name": "db"}, {"name": "api", "needs": ["db"]}, {"name": "web", "needs": ["api"]})
    message = any_app.stack(*releases, only=["web", "api"], fails=True)["msg"]
    assert f"Release {any_app.namespace}/web needs {any_app.namespace}/db, which only leaves out" in message
    assert any_app.cluster.get("namespace", any_app.namespace) is None
    any_app.stack(*releases, only=["db"])
    assert actions(any_app.stack(*releases, only=["api"])) == ["skipped", "install", "skipped"]


def test_only_refuses_a_subchart_whose_earlier_wave_was_never_installed(any_app):
    for name in ("db", "web"):
        files = {"Chart.yaml": f"{{apiVersion: v2, name: {name}, version: 1.0.0}}", "templates/x.yaml": SETTINGS}
        any_app.make_chart({f"charts/{name}/{path}": text for path, text in files.items()})
    split = {"split": True, "split_order": [["db"]]}
    assert f"needs {any_app.namespace}/app-db" in any_app(**split, only=["web"], fails=True)["msg"]
    for name in ("db", "web"):
        any_app(**split, only=[name])
    assert any_app.history("app-web") == ["deployed"]


def test_the_playbook_status_shows_only_what_app_only_selects(site):
    site.variables["app_releases"] = [{"name": "web", "labels": {"tier": "front"}}, {"name": "db"}]
    site.variables["app_releases"].append({"name": "web", "labels": {"tier": "front"}, "enabled": False})
    run = site("-e", "app_only=tier=front", plays="chartlayers.helm.status")
    assert [each["name"] for each in run.result("Read the releases")["releases"]] == ["web"]
