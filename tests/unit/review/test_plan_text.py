"""The pure parts of a plan's text: masking, origins, version labels and the Markdown page."""

import base64
import hashlib
import json
import re
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.changed_values import ChangedValue, with_origins
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import matches_key
from ansible_collections.chartlayers.helm.plugins.module_utils._review.diff import with_version_labels
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.masked_pair import masked_pair
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrecy import MASK, without_dumps
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import Secrets
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.stand_ins import stand_in
from ansible_collections.chartlayers.helm.plugins.plugin_utils._plans.page import LIMIT, plan_page

SECRETS = st.text("abcxyzXYZ0189&<>'\"\\/ é", min_size=1, max_size=12).map(lambda text: f"k{text}q")
SPELLINGS = [
    str.upper,
    quote_plus,
    lambda text: json.dumps({"word": text}).replace("&", "\\u0026"),
    lambda text: base64.b64encode(f"me:{text}".encode()).decode(),
    lambda text: hashlib.sha256(text.encode()).hexdigest(),
]


@given(SECRETS, SECRETS, st.sampled_from(SPELLINGS))
def test_what_is_shown_does_not_depend_on_the_secrets(old, new, spell):
    def shown(old, new):
        sides = ({"data": {"file": f"user=anna\nlogin= {spell(each)}"}} for each in (old, new, stand_in(new)))
        return masked_pair(*sides, Secrets())

    assert shown(f"a{old}", f"b{new}") == shown("first", "second")
    assert shown("first", "second")[1]["data"]["file"].startswith("user=anna\nlogin= ")


@given(st.binary(max_size=5), SECRETS.filter(lambda text: len(text) >= 6), st.binary(max_size=5))
def test_a_secret_is_found_inside_the_base64_of_a_longer_text(before, secret, after):
    assert Secrets([secret]).finds(base64.b64encode(before + secret.encode() + after).decode())


@pytest.mark.parametrize(
    "dump",
    [
        '{"args":["a}: hunter2"]}',
        'core.PodTemplateSpec{Args:[]string{"hunter2"}, Time:(*int64)(nil)}',
        '[]string{"hunter2"}',
        r'"{\"data\":{\"a\":\"hunter2\"}}"',
        '"map[data:map[a:hunter2]]"',
    ],
)
def test_an_object_that_the_server_quotes_is_cut_out(dump):
    plain = 'b: Invalid value: "short": too short'
    assert without_dumps(f"a: Invalid value: {dump}: immutable, {plain}") == f"a: Invalid value: immutable, {plain}"


def test_a_checksum_is_masked_since_a_short_secret_could_be_guessed_from_it():
    old, new = ({"annotations": {"checksum/secret": each * 64}} for each in "ab")
    assert masked_pair(old, new, None, Secrets())[1] == {"annotations": {"checksum/secret": f"{MASK} (changed)"}}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("db", True), ("*.users", True), ("db.users[*].word", True), ("db.users.0", True), ("d", False), ("users", False)],
)
def test_a_pattern_names_a_key_or_one_above_it(pattern, expected):
    assert matches_key([pattern], "db.users.0.word") is expected


def test_a_line_names_its_origin_only_if_one_value_can_be_meant():
    values = [("web.replicaCount", "2"), ("workers", "2"), ("image.tag", "1.27.1"), ("debug", "true")]
    changed = [ChangedValue(key, "/site.yaml", line, (text,)) for line, (key, text) in enumerate(values, 1)]
    after = ["replicas: 2", "limit: 2", 'image: "web:1.27.1"', 'other: "1.27.10"', "readOnly: true", "old: 1.27.1"]
    assert with_origins("\n".join(after), "old: 1.27.1", changed, same_chart=False).split("\n") == [
        *("replicas: 2  # site.yaml:1", "limit: 2", 'image: "web:1.27.1"  # site.yaml:3', *after[3:])
    ]


def test_a_version_in_a_selector_is_never_hidden():
    def service(version):
        return {"metadata": {"labels": {"chart": version, "tier": version}}, "spec": {"selector": {"chart": version}}}

    found = set()
    same = with_version_labels(service("1"), service("2"), found)
    assert (same, found) == ({**service("1"), "metadata": {"labels": {"chart": "2", "tier": "1"}}}, {"chart"})


def outside_fences(page):
    fence = None
    for line in page.splitlines():
        ticks = re.match(r" {0,3}(`{3,})", line)
        if ticks and not fence:
            fence = ticks[1]
        elif ticks and len(ticks[1]) >= len(fence):
            fence = None
        elif line and not fence:
            yield line


TEXTS = st.builds(str.__mul__, st.text("`\n\r@<x\x1b ", max_size=8), st.sampled_from([1, 3, 900, 20_000]))


@given(st.lists(TEXTS, max_size=3), st.lists(TEXTS, max_size=5))
def test_a_page_fits_a_comment_and_keeps_all_text_in_fences(summary, diffs):
    plan = {"summary": summary, "releases": [{"diff": [{"title": each, "text": each} for each in diffs]}]}
    page = plan_page("a`<b>", plan)
    assert len(page) <= LIMIT
    assert "\x1b" not in page
    assert all(line.startswith(("### Plan for `a b `", "**Cut to fit")) for line in outside_fences(page))


def test_a_page_names_the_diffs_that_it_cut():
    diffs = [{"title": "ConfigMap large", "text": "+ a line\n" * 9000}, {"title": "Service small", "text": "+ kept"}]
    page = plan_page("east", {"summary": ["The table"], "releases": [{"diff": diffs}]})
    assert page.index("The table") < page.index("ConfigMap large") < page.index("+ kept")
    assert "a line" not in page
