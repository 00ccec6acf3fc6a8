"""The modules override_file and override_list."""

import re

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.discreet import result_of
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._files.file_list import FileList
from ansible_collections.chartlayers.helm.plugins.module_utils._files.generated import GeneratedFile, secret_keys_of
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import merge
from ansible_collections.chartlayers.helm.plugins.modules import override_file, override_list
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.render import Renderer
from tests.support.fixtures import PAIRINGS
from tests.support.sites import write

pytestmark = pytest.mark.helm(3)

pytest_plugins = ["tests.support.sites"]


@pytest.fixture
def compose(tmp_path):
    """Takes and returns paths relative to a folder of files."""
    for name in (
        "a.yaml",
        "x[1].yaml",
        "d/20.yml",
        "d/10.YAML",
        "d/30.json",
        "d/.hidden.yaml",
        "d/README",
        "d/gen.yaml",
    ):
        write(tmp_path / name, "{}")
    (tmp_path / "link.yaml").symlink_to("d/gen.yaml")

    def run(*entries, skip=False):
        entries = [
            {**e, "path": f"{tmp_path}/{e['path']}"} if isinstance(e, dict) else f"{tmp_path}/{e}" for e in entries
        ]
        files = FileList(f"{tmp_path}/d/gen.yaml", skip).compose(entries, "files")
        return [file.removeprefix(f"{tmp_path}/") for file in files]

    return run


@pytest.mark.parametrize("spelling", ["d/gen.yaml", "d/../d//gen.yaml", "link.yaml", "d/g*"])
def test_the_generated_file_is_last_and_once_however_the_list_names_it(compose, spelling):
    assert compose(spelling, "a.yaml") == ["a.yaml", "d/gen.yaml"]


def test_folders_and_globs_expand_in_name_order_to_values_files(compose):
    assert compose("d", "[a]*.yaml", "x[1].yaml") == [
        *("d/10.YAML", "d/20.yml", "d/30.json", "a.yaml", "x[1].yaml", "d/gen.yaml")
    ]


def test_a_skipped_file_comes_only_if_it_is_listed_by_name(compose):
    assert compose("d/*.yaml", "a.yaml", skip=True) == ["a.yaml"]
    assert compose("d/gen.yaml", "a.yaml", skip=True) == ["d/gen.yaml", "a.yaml"]


def test_an_optional_file_is_taken_if_it_is_there(compose):
    entries = [{"path": "no.yaml", "optional": "yes"}, {"path": "a.yaml", "optional": True}]
    assert compose(*entries, skip=True) == ["a.yaml"]


def test_all_bad_entries_are_reported_together(tmp_path):
    entries = ["site.yaml", f"{tmp_path}/no.yaml", f"{tmp_path}/*.yml", {"path": "/a", "optinal": True}, None]
    with pytest.raises(Failure) as refusal:
        FileList(None, False).compose(entries, "files")
    assert [line.partition(". ")[0] for line in str(refusal.value).splitlines()] == [
        '- files[0] "site.yaml" is not an absolute path',
        f'- files[1] "{tmp_path}/no.yaml" does not exist on the target',
        f'- files[2] "{tmp_path}/*.yml" does not exist on the target',
        "- files[3] is not a path",
        "- files[4] is not a path",
    ]


def test_the_file_is_private_written_once_and_takes_attributes(module, tmp_path):
    dest = tmp_path / "a b, 'é' $HOME" / "override.yaml"
    options = {"dest": dest, "layers": [{"a": {"b": 1, "c": 1}}, {"a": {"c": None}}]}
    assert module("override_file", options, check=True)["changed"]
    assert not dest.parent.exists()
    assert module("override_file", options)["changed"]
    assert (yaml.safe_load(dest.read_text()), dest.stat().st_mode & 0o777) == ({"a": {"b": 1, "c": None}}, 0o600)
    assert not module("override_file", options)["changed"]
    assert module("override_file", {**options, "mode": "0640"})["changed"]
    assert (dest.stat().st_mode & 0o777, set(dest.parent.iterdir())) == (0o640, {dest, dest.with_name(".gitignore")})


def test_a_folder_in_the_files_place_is_refused(module, tmp_path):
    assert "Is a directory" in module("override_file", {"dest": tmp_path, "layers": []}, fails=True)["msg"]


def test_an_unexpected_error_says_where_it_arose_and_quotes_no_value():
    result = result_of(lambda: merge([{"a": 1}, "hunter2"]))
    assert result["failed"]
    assert re.match(r"An unexpected \w+Error arose in merge.py, line \d+", result["msg"])
    assert "hunter2" not in result_of(lambda: int("hunter2"))["msg"]


