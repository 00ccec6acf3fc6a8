"""The pieces of an umbrella, rendered by Helm one by one, against Helm's rendering of the whole."""

import base64
import json

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.render import render
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import objects_of
from ansible_collections.chartlayers.helm.plugins.module_utils._umbrella.umbrella import split_umbrella
from tests.support.umbrellas import chart, define, in_memory, needs

ALL = {"values": ".Values", "root": ".Chart.IsRoot", "version": ".Chart.Version"}
CRD = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: {}\n"


@pytest.fixture
def client(helm):
    with Helm(str(helm.path)) as client:
        client.runner.environment = {name: str(value) for name, value in helm.env.items()}
        yield client


def layered(values):
    return Values((Layer.inline("values", values),))


def rendered(part, values, client):
    return [json.dumps(item, sort_keys=True) for item in objects_of(render(part, layered(values), client))]


def assert_pieces_equal_whole(files, values, client, only_visible=True):
    """With `only_visible`, this also proves that a piece depends on no value outside its fingerprint."""
    umbrella = in_memory(files)
    pieces = split_umbrella(umbrella, layered(values), client)
    parts = {
        piece.subchart: rendered(piece.chart, piece.visible(values) if only_visible else values, client)
        for piece in pieces
    }
    assert sorted(item for part in parts.values() for item in part) == sorted(rendered(umbrella, values, client))
    return {name: [json.loads(item) for item in part] for name, part in parts.items()}


def test_subcharts_see_globals_aliases_and_nulls_as_in_the_umbrella(client):
    db = chart("db", values={"port": 1, "user": "x", "tls": {"on": True, "ca": "c"}, "global": {"own": 1}}, show=ALL)
    files = chart(
        "shop",
        db,
        chart("web", show={**ALL, "base": ".Template.BasePath"}),
        chart("unlisted", values={"a": 1}, show=ALL),
        dependencies=[needs("db", alias="first-db"), needs("db", alias="second"), needs("web")],
        values={"global": {"zone": "a", "big": 10000000}, "first-db": {"user": None}, "second": {"port": "089"}},
    )
    values = {"global": {"zone": "b"}, "second": {"tls": {"ca": None}, "global": {"zone": "lost"}}}
    parts = assert_pieces_equal_whole(files, values, client, only_visible=False)
    assert list(parts) == [None, "unlisted", "first-db", "second", "web"]


def test_conditions_and_tags_enable_what_helm_enables(client):
    names = ["own", "sibling", "tagged", "beaten", "text", "spaced", "shared"]
    defaults = {"own": {"enabled": False, "wants": False}}
    nested = chart("outer", chart("inner", show=ALL), dependencies=[needs("inner", tags=["off"])], show=ALL)
    files = chart(
        "shop",
        *(chart(name, values=defaults.get(name), show=ALL) for name in names),
        nested,
        dependencies=[
            needs("own", condition="own.enabled"),
            needs("sibling", condition="missing,own.wants"),
            needs("tagged", tags=["off", "unset"]),
            needs("beaten", tags=["off"], condition="beaten.enabled"),
            needs("text", condition="text.enabled"),
            needs("spaced", condition="missing, own.wants"),
            needs("shared", condition="shared.global.on"),
            needs("outer"),
        ],
        values={"tags": {"off": False}, "global": {"on": False}},
    )
    parts = assert_pieces_equal_whole(files, {"beaten": {"enabled": True}, "text": {"enabled": "false"}}, client)
    assert list(parts) == [None, "beaten", "text", "spaced", "outer"]


