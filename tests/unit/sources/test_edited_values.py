"""What a chart's templates see when layers edit its lists and maps. Real Helm renders, and no cluster takes part."""

import json
import random
import re
from types import SimpleNamespace

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.changed_values import changed_values
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.held import Held
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.misread import (
    misread_values,
    refuse_misread_values,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.origins import Tracer
from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import generated_text
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.places import Place
from ansible_collections.chartlayers.helm.plugins.module_utils._model.policy import Reuse
from ansible_collections.chartlayers.helm.plugins.module_utils._model.release import ReleaseInputs
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.given import declared_secrets, given_secrets
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrecy import MASK
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import declared_leaves
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.edits import with_edits
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.reuse import with_reused_values
from tests.support.explaining import SEEN, explained, seen_by_helm, write_files

A, B, C = ({"name": name, "value": name.lower()} for name in "ABC")
NO_HELM = SimpleNamespace(major=4)


def chart_of(defaults, name="app", **subcharts):
    text = defaults if isinstance(defaults, str) else json.dumps(defaults)
    return Chart({"Chart.yaml": f"name: {name}\nversion: 1.0.0".encode(), "values.yaml": text.encode()}, subcharts)


def file(text, name="site.yaml", secret=False):
    return Layer(name, (text if isinstance(text, str) else json.dumps(text)).encode(), name, secret=secret)


def resolved(chart, *layers, may_lack=False):
    layers = tuple(each if isinstance(each, Layer) else file(each) for each in layers)
    return with_edits(ReleaseInputs(chart, Values(layers)), NO_HELM, lambda _path: may_lack)


def final(chart, *layers):
    return resolved(chart, *layers).values.merged(4)


def umbrella(make_chart, parent, sub):
    dependencies = [{"name": "sub", "version": "1.0.0", "alias": alias} for alias in ("one", "two")]
    metadata = {"apiVersion": "v2", "version": "1.0.0"}
    return make_chart(
        {
            **SEEN,
            "Chart.yaml": json.dumps({**metadata, "name": "app", "dependencies": dependencies}),
            "values.yaml": json.dumps(parent),
            "charts/sub/Chart.yaml": json.dumps({**metadata, "name": "sub"}),
            "charts/sub/values.yaml": json.dumps(sub),
        }
    )


def test_edits_reach_the_defaults_of_the_chart_its_aliases_and_its_globals(helm, make_chart, tmp_path):
    parent = {
        "env": [A],
        "m": {"own": 1, "unset": None, "deep": {"x": 1, "y": 1}},
        "one": {"m": {"parent": 1, "both": 1}, "env": [B]},
        "global": {"g": {"parent": 1, "both": 1}},
        "c+": [1],
    }
    sub = {"env": [A], "m": {"sub": 1, "both": 2}, "global": {"g": {"sub": 1, "both": 2}, "pull": ["a"]}}
    new = {"new": 1}
    lower = {"m": {"lower": 1}, "one": {"m": {"lower": 1}}, "c+": [2]}
    middle = {"env+": [C], "m=": new, "one": {"m=": new, "env+": [C]}, "two": {"env-": ["A"]}}
    upper = {"m": {"deep": {"x": 2}}, "global": {"g=": new, "pull+": ["b"]}, "c+": [3]}
    files = write_files(tmp_path, [json.dumps(each) for each in (lower, middle)])
    result = explained(helm, umbrella(make_chart, parent, sub), override_files=files, values=upper)
    shared = {"g": new, "pull": ["a", "b"]}
    assert result["final_values"] == {
        "env": [A, C],
        "m": {"new": 1, "deep": {"x": 2}},
        "one": {"m": new, "env": [B, C], "global": shared},
        "two": {"m": sub["m"], "env": [], "global": shared},
        "global": shared,
        "c+": [3],
    }
    assert {each["kind"] for each in result["findings"]} <= {"unknown_key"}
    assert not [each for each in result["findings"] if "=" in each["key"] or "env" in each["key"]]
    entries = {x["key"]: [each["layer"] for each in x["entries"]] for x in result["origins"] if "entries" in x}
    assert entries["env"] == ["app/values.yaml", files[1]]
    assert entries["two.global.pull"] == ["app/charts/sub/values.yaml", "values"]


def drawn(draw, depth=3):
    leaves = [None, 0, True, "", "x", [], [1, {"k+": [2]}], {}]
    keys = draw.sample(["a", "b", "c", "c++", "YQ=="], draw.randint(1, 4))
    return {key: drawn(draw, depth - 1) if depth and draw.random() < 0.5 else draw.choice(leaves) for key in keys}


def test_keys_without_a_sign_merge_as_in_plain_helm_beside_an_edit(helm, make_chart, tmp_path):
    """Each seed is one key at the top, so that one render judges them all."""
    draws = {f"seed{seed}": random.Random(seed) for seed in range(150)}
    defaults, *layers = ({seed: drawn(draw) for seed, draw in draws.items()} for _ in range(4))
    chart = make_chart({**SEEN, "values.yaml": json.dumps(defaults)})
    plain = write_files(tmp_path, [json.dumps(each) for each in layers])
    expected = seen_by_helm(helm, chart, *(word for path in plain for word in ("-f", path)))
    edited = write_files(tmp_path, [json.dumps({**each, "list+": [n]}) for n, each in enumerate(layers)])
    seen = explained(helm, chart, override_files=edited, show_secrets=True)["final_values"]
    assert seen == {**expected, "list": [0, 1, 2]}


def test_layers_whose_signs_are_no_edits_reach_helm_untouched():
    layer = file({"c+": [1], "grades": {"A+": 4.3}, "YWI=": "x"})
    inputs = resolved(chart := chart_of({"c+": [], "c": []}), layer)
    assert (inputs.chart, inputs.values.layers) == (chart, (layer,))


def test_the_generated_file_keeps_the_order_of_edits_for_each_release():
    inventory = [
        {"web": {"env+": [B]}, "global": {"l+": [1]}},
        {"web": {"env-": ["A", "B"], "global": {"l+": [2]}}, "db": {"env": [B]}},
        {"web": {"env+": [C]}, "db": {"env+": [C]}, "global": {"l+": [3]}},
    ]
    generated, chart = Layer("override.yaml", generated_text(inventory, [])), chart_of({"env": [A]})
    assert final(chart, generated.section("web")) == {"env": [C], "global": {"l": [1, 2, 3]}}
    assert final(chart, generated.section("db")) == {"env": [B, C], "global": {"l": [1, 3]}}


def test_a_hotfix_edits_once_and_on_top():
    hotfix = {"args+": ["fix"], "env-": ["A"]}
    generated = Layer("override.yaml", generated_text([{"args+": ["site"]}, hotfix], []))
    layers = (generated, Layer.inline("values", {"args+": ["own"]}), Layer.inline("override", hotfix))
    assert final(chart_of({"env": [A]}), *layers) == {"args": ["site", "own", "fix"], "env": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nimage+: [x]", 'site.yaml, line 2: image+: + edits a list, but "image" is a string in app/values.yaml'),
        ("env-:\n  - A\n  - Z", "site.yaml, line 3: env-.1: The list below has no such entry"),
        ("one=: {}", "site.yaml, line 1: one=: = would drop every default of this subchart"),
        ("global: {l+: [3]}", "global.l has different defaults in app/charts/one/values.yaml and app/charts/two"),
    ],
)
def test_an_edit_that_cannot_work_is_refused(text, message):
    subcharts = {name: chart_of({"global": {"l": [name]}}, name) for name in ("one", "two")}
    with pytest.raises(Failure) as failure:
        resolved(chart_of({"image": "x", "env": [A]}, **subcharts), text)
    assert message in str(failure.value)


