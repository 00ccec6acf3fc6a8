"""What has left a stack is pruned with its data protected, or is reported on every run."""

import json

import pytest

from tests.support.releases import SETTINGS, VOLUMES, warnings
from tests.support.sites import failures

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


def uninstalled(result):
    return [f"{each['namespace']}/{each['name']}" for each in result["releases"] if each["action"] == "uninstall"]


def test_a_disabled_subchart_is_not_pruned_under_only_nor_past_any_protection(any_app):
    app = any_app
    files = {"Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "templates/volumes.yaml": VOLUMES}
    needs = [{"name": "db", "version": "1.0.0", "condition": "db.enabled"}]
    shop = app.make_chart({f"charts/db/{path}": text for path, text in files.items()}, "shop", dependencies=needs)
    stack = {"name": app.namespace, "prune": True, "defaults": {"protect_data": False}}
    on, off = (
        {"name": "shop", "chart": shop, "split": True, "values": {"db": {"enabled": each, "volumes": ["data"]}}}
        for each in (True, False)
    )
    app.stack(on, {"name": "web"}, **stack)
    claim = app.uid("pvc", "data")

    for entry in (off, {**off, "prune": True}):
        assert app.stack(entry, {"name": "web"}, only=["shop"], **stack)["orphans"][0]["name"] == "shop-db"
    assert uninstalled(app.stack({**off, "only": ["shop"]}, **stack)) == []
    for other in ({"protect_data": True}, {"protect_data": True, "enabled": False}):
        assert "PersistentVolumeClaim" in app.stack(off, {"name": "web", **other}, **stack, fails=True)["msg"]
    assert (app.uid("pvc", "data"), app.history("shop-db")) == (claim, ["deployed"])

    app.stack(off, {"name": "web"}, **stack)
    assert (app.uid("pvc", "data"), app.history("shop-db")) == (None, [])


def test_app_allow_deletes_adds_to_the_list_of_each_release_and_of_the_prune(site):
    def release(name, *volumes, **options):
        return {"name": name, "chart": "app", "values": {"volumes": volumes}, **options}

    def claims():
        found = (each["metadata"] for each in site.cluster.get("pvc", None, site.namespace)["items"])
        return [each["name"] for each in found if "deletionTimestamp" not in each]

    site.chart({"templates/volumes.yaml": VOLUMES, "templates/settings.yaml": SETTINGS})
    site.variables.update(app_helm_options={"prune": True}, app_releases=[release("web", "a", "b"), release("db", "c")])
    site()
    site.variables["app_releases"] = [release("web", allow_deletes=["PersistentVolumeClaim/a"])]
    message = failures(site("-e", "app_allow_deletes=PersistentVolumeClaim/b", fails=True))["target"]
    assert ("PersistentVolumeClaim/c" in message, claims()) == (True, ["a", "b", "c"])
    site("-e", "app_allow_deletes=PersistentVolumeClaim/b,PersistentVolumeClaim/c")
    assert claims() == []


def test_an_instance_proves_a_replacement_but_not_a_move(any_app, make_chart):
    charts = {name: str(make_chart({}, name=name)) for name in ("web", "queue", "stream")}

    def deploy(*keys):
        releases = [
            {"namespace": f"{any_app.namespace}-{place}", "name": name, "chart": charts[name.rpartition("-")[2]]}
            for place, name in (key.split("/") for key in keys)
        ]
        result = any_app.stack(*releases, name=any_app.namespace, instance="production", prune=True)
        return [each.removeprefix(f"{any_app.namespace}-") for each in uninstalled(result)]

    deploy("shop/web", "old/queue")
    assert deploy("shop/web", "new/stream") == ["old/queue"]
    assert deploy("shop/web", "other/other-stream") == []
    assert deploy("moved/web") == []
    assert deploy() == []


def test_environments_that_were_given_one_instance_do_not_prune_each_other(any_app):
    def deploy(environment, **options):
        release = {"name": "web", "namespace": f"{any_app.namespace}-{environment}"}
        hosts = {"_controller": {"hosts": {"own": ["ci"], "others": []}}}
        return any_app.stack(release, name=any_app.namespace, prune=True, **hosts, **options)

    deploy("prod")
    assert "give each environment its own instance" in warnings(deploy("staging"))
    results = [deploy(environment, instance="ci") for environment in ("prod", "staging")]
    assert [uninstalled(each) for each in results] == [[], []]
    deploy("prod", instance="prod")
    assert deploy("staging", instance="staging")["unproved"] == []
    left = {"name": "web", "namespace": f"{any_app.namespace}-staging"}
    assert deploy("trial", instance="staging")["unproved"] == [left]


@pytest.mark.matrix_only(helm=4)
def test_what_a_moved_stack_left_is_in_every_plan_and_in_the_status(site, tmp_path):
    site.variables.update(app_helm_release_name=site.namespace, app_helm_options={"prune": True})
    site.variables["app_releases"] = [{"name": "web", "chart": "app"}]
    site()
    site.variables["app_kubernetes_namespace"] = f"{site.namespace}-new"
    site()

    site(plays="chartlayers.helm.plan")
    status = site(plays="chartlayers.helm.status")

    line = f"{site.namespace}/web has this stack's name"
    assert any(line in each for each in json.loads((tmp_path / "plans/target.json").read_text())["summary"])
    assert f"target: {line}" in status.output
    assert list(site.seen()) == ["web"]
