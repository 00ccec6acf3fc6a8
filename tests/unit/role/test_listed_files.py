"""What the action of override_list makes of its entries, on each ansible-core."""

import json

import pytest

from tests.support.fixtures import PAIRINGS
from tests.support.sites import write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.parametrize("pairing", PAIRINGS, indirect=True, ids=lambda each: f"core{each.core_version}")


def listing(*files, **options):
    return {"chartlayers.helm.override_list": {"files": files, **options}}


def test_a_template_is_rendered_once_by_the_task_that_lists_it(any_helm, playbook, make_chart, vault, tmp_path):
    template = "tier: {{ tier | default('dev') }}\nitem: {{ item }}\ndrawn: n{{ 1000000000 | random }}\n"
    write(tmp_path / "site.yaml.j2", template + "word: {{ word }}\ntag: '{{ release }}'\n")
    write(tmp_path / "host_vars/localhost.yml", "elsewhere: 1.10\n")
    chart = make_chart({"values.yaml": "{tier: a, item: a, drawn: a, word: a, tag: '1.0'}"})
    play = f"""
- hosts: localhost
  gather_facts: false
  tasks:
    - chartlayers.helm.override_list: {{files: [site.yaml.j2], fact: "{{{{ item }}}}"}}
      loop: [east, west]
      vars: {{tier: prod, word: {vault.inline("hush-hush")}, release: "{{{{ elsewhere }}}}"}}
    - chartlayers.helm.values_info: {{chart: "{chart}", override_files: "{{{{ ansible_facts[side] }}}}"}}
      loop: [east, west, east]
      loop_control: {{loop_var: side}}
"""
    run = playbook(write(tmp_path / "play.yml", play), vault.option, "-v")

    results = run.result("values_info")["results"]
    east, west, again = (each["final_values"] for each in results)
    assert (east["tier"], east["item"], west["item"], again) == ("prod", "east", "west", east)
    assert "hush-hush" not in run.output
    assert ["1.10" in str(each["findings"]) for each in results] == [True] * 3


def test_an_omitted_entry_is_left_out_and_no_entry_is_lost_in_silence(playbook, tmp_path):
    file, uploaded = write(tmp_path / "charts/site.yaml", "{}"), tmp_path / "target"
    other = {"chartlayers.helm.chart_upload": {"src": write(tmp_path / "other/a.txt", "").parent, "dest": uploaded}}
    write(
        tmp_path / "other.yml",
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [other]}], default=str),
    )
    refused = {
        "is not a path": "",
        'starts with "~"': {"path": "~/site.yaml", "optional": True},
        "no longer has the checksum": {"path": uploaded / "site.yaml", "optional": True},
    }
    tasks = [
        {"name": "Omit", **listing(file, "{{ hotfix | default(omit) }}")},
        {"chartlayers.helm.chart_upload": {"src": file.parent, "dest": uploaded}},
        {"command": {"argv": [playbook.pairing.ansible_bin / "ansible-playbook", tmp_path / "other.yml"]}},
        *({"name": words, **listing(entry), "ignore_errors": True} for words, entry in refused.items()),
    ]

    run = playbook(tasks)

    assert run.result("Omit")["files"] == [str(file)]
    assert [words for words in refused if words not in run.result(words).get("msg", "")] == []
