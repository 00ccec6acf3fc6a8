"""Which pieces of an umbrella a change reaches."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest
from ansible_collections.chartlayers.helm.plugins.module_utils._umbrella.umbrella import split_umbrella
from tests.support.umbrellas import chart, config_map, define, in_memory, needs

LIBRARY = chart("lib", files={"templates/_lib.tpl": define("lib.call", "{{ include .name . }}")})
SCHEMA = {"required": ["db"], "properties": {"db": {"properties": {"size": {"type": "integer"}}}}}
DEPENDENCIES = [needs("db"), needs("web"), needs("lib"), needs("extra", condition="features.extra", tags=["extras"])]
DEFAULTS = {"db": {"size": 1}, "tags": {"extras": False}, "title": "t"}


def shop(**changes):
    """The parent reads db.port, and web calls db.address."""
    helpers = define("db.address", "a") + define("db.private", "p")
    parts = {"dependencies": DEPENDENCIES, "values": DEFAULTS, **changes}
    return chart(
        "shop",
        chart("db", LIBRARY, values={"port": 1, "user": "u"}, show={}, files={"templates/_db.tpl": helpers}),
        chart("web", LIBRARY, show={"db": 'include "db.address" .', "any": 'include "lib.call" .'}),
        chart("extra", LIBRARY, show={}, files={"templates/_extra.tpl": define("extra.name", "e")}),
        LIBRARY,
        show={"port": ".Values.db.port"},
        files={"values.schema.json": json.dumps(SCHEMA), "templates/NOTES.txt": "{{/* toYaml .Values */}}"},
        **parts,
    )


def split(files, values=None):
    # No such program exists, so splitting cannot have started it.
    with Helm("/nonexistent/helm") as client:
        return split_umbrella(in_memory(files), Values((Layer.inline("values", values or {}),)), client)


def fingerprints(files, values):
    return {piece.subchart: (piece.digest, piece.visible(values)) for piece in split(files, values)}


def edited(path, old, new):
    files = shop()
    assert old in files[path]
    return {**files, path: files[path].replace(old, new)}


CHANGES = {
    "a subchart's value": (shop(), {"db": {"size": 2}}, {"db"}),
    "a value that the parent reads": (shop(), {"db": {"port": 2}}, {None, "db"}),
    "the parent's own value": (shop(), {"title": "u"}, {None}),
    "a global": (shop(), {"global": {"zone": "a"}}, {None, "db", "web"}),
    "a value of a disabled subchart": (shop(), {"extra": {"size": 2}}, set()),
    "enabling by a condition": (shop(), {"features": {"extra": True}}, {"extra"}),
    "enabling by a tag": (shop(), {"tags": {"extras": True}}, {"extra"}),
    "a subchart's section in the parent's defaults": (shop(values={**DEFAULTS, "db": {"size": 2}}), {}, {"db"}),
    "a subchart's default": (edited("charts/db/values.yaml", "user: u", "user: v"), {}, {"db"}),
    "a default that the parent reads": (edited("charts/db/values.yaml", "port: 1", "port: 2"), {}, {None, "db"}),
    "a subchart's template": ({**shop(), "charts/db/templates/new.yaml": config_map("new")}, {}, {"db"}),
    "a subchart's version": (edited("charts/db/Chart.yaml", "1.0.0", "1.1.0"), {}, {"db"}),
    "the parent's version": (shop(version="2.0.0"), {}, {None}),
    "the parent's template": ({**shop(), "templates/new.yaml": config_map("new")}, {}, {None}),
    "a named template that no sibling calls": (edited("charts/db/templates/_db.tpl", "\np\n", "\nq\n"), {}, {"db"}),
    "a named template that a sibling calls": (
        edited("charts/db/templates/_db.tpl", "\na\n", "\nb\n"),
        {},
        {"db", "web"},
    ),
    "the library that wins": (edited("charts/lib/templates/_lib.tpl", ".name", ".other"), {}, {"web"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_reaches_only_the_pieces_that_see_it(change):
    files, values, expected = CHANGES[change]
    before, after = fingerprints(shop(), {}), fingerprints(files, values)
    assert {name for name in after if after[name] != before.get(name)} == expected


def test_libraries_and_disabled_subcharts_get_no_piece():
    assert [piece.subchart for piece in split(shop())] == [None, "db", "web"]


def test_the_parents_piece_holds_no_subchart_that_it_does_not_read():
    parent = split(shop())[0].chart
    assert sorted(path for path, _ in parent.paths() if path.startswith("charts/")) == [
        "charts/db/Chart.yaml",
        "charts/db/values.yaml",
    ]


def test_a_chart_without_subcharts_is_one_piece():
    assert [piece.subchart for piece in split(chart("app", show={}))] == [None]


def test_an_unbuilt_umbrella_is_refused_and_not_deployed_without_its_subcharts():
    with pytest.raises(Failure, match=r"not in its charts/ folder: db\. Set chart_tree"):
        split(chart("shop", dependencies=[needs("db")]))


def test_two_subcharts_of_one_name_are_refused():
    old = {f"charts/old/{path}": text for path, text in chart("db", version="0.1.0", show={}).items()}
    with pytest.raises(Failure, match='2 subcharts named "db"'):
        split(chart("shop", chart("db", show={}), files=old))


@pytest.mark.parametrize(
    "text", ['{{ define "a" ', "{{ `", "{{ if . }}", "{{/* define", "{{ end }}{{ define }}", '{{ define "']
)
def test_a_broken_template_is_left_for_helm_to_report(text):
    files = chart(
        "shop", chart("db", files={"templates/a.yaml": text * 20000}), files={"templates/a.yaml": text * 20000}
    )
    assert [piece.subchart for piece in split(files)] == [None, "db"]


def overriding(pipeline, image="parent", unused="parent", port=1, files=None):
    """The parent overrides two templates of web, and has a helper that reads from db."""
    own = define("web.image", "own") + define("web.unused", "own")
    helpers = define("web.image", image) + define("web.unused", unused) + define("shop.port", "{{ .Values.db.port }}")
    web = chart("web", show={"seen": pipeline}, files={"templates/_web.tpl": own, **(files or {})})
    show = {"port": 'include (printf "%s.port" .Chart.Name) .'}
    return chart("shop", chart("db", values={"port": port}, show={}), web, show=show, files={"templates/_a": helpers})


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"image": "new"}, {None, "web"}), ({"unused": "new"}, {None}), ({"port": 2}, {None, "db"})],
)
def test_a_change_behind_a_computed_name_reaches_the_pieces_that_may_call_it(change, expected):
    pipeline = 'include (printf "%s.%s" .Chart.Name "image") .'
    before, after = (fingerprints(overriding(pipeline, **each), {}) for each in ({}, change))
    assert {name for name in after if after[name] != before[name]} == expected


def test_a_helper_that_nests_its_dot_and_calls_itself_reaches_no_more_than_it_names():
    helper = {"templates/_walk.tpl": define("walk", '{{ if .more }}{{ include "walk" (dict "up" .) }}{{ end }}')}
    before, after = (fingerprints(overriding('include "walk" .', unused=text, files=helper), {}) for text in "ab")
    assert before["web"] == after["web"]


def test_a_named_template_that_only_a_comment_or_a_readme_calls_does_not_reach_the_piece():
    call = 'include "web.unused" .'
    files = {"templates/a.yaml": f"{{{{/* {call} */}}}}", "README.md": f"{{{{ {call} }}}}"}
    before, after = (fingerprints(overriding("1", unused=text, files=files), {}) for text in "ab")
    assert before["web"] == after["web"]


def stored_examples():
    data = {"README.md": "{{ toYaml . }}", "templates/_copy.tpl": define("copy", "{{ toJson . }}")}
    by_path = '(include (print .Template.BasePath "/a") .)'
    calls = f'list (tpl .Values.text .) (include "copy" . | fromJson).Chart.name {by_path}'
    files = overriding(calls, files=data)
    yield shop()
    yield {**files, "templates/map.yaml": config_map(first="(first .Chart.Dependencies).Name")}
    yield {**files, "templates/map.yaml": config_map(), "charts/db/values.yaml": "a: 1\n---\na: 1\n"}


def test_pieces_keep_the_fingerprints_that_version_1_0_0_stored():
    values = {"db": {"port": 2, "user": "v"}, "web": {"text": "{{ .Chart.Name }}"}, "title": "u"}
    found = [[digest(each)[:8] for each in fingerprints(files, values).values()] for files in stored_examples()]
    assert found == [
        ["f83b2262", "6becbfb3", "50dc2c90"],
        ["52db5b0a", "f4c91394", "40d2b650"],
        ["08f90b41", "46f3125c", "40d2b650"],
    ]