def test_a_misread_number_is_found_in_the_layer_that_wrote_the_entry():
    chart = chart_of("env: [{name: D, value: 1.10}, {name: E, value: text}]")
    inputs = resolved(chart, file("env+:\n- name: V\n  tag: 1.20", "low.yaml"), "env-: [E]")
    assert [each[:4] for each in misread_values(chart, inputs.values)] == [
        ("number_spelling", "env.1.tag", "low.yaml", 3)
    ]


def test_only_a_sign_that_edits_nothing_gets_a_finding():
    chart = chart_of({"plain": [], "edited": [A], "m": {"a": 1}})
    inputs = resolved(chart, "plain: [{name: A, args+: [x]}]\nedited+: [{name: A, args+: [x]}]\nm=: {}")
    findings = find_mistakes(inputs.chart, inputs.values, 4)
    assert [each[:4] for each in findings] == [("unknown_key", "plain.0.args+", "site.yaml", 1)]


def test_a_secret_entry_stays_secret_at_its_new_index():
    secret = file({"args+": ["hunter22"]}, "sops.yaml", secret=True)
    values = resolved(chart_of({"args": ["first", "second"]}), secret, {"args-": ["first"], "args+": ["last"]}).values
    assert declared_secrets(values) == {("args", "1"): "hunter22"}
    assert given_secrets(values).mask_text("second hunter22 last") == "second ******** last"


@pytest.mark.helm(3)
def test_a_generated_file_remembers_the_secrets_of_edits(any_helm, make_chart, tmp_path):
    layers = [{"env": [A], "db=": {"word": "hunter23"}}, {"env+": [{"name": "N", "value": "hunter22"}]}]
    layers[1]["sshKeys+"] = ["hunter24"]
    layers.insert(0, {"db": {"old": 1}, "colour": "turquoise"})
    keys = [list(path) for each in layers for path in declared_leaves(each, ["env[1].value"], ())]
    files = write_files(tmp_path, [generated_text(layers, [*keys, ["db"]]).decode()])
    shown = json.dumps(explained(any_helm, make_chart(SEEN), override_files=files))
    assert [word for word in ("hunter", "turquoise") if word in shown] == ["turquoise"]


