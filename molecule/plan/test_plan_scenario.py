import os

import pytest

REFUSALS = {
    "value": "the values changed",
    "chart": "the chart changed",
    "cluster": "made for another cluster",
    "release": "planned from revision 1 (deployed), and someone has since left revision 2 (deployed)",
}


@pytest.mark.parametrize("moved", REFUSALS)
def test_each_refusal_says_what_moved(host, folder, moved):
    assert REFUSALS[moved] in host.file(f"{folder}/{moved}.txt").content_string


def test_only_the_first_plan_and_the_upgrade_by_hand_reached_a_cluster(api, api_at):
    assert (api.history(), api.values()["replicas"]) == ({"shop": ["superseded", "deployed"]}, 7)
    assert api_at(os.environ["SCENARIO_OTHER_KUBECONFIG"]).get("namespace", api.namespace) is None


def test_the_page_shows_the_change_and_its_variable(host, folder):
    assert "-  replicas: 2\n+  replicas: 3  # override\n" in host.file(f"{folder}/plans/target.md").content_string
