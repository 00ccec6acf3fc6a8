"""Which of the inventory's values count as secret, in the generated file and for the playbook `explain`."""

import json
from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultSecret
from ansible.plugins.loader import lookup_loader
from ansible.template import Templar

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import secret_keys_of
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.secrets import renders_a_secret, task_secrets
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.variables import Variables
from tests.support.playbooks import LOCALHOST
from tests.support.sites import VAULT_PASSWORD, validating, write

pytest_plugins = ["tests.support.sites"]

pytestmark = pytest.mark.helm(3)

VAULT = r"""
word: correct-horse-battery
pin: 98765432
url: 'db://{{ host }}/staple'
commented: 'horse #staple'
early: 're #staple'
paired: 'horse: staple'
broken: "horse\nstaple"
quoted: '"horse" #staple'
escaped: 'horse\tstaple'
octal: '01234567'
role: postgres
title: Mariadb
listed: 'horse,staple'
braced: 'Xk{9fQ}z7-staple'
login: '{"user": "berta", "word": "staple-gun"}'
"""


@pytest.fixture
def variables_with(vault, tmp_path, pairing, monkeypatch):
    """Returns a host's variables, in which `override` is this template.

    Loading Ansible's filters starts a process, which only a test with `pairing` may.
    """
    get = lookup_loader.get  # outside a playbook, Ansible knows its own plugins only by their short names
    monkeypatch.setattr(lookup_loader, "get", lambda name, **more: get(name.removeprefix("ansible.builtin."), **more))

    def variables(override, **more):
        loader = DataLoader()
        loader.set_vault_secrets([("default", VaultSecret(VAULT_PASSWORD.encode()))])
        plain = {"override": override, "host": "db.example.com", "db": {"user": "anna", "word": "{{ word }}"}}
        plain.update(more)
        files = [write(tmp_path / "vault.yml", vault.file(VAULT)), write(tmp_path / "plain.yml", json.dumps(plain))]
        loaded = (loader.load_from_file(str(file), trusted_as_template=True) for file in files)
        raw = {name: value for each in loaded for name, value in each.items()}
        return Variables(Templar(loader), raw)

    return variables


@pytest.fixture
def made_secret(variables_with):
    """Returns the texts that become secret because `override` is this template."""

    def secrets(override, **more):
        task = SimpleNamespace(get_ds=dict, module_defaults=[], args={})
        return task_secrets(task, variables_with(override, **more))

    return lambda template, **more: secrets(template, **more) - secrets("nothing")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ word[:7] }}", {"correct"}),
        ("id-{{ db.word[8:13] }}", {"id-horse"}),
        ("{{ word | reverse }}", {"yrettab-esroh-tcerroc"}),
        ("{{ word.partition('-') | last }}", {"horse-battery"}),
        ("{{ pin // 1000 }}", {"98765"}),
        ("{{ db | combine({'short': word[:7]}) }}", {"correct"}),
        ("{{ lookup('vars', 'word')[:7] }}", {"correct"}),
        ("{{ {'correct-horse-battery': 'known'}[word] ~ word[:3] }}", {"knowncor"}),
        ("{{ url }}", {"db://db.example.com/staple"}),
        ("{{ db | combine({'short': word[:7], 'none': lookup('env', 'UNSET'), 'more': 'text'}) }}", {"correct"}),
        ("{{ db | combine({'short': word[:7], 'none': lookup('pipe', 'true'), 'more': 'text'}) }}", {"correct"}),
        ("{{ braced[:9] }}", {"Xk{9fQ}z7"}),
        ("{{ (login | from_json).word }}", {"staple-gun"}),
        ("{{ url[-6:] }}", {"db://db.example.com/staple", "staple"}),
        ("{{ lookup('vars', 'db') }}", set()),
        ("{{ db | combine({'at': lookup('env', 'UNSET') ~ host}) }}", set()),
        ("{{ db.user | upper }}", set()),
        ("{{ 'large' if word is match('correct') else 'small' }}", set()),
        ("{{ word | length }}", set()),
    ],
)
def test_what_a_template_makes_of_a_vault_value_is_secret_and_nothing_else_is(made_secret, template, expected):
    assert made_secret(template) == expected


def test_what_a_looked_up_template_computes_from_a_vault_value_is_secret(made_secret, tmp_path):
    computing = write(tmp_path / "computing.j2", "a: {{ word | reverse }}\nb: readable")
    inserting = write(tmp_path / "inserting.j2", "a: {{ word }}\nb: {{ host }}")
    assert made_secret(f"{{{{ lookup('template', '{computing}') | from_yaml }}}}") == {"yrettab-esroh-tcerroc"}
    assert made_secret(f"{{{{ lookup('template', '{computing}') }}}}") == {"a: yrettab-esroh-tcerroc\nb: readable"}
    assert made_secret(f"{{{{ lookup('template', '{inserting}') }}}}") == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: {{ commented }}", {"horse"}),
        ("a: {{ early }}", {"re"}),
        ("a: [{{ paired }}]", {"staple"}),
        ('a: "{{ broken }}"', {"horse staple"}),
        ('a: "{{ escaped }}"', {"horse\tstaple"}),
        ("a: {{ octal }}", {"342391"}),
        ("a: {{ quoted | to_json }}\nb: {{ quoted }}", {"horse"}),
        ("a: '{{ commented }}'\nb: {{ commented }}", {"horse"}),
        ("a: |\n  # {{ commented }}\nb: {{ commented }}", {"# horse #staple", "horse"}),
        ("a: '{{ commented }}'\nb: {{ quoted | to_json }}\nc: {{ pin }}\nd: {{ host }}", set()),
    ],
)
def test_what_parsing_leaves_of_a_secret_in_a_looked_up_template_is_secret(made_secret, tmp_path, text, expected):
    file = write(tmp_path / "values.j2", f"{text}\nplain: readable")
    assert made_secret(f"{{{{ lookup('template', '{file}') | from_yaml }}}}") == expected


