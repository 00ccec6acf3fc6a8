import json


def test_the_parent_and_each_enabled_subchart_have_a_release(api):
    assert api.history() == {name: ["deployed"] for name in ("shop", "shop-web", "shop-cache-store")}


def test_each_subchart_sees_its_section_and_the_globals(api):
    shared = {"global": {"domain": "shop.example.com"}}
    assert api.values("web") == {"size": "small", **shared}
    assert api.values("cache-store") == {"size": "large", **shared}
    assert api.get("configmap", "parent")["data"] == {"domain": "shop.example.com"}


def test_there_was_no_network(host):
    links = json.loads(host.check_output("PATH=$PATH:/usr/sbin:/sbin ip -json link show up"))
    assert [link["ifname"] for link in links if link] == ["lo"]
