"""The example that opens each page on a concept does what the page says."""

import pytest

pytestmark = pytest.mark.helm(4)


@pytest.fixture
def no_shop(cluster):
    cluster.kubectl("delete", "namespace", "shop", "--ignore-not-found", "--timeout=120s")


@pytest.fixture
def page(no_shop, pages, pairing):
    def open_page(name, **keywords):
        opened = pages(f"docs/{name}.md", example="shop", **keywords)
        for step in opened.steps:
            if pairing.core_version == "2.16" and step.shown.startswith("[ERROR]"):  # it prints an error only as JSON
                step.shown = ""
        return opened

    return open_page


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


def test_the_role_and_its_four_modules_deploy_the_same_release(page, cluster):
    role = page("role")
    role.run("An example")
    assert replicas(cluster) == 1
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
