"""Options and releases are merged from layers, and every reader sees the merged result."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.controller import notes_in
from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.nested import stack_entry
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.stacked import apart
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import Secrets
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.application import Application
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.configuration import Configuration
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.deployment import (
    common_options,
    stack_releases,
)
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.layers import secret_keys
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.secrets import host_secrets
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.written import WrittenValues
from ansible_collections.chartlayers.helm.plugins.plugin_utils._options_table import shown_settings
from tests.unit.role.test_misspelt_variables import warnings
from tests.unit.role.test_template_variables import TASK, variables_of

AS_LIST = "app_releases: [{name: db}, {name: web, version: 1.0.0, needs: [db]}]\n"
AS_MAP = "app_releases: {db: , web: {version: 1.0.0, needs: [db]}}\n"


def configuration(folder, text):
    return Configuration(variables_of(folder, text)[0])


@pytest.mark.parametrize("base", [AS_LIST, AS_MAP, AS_MAP.replace("app_releases", "app_releases__00")])
def test_layers_add_change_and_disable_releases_in_the_order_of_their_names(base, tmp_path):
    layers = (
        "app_releases__20: {web: {chart_version: 3.0.0, needs+: [cache]}, db: {enabled: false}}\n"
        "app_releases__10: {web: {version: 2.0.0}, cache: {chart: redis}}\n"
        "app_releases__30:\n"
    )
    assert configuration(tmp_path, layers + base).releases == [
        {"name": "db", "enabled": False},
        {"name": "web", "version": "3.0.0", "needs": ["db", "cache"]},
        {"name": "cache", "chart": "redis"},
    ]


def test_options_merge_and_a_null_gives_one_back_to_the_role(tmp_path):
    text = (
        "app_name: shop\napp_helm_options: {namespace: other, atomic: true, namespace_labels: {a: b}, wait: true}\n"
        "app_helm_options__10: {namespace: null, rollback_on_failure: false, namespace_labels: {c: d}, split: false}\n"
        "app_helm_chart: /chart\n"
    )
    options = common_options(Application(variables_of(tmp_path, text)[0]))
    wanted = {"namespace": "shop", "rollback_on_failure": False, "namespace_labels": {"a": "b", "c": "d"}, "wait": True}
    assert options.items() >= wanted.items()


def test_an_entry_adds_to_the_default_of_all_releases_exactly_once(tmp_path):
    text = (
        "app_helm_options: {override_files: [/a]}\n"
        "app_releases: {web: {override_files+: [/b]}, db: {override_files+: [/b]}}\n"
        "app_releases__10: {db: {inherit: [override_files]}}\n"
    )
    assert [each["override_files"] for each in configuration(tmp_path, text).releases] == [["/a", "/b"], ["/b"]]


def test_edits_among_a_charts_values_are_left_for_the_module_in_order(tmp_path):
    text = "app_helm_options: {values: {env+: [a]}}\napp_helm_options__10: {values: {env-: [a], env+: [b]}}\n"
    assert apart(configuration(tmp_path, text).options["values"]) == [{"env+": ["a"]}, {"env-": ["a"], "env+": ["b"]}]


def test_releases_of_one_name_in_two_namespaces_stay_apart(tmp_path):
    twins = "app_releases: [{name: db, namespace: a}, {name: db, namespace: b}]\n"
    assert [each["namespace"] for each in configuration(tmp_path, twins).releases] == ["a", "b"]
    with pytest.raises(Failure, match="Several releases are named"):
        assert configuration(tmp_path, twins + "app_releases__10: {db: {wait: true}}").releases


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("wbe: {version: 2.0.0}", 'No lower layer has the release "wbe". Did you mean "web"?'),
        ("cache:", "To add a release, give it a chart"),
        ("wbe: {chart: nginx}", "confirm the new release by writing name: wbe"),
        ("wbe=: {chart: nginx}", 'no lower layer has "wbe"'),
        ("web:", "a layer cannot drop a release"),
        ("web-: {}", "a layer cannot drop a release"),
        ("web: false", "is not a map"),
        ("web: {name: site}", "has another name under it"),
        ("web: {version: 1.10}", "Put it in quotes"),
        ("web: {verison: 2.0.0}", "Did you mean version?"),
        ("web: {parallel: 2}", "an option of the whole run"),
        ("web: {wait: s3cret}", "Give true or false"),
        ("web: {needs-: [s3cret]}", "no such entry"),
        ("web: {version+: [s3cret]}", "edits a list"),
        ("web: {namespace_labels: {inject: on}}", "Put it in quotes"),
    ],
)
@pytest.mark.parametrize("base", [AS_LIST, AS_MAP])
def test_a_mistake_in_a_layer_is_refused_with_its_variable_file_and_line(base, entry, said, tmp_path):
    with pytest.raises(Failure) as raised:
        assert configuration(tmp_path, f"{base}app_releases__10:\n  db: {{wait: true}}\n  {entry}\n").releases
    message = str(raised.value)
    assert message.startswith(f"app_releases__10 ({tmp_path}/vars.yml, line 4): ")
    assert said in message
    assert "s3cret" not in message


def test_a_release_may_be_named_nearly_like_another(tmp_path):
    layer = "app_releases__10: {web2: {chart: web}, lb: {name: lb, chart: haproxy}, web=: {chart: other}}"
    releases = configuration(tmp_path, AS_MAP + layer).releases
    assert releases[1:] == [
        {"name": "web", "chart": "other"},
        {"name": "web2", "chart": "web"},
        {"name": "lb", "chart": "haproxy"},
    ]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("app_release__10_site", "app_releases__10_site"),
        ("app_releases_10_site", "app_releases__10_site"),
        ("app_helm_releases__site", "app_releases__site"),
        ("app_options__site", "app_helm_options__site"),
        ("app_helm_optoins__site", "app_helm_options__site"),
    ],
)
def test_a_misspelt_layer_is_refused(name, meant, tmp_path):
    with pytest.raises(Failure, match=f"Rename it to {meant}\\."):
        warnings(tmp_path, f"{name}: {{wait: true}}\n")


def test_other_variables_that_are_named_alike_stop_nothing(tmp_path):
    text = "app_releases__a: {}\napp_options__a: {}\nmine: '{{ app_options__a }}'\napp_releases_old: []\n"
    assert warnings(tmp_path, text) == ["app_releases_old is ignored. Did you mean app_releases__old?"]
    with pytest.raises(Failure, match="is not a key of app_releases__a"):
        warnings(tmp_path, "app_releases__a.web.version: 1\n")


def test_secrets_and_spellings_are_found_in_layers(tmp_path):
    text = (
        f"{AS_MAP}app_helm_options__10: {{secret_values: [hidden]}}\n"
        "app_releases__10: {web: {secret_keys: [motto], values=: {tag: 1.10}},\n  db: {values: {tag: 1.1}}}\n"
    )
    variables, loader = variables_of(tmp_path, text)
    assert ("hidden" in host_secrets(variables), secret_keys(variables)) == (True, ["motto", "*.motto"])
    task = WrittenValues(TASK, variables, loader).for_task({"releases": Configuration(variables).releases})
    written = {x["name"]: [each["written"] for each in notes_in(x)["spellings"]] for x in task["releases"]}
    assert written == {"db": ["1.1"], "web": ["1.10"]}


def test_a_mistake_in_a_layer_unmasks_nothing(tmp_path):
    text = "app_helm_options: {secret_keys: [a], secret_values: [hidden]}\napp_helm_options__10: {wiat: true}\n"
    variables = variables_of(tmp_path, f"{text}app_releases__10: {{web: {{secret_keys+: [b]}}}}")[0]
    assert {"a", "*.b"} <= set(secret_keys(variables))
    assert "hidden" in host_secrets(variables)


def test_each_option_names_its_layer_and_no_secret_shows(tmp_path):
    text = (
        f"{AS_MAP}app_helm_options: {{timeout: 5m, repo_password: s3cret, repo_url: 'https://me:s3cret@host/a'}}\n"
        "app_releases__10:\n  web:\n    version: 2.0.0\n    timeout: 9m\n    needs+: [cache]\n"
        "    set_values: [{value: a=s3cret}]\n    profile: /from-vault/a\n"
    )
    entries = shown_settings(configuration(tmp_path, text).settings(1), Secrets(["from-vault"]))
    rows = {x["key"]: (x["value"], x["variable"], x["line"], [y["value"] for y in x["replaces"]]) for x in entries}
    assert rows["version"] == ("2.0.0", "app_releases__10", 5, ["1.0.0"])
    assert rows["timeout"] == ("9m", "app_releases__10", 6, ["5m"])
    assert (rows["needs.0"][:3], rows["needs.1"][:3]) == (("db", "app_releases", 1), ("cache", "app_releases__10", 7))
    assert "s3cret" not in str(entries)
    assert "from-vault" not in str(entries)


def test_a_layer_of_releases_does_not_turn_a_single_release_into_a_stack_by_mistake(tmp_path):
    text = "app_name: shop\napp_releases__20_host: {shop: {version: 2.0.0%s}}\n"
    with pytest.raises(Failure, match='"shop" is a single release'):
        assert configuration(tmp_path, text % "").releases
    assert configuration(tmp_path, text % ", chart: shop").releases


def test_inline_values_keep_the_name_of_their_layer(tmp_path):
    text = (
        "app_helm_options__10: {values: {a: 1}}\n"
        "app_releases: {web: {values: {b: 1}}, db: {inherit: [values], values: {b: 1}}, own: {values: {b: 1}}, x: }\n"
        "app_releases__20: {web: {values: {c: 1}}, db: {values=: {c: 1}}}\n"
    )
    merged = configuration(tmp_path, text)
    assert {x["name"]: [each["name"] for each in merged.layers_of_values(x["name"])] for x in merged.releases} == {
        "web": ["app_releases", "app_releases__20"],
        "db": ["app_helm_options__10", "app_releases__20"],
        "own": [],
        "x": ["app_helm_options__10"],
    }


def test_manifests_do_not_get_the_override_files_that_a_stack_shares(tmp_path):
    text = (
        "app_name: shop\napp_helm_override_file: /generated.yaml\napp_helm_options: {override_files: [/shared.yaml]}\n"
        "app_helm_charts_infra_directory: /charts\napp_helm_charts_install_directory: /none\n"
        "app_releases: {web: {chart: /web}, plain: {manifests: [/objects]}}\n"
    )
    releases = stack_releases(Application(variables_of(tmp_path, text)[0]), [])
    assert [notes_in(each)["override_files"] for each in releases] == [["/shared.yaml"], []]


@pytest.mark.parametrize(
    ("base", "layer", "expected"),
    [
        ("{}", "{values: {b: 1}}", {"a": 1, "b": 1}),
        ("{}", "{values=: {b: 1}}", {"b": 1}),
        ("{values: {c: 1}}", "{values: {b: 1}}", {"b": 1, "c": 1}),
        ("{values: {c: 1}}", "{wait: true}", {"c": 1}),
    ],
)
def test_a_layers_map_is_laid_over_what_the_release_had_without_that_layer(base, layer, expected, tmp_path):
    text = (
        "app_helm_options: {values: {a: 1}, namespace_labels: {a: x}, needs: [db], inherit: [needs]}\n"
        f"app_releases: {{web: {base}}}\napp_releases__20: {{web: {layer}}}\n"
        "app_releases__30: {web: {namespace_labels: {b: x}, needs: [cache]}}\n"
    )
    merged = configuration(tmp_path, text)
    entry = stack_entry(merged.releases[0], merged.options, "web")
    assert (entry["values"], entry["namespace_labels"]) == (expected, {"a": "x", "b": "x"})
    assert entry["needs"] == ["db", "cache"]


def test_a_layer_that_adds_a_release_does_not_drop_the_single_release(tmp_path):
    text = "app_name: shop\napp_releases__30: {monitoring: {manifests: [a.yaml]}}\n"
    with pytest.raises(Failure, match="would make a stack without it"):
        assert configuration(tmp_path, text).releases
    assert [each["name"] for each in configuration(tmp_path, text + "app_releases: {}").releases] == ["monitoring"]


def test_inherited_values_keep_the_names_of_both_variables(tmp_path):
    text = "app_helm_options: {values: {a: 1}}\napp_releases: {web: {inherit: [values], values: {b: 1}}}\n"
    layers = configuration(tmp_path, text).layers_of_values("web")
    assert [each["name"] for each in layers] == ["app_helm_options", "app_releases"]
