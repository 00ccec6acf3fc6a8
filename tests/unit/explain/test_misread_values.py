"""Which values would not reach the chart as they were written, and which only look so."""

import json
import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.misread import misread_values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._model.written import Spelling
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import assemble

FILES = {
    "Chart.yaml": json.dumps(
        {"name": "app", "version": "1", "dependencies": [{"name": "store", "alias": "db", "version": "1.0.0"}]}
    ),
    "values.yaml": """
text: ""
number: 1
switch: false
image: {tag: stable}
defaultMode: 256
cpu: 100m
sslmode: require
ha: {enabled: "-", mode: auto}
words: [a]
mounts: [{mode: "0400", retries: 1}]
largest: 9223372036854775807
db: {limit: 5}
""",
    "charts/store/Chart.yaml": "name: store\nversion: 1.0.0\n",
    "charts/store/values.yaml": "release: '16'\nlimit: none\nglobal: {zone: east}\n",
}
CHART = assemble({path: text.encode() for path, text in FILES.items()}, "app")


def found(*texts, settings=(), spellings=()):
    layers = tuple(Layer(f"/{number}.yaml", text.encode()) for number, text in enumerate(texts, 1))
    return [each[:4] for each in misread_values(CHART, Values(layers, settings, spellings=spellings))]


@pytest.mark.parametrize(
    ("text", "key", "line"),
    [
        *((f"text: {word}", "text", 1) for word in ("1.10", "2.0", "0644", "089", "0x1F", "1e3", "1_000", "+49")),
        ("image:\n  tag: 1.10", "image.tag", 2),
        ("db:\n  release: 16.10", "db.release", 2),
        ("global:\n  zone: 01", "global.zone", 2),
        ("db: {global: {zone: 01}}", "db.global.zone", 1),
        ("words:\n- b\n- 1.10", "words.1", 3),
        ("mounts:\n- {retries: 01}\n- {mode: 0644}", "mounts.1.mode", 3),
        ("number: &v 1.10\ntext: *v", "text", 2),
        ("sidecar: {tag: 2.0}", "sidecar.tag", 1),
        ("env:\n- {name: UMASK, value: 022}", "env.0.value", 2),
        ("number: 9007199254740993", "number", 1),
        ("unknown: [-123456789012345678901234]", "unknown.0", 1),
    ],
)
def test_a_number_that_loses_its_spelling_is_found_with_its_line(text, key, line):
    assert found(text) == [("number_spelling", key, "/1.yaml", line)]


@pytest.mark.parametrize(
    ("text", "kind", "key"),
    [
        ("sslmode: off", "boolean_spelling", "sslmode"),
        ("text: NO", "boolean_spelling", "text"),
        ("extraEnv: [{name: A, value: yes}]", "boolean_spelling", "extraEnv.0.value"),
        ("image:\n  tag:\xa0new", "map_replaced", "image"),
        ("text: ref+sops://secrets.yaml#/db", "unresolved_reference", "text"),
        ("words: ['postgres://u:ref+vault://db#/word+@host']", "unresolved_reference", "words.0"),
    ],
)
def test_a_word_that_helm_would_take_for_something_else_is_found(text, kind, key):
    assert found(text) == [(kind, key, "/1.yaml", 1)]


@pytest.mark.parametrize(
    "text",
    [
        FILES["values.yaml"],
        *(f"image: {{tag: {word}}}" for word in ("8", "1.5", "-3", "0", "'1.10'", "1.10.0", "22:22", "true", "null")),
        "defaultMode: 0644\nnumber: 1.0\nvolumes: [{defaultMode: 0644}]\nmounts: [{retries: 010}]",
        "cpu: 0.50\nsampling: 1.0\ndb: {limit: 1.0}",
        "switch: yes\nha: {enabled: yes, mode: on}\nunknown: off\ntext: True",
        "number: 9007199254740992\ntext: '9007199254740993'",
        "text: href+x://y or ref+plus",
        "text: Note:\xa0pasted",
    ],
)
def test_what_arrives_as_it_was_meant_is_not_found(text):
    assert found(text) == []


@pytest.mark.parametrize("upper", ["image: {tag: 1.1}", "image: {tag: '1.10'}", "image: null"])
def test_a_value_that_a_higher_layer_replaces_is_not_found(upper):
    assert found("image: {tag: 1.10}", upper) == []
    assert found(upper, "image: {tag: 1.10}") == [("number_spelling", "image.tag", "/2.yaml", 1)]


def test_of_the_set_options_only_json_loses_a_spelling():
    assert found("text: 1.10", settings=(Setting("raw", f"text=1.10,number={2**60}"),)) == []
    assert found(settings=(Setting("json", "text=1.10"),)) == [("number_spelling", "text", "--set-json", None)]


@pytest.mark.parametrize(
    ("values", "read", "written", "is_found"),
    [
        ({"text": 1.1}, "1.1", "1.10", True),
        ({"text": 1.1}, "1.1", "1.1", False),
        ({"text": "v1.1-slim"}, "1.1", "1.10", True),
        ({"text": "v1.15"}, "1.1", "1.10", False),
        ({"text": "127.0.0.1"}, "0.1", "0.10", False),
        ({"text": "1.1.5"}, "1.1", "1.10", False),
        ({"text": "app-1.1.tgz"}, "1.1", "1.10", True),
        ({"text": "v2.0"}, "2.0", "2.0", False),
        ({"unknown": 1342}, "1342", "22:22", True),
        ({"defaultMode": 420}, "420", "0644", False),
        ({"sslmode": False}, "False", "off", True),
    ],
)
def test_what_ansible_read_is_judged_by_what_the_user_wrote(values, read, written, is_found):
    (key,) = values
    spelling = Spelling("values", [key], read, written, key, "/inventory.yml", 7)
    findings = misread_values(CHART, Values((Layer.inline("values", values),), spellings=(spelling,)))
    assert [each[1:4] for each in findings] == ([(key, "/inventory.yml", 7)] if is_found else [])


def test_a_drawn_decimal_is_found_exactly_if_it_would_print_differently():
    chance = random.Random(1)
    for _ in range(300):
        whole, fraction = ("".join(chance.choices("0019", k=chance.randint(1, 3))) for _ in range(2))
        changes = fraction.endswith("0") or (whole.startswith("0") and whole != "0")
        assert bool(found(f"text: {whole}.{fraction}")) == changes, (whole, fraction)
        assert found(f"text: '{whole}.{fraction}'\nnumber: {whole}.{fraction}") == []


@pytest.mark.parametrize(("key", "is_found"), [((), False), (("image", "tag"), True)])
def test_an_amount_is_a_version_only_if_it_is_known_to_feed_one(key, is_found):
    spelling = Spelling("/1.yaml", key, "0.5", "0.50", "storage", "/inventory.yml", 7)
    assert bool(found("image: {tag: '0.5'}", spellings=(spelling,))) == is_found
