"""Neither an upgrade nor a repair takes away, unseen, what the chart never stated or would itself keep."""

import base64
import json

import pytest

from tests.support.releases import DEPLOYMENT, crd, warnings, when

ROUTES = """apiVersion: %s/v1
kind: Widget
metadata: {name: one}
spec: {size: {{ .Values.size | default 1 }}, routes: {{ toJson .Values.routes }}}
"""
BINDING = """apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: app, labels: {color: blue}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: none}
subjects: [{kind: User, name: ann}]
"""
KEPT_PASSWORD = """{{- $old := (lookup "v1" "Secret" .Release.Namespace "db").data | default dict -}}
{{- $old.word | default (randAlphaNum 12 | b64enc) -}}"""
DATABASE = """apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  word: {{ tpl (.Values.word | default (.Files.Get "word.txt")) . }}
  token: {{ randAlphaNum 12 | b64enc }}
  user: {{ b64enc "shop" }}
"""
AUTOSCALER = """apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, minReplicas: 6, maxReplicas: 9}
"""
A, B, THEIRS = {"name": "a", "port": 1}, {"name": "b", "port": 2}, {"name": "theirs", "port": 9}


@pytest.mark.matrix_only(helm=4)
def test_an_entry_added_to_a_custom_resource_outlasts_repairs_and_upgrades(app):
    kind = f"widgets.{app.group}"
    app.make_chart({"crds/widget.yaml": crd(app.group), "templates/widget.yaml": ROUTES % app.group})
    app(values={"routes": [A]})
    noted = {**A, "note": "theirs"}
    app.patch(kind, "one", {"spec": {"size": 2, "routes": [THEIRS, {**noted, "port": 5}]}})
    assert app(values={"routes": [A]}, drift="repair")["action"] == "repair"
    assert app.get(kind, "one")["spec"] == {"size": 1, "routes": [THEIRS, noted]}
    app(values={"routes": [A], "size": 3})
    assert app.get(kind, "one")["spec"] == {"size": 3, "routes": [THEIRS, noted]}
    app(values={"routes": [B]})
    assert app.get(kind, "one")["spec"]["routes"] == [THEIRS, B]
    app.patch(kind, "one", {"spec": {"routes": [B]}})
    assert app(values={"routes": [B]})["drift"] == []
    app(values={"routes": [A]})
    assert app.get(kind, "one")["spec"]["routes"] == [A]


@pytest.mark.matrix_only(helm=4)
def test_an_entry_added_to_a_built_in_list_outlasts_a_repair_and_an_upgrade_shows_that_it_goes(app):
    def subjects():
        return [each["name"] for each in app.get("rolebinding", "app")["subjects"]]

    app.add(binding=BINDING)
    app()
    both = [{"kind": "User", "name": name} for name in ("ann", "bob")]
    app.patch("rolebinding", "app", {"subjects": both, "metadata": {"labels": {"color": "red"}}})
    assert app(drift="repair")["action"] == "repair"
    assert subjects() == ["ann", "bob"]
    result = app(values={"a": 1}, diff=True)
    assert subjects() == ["ann"]
    assert "subjects[name=bob]" in json.dumps(result)


@pytest.mark.helm(4)
@pytest.mark.parametrize("values", [{"word": KEPT_PASSWORD}, {}], ids=["in the values", "in a file"])
@pytest.mark.matrix_only(helm=4)
def test_a_repair_leaves_a_rotated_password_that_the_chart_looks_up(any_app, values):
    any_app.make_chart({"templates/db.yaml": DATABASE, "word.txt": "" if values else KEPT_PASSWORD})
    any_app(values=values)
    any_app.patch("secret", "db", {"stringData": {"word": "rotated", "user": "edited"}})
    result = any_app(values=values, drift="repair")
    data = {key: base64.b64decode(text).decode() for key, text in any_app.get("secret", "db")["data"].items()}
    assert (result["action"], data["word"], data["user"]) == ("repair", "rotated", "shop")
    again = any_app(values=values, drift="repair")
    assert (again["changed"], "keeps it" in warnings(again)) == (False, True)


@pytest.mark.helm(3)
def test_a_repair_restores_a_random_value_that_the_chart_does_not_look_up(any_app):
    any_app.add(db=DATABASE)
    any_app(values={"word": KEPT_PASSWORD})
    before = any_app.get("secret", "db")["data"]
    any_app.patch("secret", "db", {"stringData": {"token": "edited"}})
    any_app(values={"word": KEPT_PASSWORD}, drift="repair")
    assert any_app.get("secret", "db")["data"] == before


@pytest.mark.matrix_only(helm=3)
def test_replicas_stay_when_they_leave_the_chart_for_an_autoscaler(app):
    def replicas():
        return app.get("deployment", "app")["spec"]["replicas"]

    counted = "  replicas: {{ .Values.replicas | default 1 }}\n"
    deployment = DEPLOYMENT.replace(counted, when(".Values.replicas", counted))
    app.add(deployment=deployment, autoscaler=when(".Values.scaled", AUTOSCALER))
    app(values={"replicas": 6})
    app.kubectl("annotate", "deployment", "app", "edited=by-hand")
    app(values={"scaled": True})
    assert replicas() == 6
    app.kubectl("set", "image", "deployment/app", "web=web:edited")
    assert app(values={"scaled": True}, drift="repair")["action"] == "repair"
    assert replicas() == 6
    app.kubectl("scale", "deployment", "app", "--replicas=8")
    app(values={"scaled": True, "image": "web:2"})
    assert replicas() == 8
    app(values={"replicas": 2})
    assert replicas() == 2


@pytest.mark.helm(3)
def test_a_file_that_asks_about_an_api_is_rendered_again_when_the_api_comes(any_app):
    asks = f'{{{{ .Capabilities.APIVersions.Has "{any_app.group}/v1" }}}}'
    answer = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: answer}\n"
    answer += "data: {has: '{{ tpl (.Files.Get \"asks.txt\") . }}'}\n"
    any_app.make_chart({"asks.txt": asks, "templates/answer.yaml": answer})
    any_app()
    any_app.helm("install", "crds", any_app.make_chart({"crds/widget.yaml": crd(any_app.group)}, "crds"))
    assert any_app()["action"] == "upgrade"
    assert any_app.get("configmap", "answer")["data"] == {"has": "true"}
