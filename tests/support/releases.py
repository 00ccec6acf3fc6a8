"""One release under test: its chart, the module that deploys it, and what reached the cluster."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

SETTINGS = """apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {values: {{ toJson .Values | quote }}}
"""

DEPLOYMENT = """apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: {{ .Values.image | default "web:1" }}
          resources: {limits: {cpu: 1000m, memory: 1024Mi}}
          env:
            - {name: EMPTY, value: ""}
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
"""

VOLUMES = """{{- range .Values.volumes }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ . }}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
"""

SECRET = """apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {word: {{ .Values.password | default "first-word" | quote }}}
"""

# No Job ever completes in the tests' cluster, so Helm stays in the hook that `hold` names.
HOLD = """{{- if .Values.hold }}
apiVersion: batch/v1
kind: Job
metadata:
  name: hold
  annotations: {helm.sh/hook: {{ quote .Values.hold }}, helm.sh/hook-delete-policy: hook-succeeded}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hold, image: hold}]}}}
{{- end }}
"""


# This hook's namespace never comes, so the step that `refuse` names fails at once. No dry run can be sure of that.
REFUSED = """{{- if .Values.refuse }}
apiVersion: v1
kind: Service
metadata: {name: refused, namespace: nowhere, annotations: {helm.sh/hook: {{ quote .Values.refuse }}}}
spec: {ports: [{port: 80}]}
{{- end }}
"""

OWN_NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: {{ .Release.Namespace }}}\n"


def when(condition, text):
    return f"{{{{ if {condition} }}}}\n{text}{{{{ end }}}}\n"


def deleted(result):
    return sorted(f"{each['kind']} {each['name']}" for each in result["deletes"])


def warnings(result):
    return "\n".join(result.get("warnings", ()))


def hook(event):
    """A ConfigMap named after the event, which shows that its hooks ran."""
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {event}, annotations: {{helm.sh/hook: {event}}}}}\n"


def crd(group, versions=("v1",), annotations="{}", kind="Widget"):
    """The last version is the stored one."""
    schema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
    entries = (f"{{name: {v}, served: true, storage: {v == versions[-1]}, schema: {schema}}}" for v in versions)
    return f"""apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {kind.lower()}s.{group}
  annotations: {annotations}
spec:
  group: {group}
  scope: Namespaced
  names: {{kind: {kind}, plural: {kind.lower()}s}}
  versions: [{", ".join(entries)}]
"""


def widget(group, name="one", version="v1", annotations="{}"):
    metadata = f"{{name: {name}, annotations: {annotations}}}"
    return f"apiVersion: {group}/{version}\nkind: Widget\nmetadata: {metadata}\nspec: {{size: 1}}\n"


def eventually(probe, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return found


def descendants(pid):
    """The command line of each process below `pid`, by its id."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in _read(children).split():
            found[int(child)] = _read(Path(f"/proc/{child}/cmdline")).split("\0")
            found.update(descendants(child))
    return found


def helm_under(pid):
    return next(child for child, argv in descendants(pid).items() if argv[0].endswith("/helm"))


def alive(pid):
    return bool(_read(Path(f"/proc/{pid}/cmdline")))


def kill(pid):
    os.kill(pid, signal.SIGKILL)


def _read(path):
    try:
        return path.read_text()
    except OSError:
        return ""


class App:
    def __init__(self, module, make_chart, cluster, namespace, helm):
        self.module, self.make_chart, self.cluster, self.namespace = module, make_chart, cluster, namespace
        self.real_helm, self.group = helm, f"{namespace}.example.com"
        self.chart = make_chart({"templates/settings.yaml": SETTINGS})

    def add(self, **templates):
        self.make_chart({f"templates/{name}.yaml": text for name, text in templates.items()})

    def options(self, **options):
        return {"name": "app", "namespace": self.namespace, "create_namespace": True, "chart": self.chart, **options}

    def __call__(self, check=False, diff=False, env=None, fails=False, **options):
        return self.module("helm_install", self.options(**options), check, diff, env, fails)

    def start(self, **options):
        return self.module.start("helm_install", self.options(**options))

    def helm(self, *args, **keywords):
        # This server checks fields itself, so Helm would read its OpenAPI documents for nothing.
        quick = ["--disable-openapi-validation"] if args[0] in ("install", "upgrade") else []
        return self.real_helm.run(*args, *quick, "--namespace", self.namespace, **keywords)

    def kubectl(self, *args, **keywords):
        return self.cluster.kubectl(*args, "--namespace", self.namespace, **keywords)

    def patch(self, kind, name, patch, *options):
        self.kubectl("patch", kind, name, "--type=merge", "--patch", json.dumps(patch), *options)

    def get(self, kind, name=None):
        return self.cluster.get(kind, name, self.namespace)

    def uid(self, kind, name):
        """None for an object that is gone or is being deleted."""
        metadata = (self.get(kind, name) or {}).get("metadata", {})
        return None if "deletionTimestamp" in metadata else metadata.get("uid")

    def stack(self, *releases, check=False, fails=False, env=None, **options):
        defaults = {"chart": self.chart, "namespace": self.namespace, "create_namespace": True}
        arguments = {"releases": releases, **options, "defaults": {**defaults, **options.get("defaults", {})}}
        return self.module("helm_stack", arguments, check=check, fails=fails, env=env)

    def bind(self, *volumes):
        for name in volumes:
            self.patch("pvc", name, {"status": {"phase": "Bound"}}, "--subresource=status")

    def seen(self, name="app"):
        """The values that the chart saw."""
        return json.loads(self.get("configmap", name)["data"]["values"])

    def container(self):
        return self.get("deployment", "app")["spec"]["template"]["spec"]["containers"][0]

    def history(self, name="app"):
        """The status of each revision."""
        labels = (each["metadata"]["labels"] for each in self.get("secrets")["items"] if "release.v1" in each["type"])
        return [each["status"] for each in sorted(labels, key=lambda e: int(e["version"])) if each["name"] == name]

    def await_hold(self):
        eventually(lambda: self.get("job", "hold"))

    def finish_job(self, name="hold"):
        done = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
        times = dict.fromkeys(("startTime", "completionTime"), "2030-01-01T00:00:00Z")
        self.patch("job", name, {"status": {"succeeded": 1, "conditions": done, **times}}, "--subresource=status")


@pytest.fixture
def app(helm, module, make_chart, cluster, namespace):
    """On each Helm. `app(**options)` runs helm_install."""
    return App(module, make_chart, cluster, namespace, helm)


@pytest.fixture
def any_app(any_helm, module, make_chart, cluster, namespace):
    return App(module, make_chart, cluster, namespace, any_helm)
