import re

import pytest


def running_pods(api, name):
    pods = api.get("pods", f"--selector=app={name}")["items"]
    return [each for each in pods if "deletionTimestamp" not in each["metadata"]]


def test_each_release_went_forward_and_back(api):
    upgraded = ["superseded", "superseded", "deployed"]
    assert api.history() == {"db": upgraded, "api": upgraded, "web": ["superseded", "failed", "deployed"]}


@pytest.mark.parametrize("name", ["db", "api", "web"])
def test_release_runs_one_ready_pod_of_the_first_version(api, name):
    (pod,) = running_pods(api, name)
    assert pod["spec"]["containers"][0]["command"][-1].startswith("echo 1 >> /data/starts")
    assert [each["ready"] for each in pod["status"]["containerStatuses"]] == [True]


@pytest.mark.parametrize(("name", "starts"), [("db", "1 2 1"), ("api", "1 2 1"), ("web", "1( 2)+")])
def test_volume_holds_what_each_version_wrote(api, name, starts):
    """The first pod of web was never replaced, since its successor never became ready."""
    (pod,) = running_pods(api, name)
    assert re.fullmatch(starts, api.last_line(pod["metadata"]["name"]))