@pytest.mark.parametrize(
    "text",
    [
        "# settings for postgres",
        "# settings for postgres\na: {{ role }}",
        "driver: mariadb\na: {{ title }}",
        'a: "build #1 {{ role }}"',
    ],
)
def test_a_template_whose_own_words_resemble_a_secret_hides_nothing(made_secret, variables_with, tmp_path, text):
    file = write(tmp_path / "values.j2", text + "\nb: {{ host }}")
    assert made_secret(f"{{{{ lookup('template', '{file}') | from_yaml }}}}") == set()
    variables = variables_with("nothing")
    assert not renders_a_secret(file, variables.render_file(str(file)), variables)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ (lookup('template', file) | from_yaml).web }}", set()),
        ("{{ site.web.name | upper }}", set()),
        ("{{ site.store.a | replace('-', '') }}", {"correcthorsebattery"}),
        ("{{ site.store.a[:7] }}", {"correct"}),
        ("{{ (lookup('template', file) | from_yaml).store.a | truncate(7, true, '', 0) }}", {"correct"}),
        ("{{ (site.web.name ~ site.store[host[:0] ~ 'a'])[-7:] }}", {"battery"}),
        ("{{ site.web | combine({'more': 'text'}) }}", set()),
        ("{{ lookup('template', file) | regex_search('corr...') }}", {"correct"}),
        ("{{ lookup('template', file) | indent(2) }}", set()),
        ("{{ site.web.name[:2] }}-{{ token[:7] }}", {"db-correct"}),
        ("{{ site.web.name[:2] }}-{{ site.store[host[:0] ~ 'a'][:7] }}", {"db-correct"}),
        ("{{ site | combine({'more': 'text'}) }}", set()),
        ("{{ site | combine({'hint': site.store.a[:7]}) }}", {"correct"}),
        ("{{ site | combine({'hint': token ~ token[:3]}) }}", {"correct-horse-batterycor"}),
        ("{{ site | combine({'hint': site.store.a[:7], 'none': lookup('env', 'UNSET')}) }}", {"correct"}),
        ("{{ lookup('pipe', 'echo ' ~ site.store.a | quote ~ ' | cut -c-7') }}", {"correct"}),
    ],
)
def test_a_part_of_a_parsed_template_is_secret_only_if_a_secret_went_into_it(made_secret, tmp_path, template, expected):
    file = write(tmp_path / "values.j2", "store: {a: {{ word }} }\nweb: {name: {{ host }} }")
    more = {"file": str(file), "site": "{{ lookup('template', file) | from_yaml }}", "token": "{{ site.store.a }}"}
    assert made_secret(template, **more) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ site.a[:9] }}", {"Xk{9fQ}z7"}),
        ("{{ (site.b | from_json).get('word') }}", {"staple-gun"}),
        ("{{ lookup('template', file) | from_yaml | combine({'more': host}) }}", set()),
    ],
)
def test_neither_braces_in_a_secret_nor_the_environment_mislead_the_masking(made_secret, tmp_path, template, expected):
    text = "a: {{ braced | to_json }}\nb: {{ login | string | to_json }}\nc: {{ lookup('env', 'UNSET') }}{{ host }}"
    file = write(tmp_path / "values.j2", text)
    assert made_secret(template, file=str(file), site="{{ lookup('template', file) | from_yaml }}") == expected


@pytest.mark.parametrize("place", ["variable", "file"])
def test_no_other_lookup_runs_with_a_stand_in_for_a_secret(made_secret, tmp_path, place):
    noting = "{{ {'x': {'y': 1}} and " + f"lookup('pipe', 'echo ' ~ %s ~ ' >> {tmp_path / 'seen'}') }}}}"
    file = write(tmp_path / "values.j2", "a: {{ word }}\nb: " + (noting % "word" if place == "file" else "c"))
    template = "{{ site.a[:7] }}" + (noting % "site.a" if place == "variable" else "")
    assert "correct" in made_secret(template, site=f"{{{{ lookup('template', '{file}') | from_yaml }}}}")
    assert set((tmp_path / "seen").read_text().split()) == {"correct-horse-battery"}


