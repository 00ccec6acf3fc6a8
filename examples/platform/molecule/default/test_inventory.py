"""Rules that every change to this inventory must keep. converge.yml has saved each environment's releases."""

import json
import os

import pytest

testinfra_hosts = ["local://"]


@pytest.fixture
def releases_of(host):
    def read(environment):
        saved = host.file(f"{os.environ['MOLECULE_EPHEMERAL_DIRECTORY']}/{environment}.json")
        return {release["name"]: release for release in json.loads(saved.content_string)}

    return read


def deployments(release):
    return [each for each in release["objects"] if each["kind"] == "Deployment"]


def test_production_survives_the_loss_of_a_pod(releases_of):
    for name in ("api", "web"):
        (deployment,) = deployments(releases_of("production")[name])
        assert deployment["spec"]["replicas"] >= 2


def test_production_runs_no_release_candidate(releases_of):
    for release in releases_of("production").values():
        assert "-rc" not in release["final_values"]["image"]["tag"]


@pytest.mark.parametrize("environment", ["dev", "staging", "production"])
def test_every_image_comes_from_our_registry(releases_of, environment):
    for release in releases_of(environment).values():
        for deployment in deployments(release):
            for container in deployment["spec"]["template"]["spec"]["containers"]:
                assert container["image"].startswith("registry.example.com/")
