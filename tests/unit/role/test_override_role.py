"""The role `override`, on each ansible-core. Each host of a run is one case."""

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import secret_keys_of
from tests.support.fixtures import PAIRINGS
from tests.support.sites import failures, local_hosts, validating, write

pytestmark = pytest.mark.helm(4)

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.parametrize("pairing", PAIRINGS, indirect=True, ids=lambda each: f"core{each.core_version}")

PLAY = [{"hosts": "all", "gather_facts": False, "roles": ["chartlayers.helm.override"]}]
SECRET = "hunter2-do-not-show"

GOOD = {
    "order": (
        (
            "override: {d: top}\noverrides: {c: overrides, d: overrides}\n"
            "override__b: {b: b, c: b, list: [b]}\noverride__a: {a: a, b: a, list: [a, a], gone: null}\n"
        ),
        {"a": "a", "b": "b", "c": "overrides", "d": "top", "list": ["b"], "gone": None},
    ),
    "prefix": ("override_layer_prefix: override_\noverride_x: {a: 1}\noverrides:\n", {"a": 1}),
    "certificate": (
        "override_ca_certificate: ca.crt\noverride: {global: {a: 1}}\n",
        {"global": {"cacert": "{{ PEM }}\n", "a": 1}},
    ),
    "references": (
        (
            "text: '{\"a\": 1}'\ndated: {day: 2031-03-04}\nbraces: !unsafe '{{ text }}'\n"
            "override: {text: '{{ text }}', dated: '{{ dated }}', braces: '{{ braces }}', in: 'a {{ braces }}',\n"
            "  read: \"{{ lookup('file', 'ca.crt') }}\", list: [1, '{{ omit }}'], 80: port}\n"
        ),
        {
            "text": '{"a": 1}',
            "dated": {"day": "2031-03-04"},
            "braces": "{{ text }}",
            "in": "a {{ text }}",
            "read": "{{ PEM }}",
            "list": [1],
            "80": "port",
        },
    ),
}
BAD = {
    "list": (f"override: [{SECRET}]", "override is a list. Write it as a dictionary."),
    "text": (f"override__a: {SECRET}", "override__a is a text. Write it as a dictionary. -e override__a=..."),
    "undefined": (
        f"override: {{p: {SECRET}, a: [{{b: '{{{{ nope }}}}'}}]}}",
        "override.a.0.b cannot be templated: 'nope'",
    ),
    "indirect": (f"x: {{p: {SECRET}, b: '{{{{ nope }}}}'}}\noverride: '{{{{ x }}}}'", "'nope' is undefined"),
    "braces": (f"override: {{password: '{SECRET}{{{{ .'}}", "override.password cannot be templated"),
    "deep": ("override: " + "{a: " * 101 + "1" + "}" * 101, "deeper than the limit of 100 levels"),
    "infinite": ("override: {a: .inf}", "infinite or undefined number"),
    "relative": ("app_helm_override_file: here.yaml", '"here.yaml" is not an absolute path'),
    "certificate": ("override_ca_certificate: no.crt", '"no.crt" does not exist on the controller'),
}


def run_cases(playbook, folder, texts, *options, **keywords):
    for name, text in texts.items():
        write(folder / "host_vars" / f"{name}.yml", text)
    inventory = local_hosts({name: {} for name in texts}, app_data_path=folder / "data")
    return playbook(PLAY, *options, inventory=inventory, env=validating(playbook.pairing), **keywords)


def test_layers_merge_in_order_and_nothing_is_templated_twice(playbook, tmp_path):
    write(tmp_path / "ca.crt", "{{ PEM }}\n")
    run_cases(playbook, tmp_path, {name: text for name, (text, _) in GOOD.items()})
    written = {name: yaml.safe_load((tmp_path / f"data/hosts/{name}/override.yaml").read_text()) for name in GOOD}
    assert written == {name: values for name, (_, values) in GOOD.items()}


def test_the_files_path_is_all_that_the_role_needs(playbook, tmp_path):
    hosts = {
        "placed": {"app_helm_override_file": tmp_path / "values.yaml"},
        "unplaced": {},
        "unnamed": {"app_helm_override_file": "{{ app_data_path }}/values.yaml"},
    }
    run = playbook(PLAY, inventory=local_hosts(hosts, override={"a": 1}), env=validating(playbook.pairing), fails=True)
    assert yaml.safe_load((tmp_path / "values.yaml").read_text()) == {"a": 1}
    assert {host: "app_name" in message for host, message in failures(run).items()} == {
        "unplaced": True,
        "unnamed": True,
    }


def test_bad_input_is_refused_by_name_and_no_value_is_shown(playbook, vault, tmp_path):
    cases = {**BAD, "locked": (f"override: {{a: {vault.inline(SECRET)}}}", "override.a is a vault value that cannot")}
    run = run_cases(playbook, tmp_path, {name: text for name, (text, _) in cases.items()}, "-vvv", fails=True)
    messages = failures(run)
    assert {name: messages.get(name) for name, (_, words) in cases.items() if words not in messages.get(name, "")} == {}
    assert SECRET not in run.output
    assert "Traceback" not in run.output
    assert not (tmp_path / "data").exists()


def test_the_file_lists_what_came_from_a_vault_by_any_route(playbook, vault, tmp_path):
    write(tmp_path / "group_vars/all/vault.yml", vault.file("from_file: in-a-file"))
    text = (
        f"word: {vault.inline('by-reference')}\n"
        f"override: {{a: {vault.inline('in-line')}, b: 'x-{{{{ word }}}}', c: ['{{{{ from_file }}}}'], d: public,\n"
        "  e: '{{ word | b64encode }}'}"
    )
    run = run_cases(playbook, tmp_path, {"one": text}, vault.option, "-vvv", diff=True)
    written = yaml.safe_load((tmp_path / "data/override.yaml").read_text())
    assert written == {
        "a": "in-line",
        "b": "x-by-reference",
        "c": ["in-a-file"],
        "d": "public",
        "e": "YnktcmVmZXJlbmNl",
    }
    assert secret_keys_of((tmp_path / "data/override.yaml").read_text()) == [["a"], ["b"], ["c", "0"], ["e"]]
    assert [word for word in ("in-line", "by-reference", "in-a-file", written["e"]) if word in run.output] == []