def test_a_template_that_makes_a_key_of_a_part_of_a_secret_is_refused(made_secret, variables_with, tmp_path):
    file, variables = write(tmp_path / "values.j2", "a: {b: {{ listed }} }"), variables_with("nothing")
    with pytest.raises(Failure, match=r"values\.j2 .*to_json"):
        made_secret(f"{{{{ lookup('template', '{file}') | from_yaml }}}}")
    with pytest.raises(Failure, match=r"values\.j2 .*to_json"):
        renders_a_secret(file, variables.render_file(str(file)), variables)
    write(file, "{{ key }}: {b: {{ listed }} }")
    with pytest.raises(Failure, match="to_json"):
        made_secret(f"{{{{ lookup('template', '{file}', template_vars=dict(key='a')) | from_yaml }}}}")


def test_a_piece_of_a_secret_is_secret_if_another_variable_parses_the_template(made_secret, tmp_path):
    file = write(tmp_path / "values.j2", "a: {{ commented }}")
    assert made_secret("{{ text | from_yaml }}", text=f"{{{{ lookup('template', '{file}') }}}}") == {"horse"}


def test_a_piece_of_a_secret_is_secret_if_the_template_needs_variables_of_the_lookup(made_secret, tmp_path):
    file = write(tmp_path / "values.j2", "{{ key }}: {{ commented }}")
    assert made_secret(f"{{{{ lookup('template', '{file}', template_vars=dict(key='a')) | from_yaml }}}}") == {"horse"}


def test_nothing_that_a_parsed_text_computes_from_a_vault_value_is_rendered(playbook, make_chart, vault, tmp_path):
    text = """
        data:
          part: "{{ (login | from_json).word }}"
          name: {{ word | reverse }}
          plain: readable
    """
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
    chart = make_chart({"templates/map.yaml": head % "patched"})
    write(tmp_path / "indirect.yaml.j2", head % "indirect" + 'data: {a: "{{ sliced }}"}')
    looked_up = write(tmp_path / "looked-up.j2", head % "looked-up" + 'data: {a: "{{ word[:7] }}"}')
    write(tmp_path / "twice.yaml.j2", head % "twice" + "data:\n  a: '{{ cut }}'\n  b: {{ cut }}")
    inserting = write(tmp_path / "inserting.j2", head % "inserting" + "data:\n  a: {{ cut }}")
    variables = {"app_name": "app", "app_data_path": str(tmp_path / "target"), "sliced": "{{ word[8:] }}"}
    variables["app_render_dir"] = str(tmp_path / "rendered")
    variables["app_releases"] = {
        "text": {"chart": str(chart), "patches": [{"target": {"kind": "ConfigMap"}, "patch": text}]},
        "files": {"manifests": [str(tmp_path / "indirect.yaml.j2"), str(tmp_path / "twice.yaml.j2")]},
        "inline": {"manifests": [f"{{{{ lookup('template', '{x}') | from_yaml }}}}" for x in (looked_up, inserting)]},
    }
    write(tmp_path / "group_vars/all/plain.yml", json.dumps(variables))
    secrets = {"word": "correct-horse-battery", "login": '{"word": "staple-gun"}', "cut": "stapler #2"}
    write(tmp_path / "group_vars/all/vault.yml", vault.file(json.dumps(secrets)))
    run = playbook("chartlayers.helm.render", vault.option, inventory=LOCALHOST, env=validating(playbook.pairing))
    shown = run.output + "".join(each.read_text() for each in (tmp_path / "rendered").rglob("*.yaml"))
    words = ("staple", "yrettab", "battery", "correct", "readable", "name: indirect", "name: looked-up")
    assert [word for word in words if word in shown] == ["readable", "name: indirect", "name: looked-up"]


@pytest.mark.parametrize("listed", [["named-staple"], "named-staple"], ids=["list", "string"])
def test_a_listed_text_and_a_slice_are_secret_in_the_file_and_explain(playbook, make_chart, vault, tmp_path, listed):
    layers = {
        "override__10_low": {"old": "x-named-staple"},
        "override": {"old": "new", "named": "x-named-staple", "sliced": "{{ word[8:] }}", "plain": "readable"},
    }
    variables = {"app_name": "app", "app_data_path": str(tmp_path / "target"), "app_helm_chart": str(make_chart({}))}
    variables["app_helm_options"] = {"secret_values": listed}
    write(tmp_path / "group_vars/all/plain.yml", json.dumps({**layers, **variables}))
    write(tmp_path / "group_vars/all/inline.yml", f"word: {vault.inline('correct-horse-battery')}")
    generate = {"hosts": "all", "gather_facts": False, "roles": ["chartlayers.helm.override"]}
    for plays, readable in (([generate], []), ("chartlayers.helm.explain", ["readable"])):
        run = playbook(plays, vault.option, inventory=LOCALHOST, diff=True, env=validating(playbook.pairing))
        shown = run.output + json.dumps(run.results)
        assert [word for word in ("staple", "battery", "readable") if word in shown] == readable
    generated = next((tmp_path / "target").rglob("*.yaml")).read_text()
    assert "horse-battery" in generated
    assert secret_keys_of(generated) == [["named"], ["old"], ["sliced"]]
