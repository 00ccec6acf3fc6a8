"""render_info, with real Helm and no cluster."""

import base64
import hashlib
import json

import pytest
import yaml

pytest_plugins = ["tests.support.sops"]

SECRET, OTHER = "s3cr3t-Pa55word", "another: one/entirely!"

CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
WIDGET = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}"
SPELLINGS = """
{{- $ca := genCA "shop" 1 }}
apiVersion: v1
kind: Secret
type: kubernetes.io/dockerconfigjson
metadata: {name: shop}
data: {".dockerconfigjson": {{ .Values.login | b64enc }}, drawn: {{ randAlphaNum 9 | b64enc }}, empty: ""}
stringData: {secret: {{ .Values.login | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-{{ randAlphaNum 8 | lower }}
  labels: {year: {{ now | date "2006" | quote }}, coin: "{{ randInt 0 2 }}", plain: {{ .Values.plain }}}
data:
  url: {{ printf "postgres://shop:%s@db/shop" .Values.login | quote }}
  hashed: {{ .Values.login | sha1sum | trunc 12 | quote }}
  twice: {{ .Values.login | b64enc | b32enc | quote }}
  fromFile: {{ .Values.encrypted | upper | quote }}
  inValues: {{ tpl .Values.stamp . | quote }}
  notRendered: {{ .Values.stamp | quote }}
  config: {{ .Values.config | quote }}
  script: 'PASSWORD="${FROM_ENV}" run'
  pem: {{ printf "before\\n%safter" $ca.Cert | quote }}
binaryData: {ca: {{ $ca.Cert | b64enc }}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {ports: [{port: {{ .Values.port }}}, {port: 80}]}
"""


def config_map(name, **data):
    lines = "".join(f"\n  {key}: {{{{ {expression} | quote }}}}" for key, expression in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:{lines}\n"


def objects_in(result, release=0):
    return {each["kind"]: each for each in result["releases"][release]["objects"]}


@pytest.mark.helm(4)
def test_secrets_and_chance_leave_valid_objects_that_are_the_same_each_time(module, make_chart, sops, tmp_path):
    chart = make_chart({"templates/all.yaml": SPELLINGS})

    def rendered(secret, port):
        values = {"login": secret, "plain": "kept", "port": port, "stamp": '{{ now | date "Jan" }}'}
        release = {
            "name": "shop",
            "chart": chart,
            "values": {**values, "config": "mode=fast\napi_token=written-here\n"},
            "override_files": [sops.encrypt(tmp_path / "secrets.yaml", yaml.safe_dump({"encrypted": f"x{port}y"}))],
            "secret_keys": ["port"],
            "sops_path": sops.path,
        }
        return module("render_info", {"releases": [release], "secret_values": [secret, "secret"]}, env=sops.key)

    first = rendered(SECRET, 5432)
    assert objects_in(first) == objects_in(rendered(OTHER, 31000))
    secret, settings, service = map(objects_in(first).get, ("Secret", "ConfigMap", "Service"))
    decoded = {key: base64.b64decode(text).decode() for key, text in secret["data"].items()}
    assert decoded == {".dockerconfigjson": '{"auths":{}}', "drawn": "redacted", "empty": ""}
    assert secret["stringData"] == {"secret": "redacted"}
    labels = {"year": "redacted", "coin": "redacted", "plain": "kept"}
    assert settings["metadata"] == {"name": "shop-redacted", "labels": labels}
    assert settings["data"] == {
        **dict.fromkeys(("hashed", "twice", "fromFile", "inValues"), "redacted"),
        "url": "postgres://shop:redacted@db/shop",
        "notRendered": '{{ now | date "Jan" }}',
        "config": "mode=fast\napi_token=redacted\n",
        "script": 'PASSWORD="${FROM_ENV}" run',
        "pem": "before\nredacted\nafter",
    }
    assert (settings["binaryData"], service["spec"]["ports"]) == ({"ca": "redacted"}, [{"port": 1}, {"port": 80}])
    values = first["releases"][0]["final_values"]
    assert (values["plain"], values["login"], values["encrypted"]) == ("kept", "********", "********")
    assert SECRET not in json.dumps(first)
    assert [each for each in first.get("warnings", ()) if "the server" in each] == []


@pytest.mark.helm(4)
def test_no_checksum_of_a_secret_shows_if_the_chart_refuses_a_stand_in(module, make_chart):
    guard = '{{ if not (hasPrefix "s3" .Values.login) }}{{ fail "bad login" }}{{ end }}\n'
    chart = make_chart({"templates/all.yaml": guard + config_map("shop", sum=".Values.login | sha1sum", mode='"fast"')})
    release = {"name": "shop", "chart": chart, "values": {"login": SECRET}}
    result = module("render_info", {"releases": [release], "secret_values": [SECRET]})
    assert objects_in(result)["ConfigMap"]["data"] == {"sum": "redacted", "mode": "fast"}
    assert hashlib.sha1(SECRET.encode()).hexdigest() not in json.dumps(result)
    assert "does not render with stand-ins" in result["releases"][0]["notes"][0]


@pytest.mark.helm(4)
def test_patches_and_manifests_count_and_lose_their_secrets(module, make_chart):
    data = {"short": "pw", "encoded": base64.b64encode(SECRET.encode()).decode(), "plain": "kept"}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}, "data": data}
    patch = {"target": {"kind": "ConfigMap"}, "patch": {"data": data}}
    chart = make_chart({"templates/a.yaml": config_map("patched", plain='"old"')})
    releases = [{"name": "own", "manifests": [settings]}, {"name": "patched", "chart": chart, "patches": [patch]}]
    result = module("render_info", {"releases": releases, "secret_values": [SECRET, "pw"]})
    expected = {"short": "redacted", "encoded": "redacted", "plain": "kept"}
    assert [objects_in(result, each)["ConfigMap"]["data"] for each in (0, 1)] == [expected, expected]


