"""What the role learns from a listed template, and from those that it includes, about the variables that they use."""

from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.controller import notes_in, with_notes
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.written import Spelling
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.spelling import check_spelling
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.variables import Variables
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.written import WrittenValues
from tests.support.sites import write

PLAY = SimpleNamespace(module_defaults=[])
TASK = SimpleNamespace(get_ds=dict, module_defaults=[], environment=[], ignore_errors=False, get_play=lambda: PLAY)


def variables_of(folder, text):
    loader = DataLoader()
    raw = loader.load_from_file(str(write(folder / "vars.yml", text)))
    return Variables(Templar(loader), {"inventory_hostname": "host", **raw, "playbook_dir": str(folder)}), loader


@pytest.mark.parametrize(
    "listing",
    [
        "helm_override_files: [site.yaml.j2]",
        "app_helm_options: {override_files: [site.yaml.j2]}",
        "app_releases: [{name: web, override_files: [site.yaml.j2]}]",
    ],
)
def test_a_variable_that_only_a_listed_template_uses_is_no_misspelling(listing, tmp_path):
    write(tmp_path / "site.yaml.j2", "{% include 'part.j2' %}")
    variables, _ = variables_of(tmp_path, f"app_context: /shop\n{listing}\n")
    write(tmp_path / "templates/part.j2", "path: {{ app_context }}\n")
    check_spelling("application", TASK, variables, pytest.fail)
    write(tmp_path / "templates/part.j2", "path: app_context\n")
    with pytest.raises(Failure, match="Rename it to app_kube_context"):
        check_spelling("application", TASK, variables, pytest.fail)


def test_a_spelling_is_followed_into_the_templates_folder_and_spares_literal_text(tmp_path):
    file = write(tmp_path / "site.yaml.j2", "other: '1.1'\nnote: since 1.1\n{% include 'part.j2' %}")
    write(tmp_path / "templates/part.j2", "tag: '{{ release }}'\n")
    variables, loader = variables_of(tmp_path, "release: 1.10\n")
    sent = {str(file): {"content": "other: '1.1'\nnote: since 1.1\ntag: '1.1'\n"}}

    (given,) = notes_in(WrittenValues(TASK, variables, loader).for_task(with_notes({}, sent_files=sent)))["spellings"]

    values = {"other": "1.1", "note": "since 1.1", "tag": "1.1"}
    assert given["written"] == "1.10"
    assert [key for key, value in values.items() if Spelling(**given).may_be([key], value)] == ["tag"]
