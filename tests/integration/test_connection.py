"""A run keeps to one cluster and identity, and survives the faults of a connection that Helm survives."""


def test_helm_and_the_module_outlast_throttling(any_app, proxy):
    slow_down = {"status": 429, "headers": {"Retry-After": "0"}}
    faults = [proxy.inject("GET", "/secrets", agent=agent, **slow_down) for agent in ("Helm", "^(?!Helm)")]
    assert any_app(wait=True)["status"] == "deployed"
    assert [fault.hits for fault in faults] == [1, 1]