def test_named_templates_have_the_winner_that_they_have_in_the_umbrella(client):
    def helpers(owner, *names):
        return {"templates/_helpers.tpl": "".join(define(name, f"{name} of {owner}") for name in names)}

    names = ["parent", "sibling", "library", "disabled", "empty", "inline", "block", "nested"]
    show = {name: f'include "{name}" .' for name in names}
    show |= {
        "computed": 'include (printf "%s.address" "a") .',
        "value": "tpl .Values.text .",
        "file": 'tpl (.Files.Get "f") .',
    }
    sibling = helpers("a", "sibling", "a.address", "in.value", "in.file", "far")
    sibling["templates/more.yaml"] = (
        '{{/* {{ define "parent" }} */}}{{ define "inline" }} {{ if "}}{{ end }}" }}x{{ end }}{ {{- end }}'
        '{{ define "nested" }}{{ include "far" . }}{{ end }}# {{ block "block" . -}} b {{ end }}'
    )
    files = chart(
        "shop",
        chart("aa", files=helpers("aa", "disabled")),
        chart("a", show={}, files=sibling),
        chart("lib", type="library", files=helpers("lib", "library")),
        chart(
            "z", show=show, files={**helpers("z", *names[:2], "disabled", "empty"), "f": '{{ include "in.file" . }}'}
        ),
        dependencies=[needs("aa", condition="aa.on"), needs("a"), needs("lib"), needs("z")],
        files={"templates/_top.tpl": define("parent", "parent of shop") + define("empty", "{{/* nothing */}}")},
    )
    parts = assert_pieces_equal_whole(files, {"aa": {"on": False}, "z": {"text": '{{ include "in.value" . }}'}}, client)
    assert list(parts) == [None, "a", "z"]
    assert parts["z"][0]["data"]["sibling"] == '"sibling of a"'


@pytest.mark.parametrize(
    "pipeline",
    [
        ".Values.db.auth.user",
        'index .Values "db" "cache" "size"',
        'include "db.address" .Subcharts.db',
        '.Subcharts.db.Files.Get "schema.sql"',
        "keys .Subcharts | sortAlpha",
        "tpl .Values.text .",
        ".Values",
    ],
)
@pytest.mark.matrix_only(helm=4)
def test_the_parent_reads_from_subcharts_what_it_reads_in_the_umbrella(client, pipeline):
    address = define("db.address", "{{ .Chart.Name }}-{{ .Chart.Version }}:{{ .Values.port }}")
    db = chart(
        "db",
        chart("cache", values={"size": 3}, show={}),
        values={"port": 1, "auth": {"user": "admin"}},
        show={},
        files={"templates/_address.tpl": address, "schema.sql": "create"},
    )
    files = chart("shop", db, chart("web", show={}), values={"text": "{{ .Values.db.port }}"}, show={"seen": pipeline})
    parts = assert_pieces_equal_whole(files, {"db": {"port": 2}}, client)
    assert [item["metadata"]["name"] for item in parts[None]] == ["shop"]


COMPUTED = {
    "printf": 'include (printf "%s.%s" .Chart.Name "image") .',
    "variable": 'include ("egami.bew" | splitList "" | reverse | join "") .',
    "escape": 'include "web.\\x69mage" .',
    "handed on": 'include "call" (dict "name" (print "web" "." "image") "context" $)',
    "built text": 'tpl (printf "{{ include %q . }}" (print .Chart.Name ".im" "age")) .',
    "encoded text": f'tpl (b64dec "{base64.b64encode(b"{{ include `web.image` . }}").decode()}") .',
    "in a value": "tpl .Values.text .",
}


def overriding(name, pipeline):
    call = define("call", "{{ include .name .context }}")
    values = {"text": '{{ include (cat .Chart.Name ". im age" | nospace) . }}'} if ".Values" in pipeline else None
    files = {"templates/_a.tpl": define("web.image", "own") + call}
    return chart(name, values=values, show={"image": pipeline}, files=files)


@pytest.mark.matrix_only(helm=3)
def test_an_override_wins_however_its_name_is_computed(client):
    names = {f"s{index}": pipeline for index, pipeline in enumerate(COMPUTED.values())}
    subcharts = [overriding(name, pipeline.replace(".Chart.Name", '(lower "WEB")')) for name, pipeline in names.items()]
    subcharts[-1]["values.yaml"] = subcharts[-1]["values.yaml"].replace(".Chart.Name", '"web"')
    files = chart("shop", *subcharts, files={"templates/_top.tpl": define("web.image", "parent")})
    parts = assert_pieces_equal_whole(files, {}, client)
    assert [parts[name][0]["data"]["image"] for name in names] == ['"parent"'] * len(names)


