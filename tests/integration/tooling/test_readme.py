"""The README's commands do what it says."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.sites import write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)

CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: cache}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


def test_readme_takes_a_new_user_to_a_deployment_and_to_plans_that_guard_data(pages, cluster):
    page = pages("README.md")
    page.run("An inventory")
    deployed = cluster.get("deployment", "shop", "shop")["spec"]
    assert (deployed["replicas"], deployed["template"]["spec"]["containers"][0]["image"]) == (3, "nginx:1.27")

    page.run()
    assert cluster.get("deployment", "shop", "shop")["spec"] == deployed
    assert (page.folder / "plans/production.json").is_file()

    explained = page.shell("ansible-playbook -i inventory.yml chartlayers.helm.explain")
    assert re.search(r"replicaCount +5 +override__20_host", explained)
    status = page.shell("ansible-playbook -i inventory.yml chartlayers.helm.status")
    assert re.search(r"shop/shop +shop 0.1.0 .* deployed", status)

    claim = write(page.folder / "application/helm_charts/shop/templates/claim.yaml", CLAIM)
    page.shell("ansible-playbook -i inventory.yml chartlayers.helm.application")
    claim.unlink()
    plan = "ansible-playbook -i inventory.yml chartlayers.helm.plan"
    assert "delete PersistentVolumeClaim shop/cache" in page.shell(plan, fails=True)
    allowed = page.shell(f"{plan} -e app_allow_deletes=PersistentVolumeClaim/cache")
    assert "Loses data:\n  shop/shop: delete PersistentVolumeClaim shop/cache" in allowed


def test_readme_installs_the_collection_for_the_user(pairing, environment):
    (line,) = re.findall(r"^ansible-galaxy .*", (ROOT / "README.md").read_text(), re.MULTILINE)
    command = shlex.split(line)
    plain = {name: value for name, value in environment.items() if not name.startswith("ANSIBLE_")}
    subprocess.run([pairing.ansible_bin / command[0], *command[1:]], cwd=ROOT, env=plain, input=b"", check=True)
    assert Path(plain["HOME"], ".ansible/collections/ansible_collections/chartlayers/helm/roles").is_dir()
