"""Gives a workload a long history, by copying one real release record in place of thousands of upgrades."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Callable, Iterable
from typing import Any

from .workload import Workload


def deploy_with_history(workload: Workload, revisions: int, deploy: Callable[[], object]) -> None:
    """The latest revision is real: `deploy` makes it. The older ones come after it, as they slow Helm down."""
    first, namespace = workload.names[0], f"--namespace={workload.namespace}"
    workload.rig.helm("install", first, str(workload.chart(first)), namespace)
    secret = workload.rig.plane.get("secret", f"sh.helm.release.v1.{first}.v1", workload.namespace)
    record = gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))).decode()
    workload.rig.helm("uninstall", first, namespace)

    def store(numbers: Iterable[int], status: str) -> None:
        items = [_secret(record.replace(first, name), number, status) for number in numbers for name in workload.names]
        listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        workload.rig.plane.kubectl("create", "--validate=false", "--filename=-", namespace, input=listing)

    store([revisions - 1], "deployed")
    deploy()
    store(range(1, revisions - 1), "superseded")


def _secret(record: str, number: int, status: str) -> dict[str, Any]:
    release = json.loads(record)
    release["version"], release["info"]["status"] = number, status
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "helm.sh/release.v1",
        "metadata": {
            "name": f"sh.helm.release.v1.{release['name']}.v{number}",
            "labels": {"owner": "helm", "name": release["name"], "status": status, "version": str(number)},
        },
        "stringData": {"release": base64.b64encode(gzip.compress(json.dumps(release).encode())).decode()},
    }
