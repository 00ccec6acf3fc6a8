"""What an old chart prints unquoted where a string belongs arrives as it was printed."""

import pytest

pytestmark = pytest.mark.helm(3)

OBJECTS = """apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: printed}
    data: {big: {{ .Values.big }}, whole: 10000000, tag: {{ .Values.tag }}, mode: 0644, country: NO, commit: 1234e56}
  - apiVersion: extensions/v1beta1
    kind: Deployment
    metadata: {name: app}
    spec:
      template:
        metadata: {labels: {track: 1.10}}
        spec: {containers: [{name: web, image: web, args: [1.10, 1.1, yes], env: [{name: A, value: 2.50}]}]}
"""


def test_numbers_and_booleans_keep_their_text(any_app):
    any_app.add(objects=OBJECTS)
    result = any_app(values={"big": 10000000, "tag": "1.10"}, convert_legacy=True)
    assert any_app.get("configmap", "printed")["data"] == {
        "big": "1e+07",
        "whole": "10000000",
        "tag": "1.10",
        "mode": "0644",
        "country": "NO",
        "commit": "1234e56",
    }
    assert [each["key"] for each in result["findings"] if each["kind"] == "number_spelling"] == ["big"]
    assert any_app.get("deployment", "app")["spec"]["selector"] == {"matchLabels": {"track": "1.10"}}
    assert (any_app.container()["args"], any_app.container()["env"][0]["value"]) == (["1.10", "1.1", "yes"], "2.50")
