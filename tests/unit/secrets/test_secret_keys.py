"""The labels that record which keys of a release are secret."""

import re

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secret_keys import SecretKeys

PATHS = st.sets(st.lists(st.text(max_size=5), min_size=1, max_size=3).map(tuple), max_size=20)
# Version 1.1.0 recorded this for the keys db.word and users.0.
BLOOM = {"chartlayers.helm/secret-keys": "200000000000010000000000000000000020200000000000000840000000"}


@given(PATHS, PATHS, PATHS)
def test_labels_name_exactly_the_latest_keys_although_helm_merges_them(earlier, latest, others):
    labels = {**BLOOM, **SecretKeys().plus(earlier).labels(), **SecretKeys().plus(latest).labels()}
    assert all(re.fullmatch("[a-z0-9]{1,63}", value) for value in labels.values())
    recorded = SecretKeys.read(labels)
    assert {path for path in earlier | latest | others if path in recorded} == latest
    assert bool(recorded) == bool(latest)


def test_thousands_of_secret_keys_leave_the_others_plain():
    recorded = SecretKeys.read(SecretKeys().plus(("secret", str(number)) for number in range(2000)).labels())
    assert recorded.covers(("secret", str(number)) for number in range(2000))
    assert [number for number in range(2000) if ("plain", str(number)) in recorded] == []


def test_the_filter_of_an_earlier_version_is_read_and_survives_an_addition():
    paths = [("db", "word"), ("users", "0"), ("later",), ("db", "user")]
    old = SecretKeys.read(BLOOM)
    assert [path in old for path in paths] == [True, True, False, False]
    assert [path in SecretKeys.read(old.plus([("later",)]).labels()) for path in paths] == [True, True, True, False]
