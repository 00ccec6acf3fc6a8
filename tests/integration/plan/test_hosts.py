"""A run goes to the cluster that was meant, and says which that is."""

import json

import pytest
import yaml

from tests.support.releases import HOLD, warnings
from tests.support.sites import failures, write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)

CLUSTER_ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: {{ .Values.role }} }\n"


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


def test_the_plans_of_two_hosts_that_claim_one_object_are_refused(site):
    site.chart({"templates/role.yaml": CLUSTER_ROLE})
    site.variables["app_kubernetes_namespace"] = f"{site.namespace}-{{{{ inventory_hostname }}}}"
    roles = {"staging": site.namespace, "prod": site.namespace, "apart": f"{site.namespace}-apart"}
    hosts = {name: {"override": {"role": role, "text": "{{ '{{' }} braces }}"}} for name, role in roles.items()}

    messages = failures(site(plays="chartlayers.helm.plan", hosts=hosts, fails=True))

    assert messages.keys() == {"staging", "prod"}
    theirs = f"the host staging is on the same cluster, and its release {site.namespace}-staging/app"
    assert f"{theirs} also claims ClusterRole {site.namespace}. " in messages["prod"]
    assert [each.name for each in site.folder.glob("plans/*.json")] == ["apart.json"]
    assert theirs in (site.folder / "plans/prod.md").read_text()


def test_a_release_whose_object_another_created_during_the_run_names_that_owner(any_app):
    any_app.add(hold=HOLD, role=f"{{{{ if .Values.role }}}}\n{CLUSTER_ROLE}{{{{ end }}}}")
    values = {"role": any_app.namespace}
    gate = any_app.options(name="gate", values={"hold": "pre-install"})
    run = any_app.module.start("helm_stack", {"releases": [gate, any_app.options(values=values)], "parallel": 1})
    any_app.await_hold()
    any_app(name="quicker", values=values)
    any_app.finish_job()
    message = any_app.module.finish(run, fails=True)["msg"]
    assert "someone else created its objects during this run." in message
    assert f"ClusterRole {any_app.namespace} exists and belongs to release {any_app.namespace}/quicker" in message
    any_app(name="quicker", state="absent")
