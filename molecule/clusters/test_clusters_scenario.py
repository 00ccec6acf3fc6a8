import pytest

REPLICAS = {"canary": 1, "east": 3, "west": 2}


@pytest.fixture
def apis(api_at, folder):
    return {name: api_at(f"{folder}/kubeconfigs/{name}") for name in REPLICAS}


def test_each_cluster_has_the_shared_layer_and_its_own_and_not_the_failed_change(apis):
    for name, api in apis.items():
        spec = api.get("deployment", "shop")["spec"]
        [container] = spec["template"]["spec"]["containers"]
        assert (spec["replicas"], container["image"]) == (REPLICAS[name], "nginx:1.27")
        assert container["env"] == [{"name": "REGION", "value": name}]


def test_the_failed_canary_stopped_the_rest(apis):
    assert [api.history() for api in apis.values()] == [{"shop": ["deployed"]}] * 3


def test_the_hosts_share_no_file(host, folder):
    for name in REPLICAS:
        assert host.file(f"{folder}/hosts/{name}/override.yaml").contains(f"region: {name}")
        assert host.file(f"{folder}/hosts/{name}/helm_charts/shop/Chart.yaml").exists
    assert not host.file(f"{folder}/override.yaml").exists
