"""Which values of a patch are secret if the patch is a text that YAML takes apart."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.listed import Listed
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import Secrets
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.patches import read_patches


def secrets_of(text, known, literal=""):
    entry = Listed({"target": {"kind": "Pod"}, "patch": text}, "patches[0]", literal=literal)
    return read_patches((entry,), known)[0].secrets


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data: {a: digest, name: user, pin: 98765, few: 2, switch: true}", {"digest", "user", "98765"}),
        ("spec: {containers: [{name: main, image: made, $patch: replace}]}", {"made"}),
        ("- {op: add, path: /spec/containers/0/env/-, value: {name: WORD, value: made}}", {"made"}),
    ],
)
def test_every_value_of_a_secret_text_is_secret_but_the_names(text, expected):
    assert secrets_of(text, [text]) == expected


def test_what_the_inventory_spells_out_stays_readable():
    text = "data: {a: digest, b: readable}"
    assert secrets_of(text, [text], literal="data: {a:\n, b: readable}") == {"digest"}


def test_a_secret_counts_if_yaml_reads_only_a_part_of_it():
    assert secrets_of('data:\n  a: "horse #staple"\n  b: horse #staple', ["horse #staple"]) >= {"horse"}
    assert secrets_of('data: {a: "horse #staple", b: other}', ["horse #staple"]) == set()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("# it's for postgres\ndata: {a: other}", "postgres"),
        ("data: {a: other, b: postgres} # postgres", "postgres"),
        ("data: {a: other, driver: postgres}", "Postgres"),
    ],
)
def test_a_word_that_only_resembles_a_secret_or_stands_in_a_comment_hides_nothing(text, secret):
    assert secrets_of(text, [secret]) == set()


def test_a_secret_is_broken_if_it_leaves_a_comment_or_follows_a_quoted_hash():
    assert "staple" in secrets_of("# horse\ndata: {a: staple}\nspec: {}", ["horse\ndata: {a: staple}"])
    assert "staple" in secrets_of('data: {a: "x #y", b: [horse,staple]}', ["horse,staple"])


def test_a_secret_whose_end_becomes_a_key_is_refused_without_being_quoted():
    with pytest.raises(Failure, match="to_json") as error:
        secrets_of("data: {a: horse,staple@host}", ["horse,staple"])
    assert not any(word in str(error.value) for word in ("horse", "staple"))
    assert secrets_of('data: {a: "horse,staple", staple: null}', ["horse,staple"]) == set()


@pytest.mark.parametrize("secret", ["a: horse, b", "a: horse, b: null"])
def test_a_secret_that_is_a_map_may_be_inserted_for_its_keys(secret):
    assert secrets_of(f"data: {{{secret}}}", [secret]) == {"horse"}


def test_a_short_secret_is_broken_if_it_is_read_as_another_number():
    assert Secrets(["007"]).are_broken("pin: 007", {"pin": 7})


def test_a_secret_that_is_also_the_name_of_a_key_is_not_broken():
    assert not Secrets(["postgres"]).are_broken("postgres: {user: postgres}", {"postgres": {"user": "postgres"}})
