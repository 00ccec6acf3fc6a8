"""The playbook `status` shows what is missing, what cannot be read and what has failed its tests."""

import pytest

from tests.support.releases import REFUSED
from tests.support.umbrellas import chart, needs, write

pytest_plugins = ["tests.support.sites"]
pytestmark = pytest.mark.helm(3)


@pytest.mark.matrix_only(helm=3)
def test_status_shows_a_missing_subchart_a_forbidden_namespace_and_failed_tests(any_app, site, tmp_path):
    subcharts = [chart(name, show={"a": "1"}) for name in ("db", "web", "old")]
    dependencies = [needs("db"), needs("web"), needs("old", condition="old.enabled")]
    shop = {"name": "shop", "chart": write(tmp_path / "shop", chart("shop", *subcharts, dependencies=dependencies))}
    any_app(**shop, split=True)
    any_app(**shop, split=True, prune=True, values={"old": {"enabled": False}})
    any_app.helm("uninstall", "shop-db")
    any_app.add(refused=REFUSED)
    any_app(values={"refuse": "test"})
    any_app(values={"refuse": "test"}, test=True, fails=True)

    site.variables["app_kubeconfig"] = any_app.cluster.limited_kubeconfig(any_app.namespace)
    site.variables["app_releases"] = [{"name": "shop"}, {"name": "app"}, {"name": "far", "namespace": "default"}]
    run = site(plays="chartlayers.helm.status", fails=True)
    assert [(each["name"], each["status"], each["tests"]) for each in run.result("Read the releases")["releases"]] == [
        ("shop", "deployed", None),
        ("shop-db", "absent", None),
        ("shop-web", "deployed", None),
        ("app", "deployed", "failed"),
        ("far", "unknown", None),
    ]
    assert "target: namespace default cannot be read: " in run.output
    assert "target: the tests of app failed on revision 1" in run.output
    assert "The status of target could not be read" in run.output
