"""The playbook `explain`, as its output reads under Ansible's default callback. It needs no cluster."""

import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.helm(3)

EXPLAIN = "chartlayers.helm.explain"
DEFAULTS = """\
replicas: 1
image:
  repository: shop/web
  tag: stable
motto: none
auth:
  password: from-chart
resources:
  limits:
    cpu: 500m
"""
HIDDEN = ("from-chart", "from-group", "from-host", "in-the-vault")


def rows(output):
    """The cells of each line by its first cell."""
    cells = [re.split(r" {2,}", line) for line in output.splitlines()]
    return {row[0]: row[1:] for row in cells}


@pytest.fixture
def site(tmp_path, make_chart):
    """An inventory whose charts have not been uploaded yet."""
    sub = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
    chart = make_chart({"values.yaml": DEFAULTS, "charts/db/Chart.yaml": sub}, name="shop")
    (tmp_path / "application/helm_charts").mkdir(parents=True)
    chart.rename(tmp_path / "application/helm_charts/shop")
    (tmp_path / "site.yaml").write_text("replicas: 2\nimage:\n  repository: shop/web\n  tag: site\nreplicaz: 4\n")
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/infrastructure.yml").write_text(
        f"app_name: shop\napp_data_path: {tmp_path}/target\nhelm_override_files: [{tmp_path}/site.yaml]\n"
        "override__10_group: {image: {tag: group}, auth: {password: from-group}, global: {zone: east}}\n"
        "override__20_host: {image: {tag: host}, auth: {password: from-host}, resources: null, Motto: x}\n"
    )
    return tmp_path


@pytest.fixture
def vault_options(site, pairing, environment):
    (site / "password").write_text("open sesame")
    option = f"--vault-password-file={site}/password"
    command = [pairing.ansible_bin / "ansible-vault", "encrypt_string", option, "in-the-vault", "--name=hidden"]
    block = subprocess.run(command, env=environment, capture_output=True, text=True, check=True, input="").stdout
    with (site / "group_vars/infrastructure.yml").open("a") as file:
        file.write(f"{block}\noverride: {{motto: 'it is {{{{ hidden }}}}'}}\n")
    return [option]


@pytest.mark.matrix_only(helm=3)
def test_table_names_files_and_variables_hides_secrets_and_changes_nothing(helm, playbook, site, vault_options):
    run = playbook(EXPLAIN, "-vvv", *vault_options)

    table = rows(run.output)
    assert table["replicas"] == ["2", "site.yaml:1", "1 (shop/values.yaml:1)"]
    assert table["image.tag"] == [
        '"host"',
        "override__20_host",
        '"group" (override__10_group), "site" (site.yaml:4), "stable" (shop/values.yaml:4)',
    ]
    assert table["resources"][:2] == ["(removed)", "override__20_host"]
    assert table["global.zone"] == ['"east"', "override__10_group"]
    assert table["motto"][:2] == ['"********"', "override"]
    assert table["auth.password"][:2] == ['"********"', "override__20_host"]
    assert table["site.yaml"] == [f"= {site}/site.yaml"]
    assert not {"image.repository", "db.global.zone"} & table.keys()
    assert f'unknown_key:  replicaz  ({site}/site.yaml:5)\n    The chart does not know "replicaz"' in run.output
    assert f"unknown_key:  Motto  (override__20_host, {site}/group_vars/infrastructure.yml:5)" in run.output
    lines = {line.split()[0]: line for line in run.output.splitlines() if line.strip()}
    assert lines["KEY"].index("SET BY") == lines["replicas"].index("site.yaml") == lines["motto"].index("override")
    assert [secret for secret in HIDDEN if secret in run.output] == []
    assert run.changed == []
    assert not (site / "target").exists()


def test_key_narrows_the_table_and_show_secrets_unmasks_it(playbook, site, vault_options):
    variables = {"app_explain_key": "auth", "app_show_secrets": True, "overrides": {"auth": {"realm": "{{ hidden }}"}}}

    run = playbook(EXPLAIN, *vault_options, extra_vars=variables)

    table = rows(run.output)
    assert table["auth.password"][0] == '"from-host"'
    assert table["auth.password"][2].startswith('"from-group" (override__10_group), "from-chart"')
    # The newest ansible-core keeps vault values out of all that it prints.
    assert table["auth.realm"][0] in ('"in-the-vault"', '"$REDACTED$"')
    assert not {"replicas", "image.tag"} & table.keys()
    assert "replicaz" not in run.output