def changes(dest, old, new):
    GeneratedFile(dest, old, []).write(dest)
    header, *lines = GeneratedFile(dest, new, []).diff()["prepared"].splitlines()
    assert header == f"{dest}:"
    return [line.strip() for line in lines]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([{"a": {"b": "old", "c": 1}}], [{"a": {"b": "new"}}, {"a": {"c": 1}}], ["changed: a.b"]),
        ([{"a": 1, "b": {"c": 1}}], [{"a": 1, "d": {"e": 1}}], ["removed: b", "added: d"]),
        ([{"a": [1, 2], "b": 1, "c": {}}], [{"a": [1], "b": True, "c": None}], [f"changed: {x}" for x in "abc"]),
        ([{"a": "1.10", "b": "no", "c": 1.5}], [{"a": "1.10", "b": "no", "c": 1.5}], ["No value changes."]),
        ([{"a+": [1], "b": 1}, {"a+": [2]}], [{"a+": [3], "b": 1}, {"a+": [2]}], ["changed: a"]),
        ([{"a": [1]}, {"a+": [2]}], [{"a+": [2]}, {"a": [1]}], ["changed: a"]),
        ([{"a": {"b": 1}}, {"a=": {"c": 1}}], [{"a=": {"c": 1}}, {"a": {"b": 1}}], ["added: a.b"]),
        ([{"a": {"b": 1}}], [{"a=": {"b": 1}}], ["changed: a"]),
        ([{"a": [1], "b": 1}, {"b": 2}], [{"a": [1], "b": 1}, {"a+": [2], "b": 2}], ["changed: a"]),
        ([{"a": [1]}, {"a-": [1], "a+": [1]}], [{"a": [1]}, {"a+": [1]}, {"a-": [1]}], ["changed: a"]),
        ([{"A": 4, "A+": 4.3}], [{"A": 4, "A+": 4.5}], ["changed: A+"]),
        ([{"a": 1, "b": 2**70}], [{"a": 2, "b": 2**70}], ["changed: a"]),
        ([], [{"a\n  removed: b": 1}], [r"added: a\n  removed: b"]),
    ],
)
def test_the_diff_names_the_keys_that_change_and_no_value(tmp_path, old, new, expected):
    assert changes(str(tmp_path / "override.yaml"), old, new) == expected


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("a: old-word\n", "changed"),
        ("---\n---\na: 2031-03-04\n", "changed"),
        ("a: [old-word\n", "added"),
        ("old-word", "added"),
    ],
)
def test_the_diff_shows_no_value_of_someone_elses_file(tmp_path, text, change):
    dest = str(write(tmp_path / "override.yaml", text))
    assert GeneratedFile(dest, [{"a": "new"}], []).diff() == {"prepared": f"{dest}:\n  {change}: a\n"}


def test_aliases_that_expand_past_the_limit_are_refused():
    values = ["x"] * 10
    for _ in range(9):
        values = [values] * 10
    with pytest.raises(Failure, match="override expands past the limit of 1,000,000 values"):
        Renderer(None, {}).render("override", {"a": values})


@pytest.mark.parametrize("pairing", PAIRINGS, indirect=True, ids=lambda each: f"core{each.core_version}")
def test_the_examples_run_and_a_task_shows_no_vault_value(playbook, vault, tmp_path):
    write(tmp_path / "values.d/10.yaml", "{}")
    write(tmp_path / "host_vars/localhost.yml", f"layer: {{a: {vault.inline('from-a-vault')}}}\nday: 2031-03-04")
    layers = ["{{ layer }}", {"day": "{{ day }}", "no": "{{ omit }}"}]
    tasks = [
        *yaml.safe_load(override_file.EXAMPLES + override_list.EXAMPLES),
        {"chartlayers.helm.override_file": {"dest": tmp_path / "other.yaml", "layers": layers}},
    ]
    run = playbook(tasks, vault.option, "-vvv", extra_vars={"app_data_path": tmp_path}, diff=True)
    written = yaml.safe_load((tmp_path / "override.yaml").read_text())
    assert written == {"replicas": 3, "image": {"repository": "nginx", "tag": "1.10"}}
    listed = run.result("Show the list")["app_helm_final_override_files"]
    assert listed == [f"{tmp_path}/values.d/10.yaml", f"{tmp_path}/override.yaml"]
    assert not run.result("override_list")["changed"]
    assert yaml.safe_load((tmp_path / "other.yaml").read_text()) == {"a": "from-a-vault", "day": "2031-03-04"}
    assert secret_keys_of((tmp_path / "other.yaml").read_text()) == [["a"]]
    assert "from-a-vault" not in run.output
