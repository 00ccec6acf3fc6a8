"""What the rules must say of the objects that tests/live/test_real_statuses.py has the real node produce."""

import math

from ansible_collections.chartlayers.helm.plugins.module_utils._health.pods import trouble_of
from ansible_collections.chartlayers.helm.plugins.module_utils._health.rules import health_of
from tools.layout import ROOT

FILE = ROOT / "tests" / "cases" / "statuses.json"
EXPECTED = {
    "Deployment ready": "ready",
    "Deployment pending": "progressing: 0 of 1 ready",
    "Deployment late": "failed: 0 of 1 ready, past its progress deadline",
    "Deployment paused": "ready",
    "Deployment none": "ready",
    "Deployment refused": "progressing: 0 of 1 ready; its pods cannot be created",
    "StatefulSet ready": "ready",
    "StatefulSet pending": "progressing: 0 of 1 ready",
    "DaemonSet nowhere": "ready",
    "DaemonSet invalid": "progressing: 0 of 1 ready",
    "Job done": "ready",
    "Job failed": "failed: it has failed (BackoffLimitExceeded)",
    "Job running": "progressing: it has not finished",
    "PersistentVolumeClaim bound": "ready",
    "PersistentVolumeClaim pending": "progressing: it is not bound to a volume",
    "Service plain": "ready",
    "Service balanced": "progressing: its load balancer has no address",
    "Pod ready": "ready",
    "Pod unschedulable": "progressing: 0 of 1 ready: cannot be scheduled",
    "Pod invalid": "progressing: 0 of 1 ready: has an invalid image name",
    "Pod no-image": "progressing: 0 of 1 ready: cannot pull its image",
    "Pod no-secret": "progressing: 0 of 1 ready: lacks a Secret, a ConfigMap or a setting",
    "Pod crashing": "progressing: 0 of 1 ready: has crashed twice",
    "Pod init": "progressing: 0 of 1 ready: has crashed twice",
    "Pod unready": "progressing: 0 of 1 ready: is running, but not ready",
    "Pod failed": "failed: it has failed: has crashed",
    "Pod succeeded": "ready",
}


def judged(item):
    health, trouble = health_of(item), trouble_of(item, math.inf) if item["kind"] == "Pod" else None
    return ": ".join(filter(None, (health.state, health.reason, trouble and trouble.text)))
