"""What needs the real ansible-playbook: progress, async, logs, and the end of the playbook."""

import os
import signal

import pytest

from tests.support.releases import HOLD, SECRET, alive, eventually, helm_under
from tools.layout import KUBERNETES


def task(module, arguments, **keywords):
    return [{"name": "Deploy", f"chartlayers.helm.{module}": arguments, **keywords}]


@pytest.fixture(params=["local", "ssh"])
def target(request, cluster, pairing):
    """The variables of a host, and the options that its modules need. Over SSH, with become."""
    if request.param == "local":
        return {"ansible_connection": "local"}, {}
    request.getfixturevalue("root")
    programs = {"binary_path": pairing.helm, "kubectl_path": KUBERNETES / "kubectl", "kubeconfig": cluster.kubeconfig}
    become = {"ansible_become": True, "ansible_become_method": "sudo"}
    return {**request.getfixturevalue("sshd").host_vars(), **become}, programs


@pytest.mark.matrix_only(helm=3)
def test_progress_is_live_and_ends_with_a_table(app, playbook, target):
    variables, programs = target
    releases = [app.options(name="a"), app.options(name="b", needs=["a"], wait_for=[{"kind": "Secret", "name": "go"}])]
    run = playbook.start(
        task("helm_stack", {"releases": releases, **programs}),
        inventory={"all": {"hosts": {"localhost": variables}}},
        env={"PYTHONUNBUFFERED": "1", "ANSIBLE_BECOME_ALLOW_SAME_USER": "1"},
    )
    early = []
    while not early or "b: install started" not in early[-1]:
        early.append(run.stdout.readline())
        assert early[-1], "".join(early)
    assert f"{app.namespace}/a: changed after" in "".join(early)
    app.kubectl("create", "secret", "generic", "go")
    assert "RELEASE  NAMESPACE      ACTION   REVISION" in playbook.finish(run).output


@pytest.mark.matrix_only(helm=4)
def test_async_returns_the_whole_result(app, playbook):
    result = playbook(task("helm_install", app.options(values={"a": 1}), poll=1, **{"async": 120})).result("Deploy")
    assert (result["action"], result["revision"], app.seen()) == ("install", 1, {"a": 1})


@pytest.mark.matrix_only(helm=3)
def test_values_stay_out_of_verbose_output_and_syslog(app, playbook, tmp_path):
    app.add(secret=SECRET, settings="")
    # Ansible falls back to this module when there is no journal.
    log = tmp_path / "syslog.log"
    (tmp_path / "syslog.py").write_text(
        f"LOG_INFO = LOG_USER = 0\ndef openlog(*_): pass\ndef syslog(_, text): open({str(log)!r}, 'a').write(text)\n"
    )
    env = {"environment": {"PYTHONPATH": f"{tmp_path}"}}
    tasks = task("helm_install", app.options(values={"password": "plain-word"}), **env)
    tasks += task("helm_install", app.options(values={"any": "plain-word"}, crds="x"), ignore_errors=True, **env)
    tasks += [{"ansible.builtin.ping": {"data": "control"}, **env}]
    assert "plain-word" not in playbook(tasks, "-vvv", diff=True).output
    assert "control" in log.read_text()
    assert "plain-word" not in log.read_text()


@pytest.mark.parametrize("end", [os.kill, os.killpg], ids=["process", "group"])
@pytest.mark.matrix_only(helm=3)
def test_helm_ends_with_a_killed_playbook_and_the_next_run_converges(app, playbook, end):
    app.add(hold=HOLD)
    run = playbook.start(task("helm_install", app.options(values={"hold": "post-install"})))
    app.await_hold()
    helm = helm_under(run.pid)
    end(run.pid, signal.SIGKILL)
    eventually(lambda: not alive(helm), seconds=30)
    assert (app(timeout=30)["action"], app.history()) == ("install", ["failed", "deployed"])
