import os

import pytest


@pytest.fixture
def apis(api_at):
    return {name: api_at(namespace=f"{os.environ['SCENARIO_NAMESPACE']}-{name}") for name in ("canary", "east", "west")}


def test_the_canary_was_rolled_back_and_the_rest_were_never_touched(apis):
    histories = [api.history()["pods"] for api in apis.values()]
    assert histories == [["superseded", "failed", "deployed"], ["deployed"], ["deployed"]]


def test_every_host_runs_the_first_version(apis):
    for api in apis.values():
        deployment = api.get("deployment", "pods")
        assert deployment["spec"]["template"]["spec"]["containers"][0]["command"][-1] == "sleep inf"
        assert (deployment["status"]["replicas"], deployment["status"]["readyReplicas"]) == (1, 1)
