def test_the_listed_files_apply_and_the_inventorys_layers_do_not(api):
    assert api.values()["from"] == {"chart": "chart", "base": "base", "site": "site", "inventory": "site"}


def test_no_file_is_generated(host, folder):
    assert host.file(f"{folder}/helm_charts").is_directory
    assert not host.file(f"{folder}/override.yaml").exists
