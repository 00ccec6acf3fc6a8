"""Templates that only Helm 2 rendered, given to real Helm after `modernise`."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._helm.render import write_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.chart import modernise
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart

pytestmark = pytest.mark.helm(3)

VALUES = b"{on_: true, off_: false, labels: {a: b}}"


def chart_of(template):
    files = {"Chart.yaml": b"{apiVersion: v1, name: app, version: 1.0.0}", "values.yaml": VALUES}
    return Chart({**files, "templates/a.yaml": template.encode()})


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("x: {{ and (gt .Release.Time.Seconds 1500000000) (eq $.Release.Time.Seconds .Release.Time.Seconds) }}", True),
        ('x: {{ semverCompare ">=2.10-0" .Capabilities.TillerVersion.SemVer }}', True),
        ("x: {{ upper .Chart.ApiVersion }}", "V1"),
        ("x: {{ if (.Values.off_) or (.Values.on_) }}1{{ else }}2{{ end }}", 2),
        ('x: {{ $a := and ((.Values.on_) (print ")" 1)) ((1) 2 | not | not) }}{{ $a }}', True),
        ("x:\n  {{- toYaml .Values.labels | nindent 2 -}}\n  c: d", {"a": "b", "c": "d"}),
        ("x:\n{{ toYaml .Values.labels | indent 2 }}c: d", {"a": "b", "c": "d"}),
        ("x:\n{{- with .Values.labels }}\n{{ toYaml . | indent 2 }}\n{{- end -}}\nc: d", {"a": "b", "c": "d"}),
    ],
)
def test_a_template_that_helm_now_refuses_renders_as_it_did(helm, tmp_path, template, expected):
    chart = chart_of(template)
    assert helm.run("template", write_chart(chart, tmp_path / "old"), check=False).returncode
    assert yaml.safe_load(helm.run("template", write_chart(modernise(chart), tmp_path / "new")).stdout)["x"] == expected


def test_the_release_time_can_be_formatted(any_helm, tmp_path):
    chart = modernise(chart_of('x: {{ date "2006" .Release.Time }}\nz: {{ typeOf .Release.Time }}'))
    rendered = yaml.safe_load(any_helm.run("template", write_chart(chart, tmp_path)).stdout)
    assert rendered["x"] > 2019
    assert rendered["z"] == "time.Time"


def test_subcharts_are_modernised_too():
    parent = Chart({"Chart.yaml": b"name: parent"}, {"app": chart_of("{{ if (1) (2) }}")})
    assert modernise(parent).subcharts["app"].files["templates/a.yaml"] == b"{{ if (1) }}"


SOUND = [
    "text (a) (b) .Release.Time\n",
    "{{/* (a) (b) }} .Release.Time */}}",
    '{{ print "(a) (b) }} .Release.Time" `(a) (b)` }}',
    "{{- if and (eq 1 1) (not (.Values.a)) -}}",
    '{{ (.Files.Glob "a").Get "a" | quote }}',
    '{{ template "a" (dict "b" (list 1) "c" 2) }}',
    "{{ range $a, $b := (list 1) }}",
    "{{ (1) | print }}",
    "{{ .Release.Timeout }}",
    "{{ toYaml .Values | indent 2 }}\n",
]


@given(st.lists(st.sampled_from(SOUND)))
def test_a_chart_that_needs_nothing_stays_the_same_object(pieces):
    chart = chart_of("".join(pieces))
    assert modernise(chart) is chart
