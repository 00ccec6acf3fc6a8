"""A run settles on its cluster and identity once, and gives them to Helm and kubectl in a private kubeconfig."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._base.errors import Failure, Warn
from .._base.process import PRIVATE_FOLDERS, Runner, find_program
from .._base.user_files import Files
from .._model.request import Connection
from .._model.urls import is_url, shown_url
from .kubeconfig_files import Fields, MergedConfig, replace_login, stored_login

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_NAME = "chartlayers"  # of the private kubeconfig's only cluster, user and context
_TRUE = ("1", "t", "T", "true", "True", "TRUE")  # to Go


class Destination(NamedTuple):
    """This names a run's cluster to a person, and holds no credentials."""

    context: str | None
    server: str

    def __str__(self) -> str:
        return f"{self.server} (context {self.context})" if self.context else self.server


class Kubeconfig:
    def __init__(self, options: Connection, helm_path: str, runner: Runner, files: Files, warn: Warn) -> None:
        self._workspace, self._warn = runner.workspace, warn
        self.kubectl = find_program("kubectl", files.program(options.kubectl_path), "kubectl_path", beside=helm_path)
        environment = runner.environment
        if environment.get("HELM_DRIVER", "secret") not in ("secret", "secrets", ""):
            raise Failure("HELM_DRIVER is set, but only releases that Helm stores in Secrets are supported. Unset it.")
        # kubectl does not read Helm's variables, so they go into the file and no further.
        variables = {name: environment.pop(name) for name in list(environment) if name.startswith("HELM_KUBE")}
        config = MergedConfig(options.kubeconfig, self.kubectl, runner, files)
        chosen = options.context or variables.get("HELM_KUBECONTEXT")
        context = _context(config, chosen)
        cluster, user = (config.entries.get((each, str(context.get(each) or "")), {}) for each in ("cluster", "user"))
        namespace = str(context.get("namespace") or "")
        self._files, self._user_name = config.files, str(context.get("user") or "")
        in_pod = environment.get("KUBERNETES_SERVICE_HOST") and (SERVICE_ACCOUNT / "token").is_file()
        if not (cluster.get("server") or options.host or variables.get("HELM_KUBEAPISERVER")):
            if chosen or config.current_context or not in_pod:
                raise _no_cluster(config, chosen or config.current_context)
            cluster, user = _of_pod(environment)
        if in_pod and not namespace:  # as in client-go, whichever cluster the context names
            namespace = _namespace_of_pod(environment)
        self.namespace = environment.get("HELM_NAMESPACE") or namespace or "default"
        user = _override_user(user, options, variables)
        cluster = _override_cluster(cluster, options, variables, files)
        self.destination = Destination(chosen or config.current_context or None, _without_login(str(cluster["server"])))
        self._path = self._kubectl_path = self._freeze(cluster, user)
        if (wrapped := _with_own_folders(user)) != user:  # kubectl may have an allowlist of the plugins' commands
            self._path = self._freeze(cluster, wrapped)
        self._login, self._login_guard = user.get("auth-provider"), threading.Lock()
        self._unsaved: str | None = None

    @property
    def kubectl_flags(self) -> list[str]:
        return [f"--kubeconfig={self._kubectl_path}", f"--context={_NAME}"]

    @property
    def helm_flags(self) -> list[str]:
        return [f"--kubeconfig={self._path}", f"--kube-context={_NAME}"]

    def save_login(self) -> None:
        """An auth-provider stores refreshed tokens in the private file. The user needs them: the old may be spent."""
        if not (self._login and self._files):
            return
        with self._login_guard:
            try:
                login = stored_login(self._path, _NAME)
                if login and login != self._login:
                    replace_login(self._files, self._user_name, self._login, login)
                    self._login = login
                self._unsaved = None
            except (Failure, OSError) as error:  # a file may be in use, and the next call tries again
                self._unsaved = str(error).rstrip(".")

    def close(self) -> None:
        self.save_login()
        if self._unsaved:
            self._warn(f"A refreshed login could not be stored: {self._unsaved}. You may have to log in again.")

    def _freeze(self, cluster: Fields, user: Fields) -> Path:
        context = {"cluster": _NAME, "user": _NAME, "namespace": self.namespace}
        parts = {"cluster": cluster, "user": user, "context": context}
        sections = {f"{section}s": [{"name": _NAME, section: fields}] for section, fields in parts.items()}
        config = {"apiVersion": "v1", "kind": "Config", "current-context": _NAME, **sections}
        return self._workspace.file("kubeconfig", json.dumps(config, ensure_ascii=False).encode())


