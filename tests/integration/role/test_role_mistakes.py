"""A variable that was meant for the role takes effect, or the run says that it does not."""

import pytest

from tests.support.sites import APPLICATION, failures

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(4)


@pytest.mark.matrix_only(helm=3)
def test_a_misspelt_variable_is_named_and_refused_if_it_chooses_the_place(helm, site):
    site.variables.update(app_helm_release_name="{{ inventory_hostname }}", app_kubeconfig=site.cluster.kubeconfig)
    refused = {
        "config": ({"app_kube_config": "/prod"}, "app_kubeconfig"),
        "path": ({"app_kubeconfig_path": "/prod"}, "app_kubeconfig"),
        "context": ({"app_kube_contxet": "prod"}, "app_kube_context"),
        "short": ({"app_context": "prod"}, "app_kube_context"),
        "namespace": ({"app_kubernetes_namespaces": "prod"}, "app_kubernetes_namespace"),
    }
    warned = {"app_helm_option": {"wait": True}, "override_20_prod": {"a": 1}}
    own = {"app_namespace": "other", "app_port": 1, "override_base": {"b": 1}, "override": "{{ override_base }}"}
    own.update(app_kube_config=site.cluster.kubeconfig.parent, app_kubeconfig=site.cluster.kubeconfig)
    own.update(note="{{ app_kube_config }}", app_context="/shop", app_kube_context=None, override_list={"changed": 0})

    run = site(hosts={**{host: each for host, (each, _) in refused.items()}, "warned": {**warned, **own}}, fails=True)

    messages = failures(run)
    assert messages.keys() == refused.keys()
    assert all(f"Rename it to {meant}." in messages[host] for host, (_, meant) in refused.items())
    assert site.seen() == {"warned": {"b": 1}}
    assert "app_helm_option is ignored. Did you mean app_helm_options?" in run.output
    assert "override_20_prod is ignored. Did you mean override__20_prod?" in run.output
    assert run.output.count("is ignored") == len(warned)


def test_a_dotted_name_on_the_command_line_is_refused(helm, site):
    quiet = {"ANSIBLE_DEPRECATION_WARNINGS": "False"}
    run = site.playbook(APPLICATION, "-e", "override.api.tag=x", inventory=site.inventory(), env=quiet, fails=True)
    assert """-e '{"override": {"api": {"tag": ...}}}'""" in failures(run)["target"]
    assert site.cluster.get("namespace", site.namespace) is None


@pytest.mark.matrix_only(helm=4)
def test_app_hosts_in_the_inventory_fails_and_beside_import_playbook_works(helm, site):
    inventory = {"prod": site.inventory()["infrastructure"]}
    inventory["prod"]["vars"]["app_hosts"] = "prod"
    run = site.playbook(APPLICATION, inventory=inventory, fails=True)
    assert "Give it as -e app_hosts=PATTERN" in failures(run)["target"]
    site.playbook([{"import_playbook": APPLICATION, "vars": {"app_hosts": "prod"}}], inventory=inventory)
    assert site.seen() == {"app": {}}
