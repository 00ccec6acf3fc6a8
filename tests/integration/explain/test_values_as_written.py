"""A value arrives as it was written, or the run is refused, naming the place."""

import json

import pytest

from tests.support.releases import SETTINGS
from tests.support.sites import failures, write

pytest_plugins = ["tests.support.sites"]

DEFAULTS = "image: {tag: stable}\nports: ['80:80']\ndefaultMode: 256\nsslmode: require\n"
HARMLESS = "{image: {tag: 1.5}, defaultMode: 0644, switch: yes}"

# For each host: its variables, and the line of them that the refusal must name.
THROUGH_THE_ROLE = {
    "layer": ("override__site:\n  image:\n    tag: 1.10\n", 3),
    "list": ("overrides:\n  ports:\n    - 22:22\n", 3),
    "boolean": ("overrides:\n  sslmode: off\n", 2),
    "variable": ("overrides: {image: {tag: 'v{{ shop_version }}'}}\nshop_version: 1.10\n", 2),
    "options": ("app_helm_options:\n  values: {image: {tag: 0644}}\n", 2),
    "template": ("helm_override_files: [site.yaml.j2]\nversions: {web: 1.10}\n", 2),
    "setting": ("helm_extra_install_options: [{opt: '--set image.tag={{ v }}'}]\nv: 1.10\n", 2),
    "stack": (
        (
            "app_releases:\n- {name: a, chart: app, values: {image: {tag: 1.1}}}\n"
            "- {name: b, chart: app, values: {image: {tag: 1.10}}}\n"
        ),
        3,
    ),
    "section": ("app_releases: [{name: app}]\noverrides: {app: {image: {tag: 1.10}}}\n", 2),
}


def places(message):
    return [line.partition(": ")[0] for line in message.splitlines() if line.endswith("_spelling]")]


@pytest.mark.matrix_only(helm=3)
def test_the_role_refuses_what_ansible_has_respelt_and_names_the_line(helm, site, tmp_path):
    site.chart({"values.yaml": DEFAULTS})
    site.variables["app_data_path"] = f"{site.data}/{{{{ inventory_hostname }}}}"
    write(tmp_path / "site.yaml.j2", 'image: {tag: "{{ versions.web }}"}\n')
    files = {host: write(tmp_path / "host_vars" / f"{host}.yml", text) for host, (text, _) in THROUGH_THE_ROLE.items()}
    write(tmp_path / "group_vars" / "all.yml", "shop_version: 1.1\n")
    write(
        tmp_path / "host_vars" / "harmless.yml", f"overrides: {HARMLESS}\napp_helm_options: {{strict_values: true}}\n"
    )

    run = site(hosts={host: {} for host in (*files, "harmless")}, fails=True)

    expected = {host: [f"{files[host]}, line {line}"] for host, (_, line) in THROUGH_THE_ROLE.items()}
    for host in ("layer", "list", "boolean", "variable", "section"):
        expected[host][0] += " (override__site)" if host == "layer" else " (overrides)"
    assert {host: places(message) for host, message in failures(run).items()} == expected
    seen = {"image": {"tag": 1.5}, "ports": ["80:80"], "defaultMode": 420, "sslmode": "require", "switch": True}
    assert site.seen() == {"app": seen}


INVENTORY = """\
[all:vars]
ansible_connection=local
[web]
other tag=1.10
ini tag=1.10
harmless tag=1.1
[web:vars]
unused=1.10
[db]
grouped
[db:vars]
grouped_values={"image": {"tag": 1.10}}
"""
PLAY = """\
- hosts: harmless
  gather_facts: false
  vars: {own: {image: {tag: 1.10}}}
  module_defaults:
    chartlayers.helm.helm_install: OPTIONS
  tasks:
    - {name: literal, ignore_errors: true, chartlayers.helm.helm_install: {values: {image: {tag: 1.10}}}}
    - {name: combined, ignore_errors: true, chartlayers.helm.helm_install: {values: "{{ {'a': 1} | combine(own) }}"}}
    - {name: inline, ignore_errors: true, chartlayers.helm.helm_install: {values: "{{ inline }}"}}
    - {name: json, ignore_errors: true, chartlayers.helm.helm_install: {values: "{{ from_json }}"}}
    - {name: vault, ignore_errors: true, chartlayers.helm.helm_install: {values: {image: {tag: "{{ hidden }}"}}}}
    - name: loaded
      ignore_errors: true
      chartlayers.helm.helm_install: {values: "{{ lookup('file', playbook_dir ~ '/old.yaml') | from_yaml }}"}
    - name: loop
      ignore_errors: true
      chartlayers.helm.helm_install: {values: {image: {tag: "{{ item.tag }}"}}}
      loop: [{tag: 1.10}]
    - chartlayers.helm.override_file: {dest: "{{ playbook_dir }}/own.yaml", layers: [{image: {tag: 1.20}}]}
    - {name: file, ignore_errors: true, chartlayers.helm.helm_install: {override_files: [own.yaml]}}
- hosts: ini:grouped:harmless
  gather_facts: false
  module_defaults:
    chartlayers.helm.helm_install: OPTIONS
  tasks:
    - name: by host
      chartlayers.helm.helm_install: {values: "{{ grouped_values | default({'image': {'tag': tag | default(0)}}) }}"}
"""


