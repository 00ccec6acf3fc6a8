"""Which values count as secret when a template reads another host's variables."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import secret_keys_of
from tests.support.fixtures import PAIRINGS
from tests.support.sites import local_hosts, validating, write

pytest_plugins = ["tests.support.sites"]

pytestmark = [
    pytest.mark.helm(3),
    pytest.mark.parametrize("pairing", PAIRINGS, indirect=True, ids=lambda each: f"core{each.core_version}"),
]

PEER = "{% set h = hostvars['peer'] %}\n"


@pytest.fixture
def secret_keys(playbook, vault, tmp_path):
    """Runs the role `override` for the host `target`, with these layers, and returns the keys that it finds secret."""
    theirs = {"remote": "correct-horse-battery", "commented": "staple #2", "own": "their-word"}
    write(tmp_path / "host_vars/peer/vault.yml", vault.file(json.dumps(theirs)))
    write(tmp_path / "host_vars/elsewhere/keys.sops.yml", "decrypted: ENC[AES256_GCM,data:x]\nsops: {version: 3}")
    peer = {"address": "db.example.com", "decrypted": "zebra-crossing", "indirect": "{{ decrypted }}"}
    inventory = local_hosts({"target": {}, "peer": peer, "unread": {}}, app_data_path=tmp_path / "data")
    play = {"hosts": "target", "gather_facts": False, "roles": ["chartlayers.helm.override"]}

    def run(layer):
        write(tmp_path / "host_vars/target.yml", f"own: {vault.inline('our-word')}\noverride: {json.dumps(layer)}")
        playbook([play], vault.option, inventory=inventory, env=validating(playbook.pairing))
        return {".".join(each) for each in secret_keys_of((tmp_path / "data/hosts/target/override.yaml").read_text())}

    return run


def parsed(file, text, more=""):
    return f"{{{{ lookup('template', '{write(file, text)}'{more}) | from_yaml }}}}"


def test_what_a_looked_up_template_makes_of_another_hosts_secret_is_secret(secret_keys, tmp_path):
    inner = write(tmp_path / "inner.j2", "a: {{ remote[2:9] }}")
    templates = {
        "bound": (PEER + "a: {{ h.remote[:7] }}",),
        "cut": (PEER + "a: {{ h['commented'] }}",),
        "by_key": (PEER + "a: {{ h['address own'.split()[1]] }}",),
        "looped": ("{% for h in ['peer'] | map('extract', hostvars) %}\na: {{ h.remote[8:13] }}\n{% endfor %}",),
        "macro": ("{% macro m(h) %}{{ h.remote[-7:] }}{% endmacro %}\na: {{ m(hostvars['peer']) }}",),
        "passed": ("a: {{ theirs | reverse }}", ", template_vars=dict(theirs=hostvars['peer'].remote)"),
        "nested": (f"{{{{ lookup('template', '{inner}', template_vars=dict(hostvars['peer'])) }}}}",),
        "sops": ("a: {{ hostvars['peer'].indirect[:5] }}",),
    }
    layer = {name: parsed(tmp_path / f"{name}.j2", *each) for name, each in templates.items()}
    assert secret_keys(layer) == {f"{name}.a" for name in templates}


def test_a_plain_value_of_another_host_stays_readable_and_no_other_host_is_touched(secret_keys, tmp_path):
    foreign = "$ANSIBLE_VAULT;1.1;AES256\n  " + b"\n".join([b"00" * 32] * 3).hex()  # no password opens it
    drawn = f"{{{{ lookup('password', '{tmp_path}/drawn') }}}}"
    write(tmp_path / "host_vars/unread.yml", f"decrypted: {json.dumps(drawn)}\nown: !vault |\n  {foreign}")
    layer = {
        "beside": parsed(tmp_path / "beside.j2", "a: {{ hostvars['peer'].address }}\nb: {{ own }}"),
        "sops": "{{ hostvars['peer'].decrypted }}",
    }
    assert secret_keys(layer) == {"beside.b", "sops"}
    assert not (tmp_path / "drawn").exists()
