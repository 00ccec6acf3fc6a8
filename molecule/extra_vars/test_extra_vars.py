def test_the_generated_file_stays_last_when_the_list_comes_from_extra_vars(api):
    assert api.values()["from"] == {"chart": "chart", "base": "chart", "site": "site", "inventory": "extra-vars"}


def test_extra_vars_add_to_the_inventorys_layers(api):
    assert api.get("deployment", "shop")["spec"]["replicas"] == 2
