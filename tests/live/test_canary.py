"""The Molecule scenario that needs pods."""

from tests.support.scenarios import molecule, run_scenario, scenario_environment


def test_a_crash_on_the_canary_stops_the_fleet(helm, cluster, environment, pairing, tmp_path, namespace):
    settings = scenario_environment(environment, pairing, tmp_path, namespace)
    run_scenario(molecule("canary"), {**settings, "SCENARIO_IMAGE": cluster.image})
