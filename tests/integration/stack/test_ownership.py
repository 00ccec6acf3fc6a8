"""A release is removed only by the stack or umbrella that is proved to own it."""

import json

import pytest

from tests.support.releases import HOLD, eventually, hook, warnings
from tests.support.umbrellas import chart, needs, write

pytestmark = pytest.mark.helm(4)


def test_one_environment_never_prunes_another_and_each_prunes_its_own(any_app):
    app = any_app

    def deploy(*keys, **options):
        releases = [{"namespace": f"{app.namespace}-{key.split('/')[0]}", "name": key.split("/")[1]} for key in keys]
        result = app.stack(*releases, name=app.namespace, prune=True, **options)
        return [each["name"] for each in result["releases"] if each["action"] == "uninstall"]

    deploy("prod/web", "mon/dash-prod")
    assert deploy("staging/web") == deploy("staging/web", "mon/dash-staging") == deploy("dev/web", "mon/dash-dev") == []
    assert deploy("staging/web", "mon/board-staging") == ["dash-staging"]
    assert deploy("prod/web", instance="a") == ["dash-prod"]
    assert deploy("prod/other", instance="b") == []
    assert app.cluster.get("configmap", "web", f"{app.namespace}-prod")


@pytest.mark.matrix_only(helm=3)
def test_release_with_a_task_of_its_own_has_left_the_stack_also_after_a_rollback(app):
    stack = {"name": app.namespace, "prune": True}
    app.stack({"name": "stays"}, {"name": "upgraded"}, {"name": "same"}, **stack)
    app(name="upgraded", values={"a": 1})
    app.helm("rollback", "upgraded", "1")
    assert not app(name="same")["changed"]
    assert not app.stack({"name": "stays"}, **stack)["changed"]
    assert [app.history(name)[-1] for name in ("upgraded", "same")] == ["deployed"] * 2


def test_release_that_leaves_while_the_stack_waits_is_not_pruned(any_app):
    app, stack = any_app, {"name": any_app.namespace, "prune": True}
    app.add(hold=HOLD)
    app.stack({"name": "stays"}, {"name": "leaves"}, **stack)
    run = app.module.start(
        "helm_stack", {**stack, "releases": [app.options(name="stays", values={"hold": "pre-upgrade"})]}
    )
    app.await_hold()
    app(name="leaves")
    app.finish_job()
    assert "was taken over while this run waited" in warnings(app.module.finish(run))
    assert app.history("leaves") == ["deployed"]


def test_prune_reads_the_flags_in_defaults(any_app):
    any_app.add(hook=hook("pre-delete"))
    stack = {"name": any_app.namespace, "prune": True, "defaults": {"extra_args": ["--no-hooks"]}}
    any_app.stack({"name": "a"}, {"name": "b"}, **stack)
    any_app.stack({"name": "a"}, **stack)
    assert (any_app.history("b"), any_app.get("configmap", "pre-delete")) == ([], None)


def test_release_that_only_has_a_subcharts_name_is_neither_removed_nor_taken_over(app, tmp_path):
    redis, dependencies = chart("redis", show={}), [needs("redis", condition="redis.enabled")]
    shop = write(tmp_path / "shop", chart("shop", redis, show={}, dependencies=dependencies))
    shared = ["--set", "global.zone=a", "--create-namespace"]
    app.helm("install", "shop", shop, "--set", "redis.enabled=false", *shared)
    app.helm("install", "shop-redis", write(tmp_path / "redis", redis), *shared)
    assert "is not subchart" in app(name="shop", chart=shop, split=True, fails=True)["msg"]
    app(name="shop", chart=shop, state="absent", keep_layout=True)
    assert (app.history("shop"), app.history("shop-redis")) == ([], ["deployed"])


def test_releases_of_onaps_plugin_go_with_their_parent(any_app, tmp_path):
    app, redis = any_app, chart("redis", show={})
    defaults, dependencies = {"redis": {"enabled": False}}, [needs("redis", condition="redis.enabled")]
    shop = write(tmp_path / "shop", chart("shop", redis, show={}, values=defaults, dependencies=dependencies))
    alone = write(tmp_path / "alone", chart("shop", show={}, values=defaults))
    app.helm("install", "shop", alone, "--set-json", f"redis={json.dumps({'enabled': True})}", "--create-namespace")
    app.helm("install", "shop-redis", write(tmp_path / "redis", redis), "--set", "enabled=true")
    app(name="shop", chart=shop, state="absent", keep_layout=True)
    eventually(lambda: not app.get("configmaps")["items"])
    assert (app.history("shop"), app.history("shop-redis")) == ([], [])


def test_split_that_kept_its_history_is_purged_whole(any_app, tmp_path):
    split = {"chart": write(tmp_path / "shop", chart("shop", chart("db", show={}), show={})), "split": True}
    any_app(**split)
    any_app(**split, state="absent", purge=False)
    assert any_app(**split, state="absent")["changed"]
    assert any_app.get("secrets")["items"] == []


def test_release_beside_a_split_of_ours_is_not_taken_for_a_piece(any_app, tmp_path):
    app, redis = any_app, chart("redis", show={})
    dependencies = [needs("redis", condition="redis.enabled")]
    split = {"chart": write(tmp_path / "shop", chart("app", redis, show={}, dependencies=dependencies)), "split": True}
    app(**split, values={"redis": {"enabled": False}, "global": {"zone": "a"}})
    app.helm("install", "app-redis", write(tmp_path / "redis", redis), "--set", "global.zone=a")
    assert "is not subchart" in app(**split, values={"global": {"zone": "a"}}, fails=True)["msg"]
    app(**split, state="absent")
    assert (app.history(), app.history("app-redis")) == ([], ["deployed"])


def test_release_that_another_stack_still_lists_is_not_pruned(any_app):
    app, stack = any_app, {"name": any_app.namespace, "prune": True}
    app.stack({"name": "shared"}, **stack, instance="production")
    app.stack({"name": "trial"}, {"name": "shared"}, **stack, instance="staging")
    assert f"leaves {app.namespace}/shared alone" in warnings(app.stack({"name": "trial"}, **stack, instance="staging"))
    assert app.history("shared") == ["deployed"]
