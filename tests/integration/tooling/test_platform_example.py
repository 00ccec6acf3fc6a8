"""examples/platform deploys as its README says."""

import base64

import pytest

pytestmark = pytest.mark.helm(4)


def test_each_environment_gets_its_own_layers_and_its_own_secret(pages, cluster):
    output = pages("examples/platform/README.md", example="platform").run()

    expected = {"dev": (1, "1.5.0-rc.1"), "staging": (2, "1.4.0"), "production": (3, "1.4.0")}
    for host, (replicas, tag) in expected.items():
        api = cluster.get("deployment", "api", f"platform-{host}")["spec"]
        assert api["replicas"] == replicas
        assert api["template"]["spec"]["containers"][0]["image"] == f"registry.example.com/platform/api:{tag}"
        labels = cluster.get("namespace", f"platform-{host}")["metadata"]["labels"]
        assert labels["pod-security.kubernetes.io/enforce"] == "baseline"
        for release in ("db", "api"):
            password = cluster.get("secret", release, f"platform-{host}")["data"]["password"]
            assert base64.b64decode(password).decode() == f"example-{host}-password"
    pod = cluster.get("deployment", "api", "platform-production")["spec"]["template"]["spec"]
    assert [each["key"] for each in pod["tolerations"]] == ["platform", "production"]
    claim = cluster.get("pvc", "db-data", "platform-production")
    assert claim["spec"]["resources"]["requests"]["storage"] == "20Gi"
    assert cluster.get("service", "web", "platform-dev")["spec"]["type"] == "NodePort"
    assert cluster.get("service", "web", "platform-staging")["spec"]["type"] == "ClusterIP"
    assert cluster.get("limitrange", "defaults", "platform-dev")["spec"]["limits"][0]["default"] == {"memory": "512Mi"}
    assert "example-production-password" not in output
    assert "[WARNING]" not in output