@pytest.mark.parametrize("text", ['include "escaped" .', r'cat "{{" "include \"db.name\" ." "}}"'])
@pytest.mark.matrix_only(helm=3)
def test_a_template_is_borrowed_for_a_call_whose_braces_the_chart_adds(client, text):
    escaped = define("escaped", '{{ "{{" }} include "db.name" . {{ "}}" }}') if "escaped" in text else ""
    web = chart("web", show={"seen": f"tpl ({text}) ."}, files={"templates/_a.tpl": escaped})
    db = chart("db", show={}, files={"templates/_a.tpl": define("db.name", "base")})
    assert assert_pieces_equal_whole(chart("shop", db, web), {}, client)["web"][0]["data"]["seen"] == '"base"'


def test_a_name_that_is_written_into_a_nested_dict_is_followed(client):
    call = '{{ $d := dict "a" (dict "n" "other") }}{{ $_ := set $d.a "n" "db.name" }}{{ include $d.a.n . }}'
    helpers = define("call", call) + define("other", "other")
    web = chart("web", show={"seen": 'include "call" .'}, files={"templates/_a.tpl": helpers})
    db = chart("db", show={}, files={"templates/_a.tpl": define("db.name", "base")})
    assert assert_pieces_equal_whole(chart("shop", db, web), {}, client)["web"][0]["data"]["seen"] == '"base"'


def test_an_override_that_is_called_in_a_way_that_cannot_be_followed_is_refused(client):
    rename = define("rename", '{{ $_ := set . "name" (cat "w eb.i mage" | nospace) }}') + define("other", "other")
    text = '{{ $d := dict "name" "other" }}{{ include "rename" $d }}{{ include $d.name . }}'
    web = overriding("web", 'include "outer" .')
    web["templates/_outer.tpl"] = rename + define("outer", text)
    files = chart("shop", web, files={"templates/_top.tpl": define("web.image", "parent")})
    piece = split_umbrella(in_memory(files), layered({}), client)[1]
    with pytest.raises(Failure, match=r'overrides the template "web\.image"'):
        rendered(piece.chart, {}, client)


@pytest.mark.parametrize(
    "pipeline",
    [
        'include (printf "%s.%s" .Chart.Name "port") .',
        'index . (print "Val" "ues") "db" "port"',
        'regexFindAll "port.:[0-9]" (toJson .) -1',
        ".Values.db.größe",
        f'tpl (b64dec "{base64.b64encode(b"{{ .Values.db.port }}").decode()}") .',
        "toYaml .Chart",
        '(include "shop.copy" . | fromJson).Values.db.port',
        "list (empty .Values.db.auth) .Values.db.auth.missing",
        'tpl (list "{{" ".Values.db.port" "}}" | join " ") .',
    ],
)
def test_the_parent_is_given_the_values_that_no_search_of_its_text_shows(client, pipeline):
    files = chart(
        "shop",
        chart("db", values={"port": 1, "größe": 2, "auth": {"user": "u"}}, show={}),
        chart("off", values={"on": False}, show={}),
        dependencies=[needs("db", condition="db.on", repository="@local"), needs("off", condition="off.on")],
        show={"seen": pipeline},
        files={"templates/_a": define("shop.port", "{{ .Values.db.port }}") + define("shop.copy", "{{ toJson . }}")},
    )
    assert_pieces_equal_whole(files, {}, client)


def test_a_subchart_keeps_the_files_and_lists_that_it_reads_indirectly(client):
    library = chart("lib", files={"notes.txt": "kept"})
    helper = {"templates/_a.tpl": define("a.notes", '{{ .Subcharts.lib.Files.Get "notes.txt" }}')}
    first = chart("a", library, show={"notes": 'include (printf "%s.%s" .Chart.Name "notes") .'}, files=helper)
    second = chart("b", chart("inner", library, show={"chart": "toYaml .Chart"}))
    parts = assert_pieces_equal_whole(chart("shop", first, second), {}, client)
    assert parts["a"][0]["data"]["notes"] == '"kept"'