def _without_login(server: str) -> str:
    """A kubeconfig may leave the scheme out."""
    return shown_url(server) if is_url(server) else shown_url(f"https://{server}").removeprefix("https://")


def _context(config: MergedConfig, chosen: str | None) -> Fields:
    if chosen and ("context", chosen) not in config.entries:
        raise _no_cluster(config, chosen)
    return config.entries.get(("context", chosen or config.current_context), {})


def _no_cluster(config: MergedConfig, context: str) -> Failure:
    if not config.found:
        return Failure(
            "There is no kubeconfig on the target. Set kubeconfig (app_kubeconfig in the role). "
            "With become, ~/.kube/config is that of the user you become."
        )
    if ("context", context) in config.entries:
        return Failure(f'The kubeconfig names no server for the context "{context}". Correct it, or set host.')
    names = ", ".join(name for section, name in config.entries if section == "context") or "none"
    problem = f'context "{context}"' if context else "current context"
    return Failure(f"The kubeconfig has no {problem}. Set context to one of those that it has: {names}.")


def _of_pod(environment: Mapping[str, str]) -> tuple[Fields, Fields]:
    host, port = environment["KUBERNETES_SERVICE_HOST"], environment.get("KUBERNETES_SERVICE_PORT") or "443"
    cluster = {"server": f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"}
    if (SERVICE_ACCOUNT / "ca.crt").is_file():
        cluster["certificate-authority"] = str(SERVICE_ACCOUNT / "ca.crt")
    return cluster, {"tokenFile": str(SERVICE_ACCOUNT / "token")}


def _namespace_of_pod(environment: Mapping[str, str]) -> str:
    namespace = environment.get("POD_NAMESPACE", "")
    with suppress(OSError):
        namespace = namespace or (SERVICE_ACCOUNT / "namespace").read_text().strip()
    return namespace


def _override_cluster(cluster: Fields, options: Connection, variables: Mapping[str, str], files: Files) -> Fields:
    cluster = dict(cluster)
    if server := options.host or variables.get("HELM_KUBEAPISERVER"):
        server = server if "://" in server else f"http://{server}"  # as Helm takes it; kubectl proxy cannot
        cluster.update({"server": server, "tls-server-name": ""})
    if name := variables.get("HELM_KUBETLS_SERVER_NAME"):
        cluster["tls-server-name"] = name
    if authority := options.ca_cert or variables.get("HELM_KUBECAFILE"):
        cluster["certificate-authority"] = files.path(os.path.abspath(os.path.expanduser(authority)))
        cluster.update({"certificate-authority-data": None, "insecure-skip-tls-verify": False})
    if options.validate_certs is not None:
        cluster["insecure-skip-tls-verify"] = not options.validate_certs
    elif variables.get("HELM_KUBEINSECURE_SKIP_TLS_VERIFY") in _TRUE:
        cluster["insecure-skip-tls-verify"] = True
    if cluster.get("insecure-skip-tls-verify"):  # client-go refuses a CA beside this
        cluster.update({"certificate-authority": None, "certificate-authority-data": None})
    return {field: value for field, value in cluster.items() if value}


def _override_user(user: Fields, options: Connection, variables: Mapping[str, str]) -> Fields:
    user = dict(user)
    if token := options.api_key or variables.get("HELM_KUBETOKEN"):
        # The context's other credentials go, because the server would prefer a client certificate to the token.
        user = {"token": token, **{field: value for field, value in user.items() if field.partition("-")[0] == "as"}}
    if name := variables.get("HELM_KUBEASUSER"):
        user["as"] = name
    if groups := variables.get("HELM_KUBEASGROUPS", "").strip(", "):
        user["as-groups"] = groups.split(",")
    return user


def _with_own_folders(user: Fields) -> Fields:
    """Helm's caches go with the run, but a credential plugin keeps its login in the user's own folders.

    A kubeconfig can set a variable but not unset one, and plugins tell an empty one from a missing one.
    """
    plugin = user.get("exec")
    if not (plugin and plugin.get("command")):
        return user
    declared = plugin.get("env") or []
    names = [name for name in PRIVATE_FOLDERS if not any(each.get("name") == name for each in declared)]
    restored = [{"name": name, "value": os.environ[name]} for name in names if name in os.environ]
    unset = [word for name in names if name not in os.environ for word in ("-u", name)]
    arguments = [*unset, plugin["command"], *(plugin.get("args") or ())]
    return {**user, "exec": {**plugin, "command": "/usr/bin/env", "args": arguments, "env": [*restored, *declared]}}
