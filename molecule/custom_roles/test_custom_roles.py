import yaml


def test_the_files_of_the_pre_install_and_override_roles_reach_the_chart(api):
    assert api.values()["from"] == {"chart": "chart", "base": "base", "site": "base", "inventory": "custom on Linux"}


def test_the_post_install_role_sees_the_result_and_the_list(host, folder):
    noted = yaml.safe_load(host.file(f"{folder}/after.yaml").content_string)
    assert noted == {"status": "deployed", "files": [f"{folder}/before.yaml", f"{folder}/override.yaml"]}
