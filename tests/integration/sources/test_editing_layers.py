"""Layers with key+, key- and key=, from the inventory to the cluster."""

import json

import pytest

from tests.support.releases import SETTINGS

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
    app.helm("rollback", "app", "1")
    assert (seen(app)["env"], seen(app, "one")["m"]) == ([A, B], {"parent": 1, "sub": 1})


@pytest.mark.helm(3)
def test_an_edit_upgrades_only_its_own_release_of_a_split_umbrella(any_app):
    any_app.add(settings="")
    add_aliases(any_app)
    any_app(split=True, values={"two": {"env+": [B]}})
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
