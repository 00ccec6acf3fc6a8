def test_the_crd_install_definition_keeps_its_names_columns_and_status(api):
    spec = api.get("crd", f"stores.{api.namespace}.example.com")["spec"]
    assert (spec["names"]["shortNames"], spec["names"]["categories"]) == (["st"], ["storage"])
    [version] = spec["versions"]
    assert version["additionalPrinterColumns"][0]["jsonPath"] == ".spec.size"
    assert version["subresources"] == {"status": {}}


def test_the_custom_resource_in_a_hook_loses_no_field(api):
    store = api.get(f"stores.{api.namespace}.example.com", "main")
    assert store["spec"] == {"size": 3, "storage": {"config": {"journal": 1024}}}


def test_the_old_deployment_and_role_are_installed(api):
    assert api.get("deployment", "operator")["spec"]["selector"] == {"matchLabels": {"app": "operator"}}
    assert api.get("role", "operator")["rules"][0]["resources"] == ["stores"]


def test_the_second_run_made_no_revision(api):
    assert api.history() == {"shop": ["deployed"]}
