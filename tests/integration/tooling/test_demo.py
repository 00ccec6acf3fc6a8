import json
import os
import subprocess
import sys

from tools.layout import ROOT

RECEIVED = """\
greeting: Hello from the inventory of localhost
logLevel: warning, from production.yaml
region: north, from base.yaml
theme: light, from the chart
"""


def demo(*options, **variables):
    # The user's own variables, because the first run needs their package index.
    env = {**os.environ, **variables}
    done = subprocess.run(
        [sys.executable, ROOT / "dev", "demo", *options],
        env=env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_demo_deploys_three_layers_and_leaves_the_current_context_alone(cluster):
    before = cluster.get("configmap", "hello", "chartlayers-demo")

    output = demo(KUBECONFIG=str(cluster.kubeconfig), K8S_AUTH_KUBECONFIG=str(cluster.kubeconfig))

    assert RECEIVED in output
    assert "changed=0" in output.partition("The same run again")[2]
    assert cluster.get("configmap", "hello", "chartlayers-demo") == before


def test_demo_deploys_to_the_context_that_the_user_names(cluster, closed_port, tmp_path):
    config = json.loads(cluster.kubeconfig.read_text())
    config["clusters"].append({"name": "other", "cluster": {"server": f"https://127.0.0.1:{closed_port}"}})
    config["contexts"].append({"name": "other", "context": {"cluster": "other", "user": "local"}})
    (tmp_path / "config").write_text(json.dumps({**config, "current-context": "other"}))

    demo("--kubeconfig", tmp_path / "config", "--context", "local", HOME=str(tmp_path))

    assert cluster.get("deployment", "hello", "chartlayers-demo")["spec"]["replicas"] == 2