@pytest.mark.matrix_only(helm=4)
def test_a_chart_sees_the_assumed_cluster_and_what_its_needs_bring(helm, module, make_chart, closed_port):
    hook = config_map("hook", a='"b"').replace("name: hook", "name: hook, annotations: {helm.sh/hook: pre-install}")
    login = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: open-sesame}}"
    operator = make_chart({"crds/a.yaml": CRD, "templates/a.yaml": hook, "templates/b.yaml": login}, name="operator")
    asking = config_map(
        "user",
        version=".Capabilities.KubeVersion.Version",
        removed='.Capabilities.APIVersions.Has "policy/v1beta1"',
        kind='.Capabilities.APIVersions.Has "apps/v1/Deployment"',
        named='.Capabilities.APIVersions.Has "monitoring.coreos.com/v1"',
        brought='.Capabilities.APIVersions.Has "example.com/v1/Widget"',
        found='dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "login") | b64dec',
        missed='lookup "v1" "ConfigMap" "kube-system" "absent" | len',
        unknown='lookup "other.io/v1" "Thing" "" "absent" | len',
    )
    user = make_chart({"templates/a.yaml": asking, "templates/b.yaml": WIDGET.replace("example", "old")}, name="user")
    options = {
        "releases": [{"name": "user", "chart": user, "needs": ["operator"]}, {"name": "operator", "chart": operator}],
        "kube_version": "1.30",
        "api_versions": ["monitoring.coreos.com/v1"],
        "kubeconfig": "/missing",
    }
    elsewhere = {"HELM_KUBEAPISERVER": f"https://127.0.0.1:{closed_port}", "HELM_KUBECONTEXT": "missing"}
    result = module("render_info", options, env=elsewhere)
    assert objects_in(result)["ConfigMap"]["data"] == {
        "version": "v1.30.0",
        "removed": "false",
        "kind": "true",
        "named": "true",
        "brought": "true",
        "found": "redacted",
        "missed": "0",
        "unknown": "0",
    }
    assert objects_in(result, 1).keys() == {"CustomResourceDefinition", "ConfigMap", "Secret"}
    assert [each.partition(",")[0] for each in result["releases"][0]["notes"]] == [
        "Its chart looks up ConfigMap kube-system/absent",
        "Its chart looks up Secret default/login",
        "Its chart looks up an object in other.io/v1",
        "The cluster must already serve old.com/v1/Widget.",
    ]
    if helm.major == 4:
        assert module("render_info", {**options, "only": ["user"]})["releases"] == result["releases"][:1]


