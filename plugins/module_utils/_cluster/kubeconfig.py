"""Settles on one kubeconfig and context, so that Helm and kubectl cannot reach different clusters."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from .._errors import Failure
from .._system.process import find_program
from .._system.workbench import Workbench

# Helm's variables for the connection, which kubectl does not read, and the kubeconfig field that each replaces.
_HELM_VARIABLES = {
    "HELM_KUBEAPISERVER": "server",
    "HELM_KUBECAFILE": "certificate-authority",
    "HELM_KUBEINSECURE_SKIP_TLS_VERIFY": "insecure-skip-tls-verify",
    "HELM_KUBETLS_SERVER_NAME": "tls-server-name",
    "HELM_KUBETOKEN": "token",
    "HELM_KUBEASUSER": "as",
    "HELM_KUBEASGROUPS": "as-groups",
}


class Kubeconfig:
    def __init__(self, options: Mapping[str, Any], bench: Workbench) -> None:
        self._bench = bench
        self.kubectl = find_program("kubectl", options["kubectl_path"], "kubectl_path", beside=bench.helm.path)
        environment = bench.runner.environment
        if environment.get("HELM_DRIVER", "secret") not in ("secret", "secrets", ""):
            raise Failure("HELM_DRIVER is set, but only releases that Helm stores in Secrets are supported. Unset it.")
        self._path = self._file(options["kubeconfig"])
        self._context = options["context"] or environment.get("HELM_KUBECONTEXT")
        fields = {field: environment.pop(name, None) for name, field in _HELM_VARIABLES.items()}
        given = {"server": options["host"], "token": options["api_key"], "certificate-authority": options["ca_cert"]}
        if options["validate_certs"] is not None:
            given["insecure-skip-tls-verify"] = str(not options["validate_certs"])
        changes = {field: given.get(field) or value for field, value in fields.items() if given.get(field) or value}
        if not self._exists() and "server" not in changes and "KUBERNETES_SERVICE_HOST" not in environment:
            raise Failure(
                "There is no kubeconfig on the target. Set kubeconfig (app_kubeconfig in the role). "
                "With become, ~/.kube/config is that of the user you become."
            )
        if changes:
            self._path, self._context = self._file(self._changed(changes)), "changed"

    @property
    def kubectl_flags(self) -> list[str]:
        return self._flags("--context")

    @property
    def helm_flags(self) -> list[str]:
        return self._flags("--kube-context")

    def default_namespace(self) -> str:
        def find() -> str:
            return str((self._current("context") if self._exists() else {}).get("namespace") or "default")

        return self._bench.runner.environment.get("HELM_NAMESPACE") or self._bench.once("namespace", find)

    def _flags(self, context_flag: str) -> list[str]:
        flags = {"--kubeconfig": self._path, context_flag: self._context}
        return [f"{flag}={value}" for flag, value in flags.items() if value]

    def _file(self, given: Any) -> str | None:
        if isinstance(given, dict):
            return str(self._bench.workspace.file("kubeconfig", json.dumps(given).encode()))
        path = os.path.abspath(os.path.expanduser(str(given))) if given else None
        if path and not (os.path.isfile(path) and os.access(path, os.R_OK)):
            raise Failure(f'kubeconfig "{path}" is not a readable file on the target. Correct the path, or use become.')
        return path

    def _exists(self) -> bool:
        ambient = self._bench.runner.environment.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
        return bool(self._path) or any(map(os.path.exists, ambient.split(os.pathsep)))

    def _current(self, section: str) -> dict[str, Any]:
        argv = [self.kubectl, *self.kubectl_flags, "config", "view", "--minify", "--flatten", "--output=json"]
        output = self._bench.once(tuple(argv), lambda: self._bench.runner.run(argv))
        if output.status:
            raise Failure(f"The kubeconfig cannot be used: {output.stderr.strip()}. Check kubeconfig and context.")
        entries = json.loads(output.stdout).get(f"{section}s") or [{section: {}}]
        return dict(entries[0][section])

    def _changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        standalone = not self._exists() or ({"server", "token"} <= changes.keys() and not self._path)
        cluster, user, context = ({} if standalone else self._current(part) for part in ("cluster", "user", "context"))
        if "token" in changes:
            user = {"token": changes.pop("token")}
        if "as" in changes:
            groups = changes.pop("as-groups", "")
            user.update({"as": changes.pop("as"), "as-groups": groups.split(",") if groups else []})
        if "certificate-authority" in changes:
            changes["certificate-authority"] = os.path.abspath(os.path.expanduser(changes["certificate-authority"]))
            cluster.pop("certificate-authority-data", None)
        skip = changes.pop("insecure-skip-tls-verify", None)
        cluster.update(changes)
        if skip:
            cluster["insecure-skip-tls-verify"] = skip.lower() in ("true", "1", "t")
        if cluster.get("insecure-skip-tls-verify"):  # kubectl refuses a CA beside this
            cluster = {field: value for field, value in cluster.items() if "certificate-authority" not in field}
        parts = {"cluster": cluster, "user": user, "context": {**context, "cluster": "changed", "user": "changed"}}
        sections = {f"{section}s": [{"name": "changed", section: content}] for section, content in parts.items()}
        return {"apiVersion": "v1", "kind": "Config", **sections}
