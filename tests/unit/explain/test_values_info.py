"""The module values_info with real Helm."""

import json

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._explain import held as held_values
from ansible_collections.chartlayers.helm.plugins.modules.values_info import EXAMPLES
from tests.support.explaining import explained, write_files

pytestmark = pytest.mark.helm(4)

MASK = "********"


def subchart(name, values, **chart_yaml):
    return {
        f"charts/{name}/Chart.yaml": json.dumps({"apiVersion": "v2", "name": name, "version": "1.0.0", **chart_yaml}),
        f"charts/{name}/values.yaml": values,
        f"charts/{name}/templates/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Chart.Name }} }\n",
    }


def by_key(entries):
    return {entry["key"]: entry for entry in entries}


def test_origins_follow_the_order_of_layers(helm, module, make_chart, tmp_path):
    template = '{{ fail "templates are not run" }}'
    chart = make_chart({"values.yaml": "a: 0\nsame: 1\ngone: 2\n", "templates/t.yaml": template}, kubeVersion="<1.2")
    profile = make_chart({"manifest.yaml": "version: v1\ntype: {values: v.yaml}", "v.yaml": "\na: 1"}, name="profile")
    first, second = write_files(tmp_path, ["same: 1\ngone: null\na: 2\n", "a: 3\n"])
    options = {"chart": chart, "profile": profile, "override_files": [first, second], "values": {"a": 4}}

    result = module("values_info", {**options, "set_values": [{"value": "a=5"}]}, check=True)

    assert (result["changed"], result["final_values"], result["findings"]) == (False, {"a": 5, "same": 1}, [])
    winner = by_key(result["origins"])["a"]
    assert [(each["layer"], each["line"], each["value"]) for each in (winner, *winner["shadows"])] == [
        ("--set", None, 5),
        ("values", None, 4),
        (second, 1, 3),
        (first, 3, 2),
        (f"{profile}/v.yaml", 2, 1),
        ("app/values.yaml", 1, 0),
    ]
    assert [origin["overridden"] for origin in result["origins"]] == [True, False]
    assert [(each["key"], each["layer"], each["line"]) for each in result["removed"]] == [("gone", first, 2)]


def test_secrets_are_masked_everywhere_unless_asked_for(module, make_chart):
    chart = make_chart({"values.yaml": "db: {password: secret-0, user: app}\n", **subchart("sealed-secrets", "a: b")})
    values = {
        "db": {"password": "secret-1", "url": "postgres://app:secret-2@db/shop"},
        "env": [{"name": "API_TOKEN", "value": "secret-3"}],
    }

    result = module("values_info", {"chart": chart, "values": values})

    assert "secret-" not in json.dumps(result)
    assert result["final_values"] == {
        "db": {"password": MASK, "user": "app", "url": f"postgres://app:{MASK}@db/shop"},
        "env": [{"name": "API_TOKEN", "value": MASK}],
        "sealed-secrets": {"a": "b", "global": {}},
    }
    shown = module("values_info", {"chart": chart, "values": values, "show_secrets": True})
    assert all(f"secret-{number}" in json.dumps(shown["origins"]) for number in range(4))


SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {all: {{ toJson .Values.held | b64enc }} }}"


@pytest.mark.parametrize("split", [False, True])
def test_what_the_chart_puts_in_a_secret_is_masked_under_any_key(any_helm, split, make_chart, tmp_path):
    files = {
        **subchart("store", "size: 1", kubeVersion="<1.2"),
        "charts/store/templates/secret.yaml": SECRET,
        "charts/store/values.schema.json": '{"required": ["missing"]}',
    }
    held = {"long": "staple-and-battery", "short": "staple7", "lines": "staple\ngun", "pin": 987654, "count": 1}
    values = {"store": {"held": held, "args": ["--with=staple-and-battery", "readable-argument"], "word": "battery"}}
    lower = write_files(tmp_path, ["store: {held: {short: staple6}}"])

    result = explained(any_helm, make_chart(files), override_files=lower, values=values, split=split)

    assert not any(word in json.dumps(result) for word in ("staple", "987654"))
    seen = result["final_values"]["store"]
    assert (seen["held"], seen["args"]) == ({**dict.fromkeys(held, MASK), "count": 1}, [MASK, "readable-argument"])
    assert seen["word"] == "battery"