def test_the_plan_names_the_layer_of_each_new_entry():
    inputs = resolved(chart_of({"env": [A]}), file({"env+": [B]}, "low.yaml"), file({"env+": [C]}, "high.yaml"))
    changed = [(each.key, each.origin()) for each in changed_values(inputs, {"env": [A]}, 4)]
    assert changed == [("env.1", "low.yaml:1"), ("env.2", "high.yaml:1")]


def reusing(stored, chart, *layers, old=None):
    payload = {"config": stored, "chart": {"values": (old or chart).defaults.documents(4)[0]}}
    record = SimpleNamespace(payload=payload, labels={}, stamp=None, manifest=[], hooks=[])
    history = SimpleNamespace(current=record, last_good=record if stored else None)
    history.current = history.last_good
    return with_reused_values(resolved(chart, *layers, may_lack=True), Reuse.VALUES, history, NO_HELM).values.merged(4)


def test_edits_apply_to_reused_values_once():
    chart, layer = chart_of({"env": [C]}), {"env+": [B], "args+": ["--set", "b"], "env-": ["Z"]}
    once = reusing({"env": [A, {"name": "Z"}], "args": ["--set", "a"]}, chart, layer)
    assert once == {"env": [A, B], "args": ["--set", "a", "--set", "b"]}
    assert reusing(once, chart, layer) == once
    with pytest.raises(Failure, match="no such entry"):
        reusing({}, chart, layer)


def test_an_entry_of_a_reused_list_keeps_its_position():
    assert reusing({"env": [A, B]}, chart_of({"env": []}), {"env+": [C, B]}) == {"env": [A, B, C]}


def test_a_reused_key_that_ends_in_a_sign_stays_plain():
    stored = {"groups": {"A+": ["ann"], "B-": ["bob"]}}
    assert reusing(stored, chart_of({"a": 0}), {"a": 1}) == {**stored, "a": 1}
    assert reusing(stored, chart_of({"a": 0}), {"groups": {"A+": ["cy"]}}) == {"groups": {"A+": ["cy"], "B-": ["bob"]}}


def test_an_edit_hides_no_document_that_helm_3_would_ignore():
    helm, chart = SimpleNamespace(major=3), chart_of({"env": [A]})
    for texts in (["env+: [x]\n---\nreplicas: 2"], ["a: 1\n---\nenv+: [x]", "env+: [z]"]):
        given = ReleaseInputs(chart, Values(tuple(map(file, texts))))
        with pytest.raises(Failure, match="documents"):
            refuse_misread_values(chart, with_edits(given, helm, lambda _path: False).values, (), helm)
    assert final(chart, "a: 1\n---\nenv+: [x]", "env+: [z]")["env"] == [A, "x", "z"]


def test_explain_masks_only_the_secret_fields_of_an_edited_list():
    chart, added = chart_of({"env": [A]}), [{"name": "V", "value": "from-vault"}, {"name": "TOKEN", "value": "guessed"}]
    layers = (file({"env+": [{"name": "S", "value": "from-sops"}]}, "sops.yaml", secret=True), file({"env+": added}))
    given = ReleaseInputs(chart, Values(layers, secret_texts=frozenset(["from-vault"])))
    values = with_edits(given, NO_HELM, lambda _path: False).values
    tracer = Tracer(Place.root(chart, values, 4), False, values, Held())
    shown = tracer.trace(values.merged(4), Place.root(chart, values, 4))
    assert shown["env"] == [A, *({"name": name, "value": MASK} for name in (MASK, "V", "TOKEN"))]
    assert not re.search("from-|guessed", str(tracer.origins))


def test_a_reused_list_of_defaults_and_edits_follows_a_new_chart():
    old, new = chart_of({"env": [A]}), chart_of({"env": [C]})
    assert reusing({"env": [A, B]}, new, {"env+": [B]}, old=old) == {"env": [C, B]}


def test_a_second_run_with_reused_values_changes_nothing():
    def entries(draw):
        named = [{"name": name, draw.choice(["args", "args+"]): [draw.choice("xy")]} for name in "ABC"]
        return draw.sample([*named, "x", "x", "y", {"key": 1}], draw.randint(0, 3))

    for seed in range(300):
        draw = random.Random(seed)
        chart, stored = chart_of({"l": draw.sample([A, B, "x", "z"], 2)}), {"l": draw.sample([A, C, "x", "y", "z"], 3)}
        layers = [{"l+": entries(draw), "l-": draw.sample(["A", "B", "x", "z"], draw.randint(0, 1))} for _ in range(3)]
        once = reusing(stored, chart, *layers)
        assert reusing(once, chart, *layers) == once, seed
