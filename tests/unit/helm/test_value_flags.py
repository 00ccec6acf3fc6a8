"""A chart sees from our private files what it would see from Helm's own flags."""

import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.value_flags import value_flags
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.layers import with_files
from tests.support.explaining import SEEN, explained, seen_by_helm, write_files

# Unlike JSON, this tells an integer from a float, and shows bytes that are not UTF-8.
TYPED = """{{- define "typed" }}
{{- if kindIs "map" . }}{ {{- range $key, $item := . }}{{ quote $key }}: {{ include "typed" $item }}, {{ end }}}
{{- else if kindIs "slice" . }}[{{ range . }}{{ include "typed" . }}, {{ end }}]
{{- else }}{{ printf "%T %#v" . . }}{{ end }}{{ end -}}
seen: {{ include "typed" .Values.root | toJson | b64enc }}
"""
BASE = "{map: {a: 1, deep: {b: 2}}, list: [{a: 1000000}, [1, 2], x], text: old}"
KEYS = ["map", "map.a", "map.deep", "map.new.x", "list", "list[0].b", "list[1][3]", "list[2].a", "list[4]", "text"]
KEYS += [r"odd\.\,\=\[ \\é", "<<", "y", "010"]
TEXTS = {
    "raw": [
        "10000000",
        "-7",
        "0",
        "1.10",
        "007",
        "true",
        "null",
        "y",
        r"a\,b",
        "{1,hunter22,false}",
        "9007199254740993",
    ],
    "string": ["10000000", "null", "hunter22", " a: b #\n---\n", "{1,2}", "\x01🚀\u2028"],
    "json": ["10000000", '{"z": {"k": null}}', "{}", '[1, "hunter22"]', "1e-7", "null"],
    "literal": ["hunter22,a=\\b", "{x}", "line\n\n"],
}


@pytest.fixture
def client(helm):
    with Helm(str(helm.path)) as client:
        client.version = tuple(map(int, helm.version.split(".")[:2]))
        yield client


def drawn_settings(chance, root, texts, client):
    kinds = chance.choices(list(texts), k=chance.randint(1, 4))
    keys = (chance.choice(KEYS[:10] if kind == "literal" else KEYS) for kind in kinds)
    return [
        with_files(Setting(kind, f"{root}.{key}={chance.choice(texts[kind])}"), client)
        for kind, key in zip(kinds, keys)
    ]


def accepted_by_helm(layer, settings):
    """Helm, unlike us, also refuses to reach into a null."""
    without_nulls = [Setting(each.kind, each.text.replace("=null", "=0"), each.files) for each in settings]
    try:
        return bool(Values((layer,), tuple(without_nulls)).merged(3))
    except Failure:
        return False


def test_drawn_options_give_the_chart_the_types_and_bytes_that_helms_flags_do(helm, client, make_chart, tmp_path):
    binary = tmp_path / "binary"
    binary.write_bytes(b"\xff\x00hunter22")
    chance, texts = random.Random(1), {**TEXTS, "file": [str(binary), f"{{{binary},{binary}}}"]}
    roots, settings = [f"k{number}" for number in range(250)], []
    for root in roots:
        drawn = drawn_settings(chance, f"root.{root}", texts, client)
        if accepted_by_helm(Layer("base", f"root: {{{root}: {BASE}}}".encode()), drawn):
            settings += drawn
    base = "root:\n" + "".join(f"  {root}: {BASE}\n" for root in roots)
    (file,), chart = write_files(tmp_path, [base]), make_chart({"templates/seen.yaml": TYPED})

    ours = value_flags(Values((Layer(file, base.encode(), file),), tuple(settings)), client)

    helms = [word for each in settings for word in (each.flag, each.text)]
    assert len(settings) > 300
    assert seen_by_helm(helm, chart, *ours).split(", ") == seen_by_helm(helm, chart, "-f", file, *helms).split(", ")
    assert set(ours[::2]) == {"-f", "--set", "--set-file"}
    integers = {argument.rpartition("=")[2] for flag, argument in zip(ours[::2], ours[1::2]) if flag == "--set"}
    assert integers == {"10000000", "-7", "0", "1", "9007199254740993"}
    assert "hunter22" not in " ".join(ours)


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("db.password=48151623", {}),
        ("pin=48151623", {"secret_keys": ("pin",)}),
        ("apiToken=48151623", {"secret_texts": frozenset({"48151623"})}),
        ("account=48151623", {"secret_texts": frozenset({"48151623"})}),
        ("apiToken=48151623", {"secret_texts": frozenset({"apiToken=48151623"})}),
    ],
)
def test_a_secret_that_would_be_an_integer_is_refused(text, secrets):
    with Helm() as client:
        client.version = (4, 2)
        with pytest.raises(Failure, match="value_type: string") as error:
            value_flags(Values((), (Setting("raw", text),), **secrets), client)
        assert "48151623" not in str(error.value) + " ".join(
            value_flags(Values((), (Setting("string", text),), **secrets), client)
        )


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("a: 1\r\n" + "b: ".ljust(8192, "x"), "utf-8", {"a": 1, "b": "x" * 8189}),
        ("\ufeffa: Malmö\r\n---\r\n", "utf-16-le", {"a": "Malmö"}),
        ("a: |\n  no newline", "utf-8", {"a": "no newline"}),
        ("%YAML 1.1\n---\na: 1\n", "utf-8", {"a": 1}),
        ("--- {a: 1}\n", "utf-8", {"a": 1}),
    ],
    ids=["full-buffer", "utf-16", "open-block", "directive", "content-beside-marker"],
)
def test_a_file_that_helm_4_misreads_gives_the_same_on_both_helms(text, encoding, expected, helm, make_chart, tmp_path):
    result = explained(helm, make_chart(SEEN), override_files=write_files(tmp_path, [text], encoding))
    assert result["final_values"] == expected


@pytest.mark.parametrize("text", ["service.port=5432", "tokenTTL=3600"])
def test_neither_equal_digits_nor_a_suggestive_name_make_an_integer_secret(text):
    with Helm() as client:
        client.version = (4, 2)
        flags = value_flags(Values((), (Setting("raw", text),), secret_texts=frozenset({"5432"})), client)
    assert flags[-2:] == ["--set", text]
