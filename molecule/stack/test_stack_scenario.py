import pytest


@pytest.fixture
def system(api, api_at):
    return api_at(namespace=f"{api.namespace}-system")


def test_each_release_is_deployed_once_in_its_namespace(api, system):
    assert api.history() == {"blue": ["deployed"], "green": ["deployed"]}
    assert system.history() == {"operator": ["deployed"]}


def test_a_section_reaches_its_release_alone_and_global_reaches_all(api, system):
    widgets = api.get(f"widgets.{api.namespace}.example.com")["items"]
    assert {each["metadata"]["name"]: each["spec"]["size"] for each in widgets} == {"blue": 5, "green": 1}
    assert system.values("operator") == {"global": {"group": f"{api.namespace}.example.com"}, "size": 1}


def test_the_users_came_after_the_operator(api, system):
    # etcd numbers all writes in one sequence.
    operator = int(system.get("configmap", "operator")["metadata"]["resourceVersion"])
    widgets = api.get(f"widgets.{api.namespace}.example.com")["items"]
    assert min(int(each["metadata"]["resourceVersion"]) for each in widgets) > operator
