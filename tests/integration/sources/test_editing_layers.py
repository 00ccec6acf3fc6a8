"""Layers with key+, key- and key=, from the inventory to the cluster."""

import hashlib
import json

import pytest

from tests.support.releases import SETTINGS, warnings

A, B, C = ({"name": name} for name in "ABC")


@pytest.mark.helm(4)
def test_the_page_on_editing_lists_does_what_it_says(pages, cluster):
    pages("docs/editing-lists.md", example="platform").run()

    pod = cluster.get("deployment", "api", "platform-staging")["spec"]["template"]["spec"]
    assert pod["containers"][0]["env"][3:] == [{"name": "TZ", "value": "CET"}, {"name": "TRACE", "value": "1"}]
    assert pod["nodeSelector"] == {"zone": "west"}


def seen(app, name="app"):
    return json.loads(app.cluster.get("configmap", name, app.namespace)["data"]["values"])


def add_aliases(app):
    metadata = {"apiVersion": "v2", "version": "1.0.0"}
    dependencies = [{"name": "sub", "version": "1.0.0", "alias": alias} for alias in ("one", "two")]
    app.make_chart(
        {
            "Chart.yaml": json.dumps({**metadata, "name": "app", "dependencies": dependencies}),
            "values.yaml": json.dumps({"env": [A], "m": {"own": 1}, "one": {"m": {"parent": 1}}}),
            "charts/sub/Chart.yaml": json.dumps({**metadata, "name": "sub"}),
            "charts/sub/values.yaml": json.dumps({"env": [A], "m": {"sub": 1}}),
            "charts/sub/templates/settings.yaml": SETTINGS.replace(".Release.Name", ".Chart.Name"),
        }
    )


@pytest.mark.helm(4)
def test_a_replaced_global_stays_replaced_in_reused_values(any_app):
    add_aliases(any_app)
    (any_app.chart / "charts/sub/values.yaml").write_text(json.dumps({"global": {"g": {"sub": 1}}}))
    for values in ({"global": {"g=": {"new": 1}}}, {"two": {"other": 1}}, {"two": {"other": 2}}):
        any_app(values=values, reuse_values=True)
        assert seen(any_app, "one")["global"] == {"g": {"new": 1}}


@pytest.mark.matrix_only(helm=3)
def test_edits_over_reused_values_give_plain_values_and_a_second_run_is_ok(app):
    add_aliases(app)
    app(values={"env+": [B], "args": ["a"], "m": {"old": 1}})
    values = {"env+": [C], "env-": ["B"], "args+": ["b"], "m=": {"new": 1}, "one": {"m=": {"new": 1}}}

    assert app(values=values, reuse_values=True)["changed"]
    assert not app(values=values, reuse_values=True)["changed"]
    assert json.loads(app.helm("get", "values", "app", "-o", "json").stdout) == {
        "env": [A, C],
        "args": ["a", "b"],
        "m": {"new": 1, "own": None},
        "one": {"m": {"new": 1}},
    }
    assert [seen(app, name)["m"] for name in ("app", "one", "two")] == [{"new": 1}, {"new": 1}, {"sub": 1}]
    assert not app(values={"m": {"new": 1}}, reuse_values=True)["changed"]
    typo = app(values={"other": 1, "env-": ["c"]}, reuse_values=True)
    assert "env-.0: The reused list has no such entry" in warnings(typo)
    assert [seen(app, name)["m"] for name in ("app", "one")] == [{"new": 1}, {"new": 1}]
    app.helm("rollback", "app", "1")
    assert (seen(app)["env"], seen(app, "one")["m"]) == ([A, B], {"parent": 1, "sub": 1})


@pytest.mark.helm(3)
def test_an_edit_upgrades_only_its_own_release_of_a_split_umbrella(any_app):
    any_app.add(settings="")
    add_aliases(any_app)
    any_app(split=True, values={"two": {"env+": [B]}}, reset_values=False)
    values = {"two": {"env+": [B]}, "one": {"env+": [C], "m=": {}}}

    result = any_app(split=True, values=values)

    assert [each["name"] for each in result["releases"] if each["changed"]] == ["app-one"]
    assert (seen(any_app, "one")["env"], seen(any_app, "one")["m"]) == ([A, C], {})
    assert (seen(any_app, "two")["env"], seen(any_app, "two")["m"]) == ([A, B], {"sub": 1})
    assert not any_app(split=True, values=values)["changed"]


@pytest.mark.helm(4)
def test_an_entry_of_a_stack_edits_the_values_that_it_inherits(any_app):
    any_app.make_chart({"values.yaml": json.dumps({"env": [A]})})
    entry = any_app.options(values={"env+": [C]}, inherit=["values"], chart=str(any_app.chart))

    any_app.module("helm_stack", {"name": "stack", "defaults": {"values": {"env+": [B]}}, "releases": [entry]})

    assert seen(any_app) == {"env": [A, B, C]}


@pytest.mark.helm(3)
def test_a_deployed_key_that_ends_in_a_sign_does_not_become_an_edit(any_app):
    groups = {"A+": ["ann"]}
    any_app(set_values=[{"value": f"groups={json.dumps(groups)}", "value_type": "json"}])

    assert 'have the plain key "A+"' in any_app(values={"groups": groups}, fails=True)["msg"]
    any_app(values={"groups=": groups, "other": 1})
    assert seen(any_app)["groups"] == groups


@pytest.mark.helm(4)
def test_a_patched_chart_from_the_record_gets_back_the_defaults_that_an_edit_replaced(
    any_app, chart_repository, tmp_path
):
    app, repository = any_app, chart_repository()
    add_aliases(app)
    repository.publish(app.chart)
    digest = hashlib.sha256(next(repository.folder.glob("*.tgz")).read_bytes()).hexdigest()
    pin = {"chart": f"{repository.url}/app", "version": "1.0.0", "digest": f"sha256:{digest}"}
    options = {
        "chart": "app",
        "repo_url": repository.url,
        "lock": {"kind": "chartlayers.helm lock", "format": 1, "applications": {"shop": {"app": pin}}},
        "patches": [{"target": {"name": "one"}, "patch": {"data": {"patched": "yes"}}}],
    }
    replacing, plan = {"one": {"m=": {"new": 1}}}, tmp_path / "plan.json"
    app(**options, values=replacing)
    repository.stop()
    options["env"] = {"XDG_CACHE_HOME": tmp_path / "empty"}

    assert not app(**options, values=replacing)["changed"]
    app(**options, save_plan=plan)
    assert "options" in app(**{**options, "patches": []}, require_plan=plan, fails=True)["msg"]
    app(**options, require_plan=plan)
    assert seen(app, "one")["m"] == {"parent": 1, "sub": 1}
    app.patch("configmap", "one", {"data": {"patched": "no"}})
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1})
    assert (seen(app, "one")["m"], app.get("configmap", "one")["data"]["patched"]) == ({"new": 1}, "yes")
