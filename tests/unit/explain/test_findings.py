"""The mistakes that Helm accepts, and the look-alikes that are none."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.schema import schema_findings
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import assemble

DEFAULTS = """\
replicaCount: 1
debug: true
image:
  repository: shop/web
  tag: stable
service:
  port: 80
securityContext:
  runAsUser: 1000
podAnnotations:
  team: shop
resources: {}
env:
  LEVEL: info
grafana.ini:
  a: b
storageClass:
global:
  registry: hub.example
"""
TEMPLATE = """\
{{ .Values.replicaCount }} {{ .Values.image.repository }}:{{ .Values.image.tag }} {{ .Values.service.port }}
{{ toYaml .Values.securityContext }} {{ toYaml .Values.resources }} {{ .Values.nameOverride }}
{{ toYaml .Values.volumes }} {{ toYaml .Values.podAnnotations }} {{ range $k, $v := .Values.env }}{{ $v }}{{ end }}
"""
DEPENDENCIES = [
    {"name": "store", "version": "1.0.0", "alias": "db", "condition": "db.enabled", "tags": ["backend"]},
    {"name": "absent", "version": "1.0.0"},
]


def chart(template=TEMPLATE, defaults=DEFAULTS, **files):
    files = {
        "Chart.yaml": json.dumps({"name": "app", "version": "1.0.0", "dependencies": DEPENDENCIES}),
        "values.yaml": defaults,
        "templates/all.yaml": template,
        "charts/store/Chart.yaml": "name: store\nversion: 1.0.0\n",
        "charts/store/values.yaml": "size: 1Gi\nprobe: {path: /}\nglobal: {storageTier: fast}\n",
        "charts/store/templates/all.yaml": "{{ .Values.size }} {{ .Values.backup.schedule }} {{ .Values.global.zone }}",
        **files,
    }
    return assemble({path: text.encode() for path, text in files.items()}, "app")


def findings(*texts, of=None, helm_major=3):
    layers = tuple(Layer(f"/{number}.yaml", text.encode()) for number, text in enumerate(texts, 1))
    return find_mistakes(of or chart(), Values(layers), helm_major)


@pytest.mark.parametrize(
    ("text", "kind", "key", "line", "hint"),
    [
        ("replicaCont: 2", "unknown_key", "replicaCont", 1, 'Did you mean "replicaCount"?'),
        ("replica_count: 2", "unknown_key", "replica_count", 1, 'Did you mean "replicaCount"?'),
        ("replicas: 2", "unknown_key", "replicas", 1, 'Did you mean "replicaCount"?'),
        ("Image:\n  tag: x", "unknown_key", "Image.tag", 1, 'Did you mean "image.tag"?'),
        ("image:\n  tga: x", "unknown_key", "image.tga", 2, 'Did you mean "image.tag"?'),
        ("repository: x", "unknown_key", "repository", 1, 'Did you mean "image.repository"?'),
        ("image:\n  replicaCount: 2", "unknown_key", "image.replicaCount", 2, 'Did you mean "replicaCount"?'),
        ("app:\n  debug: false\n  replicaCount: 2", "unknown_key", "app", 1, "one level up"),
        ("nameOveride: x", "unknown_key", "nameOveride", 1, 'Did you mean "nameOverride"?'),
        ("weather: fine", "unknown_key", "weather", 1, "Remove it"),
        ("db:\n  sise: 2Gi", "unknown_key", "db.sise", 2, 'Did you mean "db.size"?'),
        ("db:\n  backup:\n    shedule: x", "unknown_key", "db.backup.shedule", 3, '"db.backup.schedule"'),
        ("store:\n  size: 2Gi", "unknown_key", "store.size", 1, 'does not know "store"'),
        ("tags:\n  backned: true", "unknown_key", "tags.backned", 2, '"tags.backend"'),
        ("global:\n  storageTeir: x", "unknown_key", "global.storageTeir", 2, '"global.storageTier"'),
        ("securityContext:\n  runAsUsr: 1", "unknown_key", "securityContext.runAsUsr", 2, "runAsUser"),
        ("image.tag: x", "dotted_key", "image.tag", 1, '"image: {tag: ...}"'),
        ("db:\n  probe.path: /x", "dotted_key", "db.probe.path", 2, '"probe: {path: ...}"'),
        ("nameOverride: null", "null_removes_nothing", "nameOverride", 1, "No default or earlier layer"),
        ("resources:\n  limits:", "null_removes_nothing", "resources.limits", 2, "No default or earlier layer"),
        ("podAnnotations: {}", "empty_map_clears_nothing", "podAnnotations", 1, "app/values.yaml stay"),
        ("db:\n  probe: {}", "empty_map_clears_nothing", "db.probe", 2, "app/charts/store/values.yaml stay"),
        ("image: shop/web:2", "map_replaced", "image", 1, '"repository"'),
        ("env: [{name: A}]", "map_replaced", "env", 1, "This list replaces"),
        ("resources: small", "map_replaced", "resources", 1, "expects a map"),
        ("image: {tag: a}\n\nimage: {tag: b}", "duplicate_key", "image", 3, "also on line 1"),
        ("volumes:\n- name: a\n  name: b", "duplicate_key", "volumes.0.name", 3, "also on line 2"),
        ("volumes:\n- &a {name: a}\n- name: b\n  <<: *a", "duplicate_key", "volumes.1.name", 3, "value of line 2"),
        ("debug: false\n---\nreplicaCount: 2", "multiple_documents", "", 2, "Helm 3 ignores"),
        ("image:\n  tag: !vault |\n    $ANSIBLE_VAULT;1.1\n", "vault_in_file", "image.tag", 2, "ciphertext"),
        ("image:\n  tag: 1.10", "number_spelling", "image.tag", 2, "Quote it"),
        ("image:\n  tag: 2.0", "number_spelling", "image.tag", 2, "Quote it"),
        ("image:\n  tag: 4721e09", "number_spelling", "image.tag", 2, "Quote it"),
        ("image:\n  tag: 20310304", "number_spelling", "image.tag", 2, "Quote it"),
        ("volumes:\n- name: 0123", "number_spelling", "volumes.0.name", 2, "Quote it"),
        ('debug: "false"', "quoted_boolean", "debug", 1, "unquoted"),
        ("debug: 'False'", "quoted_boolean", "debug", 1, "unquoted"),
    ],
)
def test_a_mistake_is_found_once_with_its_line_and_a_hint(text, kind, key, line, hint):
    (finding,) = findings(text)
    assert finding[:4] == (kind, key, "/1.yaml", line)
    assert hint in finding.hint


@pytest.mark.parametrize(
    "text",
    [
        DEFAULTS,
        "",
        "---\ndebug: false\n---\n# nothing more\n",
        "nameOverride: only-in-a-template",
        "podAnnotations: {teams: x, example.org/a.b: x, team.name: x}",
        "env: {LEVELS: x, LEVL: x}",
        "resources: {limits: {cpu: 0.50}}",
        "resources: '{{ include \"sizes\" . }}'",
        "securityContext: {runAsGroup: 1, runAsUsers: 2}",
        "grafana.ini: {a: c}",
        "global: {cacert: x, zone: y, meantForAnotherChart: z}",
        "db: {enabled: true, global: {storageTier: x}}\ntags: {backend: true}",
        "absent: {whatever: 1}",
        "shared: {port: &port 81}\nservice: {port: *port}",
        "base: &base {tag: a}\nimage: {<<: *base, tag: b}",
        "domain: shop.example\nnameOverride: '{{ .Values.domain }}'",
        "image: null\nstorageClass: null\nresources: {}\ndb: {probe: null}\nglobal: {storageTier: null}",
        "image: {tag: '1.10'}\nreplicaCount: 1.0\nvolumes: [{defaultMode: 0644}]",
        "image: {tag: 1.5}",
        "volumes: [{buckets: [0.10, 1.0]}]",
    ],
)
def test_sound_values_give_no_finding(text):
    assert findings(text) == []


def test_a_subcharts_global_is_overruled_by_a_default_of_its_parent():
    assert [each[:2] for each in findings("db: {global: {registry: x}}")] == [("overruled", "db.global.registry")]


HELPERS = """\
{{- define "port" }}{{ .service.extra }}{{ end }}
{{- define "listed" }}{{ $root := index . 0 }}{{ $root.Values.service.extra }}{{ end }}
{{- define "dump" }}{{ toYaml . }}{{ end }}
{{- define "endless" }}{{ include "endless" (dict "inner" .) }}{{ end }}
"""


@pytest.mark.parametrize(
    "template",
    [
        "{{ $.Values.service.extra }}",
        "{{ (.Values.service).extra }}",
        "{{ with .Values.service }}{{ if .port }}{{ end }}{{ .extra }}{{ end }}",
        "{{ with .Values.image }}{{ else }}{{ .Values.service.extra }}{{ end }}",
        "{{ with .Values.image }}{{ else with .Values.service }}{{ .extra }}{{ end }}",
        "{{ $s := .Values.service | default dict }}{{ $s.extra }}",
        "{{ $s := dict }}{{ if true }}{{ $s = .Values.service }}{{ end }}{{ $s.extra }}",
        "{{ $s := dict }}{{ $_ := merge $s .Values.service }}{{ $s.extra }}",
        '{{ index .Values "service" "extra" }}',
        '{{ dig "service" "extra" "none" .Values }}',
        '{{ if hasKey .Values.service "extra" }}{{ end }}',
        '{{ range $name := list "service" }}{{ (index $.Values $name).extra }}{{ end }}',
        "{{ range list .Values.image .Values.service }}{{ .extra }}{{ end }}",
        '{{ include "port" .Values }}',
        '{{ template "port" (dict "service" .Values.service) }}',
        '{{ template "port" dict "service" .Values.service }}',
        '{{ include "listed" (list . "x") }}',
        '{{ printf "}}" }}{{/* {{ end }} */}}{{ .Values.service.extra }}',
        '{{ include "endless" .Values.image }}{{ .Values.service.extra }}',
    ],
)
def test_a_key_that_only_a_template_reads_is_known_and_its_neighbour_is_not(template):
    of = chart(template, **{"templates/_helpers.tpl": HELPERS})
    assert [each.key for each in findings("service: {extra: 1, weather: 2}", of=of)] == ["service.weather"]


@pytest.mark.parametrize(
    "template",
    [
        "{{ with .Values.service }}{{ toYaml . | indent 2 }}{{ end }}",
        '{{ include "dump" .Values.service }}',
        '{{ include "of.a.missing.library" .Values.service }}',
        "{{ range $key, $value := .Values.service }}{{ $key }}{{ end }}",
        "{{ index .Values.service .Release.Name }}",
        '{{ omit .Values.service "port" | toJson }}',
        "{{ toJson .Values }}",
        "{{ " + "(" * 5000,
    ],
    ids=lambda template: template[:40],
)
def test_a_map_that_is_passed_on_whole_takes_any_key_but_a_slip_of_a_known_one(template):
    of = chart(template, **{"templates/_helpers.tpl": HELPERS})
    assert [each.key for each in findings("service: {weather: 2, prot: 1}", of=of)] == ["service.prot"]


@pytest.mark.parametrize(
    "files",
    [
        {"config/app.conf": "{{ .Values.weather }}"},
        {"values.schema.json": '{"properties": {"weather": {"type": "string"}}}'},
    ],
)
def test_a_key_that_only_the_schema_or_a_file_for_tpl_names_is_known(files):
    assert findings("weather: fine", of=chart(**files)) == []


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["resources: {a: 1}", "resources: {}"], [("empty_map_clears_nothing", "/2.yaml")]),
        (["resources: {a: 1}", "resources: {a: null}"], []),
        (["image: null", "image: {tag: x}"], [("null_removes_nothing", "/1.yaml")]),
        (["volumes: {a: 1}", "volumes: none"], [("map_replaced", "/2.yaml")]),
        (["weather: 1", "weather: 2"], [("unknown_key", "/1.yaml"), ("unknown_key", "/2.yaml")]),
    ],
)
def test_a_layer_is_judged_against_the_layers_below_it(texts, expected):
    assert [(each.kind, each.layer) for each in findings(*texts)] == expected


def test_inline_values_and_set_options_are_checked_and_have_no_line():
    inline = Layer.inline("values", {"image": {"tag": 1.10}, "debug": "false"})
    values = Values((inline,), (Setting("raw", "replicaCont=2,service.port=10000000"),))
    assert {each[:4] for each in find_mistakes(chart(), values, 4)} == {
        ("number_spelling", "image.tag", "values", None),
        ("quoted_boolean", "debug", "values", None),
        ("unknown_key", "replicaCont", "--set", None),
    }


def test_a_finding_is_one_line_that_quotes_no_value():
    found = findings('nameOverride: 0123456\nimage: hunter22\n"two\\nlines": hunter22\n')
    assert [str(each).partition(": ")[0] for each in found] == [f"/1.yaml, line {line}" for line in (1, 2, 3)]
    assert not any(word in str(each) for each in found for word in ("123456", "hunter22", "\n"))


def test_another_error_of_helm_is_no_schema_violation():
    assert schema_findings("app:\n- at '/debug': template failed", chart(), Values(), 4) == []


def test_a_merge_key_that_takes_nothing_from_the_map_is_no_mistake():
    assert findings("volumes:\n- &a {name: a}\n- <<: *a\n  name: b\n- name: a\n  <<: *a") == []
