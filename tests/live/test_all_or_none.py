"""The Molecule scenario in which a stack with real pods takes itself back."""

from tests.support.scenarios import molecule, run_scenario, scenario_environment


def test_a_crash_of_the_third_release_returns_all_three(helm, cluster, environment, pairing, tmp_path, namespace):
    settings = scenario_environment(environment, pairing, tmp_path, namespace)
    try:
        run_scenario(molecule("all_or_none"), {**settings, "SCENARIO_IMAGE": cluster.image})
    finally:
        volumes = (f"{namespace}-{name}" for name in ("db", "api", "web"))
        cluster.kubectl("delete", "persistentvolume", *volumes, "--ignore-not-found", "--wait=false")