@pytest.mark.helm(4)
def test_all_problems_of_all_releases_come_together(module, make_chart, tmp_path):
    def release(name, template, **options):
        return {"name": name, "chart": make_chart({"templates/a.yaml": template}, name=name), **options}

    plain = config_map("same", a='"b"')
    releases = [
        {"name": "lost", "chart": tmp_path / "lost"},
        release("option", plain, wiat=True),
        release("file", plain, override_files=[tmp_path / "lost.yaml"]),
        release("template", '{{ required "Set host." .Values.host }}', needs=["lost"]),
        release("removed", "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: old}}"),
        release("typo", "{apiVersion: apps/v1, kind: Deploymnt, metadata: {name: a}}"),
        release("label", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {version: 1.2}}}"),
        release("unencoded", "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {word: open-sesame}}"),
        release("unquoted", "{apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {pin: 4821}}"),
        release("operator", CRD),
        release("hasty", WIDGET),
        release("first", plain),
        release("second", plain),
    ]
    message = module("render_info", {"releases": releases}, fails=True)["msg"]
    expected = (
        *("has no option wiat", 'lost" does not exist', 'lost.yaml" does not exist', "Set host."),
        *("no longer serves the APIs of CronJob old", "provides Deploymnt", "version in metadata.labels must be"),
        *("default/hasty: Neither the cluster nor an earlier release provides Widget", "both claim ConfigMap"),
        *("word in data must be in base64", "pin in stringData must be a string"),
    )
    assert {text: message.count(text) for text in expected} == dict.fromkeys(expected, 1), message


@pytest.mark.helm(4)
def test_a_split_umbrella_is_converted_moved_and_narrowed_as_for_a_deployment(module, make_chart):
    old = """
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec: {template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "busybox:1"}]}}}
"""
    for name in ("db", "web"):
        make_chart({"Chart.yaml": f"{{apiVersion: v2, name: {name}, version: 1.0.0}}"}, name=f"all/charts/{name}")
        make_chart(
            {"Chart.yaml": "{apiVersion: v2, name: all, version: 1.0.0}", f"charts/{name}/templates/a.yaml": old},
            name="all",
        )
    options = {"split": True, "split_order": [["db"]], "only": ["web"], "convert_legacy": True}
    release = {"name": "all", "chart": make_chart({}, name="all"), "image_registry": "mirror.example.com", **options}
    result = module("render_info", {"releases": [{**release, "check_images": True}]})
    assert [each["name"] for each in result["releases"]] == ["all-web"]
    deployment = objects_in(result)["Deployment"]
    assert deployment["apiVersion"] == "apps/v1"
    assert deployment["spec"]["template"]["spec"]["containers"][0]["image"].startswith("mirror.example.com/")


@pytest.mark.helm(4)
def test_what_a_plan_hides_is_redacted_and_no_digit_of_a_secret_number_shows(module, make_chart):
    hidden = {
        "conn": ".Values.conn",
        "sum": ".Values.conn | sha256sum",
        "checksum": ".Values.plain | sha1sum",
        "token": ".Values.plain | b32enc",
        "pin": ".Values.pin",
        "start": ".Values.pin | int | toString | trunc 7",
    }
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {conn: {{ .Values.conn }} }}"
    files = {"templates/a.yaml": config_map("shop", plain=".Values.plain", **hidden), "templates/b.yaml": secret}
    values = {"conn": "FromTheEnvironment", "pin": 73914682, "plain": "a harmless text"}
    release = {"name": "shop", "chart": make_chart(files), "values": values, "secret_keys": ["pin"]}
    result = module("render_info", {"releases": [release]})
    assert objects_in(result)["ConfigMap"]["data"] == {**dict.fromkeys(hidden, "redacted"), "plain": values["plain"]}
    assert result["releases"][0]["final_values"] == {**values, "conn": "********", "pin": "********"}