def test_each_release_of_a_stack_gets_its_section_and_the_globals(playbook, site):
    variables = {
        "helm_override_files": [],
        "app_releases": [
            {"name": "web", "chart": "shop"},
            {"name": "admin", "chart": "shop", "values": {"motto": "m"}},
        ],
        "app_releases__20_host": {"web": {"values": {"motto": "w"}}},
        "override": {"web": {"replicas": 7}},
        "helm_extra_install_options": [{"opt": "--set image.tag=flag"}],
    }

    run = playbook(EXPLAIN, extra_vars=variables)

    web, admin = map(rows, re.split(r"Release \w+ on localhost", run.output)[1:])
    assert web["replicas"][:2] == ["7", "override"]
    assert "replicas" not in admin
    assert admin["motto"][:2] == ['"m"', "values"]
    assert web["motto"][:2] == ['"w"', "app_releases__20_host"]
    for table in (web, admin):
        assert table["global.zone"] == ['"east"', "override__10_group"]
        assert table["image.tag"][:2] == ['"flag"', "--set"]


def test_a_broken_file_is_named_and_nothing_is_left(playbook, site, environment):
    (site / "site.yaml").write_text("replicas: 2\n  tag: x\n")

    run = playbook(EXPLAIN, fails=True)

    assert f"{site}/site.yaml, line 2: invalid YAML" in run.output
    assert list(Path(environment["TMPDIR"]).glob("chartlayers-*")) == []


@pytest.mark.matrix_only(helm=3)
def test_app_only_selects_a_release_or_a_subchart_and_variables_with_bare_names_have_no_effect(playbook, site):
    shared = {"ansible_connection": "local", "key": "image", "show_secrets": True, "overrides": {"db": {"size": 1}}}
    stack = {"app_releases": [{"name": name, "chart": "shop"} for name in ("web", "db")]}
    inventory = {"infrastructure": {"hosts": {"stack": stack, "umbrella": {}}, "vars": shared}}
    own = {"override": {"global": {"token": "from-host"}}}

    run = playbook(EXPLAIN, "-e", "app_only=db", inventory=inventory, extra_vars=own)

    tables = {each["host"]: each["releases"] for each in run.results if "releases" in each}
    keys = {host: {x["name"]: [row["key"] for row in x["origins"]] for x in each} for host, each in tables.items()}
    assert keys == {
        "stack": {"db": ["global.token", "global.zone", "size"]},
        "umbrella": {"shop": ["db.size", "global.token", "global.zone"]},
    }
    assert "from-host" not in run.output


def test_values_info_takes_a_deployments_options_and_masks_a_vault_value_in_a_file(playbook, site, vault_options):
    (site / "site.yaml").write_text("motto: in-the-vault\nreplicas: 3\n")
    deployment = {"chart": site / "application/helm_charts/shop", "values_files": [site / "site.yaml"], "wait": True}
    tasks = [
        {"chartlayers.helm.values_info": {"more_options": deployment}, "name": "known"},
        {"chartlayers.helm.values_info": {"more_options": {**deployment, "wiat": True}}, "name": "misspelt"},
    ]

    run = playbook(tasks, *vault_options, fails=True)

    values = run.result("known")["final_values"]
    assert (values["motto"], values["replicas"]) == ("********", 3)
    assert "wiat" in run.result("misspelt")["msg"]


def test_braces_that_are_meant_for_helm_are_not_templated_on_their_way_to_the_module(playbook, site):
    with (site / "group_vars/infrastructure.yml").open("a") as file:
        file.write("override: {motto: !unsafe '{{ .Release.Name }}'}\n")
        file.write("app_helm_options: {values: {replicas: !unsafe '{{ 1 + 1 }}'}}\n")

    table = rows(playbook(EXPLAIN).output)

    assert (table["motto"][0], table["replicas"][0]) == ('"{{ .Release.Name }}"', '"{{ 1 + 1 }}"')
