"""The example that opens each page on a concept does what the page says."""

import json
import re
import shutil

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.nested import stack_entry
from tests.support.releases import DEPLOYMENT
from tools.layout import ROOT

pytestmark = pytest.mark.helm(4)


@pytest.fixture
def no_shop(cluster):
    cluster.kubectl("delete", "namespace", "shop", "--ignore-not-found", "--timeout=120s")


@pytest.fixture
def page(no_shop, pages):
    return lambda name, **keywords: pages(f"docs/{name}.md", example="shop", **keywords)


def option_examples(name):
    """The options in those examples of a page that are no whole file."""
    blocks = re.findall(
        r"(?<!\*\*\n\n)```yaml\S*\n(app_helm_options:.*?)```", (ROOT / f"docs/{name}.md").read_text(), re.DOTALL
    )
    return [yaml.safe_load(block)["app_helm_options"] for block in blocks]


def replicas(cluster, name="shop"):
    return cluster.get("deployment", name, "shop")["spec"]["replicas"]


def image(cluster):
    return cluster.get("deployment", "shop", "shop")["spec"]["template"]["spec"]["containers"][0]["image"]


def settings(cluster, name="shop"):
    return cluster.get("configmap", name, "shop")["data"]


def claim_template_size(cluster, name):
    (template,) = cluster.get("statefulset", name, "shop")["spec"]["volumeClaimTemplates"]
    return template["spec"]["resources"]["requests"]["storage"]


def test_a_host_overrides_its_group_and_a_hotfix_overrides_both(page, cluster):
    layers = page("layers")
    layers.run("An example")
    assert (replicas(cluster), image(cluster)) == (5, "nginx:1.28")
    layers.run()
    assert (replicas(cluster), image(cluster)) == (5, "nginx:1.29")


def test_the_four_modules_deploy_without_the_role(page, cluster):
    role = page("role")
    role.skip("An example")  # the test of plans runs the same command on the same inventory
    role.run()
    assert (replicas(cluster), settings(cluster)["LOG_LEVEL"]) == (2, "debug")


def test_each_release_of_a_stack_gets_its_own_section(page, cluster):
    output = page("stacks").run()
    assert (replicas(cluster, "web"), settings(cluster, "web")["DATABASE_HOST"]) == (3, "db")
    assert claim_template_size(cluster, "db") == "20Gi"
    assert "[WARNING]" not in output


@pytest.mark.parametrize("name", ["explaining-values", "override-files", "validation", "value-types"])
def test_an_explanation_or_a_refusal_prints_what_the_page_shows_and_changes_nothing(page, cluster, name):
    page(name).run()
    assert cluster.get("namespace", "shop") is None


def test_a_chart_comes_from_its_repository_in_the_named_version(page, cluster, chart_repository, make_chart):
    repository = chart_repository()
    files = {"templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'v{{ .Chart.Version }}'}}"}
    for version in ("6.9.2", "6.9.3"):
        repository.publish(make_chart(files, "podinfo", version=version))
    page("downloads", replace={"https://stefanprodan.github.io/podinfo": repository.url}).run()
    assert cluster.get("configmap", "v6.9.2", "podinfo")


def test_a_plan_changes_nothing_until_it_is_deployed(page, cluster):
    plans = page("plans")
    plans.run("chartlayers.helm.plan")
    assert image(cluster) == "nginx:1.27"
    assert {each.name for each in (plans.folder / "plans").iterdir()} == {"production.json", "production.md"}
    plans.run()
    assert image(cluster) == "nginx:1.28"


def test_a_vault_value_reaches_the_cluster_and_not_the_output(page, cluster):
    assert "correct-horse" not in page("secrets").run()
    assert cluster.get("secret", "shop", "shop")["data"] == {"DATABASE_PASSWORD": "Y29ycmVjdC1ob3JzZQ=="}


@pytest.mark.matrix_only(helm=4)
def test_a_manual_edit_is_repaired(page, cluster):
    page("changes-and-drift").run()
    assert replicas(cluster) == 1


def test_a_claim_is_deleted_only_once_that_is_allowed(page, cluster):
    deletion = page("deletion")
    deletion.run("# fails")
    assert "deletionTimestamp" not in cluster.get("pvc", "cache", "shop")["metadata"]
    deletion.run()
    cluster.kubectl("wait", "--for=delete", "pvc/cache", "--namespace", "shop")


