"""On a local connection a module starts from its installed files. Otherwise Ansible packs it."""

import ast
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tools.layout import ROOT

# Ansible fills the options into a Python string, and replaces some words in the file around it.
AWKWARD = ['"""', "\\", '\\"""', "'''", "a\nb", "é😀", "syslog.LOG_USER", "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"]


def writing(dest, values, **keywords):
    return {"chartlayers.helm.override_file": {"dest": dest, "layers": [values]}, **keywords}


def started(run):
    return re.findall(r"Using module file .*/chartlayers/helm/plugins/modules/(\w+)\.py", run.output)


def test_every_module_has_an_action_that_can_start_it():
    modules, actions = (
        {path.name for path in ROOT.glob(f"plugins/{kind}/[a-z]*.py")} for kind in ("modules", "action")
    )
    assert modules == actions


def test_no_function_imports_a_file_of_ours():
    """Functions run in threads. Python cannot import from a packed module's zip in two threads at once."""
    late = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "plugins" / "module_utils").rglob("*.py")
        for function in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.ImportFrom) and node.level
    ]
    assert late == []


@pytest.mark.matrix_only(helm=4)
def test_options_arrive_as_written_with_and_without_pipelining(helm, playbook, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('The playbook has a file with the name of a library.')")
    tasks = [
        writing(tmp_path / f"{pipelining}.yaml", {"texts": AWKWARD}, vars={"ansible_pipelining": pipelining})
        for pipelining in (True, False)
    ]
    tasks.append(writing(tmp_path / "preview.yaml", {"a": 1}, check_mode=True, diff=True))
    tasks.append({"chartlayers.helm.override_list": {"nonsense": 1}, "ignore_errors": True})
    run = playbook(tasks, "-vvv", extra_vars={"ansible_syslog_facility": "LOG_LOCAL3"})
    assert started(run) == ["_start_installed"] * 4
    for name in ("True.yaml", "False.yaml"):
        assert yaml.safe_load((tmp_path / name).read_text()) == {"texts": AWKWARD}
    assert run.result("override_file")["diff"][0]["prepared"].endswith("  added: a\n")
    assert not (tmp_path / "preview.yaml").exists()
    assert "(chartlayers.helm.override_list) module: nonsense" in run.result("override_list")["msg"]


@pytest.mark.helm(3)
def test_the_tasks_python_keeps_bytecode_only_in_a_private_cache(playbook, pairing, tmp_path):
    installed = tmp_path / "collections/ansible_collections/chartlayers/helm"
    for part in ("meta", "plugins"):
        shutil.copytree(ROOT / part, installed / part, ignore=shutil.ignore_patterns("__pycache__"))
    shared = tmp_path / "shared/chartlayers.helm"
    shared.mkdir(parents=True)
    shared.chmod(0o777)
    (tmp_path / "file").touch()
    environments = [{"XDG_CACHE_HOME": tmp_path / name} for name in ("own", "shared", "file")]
    environments.append({"XDG_CACHE_HOME": tmp_path / "unwanted", "PYTHONDONTWRITEBYTECODE": "1"})
    tasks = [{"chartlayers.helm.override_list": {}, "environment": each} for each in environments]
    playbook(tasks, env={"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections"})
    shutil.rmtree(installed / "plugins/action")  # Ansible itself keeps the bytecode of these
    bytecode = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.pyc")]
    assert {Path(*path.parts[:2]) for path in bytecode} == {Path("own/chartlayers.helm")}
    assert f"override_list.cpython-{pairing.python_version.replace('.', '')}.pyc" in {path.name for path in bytecode}


@pytest.mark.matrix_only(helm=3)
def test_a_module_builds_the_same_chart_installed_and_packed(helm, playbook, make_chart, tmp_path):
    source = make_chart({"values.yaml": "size: 1\n"}, name="charts/app").parent
    (source / "app/Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    build = {"chartlayers.helm.chart_build": {"src": source, "name": "app", "dest": tmp_path / "built"}}
    run = playbook([{**build, "name": "installed"}, {**build, "name": "packed", "async": 60, "poll": 1}], "-vvv")
    assert started(run) == ["_start_installed", "chart_build"]
    assert run.changed == ["installed"]
    assert run.result("packed")["path"] == run.result("installed")["path"] == str(tmp_path / "built/app")


@pytest.mark.parametrize("name", ["chart_upload", "override_list"])
def test_a_module_that_reads_no_values_is_packed_without_the_code_for_values(name):
    """Over SSH, all that a module imports is packed and compiled for every task."""
    packed, waiting = set(), [ROOT / "plugins" / "modules" / f"{name}.py"]
    while waiting:
        packed.add(path := waiting.pop())
        ours = [x for x in ast.parse(path.read_bytes()).body if isinstance(x, ast.ImportFrom) and x.level]
        waiting += [path.parents[x.level - 1] / f"{x.module.replace('.', '/')}.py" for x in ours]
    assert {path.parent.name for path in packed} <= {"modules", "_ansible", "_files", "_model", "_base"}
