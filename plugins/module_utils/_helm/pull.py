"""Downloads a chart. Credentials reach Helm in private files, and the user's Helm folders stay as they are."""

from __future__ import annotations

import base64
import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .._base.errors import Failure
from .._model.request import RepositoryAccess
from .._model.secrecy import Redactor
from .client import Helm, HelmFailure

_ALIAS = "source"


def pull(chart: str, version: str | None, repo_url: str | None, access: RepositoryAccess, helm: Helm) -> Path:
    """`chart` is a name in `repo_url`, or repo/name, a URL or an oci:// reference. Returns the archive."""
    if repo_url and repo_url.startswith("oci://"):
        chart, repo_url = f"{repo_url.rstrip('/')}/{chart}", None
    chart, access = _without_login(chart, access)
    if repo_url:
        repo_url, access = _without_login(repo_url, access)
    folder = helm.workspace.folder()
    try:
        arguments = _locate(chart, repo_url, access, helm)
        helm.run("pull", *arguments, "--destination", str(folder), *(["--version", version] if version else []))
    except HelmFailure as error:
        cause = Redactor([access.password or ""]).scrub(str(error))
        raise Failure(
            f'Chart "{chart}" cannot be pulled{f" from {repo_url}" if repo_url else ""}: {cause}\n'
            "Check its name and version, and repo_username, repo_password, repo_ca_file or plain_http."
        ) from None
    return next(folder.iterdir())


def _without_login(url: str, access: RepositoryAccess) -> tuple[str, RepositoryAccess]:
    try:
        parts = urlsplit(url)
    except ValueError:  # its text may quote a password
        raise Failure("The chart's or repository's URL is malformed. Correct its host and port.") from None
    if parts.password is None:
        return url, access
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return bare, replace(access, username=unquote(parts.username or ""), password=unquote(parts.password))


def _locate(chart: str, repo_url: str | None, access: RepositoryAccess, helm: Helm) -> list[str]:
    flags = ["--ca-file", access.ca_file] if access.ca_file else []
    flags += ["--insecure-skip-tls-verify"] if access.insecure else []
    if chart.startswith("oci://"):
        return [chart, *flags, *_registry_flags(chart, access, helm)]
    if repo_url:
        url = repo_url
        return [f"{_ALIAS}/{chart}", *helm.once((url, access), lambda: _updated(_ALIAS, url, access, helm))]
    if "://" not in chart:
        name = chart.partition("/")[0]
        return [chart, *flags, *helm.once(("repository", name), lambda: _updated(name, None, access, helm))]
    if not access.username:
        return [chart, *flags]
    # Outside argv, Helm takes credentials only from a repository. So the URL becomes a repository of one chart.
    entry = {"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [chart]}
    index = json.dumps({"apiVersion": "v1", "entries": {"chart": [entry]}}).encode()
    cache = helm.workspace.file(f"{_ALIAS}-index.yaml", index).parent
    return [f"{_ALIAS}/chart", "--repository-cache", str(cache), *_repository_flags(chart, access, helm)]


def _updated(name: str, url: str | None, access: RepositoryAccess, helm: Helm) -> list[str]:
    """Flags for a fresh index, without which an unpinned chart would never get its new version."""
    flags = ["--repository-cache", str(helm.workspace.folder())]
    flags += _repository_flags(url, access, helm) if url else []
    strict = ["--fail-on-repo-update-fail"] if helm.major == 3 else []
    helm.run("repo", "update", name, *flags, *strict)
    return flags


def _repository_flags(url: str, access: RepositoryAccess, helm: Helm) -> list[str]:
    entry = {
        "name": _ALIAS,
        "url": url,
        "username": access.username or "",
        "password": access.password or "",
        "caFile": access.ca_file or "",
        "insecure_skip_tls_verify": access.insecure,
        "pass_credentials_all": access.pass_credentials,
    }
    content = json.dumps({"repositories": [entry]}, ensure_ascii=False).encode()
    return ["--repository-config", str(helm.workspace.file("repositories.yaml", content))]


def _registry_flags(chart: str, access: RepositoryAccess, helm: Helm) -> list[str]:
    flags = ["--plain-http"] if access.plain_http else []
    if access.username:
        login = base64.b64encode(f"{access.username}:{access.password or ''}".encode()).decode()
        content = json.dumps({"auths": {urlsplit(chart).netloc: {"auth": login}}}).encode()
        flags += ["--registry-config", str(helm.workspace.file("config.json", content))]
    return flags