@pytest.mark.matrix_only(helm=3)
def test_a_task_is_refused_whichever_source_ansible_read_the_value_from(app, playbook, vault, tmp_path):
    app.make_chart({"values.yaml": DEFAULTS})
    play = write(tmp_path / "play.yml", PLAY.replace("OPTIONS", json.dumps(app.options(), default=str)))
    inventory, loaded = write(tmp_path / "hosts", INVENTORY), write(tmp_path / "old.yaml", "image:\n  tag: 1.10\n")
    in_json = write(tmp_path / "extra.json", '{\n"from_json": {"image": {"tag": 1.10}}}')
    in_vault = write(tmp_path / "host_vars" / "harmless.yml", vault.file("hidden: 31.4150\n"))
    extra = ["-e", '{"inline": {"image": {"tag": 1.10}}}', "-e", f"@{in_json}", vault.option]

    run = playbook(play, *extra, inventory=inventory, fails=True)

    refused = {(x["task"], x["host"]): x.get("results", [x])[0]["msg"] for x in run.results if x["failed"]}
    assert {task: places(message) for task, message in refused.items()} == {
        ("literal", "harmless"): [f"{play}, line 7"],
        ("combined", "harmless"): [f"{play}, line 3"],
        ("inline", "harmless"): ["--extra-vars"],
        ("json", "harmless"): [f"{in_json}, line 2"],
        ("vault", "harmless"): [f"{in_vault}, line 1"],
        ("loaded", "harmless"): [f"{loaded}, line 2"],
        ("loop", "harmless"): [f"{play}, line 18"],
        ("file", "harmless"): [f"{play}, line 19"],
        ("by host", "ini"): [f"{inventory}, line 5"],
        ("by host", "grouped"): [f"{inventory}, line 12"],
    }
    assert "31.415" not in run.output
    assert (app.seen()["image"], app.history()) == ({"tag": 1.1}, ["deployed"])


@pytest.mark.helm(4)
def test_an_edit_from_1_1_to_1_10_is_refused_and_a_waiver_needs_no_revision(any_app, tmp_path):
    any_app.make_chart({"values.yaml": DEFAULTS})
    site = write(tmp_path / "site.yaml", "image:\n  tag: 1.1\n")
    any_app(override_files=[site])
    write(site, "image:\n  tag: 1.10\n")
    message = any_app(override_files=[site], fails=True)["msg"]
    assert places(message) == [f"{site}, line 2"]
    assert "ignore_findings: [{kind: number_spelling, key: 'image.tag'}]" in message
    waiver = [{"kind": "number_spelling", "key": "image.tag"}]
    assert not any_app(override_files=[site], ignore_findings=waiver)["changed"]
    assert any_app.history() == ["deployed"]


@pytest.mark.helm(4)
def test_a_profile_a_reference_and_a_template_of_helmfile_are_refused(any_app, tmp_path):
    any_app.make_chart({"values.yaml": DEFAULTS})
    write(tmp_path / "edge" / "manifest.yaml", "version: v1\ntype: {values: edge.yaml}\n")
    values = write(tmp_path / "edge" / "edge.yaml", "sslmode: ref+sops://secrets.yaml#/mode\nimage: {tag: 1.10}\n")
    message = any_app(profile=values.parent, fails=True)["msg"]
    assert places(message) == [f"{values}, line 2"]
    assert f"{values}, line 1: sslmode: This is a reference for helmfile" in message
    template = write(tmp_path / "site.yaml.gotmpl", 'sslmode: "{{ .Values.mode }}"\n')
    assert "is a template of helmfile" in any_app(override_files=[template], fails=True)["msg"]
    assert any_app.history() == []


@pytest.mark.helm(4)
def test_a_long_number_over_a_string_is_refused_only_if_the_chart_prints_its_exponent(any_app):
    any_app.make_chart({"values.yaml": DEFAULTS})
    any_app(values={"image": {"tag": 20310304}})
    any_app.add(settings=SETTINGS.replace("toJson .Values", ".Values.image.tag"))
    assert places(any_app(values={"image": {"tag": 20310304}}, fails=True)["msg"]) == ["values"]
    assert any_app.seen()["image"] == {"tag": 20310304}


@pytest.mark.matrix_only(helm=4)
def test_a_second_document_is_deployed_or_refused_but_never_dropped(app, tmp_path):
    site = write(tmp_path / "site.yaml", "a: 1\n---\nb: 2\n")
    result = app(override_files=[site], fails=app.real_helm.major == 3)
    if app.real_helm.major == 3:
        assert f"{site}, line 2: The file holds several documents" in result["msg"]
        assert app.history() == []
    else:
        assert app.seen() == {"a": 1, "b": 2}