def test_a_large_number_in_a_secret_is_masked_but_no_default_short_number_or_name(helm, make_chart):
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {\n"
    secret += "{{ range $key, $value := .Values.held }}{{ $key }}: {{ quote $value }},{{ end }} }}"
    chart = make_chart({"templates/secret.yaml": secret, "values.yaml": "image: postgres\ndriver: postgres"})
    held = {"pin": 12345678, "long": 12345678901234567, "word": "postgres", "db": "0", "name": "production-cluster"}

    result = explained(helm, chart, values={"held": held, "replicas": 0, "driver": "mysql"})

    shown = {**held, "pin": MASK, "long": MASK, "word": MASK}
    assert result["final_values"] == {"held": shown, "replicas": 0, "driver": "mysql", "image": "postgres"}
    assert [each["value"] for each in by_key(result["origins"])["driver"]["shadows"]] == ["postgres"]


@pytest.mark.parametrize("split", [False, True])
def test_a_large_umbrella_is_not_rendered_but_has_its_long_values_masked(helm, split, make_chart, monkeypatch):
    monkeypatch.setattr(held_values, "LARGE_UMBRELLA", 2)
    chart = make_chart({**subchart("store", "size: 1"), "charts/store/templates/secret.yaml": SECRET})

    result = explained(helm, chart, values={"store": {"unused": "staple-and-battery", "tag": "1.2"}}, split=split)

    assert result["final_values"]["store"] == {"unused": MASK, "tag": "1.2", "size": 1, "global": {}}


def test_long_values_are_masked_if_a_chart_with_a_secret_does_not_render(any_helm, make_chart):
    chart = make_chart({"templates/secret.yaml": SECRET + '{{ fail "no cluster" }}'})
    values = {"held": "staple-and\nbattery", "tag": "1.2"}

    assert explained(any_helm, chart, values=values)["final_values"] == {"held": MASK, "tag": "1.2"}
    assert explained(any_helm, chart, values=values, show_secrets=True)["final_values"] == values


@pytest.fixture
def umbrella(make_chart):
    dependencies = [
        {"name": "store", "alias": "db", "import-values": [{"child": "service", "parent": "upstream"}]},
        {"name": "store", "alias": "cache", "condition": "cache.enabled"},
        {"name": "web", "tags": ["front"], "import-values": ["shared"]},
    ]
    files = {
        "values.yaml": "global: {zone: east}\ncache: {enabled: false}\ntags: {front: true}\ndb: {size: 2}\n",
        **subchart("store", "size: 1\nservice:\n  port: 5432\n"),
        **subchart("web", "replicas: 1\nexports:\n  shared:\n    theme: dark\n"),
    }
    return make_chart(files, dependencies=[{**entry, "version": "1.0.0"} for entry in dependencies])


def test_aliases_conditions_and_imports_are_traced_and_a_split_sees_the_same(helm, umbrella):
    values = {"web": {"replicas": 3}, "global": {"zone": "west"}, "upstream": {"prot": 1}}

    whole, split = (explained(helm, umbrella, values=values, split=split) for split in (False, True))

    assert whole["final_values"]["cache"] == {"enabled": False}
    origins = {key: (each["value"], each["layer"], each["line"]) for key, each in by_key(whole["origins"]).items()}
    assert origins["db.size"] == (2, "app/values.yaml", 4)
    assert origins["db.global.zone"] == ("west", "values", None)
    assert origins["upstream.port"] == (5432, "app/charts/store/values.yaml", 3)
    assert origins["theme"] == ("dark", "app/charts/web/values.yaml", 4)
    assert [each["key"] for each in whole["findings"]] == ["upstream.prot"]
    assert split == whole


def test_a_null_that_helm_overrules_is_a_finding(helm, umbrella):
    result = explained(helm, umbrella, values={"global": {"zone": None}})

    assert result["final_values"]["db"]["global"] == {"zone": "east"}
    assert [each["kind"] for each in result["findings"]] == ["null_removes_nothing"]


SCHEMA = {
    "required": ["name"],
    "properties": {
        "replicas": {"type": "integer", "maximum": 5},
        "motto": {"type": "string", "pattern": "^[a-z]+$"},
        "image": {"additionalProperties": False, "properties": {"tag": {"type": "string"}}},
        "ports": {"items": {"properties": {"number": {"type": "integer"}}}},
        "notes": {"additionalProperties": {"type": "string"}},
    },
}


@pytest.mark.parametrize("split", [False, True])
def test_schema_violations_are_traced_to_the_layers_that_cause_them(helm, split, make_chart, tmp_path):
    files = {
        "values.yaml": "name: shop\nreplicas: 1\nimage: {tag: a}\n",
        "values.schema.json": json.dumps(SCHEMA),
        **subchart("store", "size: 1\n"),
        "charts/store/values.schema.json": '{"properties": {"size": {"type": "integer"}}}',
    }
    chart = make_chart(files, dependencies=[{"name": "store", "version": "1.0.0", "alias": "db"}])
    texts = [
        "replicas: many\nimage:\n  pull: x\nports:\n- number: 1\n- number: http\nname: null\n",
        "replicas: 987654\nmotto: Hunter22\ndb:\n  size: big\nnotes:\n  example.org/a: 1\n",
    ]
    first, second = write_files(tmp_path, texts)

    result = explained(helm, chart, override_files=[first, second], split=split)

    violations = [each for each in result["findings"] if each["kind"] == "schema_violation"]
    assert {(each["key"], each["layer"], each["line"]) for each in violations} == {
        ("image.pull", first, 3),
        ("ports.1.number", first, 6),
        ("name", first, 7),
        ("replicas", second, 1),
        ("motto", second, 2),
        ("db.size", second, 4),
        ("notes.example.org/a", second, 6),
    }
    assert not any(word in json.dumps(violations) for word in ("Hunter22", "987"))
    assert result["final_values"]["replicas"] == 987654


def test_a_broken_schema_is_a_finding(helm, make_chart):
    result = explained(helm, make_chart({"values.yaml": "a: 1", "values.schema.json": "{"}))

    assert [(each["kind"], each["layer"]) for each in result["findings"]] == [("schema_violation", "app/values.yaml")]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffimage:\r\n  tag: new\r\n",
        "\n\n# site\n---\nimage:\n\n  tag:\tnew   # why\n...\n",
        '{\n\t"image": {\n\t\t"tag": "new"\n\t}\n}',
    ],
)
def test_a_file_gives_the_same_values_however_it_was_saved(text, helm, make_chart, tmp_path):
    files = write_files(tmp_path, [text, "# only a comment\n"])

    result = explained(helm, make_chart({"values.yaml": "image: {tag: old}"}), override_files=files)

    assert (result["final_values"], result["findings"]) == ({"image": {"tag": "new"}}, [])
    assert "tag" in text.splitlines()[result["origins"][0]["line"] - 1]


def test_the_examples_run(playbook, make_chart, tmp_path):
    (tmp_path / "helm_charts").mkdir()
    make_chart({"values.yaml": "image: {tag: a}"}, name="shop").rename(tmp_path / "helm_charts/shop")
    (tmp_path / "site.yaml").write_text("image: {tag: b}")

    run = playbook(yaml.safe_load(EXAMPLES), extra_vars={"app_data_path": tmp_path})

    origin = run.result("debug")["msg"]
    assert (origin["value"], origin["layer"], origin["shadows"][0]["value"]) == ("2.1", "values", "b")
