"""namespace_labels are set before a release's objects, and watched afterwards."""

import json

import pytest

from tests.support.releases import OWN_NAMESPACE, warnings, when

pytestmark = pytest.mark.helm(4)

ENFORCE = "pod-security.kubernetes.io/enforce"
# Pod Security lets this pod in only if the namespace is privileged.
PRIVILEGED_POD = """apiVersion: v1
kind: Pod
metadata: {name: root}
spec: {hostNetwork: true, containers: [{name: root, image: root}]}
"""


def labels(app):
    return app.cluster.get("namespace", app.namespace)["metadata"]["labels"]


def label_by_hand(app, *changes):
    app.cluster.kubectl("label", "--overwrite", "namespace", app.namespace, *changes)


def test_labels_are_set_without_a_revision_and_then_follow_the_drift_policy(any_app):
    app, wanted = any_app, {"team": "shop", "tier": "front"}
    app(namespace_labels={"team": "web"})
    label_by_hand(app, "foreign=kept")
    preview = app(namespace_labels=wanted, check=True, diff=True)
    assert (preview["changed"], preview["action"], labels(app)["team"]) == (True, "label", "web")
    assert f'{app.namespace}: team=shop (was "web")' in preview["diff"][0]["prepared"]
    assert "team: web" in preview["diff"][1]["before"]
    assert "tier: front" in preview["diff"][1]["after"]
    assert app(namespace_labels=wanted)["changed"]
    assert labels(app).items() >= {**wanted, "foreign": "kept"}.items()

    label_by_hand(app, "team-")
    reported = app(namespace_labels=wanted)
    assert (reported["changed"], reported["drift"][0]["fields"]) == (False, ["metadata.labels.team"])
    assert "drift: repair would restore it" in warnings(reported)
    found = app.module("release_info", {"namespace": app.namespace, "namespace_labels": wanted})
    assert found["releases"][0]["drift"] == reported["drift"]
    assert not app(namespace_labels=wanted, drift="ignore")["drift"]
    assert not app(namespace_labels=wanted, drift="repair", drift_ignore=[{"kind": "Namespace"}])["changed"]
    assert "team" not in labels(app)
    assert app(namespace_labels=wanted, drift="repair")["action"] == "repair"
    assert (labels(app)["team"], app.history()) == ("shop", ["deployed"])
    assert "meta.helm.sh/release-name" not in json.dumps(app.cluster.get("namespace", app.namespace))

    app(namespace_labels={"team": "other"}, state="absent")
    assert labels(app)["team"] == "shop"


def test_every_release_of_a_namespace_finds_the_labels_before_its_objects(any_app):
    app = any_app
    app.cluster.kubectl("create", "namespace", app.namespace)
    app.cluster.kubectl("create", "serviceaccount", "default", "--namespace", app.namespace, check=False)
    label_by_hand(app, f"{ENFORCE}=restricted")
    app.add(pod=when(".Values.root", PRIVILEGED_POD))
    first = {"name": "first", "values": {"root": True}}
    second = {"name": "second", "needs": ["first"], "namespace_labels": {ENFORCE: "privileged"}}

    rival = {**first, "namespace_labels": {ENFORCE: "baseline"}}
    assert "want different values" in app.stack(rival, second, only=["first"], fails=True)["msg"]
    misspelt = {"name": "second", "namespace_labels": {ENFORCE: "priviledged"}}
    assert "The server refuses the labels" in app.stack(misspelt, fails=True)["msg"]
    assert (app.history("first"), app.history("second"), labels(app)[ENFORCE]) == ([], [], "restricted")

    app.stack(first, second)
    assert app.get("pod", "root")
    shared = {"defaults": {"namespace_labels": {"team": "shop"}}}
    result = app.stack(first, {**second, "inherit": ["namespace_labels"]}, **shared)
    assert [each["action"] for each in result["releases"]] == ["label", "none"]
    assert labels(app).items() >= {ENFORCE: "privileged", "team": "shop"}.items()


@pytest.mark.matrix_only(helm=4)
def test_a_chart_may_hold_the_namespace_and_hand_a_label_over(app):
    app.add(own=OWN_NAMESPACE.replace("}}}", "}}, labels: {{ toJson .Values.labels }}}"))
    app(values={"labels": {"team": "chart"}}, namespace_labels={"tier": "front"})
    refused = app(values={"labels": {"team": "chart"}}, namespace_labels={"team": "ours"}, fails=True)
    assert "Set the label in only one of the two" in refused["msg"]
    app(values={"labels": {}}, namespace_labels={"team": "chart", "tier": "front"})
    assert labels(app).items() >= {"team": "chart", "tier": "front"}.items()


def test_a_saved_plan_allows_only_the_labels_that_it_shows(any_app, tmp_path):
    app, plan, wanted = any_app, tmp_path / "plan.json", {"namespace_labels": {"team": "shop"}}
    app()
    [release] = app(**wanted, save_plan=plan)["plan"]["releases"]
    assert release["namespace_labels"] == [{"name": "team", "from": None, "to": "shop"}]
    assert "namespace_labels" in app(namespace_labels={"team": "other"}, require_plan=plan, fails=True)["msg"]
    label_by_hand(app, "team=theirs")
    assert "would set the namespace's team" in app(**wanted, require_plan=plan, fails=True)["msg"]
    label_by_hand(app, "team-")
    assert app(**wanted, require_plan=plan)["changed"]
    assert labels(app)["team"] == "shop"


def test_a_user_who_may_not_label_the_namespace_deploys_only_once_it_has_the_labels(any_app, proxy):
    app, wanted = any_app, {"namespace_labels": {"team": "shop"}}
    limited = {"kubeconfig": app.cluster.limited_kubeconfig(app.namespace), **wanted}
    for check in (True, False):
        assert "You may not label Namespace" in app(**limited, check=check, fails=True)["msg"]
    reading = ("create", "clusterrole", app.namespace, "--verb=get,list", "--resource=secrets,configmaps,namespaces")
    app.cluster.kubectl(*reading)
    preview = app(kubeconfig=app.cluster.limited_kubeconfig(app.namespace, app.namespace), **wanted, check=True)
    assert preview["not_validated"][0]["reason"] == "you lack the right to label it"
    assert app.history() == []
    label_by_hand(app, "team=shop")
    assert app(**limited)["changed"]

    fault = proxy.inject("GET", f"/namespaces/{app.namespace}$", status=403, times=9)
    assert "drift is not checked for namespace_labels" in warnings(app(kubeconfig=proxy.kubeconfig, **wanted))
    unread = app(kubeconfig=proxy.kubeconfig, namespace_labels={"team": "new"}, fails=True)
    assert "you may not read the Namespace" in unread["msg"]
    asked = fault.hits
    assert not app(kubeconfig=proxy.kubeconfig)["changed"]
    assert fault.hits == asked, "without the option, an unchanged run does not read the namespace"
