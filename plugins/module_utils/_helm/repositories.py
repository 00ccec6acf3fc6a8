"""Reads the repositories that `helm repo add` stored, and describes one to Helm in a private file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._base.errors import Warn
from .._base.yaml.reader import read_document
from .._model.manifest import dig
from .._model.request import RepositoryAccess
from .client import Helm, HelmFailure

ALIAS = "source"


def stored_repositories(access: RepositoryAccess, helm: Helm) -> list[dict[str, Any]]:
    def read() -> list[dict[str, Any]]:
        path = Path(access.flag("--repository-config") or helm.run("env", "HELM_REPOSITORY_CONFIG").stdout.strip())
        return (dig(read_document(path.read_bytes(), str(path)), "repositories") if path.is_file() else None) or []

    return helm.once(("repositories", access.flag("--repository-config")), read)


def repository_flags(stored: dict[str, Any], access: RepositoryAccess, helm: Helm) -> list[str]:
    """Returns flags by which Helm knows that one repository, as ALIAS. The task's options lie over the stored ones."""
    given = {
        "caFile": access.ca_file,
        "certFile": access.cert_file,
        "keyFile": access.key_file,
        "insecure_skip_tls_verify": access.insecure,
        "pass_credentials_all": access.pass_credentials,
    }
    login = {"username": access.username, "password": access.password or ""} if access.username else {}
    entry = {**stored, **{name: value for name, value in given.items() if value}, **login, "name": ALIAS}
    content = json.dumps({"repositories": [entry]}, ensure_ascii=False).encode()
    return [f"--repository-config={helm.workspace.file('repositories.yaml', content)}"]


def update_stored_indexes(access: RepositoryAccess, helm: Helm, warn: Warn) -> None:
    """Refreshes the user's own cache, for later tasks. Our downloads do not depend on it, so a failure only warns."""
    folders = [f"{flag}={value}" for flag, value in access.flags if flag.startswith("--repository-")]
    try:
        if stored_repositories(access, helm):
            helm.run("repo", "update", *folders, *helm.strict_update)
    except HelmFailure as error:
        warn(f"update_repo_cache could not refresh every repository: {error}")
