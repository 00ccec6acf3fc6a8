"""With `test`, a chart's tests are a gate."""

import pytest

FAILING = {"test": "echo status $((400 + 100)); exit 7", "replicas": 0}
PASSING = {"test": "true", "replicas": 0}


@pytest.mark.core(helm=4)
def test_a_failed_test_rolls_back_and_shows_the_log_of_its_deleted_pod(pods):
    assert pods(PASSING, test=True)["changed"]
    assert not pods(PASSING, test=True)["changed"]
    result = pods({**FAILING, "hook": {"policy": "hook-failed"}}, test=True, rollback_on_failure=True, fails=True)
    assert "The tests of revision 2 did not pass" in result["msg"]
    assert "  | status 500" in result["msg"]
    assert (pods.history(), pods.get("pod", "app-test")) == (["superseded", "failed", "deployed"], None)


def test_a_revision_is_not_ok_until_its_tests_have_passed(pods):
    """The policy leaves a failed pod behind, at which a second `helm test` would stop."""
    failing = {**FAILING, "hook": {"policy": "hook-succeeded"}}
    pods(failing)
    assert pods(failing, test=True, check=True)["action"] == "test"
    assert pods.get("pod", "app-test") is None
    for _ in range(2):
        assert "  | status 500" in pods(failing, test=True, rollback_on_failure=True, fails=True)["msg"]
    assert pods.history() == ["deployed"]

    pods(PASSING)
    assert [pods(PASSING, test=True)["action"] for _ in range(2)] == ["test", "none"]
    assert pods.history() == ["superseded", "deployed"]
