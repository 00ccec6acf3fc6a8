"""A run goes to the cluster that was meant, and says which that is."""

import json

import pytest
import yaml

from tests.support.releases import HOLD, warnings
from tests.support.sites import failures, write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


def host(name, *inventory):
    others = [each for each in inventory or ("staging", "prod", "third") if each != name]
    return {"_controller": {"hosts": {"own": [name], "others": others}}}


def test_a_host_with_the_wrong_kubeconfig_cannot_plan_or_deploy_over_another(site):
    hosts = {"staging": {"override": {"of": "staging"}}, "prod": {"override": {"of": "prod"}}}
    site("--limit=staging", hosts=hosts)
    for playbook in ("plan", "application"):
        run = site("--limit=prod", plays=f"chartlayers.helm.{playbook}", hosts=hosts, fails=True)
        assert "the inventory host staging deployed it, and prod would upgrade it on https://" in failures(run)["prod"]
    assert site.seen() == {"app": {"of": "staging"}}


@pytest.mark.matrix_only(helm=3)
def test_only_take_ownership_lets_a_host_change_the_release_of_another(app):
    app(**host("staging"), values={"of": "staging"})
    app(**host("staging"), values={"of": "staging", "a": 1})
    rollback = {"name": "app", "namespace": app.namespace, "revision": 1, **host("prod")}
    assert "run the rollback for staging" in app.module("release_rollback", rollback, fails=True)["msg"]
    assert "prod would uninstall it" in app(**host("prod"), state="absent", fails=True)["msg"]
    app(**host("prod"), values={"of": "prod"}, take_ownership=True)
    assert "the inventory host prod deployed it" in app(**host("staging"), values={"of": "staging"}, fails=True)["msg"]
    assert app.seen() == {"of": "prod"}
    app(**host("renamed", "staging"), values={"of": "renamed"})
    assert app.seen() == {"of": "renamed"}


def test_hosts_with_the_same_inputs_share_a_release_that_had_no_record_of_them(any_app):
    any_app(values={"a": 1})
    runs = [any_app.start(**host(name), values={"a": 1}) for name in ("staging", "prod")]
    assert [any_app.module.finish(each)["changed"] for each in runs] == [False, False]
    assert any_app.history() == ["deployed"]
    any_app(**host("prod"), values={"a": 2})
    any_app(**host("staging"), values={"a": 3})
    assert "host prod, staging deployed it" in any_app(**host("third"), values={"a": 4}, fails=True)["msg"]
    assert "from now on both may change it" in warnings(any_app(**host("third"), values={"a": 3}))
    any_app(**host("third"), values={"a": 4})
    assert any_app.seen() == {"a": 4}


def test_a_host_that_planned_before_another_took_the_release_is_refused_under_the_lock(any_app):
    any_app.add(hold=HOLD)
    any_app(values={"a": 1})
    gate = {"name": "gate", "values": {"hold": "pre-install"}}
    releases = [any_app.options(**gate), any_app.options(values={"of": "prod"}, needs=["gate"])]
    run = any_app.module.start("helm_stack", {"releases": releases, **host("prod")})
    any_app.await_hold()
    any_app(**host("staging"), values={"of": "staging"})
    any_app.finish_job()
    assert "the inventory host staging deployed it" in any_app.module.finish(run, fails=True)["msg"]
    assert any_app.seen() == {"of": "staging"}


def test_every_plan_names_the_context_and_the_server_without_credentials(any_app, tmp_path):
    config = yaml.safe_load(any_app.cluster.kubeconfig.read_text())
    server, context = config["clusters"][0]["cluster"]["server"], config["current-context"]
    config["clusters"][0]["cluster"]["server"] = server.replace("://", "://user:s3same@")
    kubeconfig, file = write(tmp_path / "with-login", json.dumps(config)), tmp_path / "plan.json"

    result = any_app(save_plan=file, diff=True)

    line, plan = f"Cluster: {server} (context {context})", json.loads(file.read_text())
    assert (plan["summary"][0], result["diff"][0]["prepared"].splitlines()[0]) == (line, line)
    assert plan["cluster"] == result["cluster"] == {"context": context, "server": server}
    assert any_app(require_plan=file)["changed"]
    with_login = any_app(kubeconfig=kubeconfig, save_plan=file)
    assert (with_login["plan"]["summary"][0], "s3same" in json.dumps(with_login)) == (line, False)
