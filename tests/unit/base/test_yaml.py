"""The reader and the writer against real Helm, and their limits. Many values share one run of Helm."""

import datetime
import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._base.yaml.reader import (
    MAX_BYTES,
    MAX_DEPTH,
    read_document,
    read_stream,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._base.yaml.writer import write_document
from tests.support.explaining import SEEN, seen_by_helm, write_files

NUMERIC = [*"0011789", "-", "+", ".", "_", "e", "E", "x", "o", "b", "f", ":", "0x", "0o", "0b", "e+", "2031-03-04"]
WORDS = ["y", "N", "yes", "No", "ON", "oFF", "true", "TRUE", "tRue", "null", "Null", "nULL", "~", "=", "<<", ".Nan"]
AWKWARD = [*" \n\n\t\r#:'\"\\-?|>{}[],&*!%@`aé大🚀\0\x1b\x7f\x85\xa0\u2028\ufeff", "---", "...", ": ", "{{ x }}"]


def texts(chance, parts, count):
    return ["".join(chance.choices(parts, k=chance.randint(1, 6))) for _ in range(count)]


def as_helm_holds_it(value):
    return float(value) if type(value) in (int, float) else value


def test_unquoted_words_mean_to_the_reader_what_they_mean_to_helm(helm, make_chart, tmp_path):
    words = {*texts(random.Random(1), NUMERIC, 20_000), *WORDS, "9" * 19, "9" * 20, "-" + "9" * 19, "0x" + "f" * 17}
    words = sorted(word for word in words if word != "-" and not word.endswith(":"))
    text = "words:\n" + "".join(f"- [{index}]\n- {word}\n" for index, word in enumerate(words))

    seen = seen_by_helm(helm, make_chart(SEEN), "-f", *write_files(tmp_path, [text]))["words"][1::2]

    read = read_document(text, "words")["words"][1::2]
    assert {word: repr(as_helm_holds_it(value) or value == "") for word, value in zip(words, read)} == {
        word: repr(as_helm_holds_it(value) or value == "") for word, value in zip(words, seen)
    }


def test_keys_tags_and_merges_mean_to_the_reader_what_they_mean_to_helm(helm, make_chart, tmp_path):
    keys = [
        "1",
        "0x1F",
        "017",
        "1.50",
        "1e3",
        "1e7",
        "123456.0",
        "1234567.0",
        "3.14159265",
        "0.00001",
        "on",
        "N",
        "1:2",
    ]
    text = "keys:\n" + "".join(f"- {key}: 1\n" for key in keys)
    text += """\
tags: [!!str 1, !!int "2", !!float 3, !!bool "yes", !!binary aGk=, !unsafe 4, ! 5, !!set {a}]
base: &base {a: 1, b: {c: 2}}
merges: [{<<: *base, a: 2}, {a: 2, <<: *base}, {<<: [{a: 3}, *base]}, {"<<": *base}]
twice: {a: {b: 1}, a: {c: 2}}
"""
    assert read_document(text, "text") == seen_by_helm(helm, make_chart(SEEN), "-f", *write_files(tmp_path, [text]))


def test_what_the_writer_writes_reaches_the_chart_unchanged(helm, make_chart, tmp_path):
    chance = random.Random(2)
    strings = [*texts(chance, AWKWARD, 3000), *texts(chance, NUMERIC, 1000), *WORDS, "", "x " * 5000]
    numbers = [0, -1, 2**53, 0.5, 1e-7, 1e22, -1.5e300, True, None, {}, []]
    values = {"keys": dict(zip(strings, reversed(strings))), "items": [*strings, *numbers], "last": "a\n b\n"}

    seen = seen_by_helm(helm, make_chart(SEEN), "-f", *write_files(tmp_path, [write_document(values)]))

    assert seen == values


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers(-(2**63), 2**63)
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.text()
        | st.lists(st.sampled_from(AWKWARD + NUMERIC)).map("".join),
        lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.sampled_from(WORDS), inner),
        max_leaves=10,
    )
)
def test_the_reader_and_pyyaml_read_back_what_the_writer_writes(value):
    text = write_document({"key": value})
    assert text.endswith("\n")
    assert read_document(text, "text") == yaml.load(text, yaml.CSafeLoader) == {"key": value}


def test_marks_give_lines_spellings_repeats_and_anchors():
    stream = read_stream("# top\r\na: 1.10\r\nb: '2'\r\na: {c: &x !vault 3}\r\n---\r\nd: 1.10", "text", located=True)

    assert stream.documents[0].marks == {"a": (4, None, (2,), True, None), "b": (3, None, (), False, None)}
    assert stream.documents[1].marks["d"].spelling == "1.10"
    assert (stream.starts, stream.tags) == ([2, 5], [("!vault", 4)])


def nested(depth):
    return "[" * depth + "]" * depth


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: hunter22: x", "line 2: invalid YAML"),
        ("a:\xa0hunter22\nb: 2", "line 2: invalid YAML.*no-break space"),
        ("```yaml\na: hunter22\n```", "line 1: invalid YAML.*Markdown"),
        ('a: "hunter22', "invalid YAML"),
        ("a: *hunter22", "line 1: an alias has no anchor"),
        ("a: &a [*a]", "an alias has no anchor"),
        ("a: {{ hunter22 }}", "starts with {{"),
        ("<<: hunter22", "needs a map"),
        ("a: .inf", "neither .inf nor .nan"),
        ("a: !!binary hunter2", "not base64"),
        (b"a: hunter22\xf6\n", "Save the file as UTF-8"),
        (nested(MAX_DEPTH + 1), "limit of 100 levels"),
        (nested(100_000), "limit of 100 levels"),
        (f"a: &a {nested(60)}\nb: {nested(60).replace('[]', '[*a]')}", "limit of 100 levels"),
        (BOMB, "aliases expand past the limit"),
        (f"a: &a {'x' * 2**20}\nb: [{'*a,' * 200}]", "aliases expand past the limit"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_yaml_is_refused_by_name_and_line_without_quoting_it(text, message):
    with pytest.raises(Failure, match=f"^site.yaml.*{message}") as error:
        read_stream(text, "site.yaml")
    assert "hunter2" not in str(error.value)


def test_input_at_the_limits_is_read_and_a_byte_more_is_refused():
    assert str(read_document(nested(MAX_DEPTH), "text")) == nested(MAX_DEPTH)
    assert len(read_document(b"x" * MAX_BYTES, "text")) == MAX_BYTES
    with pytest.raises(Failure, match="limit of 32 MiB"):
        read_document(b"x" * (MAX_BYTES + 1), "text")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (float("nan"), '"a.0" is an infinite or undefined number'),
        (datetime.date(2031, 3, 4), '"a.0" is of type date'),
        (yaml.safe_load(nested(MAX_DEPTH)), "limit of 100 levels"),
        ("\ud83d", '"a.0" is not valid Unicode'),
    ],
    ids=["nan", "date", "deep", "surrogate"],
)
def test_the_writer_refuses_what_helm_cannot_take(value, message):
    with pytest.raises(Failure, match=message):
        write_document({"a": [value]})
