"""docs/tutorial.md works as it is written.

Tests reach no other machine, so a stand-in for podinfo is served on loopback. The page's output is the real chart's.
"""

from pathlib import Path

import pytest

pytestmark = pytest.mark.helm(4)

SECRET = "correct-horse-battery-staple"
# The playbook explain prints the line of each default, so these stand on the lines that they have in podinfo.
DEFAULTS = {3: "replicaCount: 1", 4: "logLevel: info", 18: "ui:", 19: '  message: ""', 66: "extraEnvs: []"}
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: podinfo}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: podinfo}}
  template:
    metadata: {labels: {app: podinfo}}
    spec:
      containers:
        - name: podinfo
          image: stand-in
          args: [{{ .Values.logLevel }}, {{ .Values.ui.message }}]
          env: {{ toJson .Values.extraEnvs }}
"""
SERVICE_AND_TESTS = """\
apiVersion: v1
kind: Service
metadata: {name: podinfo}
spec: {ports: [{port: 80}]}
{{- range until 3 }}
---
apiVersion: v1
kind: Pod
metadata:
  name: test-{{ randAlpha 8 | lower }}
  annotations: {helm.sh/hook: test}
spec: {containers: [{name: test, image: stand-in}]}
{{- end }}
"""


@pytest.fixture
def tutorial(pages, environment, closed_port, make_chart, chart_repository, git_url):
    # The reader has only the collection that the page installs, and Galaxy must not be asked.
    del environment["ANSIBLE_COLLECTIONS_PATH"]
    environment["ANSIBLE_GALAXY_SERVER"] = f"http://127.0.0.1:{closed_port}"
    values = "".join(f"{DEFAULTS.get(line, '')}\n" for line in range(1, max(DEFAULTS) + 1))
    files = {
        "values.yaml": values,
        "templates/deployment.yaml": DEPLOYMENT,
        "templates/service.yaml": SERVICE_AND_TESTS,
    }
    repository = chart_repository()
    repository.publish(make_chart(files, name="podinfo", version="6.14.1", appVersion="6.14.1"))
    urls = {"https://stefanprodan.github.io/podinfo": repository.url, "git+file:///home/you/chartlayers-helm": git_url}
    return pages("docs/tutorial.md", replace=urls)


def test_tutorial_leads_from_installation_to_two_environments_with_a_secret(tutorial, cluster):
    def deployed(host):
        deployment = cluster.get("deployment", "podinfo", f"podinfo-{host}")
        if deployment is None:
            return None
        container = deployment["spec"]["template"]["spec"]["containers"][0]
        return deployment["spec"]["replicas"], *container["args"], [each["value"] for each in container.get("env", [])]

    tutorial.run("3. Deploy a chart")
    assert deployed("staging") == (1, "debug", "Hello from staging", [])

    output = tutorial.run("6. Preview")
    assert deployed("staging") == (1, "debug", "Hello from staging", [])
    assert cluster.get("namespace", "podinfo-production") is None

    output += tutorial.run("8. Ask who set a value")
    assert deployed("staging") == (1, "debug", "Hello from staging", [SECRET])
    assert deployed("production") == (3, "warn", "Hello from production", [SECRET])
    assert SECRET not in output
    readable = [path for path in tutorial.folder.rglob("*") if path.is_file() and SECRET in path.read_text()]
    assert {path.relative_to(tutorial.folder).parents[-2] for path in readable} == {Path(".work")}
    assert {path.stat().st_mode & 0o777 for path in readable} == {0o600}

    tutorial.run()
    assert (deployed("staging"), deployed("production")) == (None, None)
