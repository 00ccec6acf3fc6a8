import hashlib
import os
from pathlib import Path

import pytest
import yaml

testinfra_hosts = ["ansible://production"]
HOSTS = ("staging", "production")


@pytest.mark.parametrize("name", HOSTS)
def test_each_host_was_upgraded_once_to_the_version_that_staging_tried(host, api_at, name):
    namespace = f"{os.environ['SCENARIO_NAMESPACE']}-{name}"
    assert api_at(namespace=namespace).history() == {"shop": ["superseded", "deployed"]}
    command = "helm get metadata shop --namespace %s --kubeconfig %s --output yaml"
    metadata = yaml.safe_load(host.check_output(command, namespace, os.environ["SCENARIO_KUBECONFIG"]))
    assert metadata["version"] == "1.1.0"


def test_both_locks_pin_the_second_archive_although_a_third_is_out(folder):
    published = Path(os.environ["SCENARIO_REPOSITORY_FOLDER"])
    assert "version: 1.2.0" in (published / "index.yaml").read_text()
    digest = hashlib.sha256((published / "shop-1.1.0.tgz").read_bytes()).hexdigest()
    pin = {"chart": f"{os.environ['SCENARIO_REPOSITORY']}/shop", "version": "1.1.0", "digest": f"sha256:{digest}"}
    for name in HOSTS:
        assert yaml.safe_load(Path(folder, "locks", f"{name}.yml").read_text())["applications"] == {
            "shop": {"shop": pin}
        }
