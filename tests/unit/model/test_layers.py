"""Layers and --set options, merged as Helm merges them."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._base.threads import Memo
from ansible_collections.chartlayers.helm.plugins.module_utils._base.user_files import Files
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest, merge
from ansible_collections.chartlayers.helm.plugins.module_utils._model.request import ChartSource, Sources
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.layers import read_layer, with_files
from tests.support.explaining import SEEN, seen_by_helm, write_files

PATHS = ["", ".a", ".a.b", r".a\.b", "[0]", "[2]", "[1].a", "[0][1]", ".a[1].b", r".a\=b", r".a\,b", ". a", ".é-1"]
PARTS = [*"0019ax .=[]é-+", "true", "False", "null", "NULL", r"\,", r"\\", r"\.", "1.5", "9" * 19]
JSON = ["1", "1.5", '"a,b"', "null", "[1, {}]", '{"a": {"b": null}}', " true ", ""]


def reader():
    """All that reading a file needs of Helm."""
    return SimpleNamespace(once=Memo(), files=Files())


def generated_value(chance, kind):
    def word():
        return "".join(chance.choices(PARTS, k=chance.choice([0, 1, 1, 1, 2, 3])))

    if kind == "json":
        return chance.choice(JSON)
    return "{" + ",".join(word() for _ in range(chance.randint(1, 3))) + "}" if chance.random() < 0.2 else word()


def flags(settings):
    return [word for setting in settings for word in (setting.flag, setting.text)]


@pytest.mark.parametrize("kind", ["raw", "string", "json", "literal"])
def test_generated_set_options_mean_to_us_what_they_mean_to_helm(kind, helm, make_chart):
    chance = random.Random(kind)
    settings = []
    for number in range(500):
        keys = [f"root.k{number}{part}{chance.choice(PATHS)}" for part in "xyz"[: chance.randint(1, 3)]]
        text = ",".join(f"{key}={generated_value(chance, kind)}" for key in keys)
        # Helm loses the item of "a[1].b=" if nothing follows. We do not copy that fault.
        settings.append(Setting(kind, f"{text}," if text.endswith("=") else text))

    seen = seen_by_helm(helm, make_chart(SEEN), *flags(settings))

    assert Values((), tuple(settings)).merged(helm.major)["root"] == seen["root"]


def test_options_apply_kind_by_kind_over_the_files(helm, make_chart, tmp_path):
    files = write_files(tmp_path, ["list: [{a: 1}, 2]\nmap: {a: 1}\n---\nmap: {b: 2}\n", "a: file\n"])
    settings = (
        Setting("literal", "a=literal"),
        with_files(Setting("file", f"a={files[1]},b={files[1]}"), reader()),
        Setting("string", "b=1,c=1"),
        Setting("raw", "c=2,d=2,list[0].b=2,map.c=3"),
        Setting("json", "d=3,e=3"),
    )
    values = Values(tuple(Layer(file, Path(file).read_bytes()) for file in files), settings)

    assert values.merged(helm.major) == seen_by_helm(helm, make_chart(SEEN), "-f", ",".join(files), *flags(settings))


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("raw", "a=hunter22,b", "not key=value"),
        ("raw", "a[70000]=hunter22", "key that Helm does not accept"),
        ("raw", "a." * 40 + "a=hunter22", "key that Helm does not accept"),
        ("raw", "a[x]=hunter22", "key that Helm does not accept"),
        ("raw", "a[0]b=hunter22", "key that Helm does not accept"),
        ("raw", "a..b=hunter22", "key that Helm does not accept"),
        ("raw", "a=1,a.b=hunter22", 'reaches into "a"'),
        ("raw", "a.b.c=1,a.b[0]=hunter22", 'reaches into "a.b"'),
        ("json", "a=hunter22", "not valid JSON"),
        ("json", '{"a": "hunter22"}', "whole JSON object"),
        ("raw", "hunter22", "not key=value"),
        ("file", "a=/no/such/file", "cannot read"),
    ],
)
def test_a_bad_option_is_refused_without_quoting_its_value(kind, text, message):
    with pytest.raises(Failure, match=message) as error:
        Values((), (with_files(Setting(kind, text), reader()),)).merged(3)
    assert "hunter22" not in str(error.value)


@pytest.mark.parametrize(("path", "message"), [("{}/none", "does not exist"), ("{}", "not a file")])
def test_a_file_that_cannot_be_a_layer_is_named_with_its_option(path, message, tmp_path):
    with pytest.raises(Failure, match=rf'override_files\[1\] "{path.format(tmp_path)}".* {message}'):
        read_layer(
            path.format(tmp_path),
            "override_files[1]",
            Sources(ChartSource(None)),
            reader(),
        )


def test_a_section_of_an_umbrella_file_keeps_its_lines():
    layer = Layer("/site.yaml", b"db: {a: 1}\nweb:\n  a: 2\n  global: {b: 3, c: 4}\nglobal:\n  b: 5\n").section("web")

    (document,) = layer.documents(3)
    assert document == Layer("text", layer.text).documents(3)[0] == {"a": 2, "global": {"b": 5, "c": 4}}
    assert (document.marks["a"].line, document["global"].marks["b"].line) == (3, 6)


def test_merge_leaves_its_layers_alone():
    lower, upper = {"a": {"b": 1}, "c": [1]}, {"a": {"d": None}, "c": [2]}
    assert merge([lower, upper]) == {"a": {"b": 1, "d": None}, "c": [2]}
    assert lower == {"a": {"b": 1}, "c": [1]}


def test_a_digest_ignores_the_order_of_keys_but_not_types():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    assert len({digest({"a": value}) for value in (1, "1", True, None, [1])}) == 5
