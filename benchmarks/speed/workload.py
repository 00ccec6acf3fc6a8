"""Releases of `helm create` charts, with three override files each, in a namespace of their own."""

from __future__ import annotations

import json
import secrets
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from .repository import publish
from .rig import Rig

_SCAFFOLD = "scaffold"
_SHARED_LAYERS = {
    "common.yaml": {"replicaCount": 2, "image": {"tag": "1.27"}, "podLabels": {"tier": "web"}},
    "production.yaml": {"replicaCount": 3, "resources": {"limits": {"cpu": "500m", "memory": "256Mi"}}},
}


class Workload:
    def __init__(self, rig: Rig, size: int) -> None:
        self.rig = rig
        self.namespace = f"speed-{secrets.token_hex(4)}"
        self.names = [f"app{number:04}" for number in range(size)]
        self.folder = rig.folder / self.namespace
        self.rendered = self.folder / "rendered"
        self.folder.mkdir()
        self._edits = 0
        rig.plane.kubectl("create", "namespace", self.namespace)
        rig.helm("create", str(self.folder / _SCAFFOLD))
        for file, values in _SHARED_LAYERS.items():
            (self.folder / file).write_text(yaml.safe_dump(values))
        for name in self.names:
            self._write_chart(name)
            self._write_own_layer(name)

    def chart(self, name: str) -> Path:
        return self.folder / "charts" / name

    @cached_property
    def repository(self) -> str:
        """This is the URL of a repository that has the charts."""
        return publish([self.chart(name) for name in self.names], self.folder / "repository", self.rig)

    def layers(self, name: str) -> list[str]:
        return [str(self.folder / file) for file in (*_SHARED_LAYERS, f"{name}.yaml")]

    def change_one(self) -> None:
        self._edits += 1
        self._write_own_layer(self.names[0])

    def verify(self) -> None:
        """A contender's time counts only if the cluster got all three layers of every release."""
        self._verify(self.rig.plane.get("deployments", namespace=self.namespace)["items"], "The cluster")

    def verify_rendered(self) -> None:
        objects = (each for file in self.rendered.rglob("*.yaml") for each in yaml.safe_load_all(file.read_bytes()))
        self._verify([each for each in objects if each and each["kind"] == "Deployment"], "The folder")

    def _verify(self, deployments: list[dict[str, Any]], receiver: str) -> None:
        received = {
            item["metadata"]["name"]: (item["spec"]["replicas"], pod["labels"]["tier"], pod["annotations"]["edit"])
            for item in deployments
            for pod in [item["spec"]["template"]["metadata"]]
        }
        if received != {name: (3, "web", self._edit(name)) for name in self.names}:
            sys.exit(f"{receiver} did not receive the workload, but: {json.dumps(received)}")

    def revisions(self) -> int:
        """The sum of the releases' latest revisions."""
        query = ["secrets", "--selector=owner=helm,status=deployed", "--output=jsonpath={..metadata.labels.version}"]
        return sum(map(int, self.rig.plane.kubectl("get", *query, "--namespace", self.namespace).split()))

    def _edit(self, name: str) -> str:
        return f"{name}-{self._edits if name == self.names[0] else 0}"

    def _write_own_layer(self, name: str) -> None:
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump({"podAnnotations": {"edit": self._edit(name)}}))

    def _write_chart(self, name: str) -> None:
        for source in filter(Path.is_file, (self.folder / _SCAFFOLD).rglob("*")):
            copy = self.chart(name) / source.relative_to(self.folder / _SCAFFOLD)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(source.read_text().replace(_SCAFFOLD, name))
