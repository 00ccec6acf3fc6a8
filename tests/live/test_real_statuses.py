"""The rules of health hold for what real controllers write.

With RECORD_STATUSES=1 this test rewrites tests/cases/statuses.json, the table of the rules' unit tests.
"""

import json
import os

import pytest

from tests.support.releases import eventually
from tests.support.statuses import EXPECTED, FILE, judged

pytestmark = pytest.mark.helm(4)
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def objects(image):
    def pod(script="sleep inf", policy="Always", container=None, **spec):
        web = {"name": "web", "image": image, "command": ["sh", "-c", script], **(container or {})}
        return {"restartPolicy": policy, "terminationGracePeriodSeconds": 1, "containers": [web], **spec}

    def workload(name, spec, **more):
        template = {"metadata": {"labels": {"app": name}}, "spec": spec}
        return {"selector": {"matchLabels": {"app": name}}, "template": template, **more}

    nowhere, invalid = pod(nodeSelector={"size": "huge"}), pod(container={"image": "Not An Image"})
    for kind in ("Deployment", "StatefulSet"):
        yield "apps/v1", kind, "ready", workload(kind, pod())
        yield "apps/v1", kind, "pending", workload(f"{kind}-pending", nowhere)
    yield "apps/v1", "Deployment", "late", workload("late", nowhere, progressDeadlineSeconds=1)
    yield "apps/v1", "Deployment", "paused", workload("paused", nowhere, paused=True)
    yield "apps/v1", "Deployment", "none", workload("none", nowhere, replicas=0)
    yield "apps/v1", "Deployment", "refused", workload("refused", pod(priorityClassName="missing"))
    yield "apps/v1", "DaemonSet", "nowhere", workload("nowhere", nowhere)
    yield "apps/v1", "DaemonSet", "invalid", workload("invalid", invalid)
    for name, script in {"done": "true", "failed": "false", "running": "sleep inf"}.items():
        yield "batch/v1", "Job", name, {"backoffLimit": 0, "template": {"spec": pod(script, "Never")}}
    yield "v1", "PersistentVolumeClaim", "bound", CLAIM
    yield "v1", "PersistentVolumeClaim", "pending", {**CLAIM, "storageClassName": "missing"}
    yield "v1", "Service", "plain", {"ports": [{"port": 80}]}
    yield (
        "v1",
        "Service",
        "balanced",
        {"ports": [{"port": 80}], "type": "LoadBalancer", "loadBalancerClass": "no.such/one"},
    )
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "bound"}}]
    yield "v1", "Pod", "ready", pod(volumes=volumes)
    yield "v1", "Pod", "unschedulable", nowhere
    yield "v1", "Pod", "invalid", invalid
    yield "v1", "Pod", "no-image", pod(container={"image": f"{image}0"})
    yield "v1", "Pod", "no-secret", pod(container={"envFrom": [{"secretRef": {"name": "missing"}}]})
    yield "v1", "Pod", "crashing", pod("exit 3")
    yield "v1", "Pod", "init", pod(initContainers=[{"name": "prepare", "image": image, "command": ["false"]}])
    yield "v1", "Pod", "unready", pod(container={"readinessProbe": {"tcpSocket": {"port": 1}}})
    yield "v1", "Pod", "failed", pod("exit 3", "Never")
    yield "v1", "Pod", "succeeded", pod("true", "Never")


def test_each_object_comes_to_its_expected_health(any_pods, cluster, namespace):
    cluster.kubectl("create", "namespace", namespace)
    wanted = [{"apiVersion": v, "kind": k, "metadata": {"name": n}, "spec": s} for v, k, n, s in objects(cluster.image)]
    text, seen = "\n".join(map(json.dumps, wanted)), {}
    any_pods.kubectl("create", "--filename=-", input=text)

    def all_seen():
        for item in json.loads(any_pods.kubectl("get", "--filename=-", "--output=json", input=text))["items"]:
            name = f"{item['kind']} {item['metadata']['name']}"
            if item.get("status") and judged(item) == EXPECTED[name]:
                seen[name] = item
        return seen.keys() == EXPECTED.keys()

    try:
        eventually(all_seen, seconds=300)
    finally:
        assert sorted(seen) == sorted(EXPECTED)
    if os.environ.get("RECORD_STATUSES"):
        lines = (f"{json.dumps(name)}: {json.dumps(seen[name])}" for name in EXPECTED)
        FILE.write_text("{\n" + ",\n".join(lines).replace(cluster.image, "busybox:1") + "\n}\n")
