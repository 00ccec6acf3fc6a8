"""One namespace, in which a pair is set up. It stands in for the user and for the controllers."""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tests.histories.api import Api

from .catalogue import TEMPLATES, Object
from .draw import Edit, Manifest, Pair, Revision, build, object_name, with_fields

RELEASE = "app"
_PAUSE = 0.5  # seconds; each look at the cluster costs CPU time
_BY_HAND = "?fieldManager=kubectl-edit"
_NOWHERE = {"namespace": "nowhere", "annotations": {"helm.sh/hook": "post-install,post-upgrade"}}
_BROKEN: dict[str, tuple[str, Object]] = {
    "midway": ("service", {"spec.ports": [{"port": 0}]}),
    "at the end": ("widget", {"spec.size": "large"}),
    "in a hook": ("settings", {"metadata": _NOWHERE}),
}
_TIMES = dict.fromkeys(("startTime", "completionTime"), "2030-01-01T00:00:00Z")
_COMPLETE = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]


class Side:
    def __init__(
        self, pair: Pair, name: str, port: int, api: Api, folder: Path, environment: Mapping[str, str]
    ) -> None:
        """The node ports `port` and the next are this side's alone."""
        self.namespace = f"{name}-{pair.seed}-side"
        self._pair, self._port, self._api, self._folder, self._environment = pair, port, api, folder, environment
        self._charts, self._acted_at = 0, 0.0
        self.setbacks: list[set[str]] = []  # the objects that Helm failed at, in each revision of the set-up

    def set_up(self) -> None:
        self._api.request("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        for step in self._pair.before:
            if isinstance(step, Revision):
                self.setbacks.append(set(re.findall(r"the-[a-z-]+", self.deploy(step.manifest, step.fails))))
            else:
                with suppress(RuntimeError):  # the server refuses the user too
                    self._edit(step)
            self._bind_claim()

    def tear_down(self) -> None:
        if self._pair.names & {"front", "back", "service", "hooked-service"}:
            self._api.request("DELETE", f"/api/v1/namespaces/{self.namespace}/services")

    def chart(self, manifest: Manifest, fails: str = "") -> Path:
        """Each chart has a version of its own, so that every deployment is a change."""
        objects = [build(name, fields) for name, fields in manifest.items()]
        if fails:
            objects.append(with_fields(build(*_BROKEN[fails]), {"metadata.name": "zz-broken"}))
        self._charts += 1
        folder = self._folder / f"{self.namespace}-{self._charts}"
        (folder / "templates").mkdir(parents=True)
        (folder / "Chart.yaml").write_text(f"apiVersion: v2\nname: app\nversion: {self._charts}.0.0\n")
        (folder / "templates" / "all.yaml").write_text("".join(f"---\n{self._text(each)}\n" for each in objects))
        return folder

    def deploy(self, manifest: Manifest, fails: str = "", force: bool = False) -> str:
        """Plain Helm deploys. Like the next, this returns its error, which is empty after a success."""
        # Downloading the server's OpenAPI document would be most of the cost of a command.
        chart = [str(self.chart(manifest, fails)), "--install", "--disable-openapi-validation"]
        return self._helm("upgrade", chart, force)

    def roll_back(self, force: bool) -> str:
        return self._helm("rollback", ["1"], force)

    def hand_over(self, manifest: Manifest) -> None:
        """Marks the existing objects as the release's, since Helm 3.14 has no --take-ownership."""
        owner = {"meta.helm.sh/release-name": RELEASE, "meta.helm.sh/release-namespace": self.namespace}
        marks = {"metadata": {"annotations": owner, "labels": {"app.kubernetes.io/managed-by": "Helm"}}}
        for name in manifest:
            if not name.startswith("hooked"):
                with suppress(RuntimeError):  # a policy may refuse the object as it is
                    self._api.request("PATCH", self._path(name) + _BY_HAND, marks)

    def act_as_controllers(self) -> None:
        """Completes the Job that is a hook, and lets a StatefulSet go that is being replaced."""
        if time.monotonic() < self._acted_at + _PAUSE:
            return
        self._acted_at = time.monotonic()
        database = self._api.request("GET", self._path("database")) if "database" in self._pair.names else None
        if database and "deletionTimestamp" in database["metadata"]:
            self._api.request("PATCH", self._path("database"), {"metadata": {"finalizers": None}})
        job = self._api.request("GET", self._path("hooked-job")) if "hooked-job" in self._pair.names else None
        if job and not job["status"]:
            status = {"succeeded": 1, "conditions": _COMPLETE, **_TIMES}
            self._api.request("PATCH", f"{self._path('hooked-job')}/status", {"status": status})

    def _helm(self, command: str, arguments: list[str], force: bool) -> str:
        if self._pair.helm == 3:
            flags = ["--force"] if force else []
        elif force or "client_side" in self._pair.options:
            flags = ["--server-side=false", *(["--force-replace"] if force else [])]
        else:
            flags = ["--force-conflicts"]  # as we do by default
        argv = ["helm", command, RELEASE, *arguments, *flags, f"--namespace={self.namespace}"]
        with subprocess.Popen(argv, env=self._environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as helm:
            while True:
                try:
                    errors = helm.communicate(timeout=0.1)[1].decode()
                    return (errors.strip() or "Helm failed") if helm.returncode else ""
                except subprocess.TimeoutExpired:
                    self.act_as_controllers()

    def _edit(self, edit: Edit) -> None:
        path = self._path(edit.name)
        live = self._api.request("GET", path)
        if live and edit.verb == "set":
            self._api.request("PUT", path + _BY_HAND, json.loads(self._text(with_fields(live, edit.fields))))
        elif live:
            self._api.request("DELETE", path, {"propagationPolicy": "Background"})
            self._bind_claim()
        if edit.verb == "create":
            item = json.loads(self._text(build(edit.name, edit.fields)))
            self._api.request("POST", path.rpartition("/")[0] + _BY_HAND, item)

    def _bind_claim(self) -> None:
        """Gives the claim a volume of its size, or lets it go if it is being deleted."""
        path, as_controller = self._path("claim"), "?fieldManager=kube-controller-manager"
        claim = self._api.request("GET", path) if "claim" in self._pair.names else None
        if not claim:
            return
        with suppress(RuntimeError):  # a LimitRange may refuse the claim as it is
            if "deletionTimestamp" in claim["metadata"]:
                self._api.request("PATCH", path, {"metadata": {"finalizers": None}})
                return
            self._api.request("PATCH", path + as_controller, {"spec": {"volumeName": "volume"}})
            status = {"phase": "Bound", "capacity": claim["spec"]["resources"]["requests"]}
            self._api.request("PATCH", f"{path}/status{as_controller}", {"status": status})

    def _path(self, name: str) -> str:
        template = TEMPLATES[name]
        base = f"/{'apis' if '/' in template.api_version else 'api'}/{template.api_version}"
        scope = "" if name == "class" else f"/namespaces/{self.namespace}"
        return f"{base}{scope}/{template.plural}/{object_name(name).replace('OWN', self.namespace)}"

    def _text(self, item: Object) -> str:
        own: dict[str, Any] = {"OWN": self.namespace, "PORT_A": self._port, "PORT_B": self._port + 1}
        text = json.dumps(item)
        for placeholder, value in own.items():
            text = text.replace(json.dumps(placeholder), json.dumps(value))
        return text
