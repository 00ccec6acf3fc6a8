"""A user can look up each playbook, each module and each variable that they read."""

import re

import yaml

from tools.layout import ROOT


def texts(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_each_variable_that_is_read_is_in_the_argument_specs():
    specs = yaml.safe_load(texts("roles/application/meta/argument_specs.yml"))["argument_specs"]
    documented = {name for entry_point in specs.values() for name in entry_point["options"]}
    tasks = texts("playbooks/*.yml", "roles/*/tasks/*.yml", "roles/*/defaults/*.yml", "roles/*/vars/*.yml")
    results = {*re.findall(r"register: (\w+)", tasks), "app_helm_final_override_files"}
    in_tasks = set(re.findall(r"\bapp_\w+", tasks)) - results
    code = texts("plugins/action/*.py", "plugins/lookup/*.py", "plugins/plugin_utils/**/*.py")
    in_code = set(re.findall(r'(?:variables\.\w+|\btext)\("((?:app_|helm_|override)\w*)"', code))
    assert {"app_name", "app_hosts"} <= in_tasks
    assert {"app_render_dir", "helm_bin_dir"} <= in_code
    assert (in_tasks | in_code) - documented == set()


def test_the_overview_has_a_row_for_each_playbook_and_module():
    first_cells = "".join(re.findall(r"^\|([^|]+)\|", texts("docs/playbooks.md"), re.MULTILINE))
    public = [*ROOT.glob("playbooks/[a-z]*.yml"), *ROOT.glob("plugins/modules/[a-z]*.py")]
    assert set(re.findall(r"`(\w+)`", first_cells)) == {path.stem for path in public}
