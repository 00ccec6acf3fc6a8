def test_the_uploaded_files_and_the_inventory_reach_the_chart(api):
    assert api.values()["from"] == {"chart": "chart", "base": "base", "site": "site", "inventory": "over ssh"}
    assert api.history() == {"shop": ["deployed"]}


def test_the_files_belong_to_the_become_user(host, folder):
    generated = host.file(f"{folder}/override.yaml")
    assert (generated.user, generated.mode) == ("nobody", 0o600)
    assert host.file(f"{folder}/helm_charts/shop/Chart.yaml").user == "nobody"
