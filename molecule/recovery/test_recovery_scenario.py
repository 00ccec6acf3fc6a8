import pytest
import yaml


@pytest.fixture
def notes(host, folder):
    return yaml.safe_load(host.file(f"{folder}/notes.yaml").content_string)


def test_the_run_after_the_kill_deployed_the_changed_value(api):
    assert api.history()["shop"][-1] == "deployed"
    assert (api.values()["replicas"], api.values()["hold"]) == (3, False)


def test_the_volume_survived(api, notes):
    assert api.get("pvc", "shop")["metadata"]["uid"] == notes["volume"]


def test_drift_was_reported_with_its_field_and_changed_nothing(notes):
    assert not notes["report"]["changed"]
    assert [(each["kind"], each["fields"]) for each in notes["report"]["drift"]] == [("Deployment", ["spec.replicas"])]


def test_the_repair_restored_the_deployment(api):
    assert api.get("deployment", "shop")["spec"]["replicas"] == 3
