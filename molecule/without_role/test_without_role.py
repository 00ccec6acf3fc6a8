def test_each_key_comes_from_its_highest_layer(api):
    values = api.values()
    assert values["from"] == {"chart": "chart", "base": "base", "site": "site", "inventory": "site values"}
    assert (values["replicas"], values["motto"]) == (3, "from-the-vault")


def test_neither_a_preview_nor_an_overtaken_run_made_a_revision(api):
    assert api.history() == {"shop": ["superseded", "deployed"]}
