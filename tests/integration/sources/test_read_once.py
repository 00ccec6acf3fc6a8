"""What was fingerprinted is what Helm gets, and what the chart asks of the cluster counts as an input."""

import pytest

from tests.support.releases import HOLD, SETTINGS, crd, eventually, warnings, when, widget
from tests.support.umbrellas import write

pytestmark = pytest.mark.helm(4)


@pytest.mark.matrix_only(helm=3)
def test_inputs_that_change_while_a_release_waits_do_not_reach_helm(app, tmp_path):
    manifest = "version: v1\ntype: {values: values.yaml}\n"

    def inputs(word):
        write(tmp_path, {"site.yaml": f"file: {word}", "a,b.txt": word, "profile/manifest.yaml": manifest})
        write(tmp_path, {"profile/values.yaml": f"profile: {word}"})
        app.make_chart({"values.yaml": f"chart: {word}"})

    inputs("planned")
    options = {"override_files": [tmp_path / "site.yaml"], "profile": tmp_path / "profile"}
    options["set_values"] = [{"value": f"set={tmp_path}/a\\,b.txt", "value_type": "file"}]
    slow = app.options(
        name="slow", chart=app.make_chart({"templates/a.yaml": HOLD}, "slow"), values={"hold": "post-install"}
    )
    run = app.module.start("helm_stack", {"releases": [slow, app.options(needs=["slow"], **options)]})
    app.await_hold()
    inputs("edited")
    app.finish_job()
    app.module.finish(run)
    assert app.seen() == dict.fromkeys(("chart", "profile", "file", "set"), "planned")
    assert app(**options, check=True)["changed"]


@pytest.mark.matrix_only(helm=4)
def test_api_that_arrives_upgrades_only_the_charts_that_ask_for_it(app):
    asks = when(f'.Capabilities.APIVersions.Has "{app.group}/v1"', widget(app.group, "{{ .Release.Name }}"))
    random = SETTINGS.replace("toJson .Values", "randAlpha 9")
    app.add(gated=asks)
    bystander = app.make_chart(
        {"templates/a.yaml": random + '{{ .Capabilities.APIVersions.Has "a.b/v1" | ternary "" "" }}'}, "other"
    )
    operator = {"name": "operator", "chart": app.make_chart({"crds/a.yaml": crd(app.group)}, "operator")}
    releases = [{"name": "app"}, {"name": "other", "chart": bystander}]
    app.stack(*releases, {"name": "later"})
    needing = [{**each, "needs": ["operator"]} for each in releases]
    for check in (True, False):
        result = app.stack(operator, *needing, check=check)
        assert [each["action"] for each in result["releases"]] == ["install", "upgrade", "none"]
    assert app(name="later")["reasons"] == ["the cluster's version or APIs changed, and the chart asks about them"]
    assert {each["metadata"]["name"] for each in app.get(f"widgets.{app.group}")["items"]} == {"app", "later"}
    assert not app.stack(operator, *needing, {"name": "later"}, binary_path="/bin/false")["changed"]


def test_api_that_an_operator_brings_while_it_is_waited_for_upgrades_its_dependant(any_app):
    app = any_app
    app.add(gated=when(f'.Capabilities.APIVersions.Has "{app.group}/v1"', widget(app.group)))
    app()
    operator = app.options(name="operator", chart=app.make_chart({"templates/a.yaml": SETTINGS}, "operator"))
    releases = [{**operator, "wait_for": [{"kind": "ConfigMap", "name": "gate"}]}, app.options(needs=["operator"])]
    run = app.module.start("helm_stack", {"releases": releases})
    eventually(lambda: app.get("configmap", "operator"))
    app.kubectl("create", "-f", "-", input=crd(app.group))
    eventually(lambda: app.group in app.cluster.kubectl("get", "--raw=/apis"))
    app.kubectl("create", "configmap", "gate")
    assert [each["action"] for each in app.module.finish(run)["releases"]] == ["install", "upgrade"]
    assert app.get(f"widgets.{app.group}", "one")


def test_malformed_object_or_url_gets_a_clear_error(any_app):
    app = any_app
    assert "URL is malformed" in app(chart="shop", repo_url="http://[bad", fails=True)["msg"]
    app.add(bad=crd(app.group).replace("annotations: {}", "labels: [a]"))
    assert f"metadata.labels of CustomResourceDefinition widgets.{app.group} is not a map" in app(fails=True)["msg"]
    app.add(bad="apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {b: c}\ndata: [a]\n")
    assert "bad.yaml: data of Secret a is not a map" in app(diff=True, fails=True)["msg"]


def test_unforeseen_error_in_one_release_costs_the_others_nothing(any_app, proxy):
    proxy.inject("GET", "configmaps/gate", status=200, body=b"{no JSON")
    gate = [{"kind": "ConfigMap", "name": "gate", "condition": "Ready"}]
    result = any_app.stack({"name": "a", "wait_for": gate}, {"name": "b"}, parallel=1, fails=True)
    assert "unexpected JSONDecodeError" in result["msg"]
    assert [(each["changed"], each["failed"]) for each in result["releases"]] == [(True, True), (True, False)]
    assert (any_app.history("b"), warnings(result)) == (["deployed"], "")