def test_a_wait_that_runs_out_leaves_a_failed_revision(page, cluster):
    page("health").run()
    assert cluster.get("secret", "sh.helm.release.v1.shop.v1", "shop")["metadata"]["labels"]["status"] == "failed"


@pytest.mark.matrix_only(helm=4)
def test_the_next_run_finishes_a_failed_install_with_the_same_objects(page, cluster):
    recovery = page("recovery")
    recovery.run("# fails")
    uid = cluster.get("deployment", "shop", "shop")["metadata"]["uid"]
    recovery.run()
    assert cluster.get("deployment", "shop", "shop")["metadata"]["uid"] == uid


@pytest.mark.matrix_only(helm=4)
def test_the_status_shows_drift_and_leaves_it(page, cluster):
    page("status-and-rollback").run()
    assert replicas(cluster) == 4


@pytest.mark.matrix_only(helm=4)
@pytest.mark.parametrize("name", ["old-charts", "post-renderers", "profiles", "source-trees"])
def test_kubectl_shows_what_the_page_says(page, name):
    opened = page(name)
    assert "kubectl get" in opened.steps[-1].text
    assert opened.steps[-1].shown
    opened.run()


@pytest.mark.matrix_only(helm=4)
def test_one_run_creates_a_crd_and_its_resource(page, cluster):
    try:
        assert "coupon.shop.example.com/welcome" in page("crds").run()
    finally:
        cluster.kubectl("delete", "crd", "coupons.shop.example.com", "--ignore-not-found")


@pytest.mark.matrix_only(helm=4)
def test_each_subchart_becomes_a_release_with_its_values(page, cluster):
    page("umbrellas").run()
    assert cluster.get("deployment", "mall-shop", "mall")["spec"]["replicas"] == 2
    assert cluster.get("statefulset", "mall-db", "mall")


@pytest.mark.matrix_only(helm=4)
def test_a_new_size_grows_the_claim(page, cluster, namespace):
    volumes = page("volumes")
    volumes.run("app_name=db")
    # No controller makes or binds the claim here.
    (template,) = cluster.get("statefulset", "db", "db")["spec"]["volumeClaimTemplates"]
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data-db-0"}}
    claim["spec"] = {**template["spec"], "storageClassName": namespace}
    storage = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": namespace}}
    storage.update(provisioner="kubernetes.io/no-provisioner", allowVolumeExpansion=True)
    cluster.kubectl("create", "--namespace=db", "--filename=-", input=json.dumps(storage) + json.dumps(claim))
    bound = json.dumps({"status": {"phase": "Bound"}})
    cluster.kubectl("patch", "pvc/data-db-0", "--namespace=db", "--subresource=status", "--patch", bound)
    volumes.run()
    assert cluster.get("pvc", "data-db-0", "db")["spec"]["resources"]["requests"]["storage"] == "20Gi"


@pytest.mark.matrix_only(helm=4)
def test_the_admin_of_one_namespace_can_deploy(page, cluster):
    permissions = page("permissions-and-limits")
    shutil.copy(cluster.limited_kubeconfig("shop"), permissions.folder / "deployer.kubeconfig")
    permissions.env["KUBECONFIG"] = str(permissions.folder / "missing")
    permissions.run()
    assert replicas(cluster) == 1


def test_the_example_of_a_rollback_rolls_back(any_app):
    (options,) = option_examples("recovery")
    any_app(values={"version": "good"}, **options)
    missing = [{"kind": "ConfigMap", "name": "missing"}]
    any_app(values={"version": "bad"}, **{**options, "timeout": 1}, wait_for=missing, fails=True)
    assert any_app.seen() == {"version": "good"}


def test_the_example_of_ignored_drift_leaves_the_replicas(any_app):
    (options,) = option_examples("changes-and-drift")
    any_app.add(web=DEPLOYMENT)
    any_app(name="shop", **options)
    any_app.patch("deployment", "shop", {"spec": {"replicas": 4}})
    assert not any_app(name="shop", **options)["changed"]
    assert any_app.get("deployment", "shop")["spec"]["replicas"] == 4


@pytest.mark.parametrize("name", ["downloads", "explaining-values", "health", "role"])
def test_the_other_examples_of_options_are_accepted(name):
    examples = option_examples(name)
    assert examples
    for options in examples:
        assert options.keys() <= stack_entry({"name": "shop"}, options, name).keys()
