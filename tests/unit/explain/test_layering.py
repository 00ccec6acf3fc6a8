"""What values_info says that templates see, against what they did see under real Helm."""

import base64
import json
import random
import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from tests.support.explaining import explained, leaves, write_files
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

CASES = json.loads((ROOT / "tests/cases/layering.json").read_text())
# The cases were recorded with Helm 3.19, which treats a null for a subchart differently.
CHANGED_IN_3_18 = ("subchart-null-from-file", "subchart-null-key-only-in-parent")
MISREAD_BY_HELM_4 = ("encoding", "file-end")  # Helm gets such a file written anew


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.matrix_only(helm=3)
def test_final_values_are_what_the_recorded_chart_saw(case, helm, make_chart, tmp_path):
    chart = make_chart({"values.yaml": case["chart_values"]})
    if case["subchart_values"] is not None:
        sub = "apiVersion: v2\nname: sub\nversion: 1.0.0\n"
        files = {"charts/sub/Chart.yaml": sub, "charts/sub/values.yaml": case["subchart_values"]}
        make_chart(files, dependencies=[{"name": "sub", "version": "1.0.0"}])
    files = write_files(tmp_path, case["files"], case.get("encoding", "utf-8"))
    expected = case["helm3" if case["kind"] in MISREAD_BY_HELM_4 else f"helm{helm.major}"]
    if helm.version.startswith("3.14.") and case["name"] in CHANGED_IN_3_18:
        (chart / "templates").mkdir()
        (chart / "templates/seen.yaml").write_text(PRINT)
        expected = seen_by_templates(helm, chart, files, aliases=())
        assert expected != case["helm3"]
    if "error" in expected:
        culprit = re.search(r"\d\.yaml|type mismatch on sub", expected["error"])[0]
        with pytest.raises(Failure, match=culprit):
            explained(helm, chart, override_files=files)
    else:
        result = explained(helm, chart, override_files=files, show_secrets=True)
        assert result["final_values"] == expected
        assert {origin["key"]: origin["value"] for origin in result["origins"]} == leaves(expected)


# Each chart prints its own values, from its own template.
PRINT = "kind: Seen\nchart: {{ .Template.BasePath }}\nvalues: {{ toJson .Values | b64enc }}\n"
SECTIONS = {"": ["global", "db", "cache"], "db": ["global", "disk"], "cache": ["global", "disk"], "disk": ["global"]}


def generate(chance, wild, section=None, depth=0):
    """Few keys, so that layers collide. Only wild layers have nulls, deep maps and a map where another has none."""
    odds = {key: (0.8 if key == "a" else 0.2) * (depth < 2) if wild else key == "a" and not depth for key in "abc"}
    tree = {
        key: generate(chance, wild, depth=depth + 1)
        if chance.random() < odds[key]
        else chance.choice(["LEAF"] * 5 + [["LEAF"]] + [None] * wild)
        for key in chance.sample("abc", chance.randint(depth == 0, 3))
    }
    tree.update({key: generate(chance, wild, key) for key in SECTIONS.get(section, ()) if chance.random() < 0.7})
    return tree


def signed(text, layer):
    """Each leaf becomes the name of its layer and the line of its key, so that Helm's answer says who won."""
    lines = enumerate(text.splitlines(), 1)
    return "".join(f"{line}\n".replace("LEAF", f"{layer}@{number - ('- ' in line)}") for number, line in lines)


def umbrella(make_chart, texts):
    store = {"name": "store", "version": "1.0.0"}
    return make_chart(
        {
            "values.yaml": texts["app/values.yaml"],
            "templates/seen.yaml": PRINT,
            "charts/store/Chart.yaml": json.dumps({"apiVersion": "v2", **store}),
            "charts/store/values.yaml": texts["app/charts/store/values.yaml"],
            "charts/store/templates/seen.yaml": PRINT,
            "charts/store/charts/disk/Chart.yaml": "apiVersion: v2\nname: disk\nversion: 1.0.0\n",
            "charts/store/charts/disk/values.yaml": texts["app/charts/store/charts/disk/values.yaml"],
        },
        dependencies=[{**store, "alias": "db"}, {**store, "alias": "cache"}],
    )


def generated_layers(seed, wild, folder):
    """The paths of three files, and the text of these and of the charts' defaults by the name of the layer."""
    chance = random.Random(seed)
    files = [str(folder / f"{number}.yaml") for number in (1, 2, 3)]
    sections = {
        "app/values.yaml": "",
        "app/charts/store/values.yaml": "db",
        "app/charts/store/charts/disk/values.yaml": "disk",
        **dict.fromkeys(files, ""),
    }
    return files, {layer: yaml.safe_dump(generate(chance, wild, section)) for layer, section in sections.items()}


def seen_by_templates(helm, chart, files, aliases=("db", "cache")):
    output = helm.run("template", chart, *(f"--values={file}" for file in files)).stdout
    seen = {each["chart"]: json.loads(base64.b64decode(each["values"])) for each in yaml.safe_load_all(output)}
    return {**seen["app/templates"], **{alias: seen[f"app/charts/{alias}/templates"] for alias in aliases}}


def assert_origins_are_the_signatures(result, seen):
    named = {origin["key"]: f"{origin['layer']}@{origin['line']}" for origin in result["origins"]}
    assert named.keys() == leaves(seen).keys()
    signatures = {key: value[0] if isinstance(value, list) else value for key, value in leaves(seen).items() if value}
    assert {key: named[key] for key in signatures} == signatures


@pytest.mark.parametrize("seed", range(12))
def test_values_and_origins_of_generated_layers_agree_with_helm(seed, helm, make_chart, tmp_path):
    files, texts = generated_layers(seed, True, tmp_path)
    write_files(tmp_path, [signed(texts[file], file) for file in files])
    chart = umbrella(make_chart, {layer: signed(text, layer) for layer, text in texts.items()})
    seen = seen_by_templates(helm, chart, files)

    result = explained(helm, chart, override_files=files)

    assert result["final_values"] == seen
    assert_origins_are_the_signatures(result, seen)


@pytest.mark.parametrize("seed", range(12))
def test_the_winner_is_named_also_when_all_layers_hold_the_same_value(seed, any_helm, make_chart, tmp_path):
    files, texts = generated_layers(seed, False, tmp_path)
    write_files(tmp_path, [signed(texts[file], file) for file in files])
    chart = umbrella(make_chart, {layer: signed(text, layer) for layer, text in texts.items()})
    seen = seen_by_templates(any_helm, chart, files)

    write_files(tmp_path, [texts[file] for file in files])
    result = explained(any_helm, umbrella(make_chart, texts), override_files=files)

    assert_origins_are_the_signatures(result, seen)
