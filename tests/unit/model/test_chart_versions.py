"""Version ranges, against the library inside Helm."""

import itertools
import json
import re

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.versions import in_range, is_range, parse_version
from tests.support.umbrellas import chart, write

VERSIONS = [
    *("0.0.0", "0.0.3", "0.0.4", "0.1.0", "0.2.3", "0.2.9", "1", "1.2", "v1.2.3", "1.2.3+build", "1.2.4", "1.3.0"),
    *(
        "1.10.0",
        "2.0.0",
        "13.3.0",
        "1.2.3-0",
        "1.2.3-rc.2",
        "1.2.3-rc.10",
        "1.2.3-rc",
        "1.3.0-a",
        "13.0.0-1",
        "2.0.0-a",
    ),
]
OPERATORS = ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^", ">= "]
LIMITS = [
    "*",
    "0",
    "0.0",
    "0.0.0",
    "0.0.3",
    "0.2.3",
    "1",
    "1.x",
    "1.2",
    "v1.2.X",
    "1.2.3",
    "1.2.3-rc.2",
    "1.2.x-0",
    "13.x-0",
]
COMBINED = [">=1.2, <1.10", ">1 <=13", "1.2 - 1.3.0", "0.2.3 || ~1.2 || >=2-0", " >=1.0.0-0 , <2.0.0-0 "]


def test_ranges_admit_the_versions_that_helm_admits(helm, tmp_path):
    ranges = [*map("".join, itertools.product(OPERATORS, LIMITS)), *COMBINED]
    # Helm's versions disagree on whether these admit a prerelease.
    ranges = [each for each in ranges if helm.major > 3 or not re.fullmatch(r"!=\d\.\d\.\d", each)]
    template = """admitted:
{{- range $range := .Values.ranges }}
  {{ quote $range }}: [{{ range $.Values.versions }}{{ if semverCompare $range . }}"{{ . }}", {{ end }}{{ end }}""]
{{- end }}
"""
    files = {"values.yaml": json.dumps({"ranges": ranges, "versions": VERSIONS}), "templates/a.yaml": template}
    lines = helm.run("template", write(tmp_path, chart("app", files=files))).stdout.partition("admitted:")[2]
    expected = json.loads("{" + ",".join(lines.strip().splitlines()) + "}")
    assert {each: [*(one for one in VERSIONS if in_range(one, each)), ""] for each in ranges} == expected


@pytest.mark.parametrize("text", ["", "latest", ">=", "1.2.3.4", "1 ||", "~1,", "1.2.3-", "١"])
def test_a_malformed_range_admits_nothing(text):
    assert (is_range(text), in_range("1.2.3", text)) == (False, False)


def test_versions_sort_by_precedence():
    ordered = ["1.2.3-2", "1.2.3-10", "1.2.3-rc", "1.2.3-rc.2", "1.2.3-rc.10", "1.2.3", "1.9", "1.10.0"]
    assert all(parse_version(low) < parse_version(high) for low, high in zip(ordered, ordered[1:]))