def test_a_parent_that_opens_a_subcharts_crds_is_refused():
    db = chart("db", files={"crds/a.yaml": CRD.format("a")})
    files = chart("shop", db, show={"crd": '.Subcharts.db.Files.Get "crds/a.yaml"'})
    with pytest.raises(Failure, match='crds/ folder of subchart "db"'):
        split_umbrella(in_memory(files), layered({}), None)


def test_defaults_in_several_documents_enable_what_this_helm_enables(client):
    web = chart("web", show=ALL, files={"values.yaml": "enabled: true\n---\nenabled: false\n"})
    files = chart(
        "shop",
        chart("db", show=ALL),
        web,
        dependencies=[needs(name, condition=f"{name}.enabled") for name in ("db", "web")],
        files={"values.yaml": "db: {enabled: false, a: 1}\n---\ndb: {enabled: true}\n"},
    )
    assert list(assert_pieces_equal_whole(files, {}, client)) == [None, "web" if client.major == 3 else "db"]


def test_a_partial_that_is_included_by_its_path_calls_and_reads_as_any_template(client):
    show = {"script": 'include (print .Template.BasePath "/bin/_start.sh") .'}
    db = chart("db", values={"port": 1}, show=show, files={"templates/bin/_start.sh": '{{ include "shared" . }}'})
    files = {"templates/bin/_start.sh": "{{ .Values.db.port }}", "templates/_shared.tpl": define("shared", "text")}
    parts = assert_pieces_equal_whole(chart("shop", db, show=show, files=files), {}, client)
    assert [part[0]["data"]["script"] for part in parts.values()] == ['"1"', '"text"']


def test_import_values_reach_the_parent_and_siblings(client):
    exports = {"exports": {"all": {"global": {"from": "db"}, "plain": 1}}, "link": {"port": 5}}
    rules = ["all", {"child": "link", "parent": "web.db"}, {"child": "link", "parent": "own"}]
    files = chart(
        "shop",
        chart("db", values=exports, show=ALL),
        chart("web", show=ALL),
        dependencies=[needs("db", **{"import-values": rules}), needs("db", alias="spare"), needs("web")],
        values={"db": {"link": {"host": "h"}}},
        show={"own": ".Values.own", "plain": ".Values.plain"},
    )
    parts = assert_pieces_equal_whole(files, {}, client)
    assert json.loads(parts["web"][0]["data"]["values"])["db"] == {"port": 5, "host": "h"}


def test_each_crd_is_in_the_piece_of_its_own_chart(client):
    definitions = chart("definitions", files={"crds/a.yaml": CRD.format("of-subchart")})
    files = chart("shop", definitions, show={"all": ".Subcharts | len"}, files={"crds/a.yaml": CRD.format("of-parent")})
    parts = assert_pieces_equal_whole(files, {}, client)
    assert [item["metadata"]["name"] for item in parts["definitions"]] == ["of-subchart"]


def test_the_parents_schema_is_checked_by_the_piece_that_deploys_the_values(client):
    schema = {
        "definitions": {"port": {"type": "integer"}},
        "required": ["db", "title"],
        "properties": {
            "title": {"type": "string"},
            "db": {"required": ["port"], "properties": {"port": {"$ref": "#/definitions/port"}}},
        },
    }
    subcharts = chart("db", values={"port": 1}, show=ALL), chart("web", show=ALL)
    files = chart("shop", *subcharts, values={"title": "t"}, files={"values.schema.json": json.dumps(schema)})
    assert_pieces_equal_whole(files, {}, client)
    wrong = {"db": {"port": "many"}, "title": 1}
    parent, db, web = split_umbrella(in_memory(files), layered(wrong), client)
    for piece, key in ((parent, "title"), (db, "port")):
        with pytest.raises(Failure, match=key):
            rendered(piece.chart, wrong, client)
    assert rendered(web.chart, wrong, client)


