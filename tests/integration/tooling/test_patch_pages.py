"""The pages on patches and manifests do what they say."""

import base64

import pytest

pytestmark = pytest.mark.helm(4)

NAMESPACE = "platform-staging"
PODS = """{{- $pod := "{restartPolicy: Never, imagePullSecrets: [{name: own}], containers: [{name: a, image: a}]}" }}
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {schedule: "@yearly", suspend: true, jobTemplate: {spec: {template: {spec: {{ $pod }}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: check, annotations: {helm.sh/hook: test}}
spec: {{ $pod }}
"""


def test_a_chart_is_patched_and_every_pod_gets_the_pull_secret(pages, cluster, any_helm):
    page = pages("docs/patches.md", example="platform")
    page.shell(f"cat > charts/db/templates/pods.yaml <<'END'\n{PODS}END")
    page.run()
    pod = cluster.get("deployment", "api", NAMESPACE)["spec"]["template"]["spec"]
    assert (pod["terminationGracePeriodSeconds"], pod["imagePullSecrets"]) == (120, [{"name": "registry-login"}])
    job = cluster.get("cronjob", "nightly", NAMESPACE)["spec"]["jobTemplate"]["spec"]
    assert job["template"]["spec"]["imagePullSecrets"] == [{"name": "registry-login"}, {"name": "own"}]
    assert "registry-login" in any_helm.run("get", "hooks", "db", "--namespace", NAMESPACE).stdout


def test_a_folder_of_manifests_is_deployed_with_its_template(pages, cluster):
    output = pages("docs/manifests.md", example="platform").run()
    password = cluster.get("secret", "monitoring-login", NAMESPACE)["data"]["password"]
    assert base64.b64decode(password).decode() == "example-staging-password"
    assert "example-staging-password" not in output
    assert cluster.get("serviceaccount", "pager", NAMESPACE) is None
