"""The Molecule scenario that crosses an air gap. The node reaches the site's registry alone."""

import json
import subprocess

import pytest

from tests.support.scenarios import molecule, run_scenario, scenario_environment
from tools import busybox_image, provision
from tools.layout import ROOT


@pytest.mark.core(helm=4)
def test_stack_crosses_the_air_gap(
    helm, cluster, environment, pairing, tmp_path, namespace, registry, chart_repository
):
    repository, registries = chart_repository(), {"open": registry(), "private": registry(secure=True)}
    repository.publish(ROOT / "molecule/charts/pods")
    # Each run has images of its own, or the node would have them already.
    images = {
        name: busybox_image.push(each.address, f"{name}-{namespace}", each.crane_environment)
        for name, each in registries.items()
    }
    sources = {
        "repository": repository.url,
        "oci_chart": registries["open"].publish(ROOT / "molecule/charts/pods"),
        "images": images,
        "digests": {name: registries[name].crane("digest", image) for name, image in images.items()},
        "login": {"host": registries["private"].address, **registries["private"].access},
        "ports": [int(x.rpartition(":")[2]) for x in (repository.url, *(each.host for each in registries.values()))],
        "site": cluster.image.partition("/")[0],
    }
    settings = scenario_environment(environment, pairing, tmp_path, namespace)
    settings.update(
        SCENARIO_SOURCES=json.dumps(sources, default=str), PATH=f"{settings['PATH']}:{provision.crane().parent}"
    )
    subprocess.run(molecule("offline", "prepare"), cwd=ROOT, env=settings, stdin=subprocess.DEVNULL, check=True)
    for server in (repository, *registries.values()):
        server.stop()
    run_scenario(molecule("offline"), settings)