def test_a_library_that_is_nested_many_times_is_given_to_helm_once(client):
    library = chart("lib", files={"templates/_lib.tpl": define("lib.name", "{{ .Chart.Name }}"), "README.md": "Long."})
    odd = {"text": "\x85\x7f\u2028\t😀 \\ '", "numbers": [1e21, 1e-7, 10000000, "1e3"], "<<": {"n": "no"}}
    parts = [chart(name, library, values=odd, show={**ALL, "name": 'include "lib.name" .'}) for name in ("one", "two")]
    optional = [needs("lib", condition="lib.on"), needs("one"), needs("two")]
    files = chart("shop", chart("app", library, *parts), chart("odd", library, *parts, dependencies=optional))
    assert_pieces_equal_whole(files, {"odd": {"lib": {"on": False}}}, client)
    paths = [path for path, _ in split_umbrella(in_memory(files), layered({}), client)[1].chart.paths()]
    assert [path for path in paths if path.endswith((".tpl", ".md"))] == ["charts/app/charts/lib/templates/_lib.tpl"]


def random_values(random, below):
    """Globals stay two levels deep: Helm lets deeper ones leak from one subchart into the next."""

    def scalar():
        return random.choice([None, 1, "text", True, [1]])

    def some(choices):
        return {key: make() for key, make in choices.items() if random.random() < 0.5}

    def table():
        return some({"x": scalar, "z": scalar})

    def switches(*keys):
        return some(dict.fromkeys(keys, lambda: random.random() < 0.6))

    sections = {name: lambda names=names: random_values(random, names) for name, names in below.items()}
    own = {
        "a": scalar,
        "m": table,
        "global": lambda: some({"g": scalar, "t": table}),
        "tags": lambda: switches("p", "q"),
    }
    return {**some(own), **switches("on"), **some(sections)}


def random_chart(random, name, depth):
    """Its files, and the names of the subcharts below it."""
    subcharts, entries, below = [], [], {}
    for child in random.sample(["b", "c", "d"], random.randint(2 * (depth == 0), max(0, 3 - depth))):
        files, names = random_chart(random, f"{child}{depth}", depth + 1)
        entry = needs(f"{child}{depth}")
        if random.random() < 0.7 - 0.3 * depth:
            key = entry["alias"] = random.choice([entry["name"], f"as-{child}"])
            entry["condition"] = random.choice(["", f"{key}.on", f"b{depth}.on,{key}.on", "on"])
            entry["tags"] = random.sample(["p", "q"], random.randint(0, 2))
            if random.random() < 0.2:
                entry["import-values"] = [{"child": "m", "parent": random.choice(["m", f"c{depth}.m", "global.t"])}]
        subcharts.append(files)
        entries += [entry] if len(entry) > 2 or random.random() < 0.9 else []
        below[entry.get("alias", entry["name"])] = names
    defined = ["h1", "h2"] if depth == 1 else random.sample(["h1", "h2"], random.randint(0, 2))
    helpers = "".join(define(each, random.choice([name, name, "same", ""])) for each in defined)
    seen = ".Values" if depth else random.choice([".Values", ".Values.m", "(.Values.b0).m", 'get .Values "as-c"'])
    calls = {each: f'include "{each}" .' for each in (["h1", "h2"] if depth else defined)}
    show = {"values": seen, **calls} if random.random() < 0.8 else None
    helper_files = {"templates/_helpers.tpl": helpers}
    values = random_values(random, below)
    return chart(name, *subcharts, dependencies=entries or None, values=values, show=show, files=helper_files), below


@settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=True))
def test_the_pieces_of_any_umbrella_render_as_the_whole(client, random):
    files, below = random_chart(random, "shop", 0)
    assert_pieces_equal_whole(files, random_values(random, below), client, only_visible=random.random() < 0.5)
