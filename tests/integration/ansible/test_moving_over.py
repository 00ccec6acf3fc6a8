"""Tasks that were written for kubernetes.core or plain Helm."""

import json
import subprocess
from unittest.mock import ANY

import pytest

from ansible_collections.chartlayers.helm.plugins.modules.helm_install import OPTIONS
from tests.support.releases import DEPLOYMENT, crd, warnings, widget
from tests.support.sites import write
from tools import provision

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)

JOB = """apiVersion: batch/v1
kind: Job
metadata: {name: work}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}}
"""
THEIR_SPEC = """import json
from ansible_collections.kubernetes.core.plugins.modules.helm import argument_spec
print(json.dumps(argument_spec(), default=str))
"""


def test_every_option_of_kubernetes_core_is_accepted(pairing):
    command, env = [pairing.ansible_bin / "python", "-c", THEIR_SPEC], {"PYTHONPATH": provision.kubernetes_core()}
    theirs = json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)
    ours = {spelling: option for name, option in OPTIONS.items() for spelling in (name, *option.get("aliases", ()))}
    assert "reuse_values" in theirs
    for name, option in theirs.items():
        assert {name, *option.get("aliases", ())} <= ours.keys()
        assert set(option.get("choices", ())) <= set(ours[name].get("choices", ()))


def test_result_has_their_dictionary_and_helms_lines(any_app):
    any_app.make_chart({"templates/NOTES.txt": "Log in with {{ .Values.password }}."}, appVersion="7")
    result = any_app(values={"password": "correct-horse", "size": 1}, replace=True)
    (listed,) = json.loads(any_app.helm("list", "-o", "json").stdout)
    assert result["release_status"] == {**listed, "updated": ANY, "appversion": "7"}
    printed = any_app.helm("status", "app").stdout.replace("correct-horse", "********")
    assert "REVISION: 1" in result["stdout"]
    assert set(result["stdout"].splitlines()) <= set(printed.splitlines())
    assert any_app(values={"password": "correct-horse", "size": 1})["stdout"] == ""
    assert any_app(state="absent", purge=False)["stdout"] == 'release "app" uninstalled\n'
    assert 'no context "typo"' in any_app(context="typo", fails=True)["stderr"]


@pytest.mark.matrix_only(helm=3)
def test_post_renderer_on_a_chart_with_crds(app, tmp_path):
    app.make_chart({"crds/widgets.yaml": crd(app.group), "templates/one.yaml": widget(app.group)})
    program = write(tmp_path / "plugins" / "resize" / "run", '#!/bin/sh\nexec sed "s/size: 1/size: $1/"\n')
    program.chmod(0o700)
    plugin = {"apiVersion": "v1", "type": "postrenderer/v1", "name": "resize", "version": "1.0.0"}
    running = {"runtime": "subprocess", "runtimeConfig": {"platformCommand": [{"command": str(program)}]}}
    write(program.with_name("plugin.yaml"), json.dumps({**plugin, **running}))
    helm_4 = {"post_renderer": "resize", "env": {"HELM_PLUGINS": tmp_path / "plugins"}}
    options = helm_4 if app.real_helm.major > 3 else {"post_renderer": program}
    result = app(**options, extra_args=["--post-renderer-args", "7"], diff=True, diff_detail="full")
    assert app.get(f"widgets.{app.group}", "one")["spec"] == {"size": 7}
    assert "size: 7" in json.dumps(result["diff"])


@pytest.mark.parametrize(
    "asked", [{"extra_args": ["--server-side", "true", "--force-conflicts"]}, {"server_side": True}]
)
def test_release_moves_to_server_side_apply_over_a_conflict(any_app, asked):
    any_app.add(web=DEPLOYMENT)
    any_app(server_side="false")
    any_app.patch(
        "deployment", "app", {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "x"}]}}}}
    )
    assert "conflict" in any_app(server_side="true", force_conflicts=False, fails=True)["msg"]
    any_app(**asked, values={"image": "web:2"})
    assert any_app.container()["image"] == "web:2"
    assert json.loads(any_app.helm("status", "app", "-o", "json").stdout)["apply_method"] == "ssa"


def test_umbrella_that_is_too_large_for_helm_is_warned_of_before_the_work(any_app):
    any_app.make_chart(
        {f"charts/c{n}/Chart.yaml": f"{{apiVersion: v2, name: c{n}, version: 1.0.0}}" for n in range(300)}
    )
    assert "umbrella of 301 charts whole" in warnings(any_app())
    assert "umbrella" not in warnings(any_app())


def test_wait_for_jobs_holds_a_change_and_cleanup_on_fail_removes_what_it_added(any_app):
    any_app()
    any_app.add(job=JOB)
    result = any_app(wait=True, wait_for_jobs=True, cleanup_on_fail=True, timeout=2, fails=True)
    assert (result["status"], any_app.uid("job", "work")) == ("failed", None)
    assert "release_status" not in result, "a failed result is printed without -v"
