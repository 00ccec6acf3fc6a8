"""The variable `override` reaches the chart, or the run fails."""

import json

import pytest

from tests.support.sites import APPLICATION, failures, write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)

OLD = {"image": {"tag": "old", "name": "web"}}
FIXED = {"image": {"tag": "hotfix", "name": "web"}}
HOTFIX = {"image": {"tag": "hotfix"}}


def test_override_wins_over_a_single_releases_options_or_the_run_fails(site, tmp_path):
    site.variables.update(app_helm_release_name="{{ inventory_hostname }}")
    file = write(tmp_path / "late.yaml", "image: {tag: old, name: web}\n")
    hosts = {
        "values": {"app_helm_options": {"values": OLD}},
        "file": {"helm_extra_install_options": [{"opt": f"-f {file}"}]},
        "beside": {"helm_extra_install_options": [{"opt": "--set image.name=web,image.tag=hotfix"}]},
        "flag": {"helm_extra_install_options": [{"opt": "--set a=1,image.tag=old"}]},
        "set": {"app_helm_options": {"set_values": [{"value": 'image={"name": "web"}', "value_type": "json"}]}},
        "defaults": {"default_values": OLD},
    }
    defaults = {"chartlayers.helm.helm_install": {"values": "{{ default_values | default({}) }}"}}
    play = {"hosts": "all", "gather_facts": False, "module_defaults": defaults, "roles": [APPLICATION]}

    run = site(plays=[play], hosts=hosts, extra_vars={"override": HOTFIX}, fails=True)

    assert site.seen() == dict.fromkeys(("values", "file", "beside", "defaults"), FIXED)
    assert 'override sets "image.tag", but a --set option replaces' in failures(run)["flag"]
    assert 'override sets "image", but a --set option replaces' in failures(run)["set"]


@pytest.mark.matrix_only(helm=3)
def test_override_wins_over_a_stacks_values_or_the_run_fails(helm, site):
    site.variables["app_helm_options"] = {"values": OLD}
    releases = [
        {"name": "own", "chart": "app", "values": {**OLD, "global": {"zone": "old"}}},
        {"name": "default", "chart": "app"},
        {"name": "inherits", "chart": "app", "values": {"a": 1}, "inherit": ["values"]},
        {"name": "other", "chart": "app"},
    ]
    zone = {"global": {"zone": "hotfix"}}
    setting = {"name": "api", "chart": "app", "set_values": [{"value": "image.tag=old"}]}
    hosts = {
        "wins": {
            "app_releases": releases,
            "override": {**dict.fromkeys(("own", "default", "inherits"), HOTFIX), **zone},
        },
        "section": {"app_releases": [{"name": "api", "chart": "app"}], "override": {"app": HOTFIX}},
        "set": {"app_releases": [setting], "override": {"api": HOTFIX}},
    }

    messages = failures(site(hosts=hosts, fails=True))

    fixed = {**FIXED, **zone}
    assert site.seen() == {"own": fixed, "default": fixed, "inherits": {**fixed, "a": 1}, "other": {**OLD, **zone}}
    assert "override has the section app, which no release would get" in messages["section"]
    assert 'override for release "api" sets "image.tag"' in messages["set"]


def test_override_from_the_command_line_wins_without_the_generated_file_and_keeps_a_null(site, tmp_path):
    site.variables.update(app_helm_release_name="{{ inventory_hostname }}", app_skip_helm_override=True)
    file = write(tmp_path / "low.yaml", "image: {name: removed}\n")
    hosts = {
        "skipped": {},
        "nulled": {"helm_override_files": [str(file)], "app_helm_options": {"values": {"image": None}}},
    }
    site(hosts=hosts, extra_vars={"override": HOTFIX})
    assert site.seen() == dict.fromkeys(hosts, HOTFIX)
    site(hosts={"skipped": {"override": HOTFIX, "app_helm_options": {"values": OLD}}})
    assert site.seen()["skipped"] == OLD


def test_a_hotfix_from_the_command_line_that_can_have_no_effect_is_refused(site):
    template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {values: '%s'}}"
    files = {"values.yaml": "image: {tag: old}", "templates/settings.yaml": template % "{{ quote .Values.image.tag }}"}
    site.chart(files)
    site.variables["app_releases"] = {name: {"chart": "app"} for name in ("db", "api", "web")}
    ignoring = {"ignore_findings": [{"key": "image.tga"}]}
    hosts = {
        "entry": {"app_only": "db,web"},
        "section": {"app_only": "api,web"},
        "typo": {},
        "ignored": {"app_helm_options": ignoring},
    }
    layers = {
        "app_releases__90_hotfix": {"api": {"drift": "repair"}},
        "override__90_hotfix": {"db": {"image": {"tag": "new"}}},
        "override": {"web": {"image": {"tga": "new"}}},
    }

    messages = failures(site("-e", json.dumps(layers), hosts=hosts, fails=True))

    assert messages.keys() == {"entry", "section", "typo"}
    assert "-e app_releases__90_hotfix changes api, but that release is disabled or left out" in messages["entry"]
    assert "-e override__90_hotfix has the section db, but" in messages["section"]
    assert 'no effect:\nimage.tga: The chart does not know "tga" here' in messages["typo"]
    assert 'ignore_findings: [{"key": "image.tga"}]' in messages["typo"]
    assert site.seen() == {"db": "new", "api": "old", "web": "old"}
