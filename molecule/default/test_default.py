def test_each_key_comes_from_its_highest_layer(api):
    assert api.values()["from"] == {"chart": "chart", "base": "base", "site": "site", "inventory": "host"}


def test_a_hosts_layer_keeps_the_groups_and_its_null_removes_a_default(api):
    spec = api.get("deployment", "shop")["spec"]
    assert spec["replicas"] == 2
    assert spec["template"]["spec"]["containers"][0]["resources"]["limits"] == {"memory": "1Gi"}


def test_the_second_run_made_no_revision(api):
    assert api.history() == {"shop": ["deployed"]}


def test_the_generated_file_is_private(host, folder):
    assert host.file(f"{folder}/override.yaml").mode == 0o600
