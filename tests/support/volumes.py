"""A StatefulSet whose volumes can grow. The tests with and without a node share this."""

import json

STATEFUL_SET = """apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
spec:
  {{- with .Values.replicas }}
  replicas: {{ . }}
  {{- end }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: {{ .Values.image | default "db:1" }}
          command: [sh, -c, "echo start >> /data/starts; cat /data/starts; sleep inf"]
          readinessProbe: {exec: {command: [sh, -c, "test -e /data/starts"]}, periodSeconds: 3, timeoutSeconds: 10}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: {{ .Release.Namespace }}
        resources: {requests: {storage: {{ .Values.size | default "1Gi" }}}}
"""


def apply(app, *objects):
    app.kubectl("apply", "--server-side", "--validate=false", "--filename=-", input="\n".join(map(json.dumps, objects)))


def add_storage_class(app, expands=True):
    """The class has the namespace's name. No driver serves it, so a claim's request grows but its volume does not."""
    kind = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": app.namespace}}
    apply(app, {**kind, "provisioner": "kubernetes.io/no-provisioner", "allowVolumeExpansion": expands})


def sizes(app):
    """Returns the size in the StatefulSet's template, then that of each claim."""
    claims = [*app.get("statefulset", "app")["spec"]["volumeClaimTemplates"], *app.get("pvc")["items"]]
    return [each["spec"]["resources"]["requests"]["storage"] for each in claims]


def owners(item):
    return [each["uid"] for each in item["metadata"].get("ownerReferences", ())]
