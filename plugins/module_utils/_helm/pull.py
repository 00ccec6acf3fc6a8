"""Downloads through Helm. Credentials reach it in private files, and the user's Helm folders stay as they are."""

from __future__ import annotations

import base64
import ipaddress
import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import build_opener

from .._base.errors import Failure
from .._model.images import DOCKER_HUB_NAMES
from .._model.index import Index
from .._model.request import RepositoryAccess
from .._model.urls import is_url, shown_url
from .._secrets.secrets import Secrets
from .client import Helm, HelmFailure
from .repositories import ALIAS, repository_flags, stored_repositories
from .traits import Trait

_INDEX_FILE = f"{ALIAS}-index.yaml"


class _Repository(NamedTuple):
    flags: list[str]  # by which Helm knows it as ALIAS
    cache: Path  # the folder of its whole index
    charts: Index


def pull(chart: str, version: str | None, repo_url: str | None, access: RepositoryAccess, helm: Helm) -> Path:
    """`chart` is a name in `repo_url`, or repo/name, a URL or an oci:// reference. Returns the archive."""
    chart, repo_url, access = _separated(chart, repo_url, access)
    wanted = [f"--version={version}"] if version else []
    with _explaining_failure(chart, repo_url, access):
        if chart.startswith("oci://"):
            return _pull([chart, *wanted, *_tls_flags(access), *_registry_flags(chart, access, helm)], access, helm)
        if is_url(chart):  # Helm ignores a version here
            return _pull(_at_url(chart, access, helm), access, helm)
        return _pull([*_in_repository(chart, repo_url, access, helm), *wanted], access, helm)


def index_of(chart: str, repo_url: str | None, access: RepositoryAccess, helm: Helm) -> Index | None:
    """Returns the index in which `pull` looks the chart up. A registry and the URL of an archive have none."""
    chart, repo_url, access = _separated(chart, repo_url, access)
    if is_url(chart):
        return None
    with _explaining_failure(chart, repo_url, access):
        return _repository(chart, repo_url, access, helm).charts


def _separated(chart: str, repo_url: str | None, access: RepositoryAccess) -> tuple[str, str | None, RepositoryAccess]:
    """Returns the three with any login moved out of the URLs, and with a registry's URL in the chart's reference."""
    if repo_url and repo_url.startswith("oci://"):
        chart, repo_url = f"{repo_url.rstrip('/')}/{chart}", None
    chart, access = _without_login(chart, access)
    if repo_url:
        repo_url, access = _without_login(repo_url, access)
    return chart, repo_url, access


@contextmanager
def _explaining_failure(chart: str, repo_url: str | None, access: RepositoryAccess) -> Iterator[None]:
    try:
        yield
    except HelmFailure as error:
        cause = _without_secrets(error, repo_url or chart, access)
        place = f" from {shown_url(repo_url)}" if repo_url else ""
        raise Failure(
            f'Chart "{shown_url(chart)}" cannot be pulled{place}: {cause}\n'
            "Check its name and version, and repo_username, repo_password, repo_ca_file or plain_http."
        ) from None


def download(url: str, helm: Helm) -> Path:
    """Fetches any file as `helm -f URL` would, with Helm's proxies, trusted authorities and downloader plugins."""
    bare, access = _without_login(url, RepositoryAccess())
    # Helm names a download after the URL's path. Without one, as in secrets://a.yaml, the destination is the file.
    name = "" if urlsplit(bare).path.strip("/") else "download"
    try:
        return _pull(_as_repository(bare, {"url": bare}, access, helm), access, helm, name)
    except HelmFailure as error:
        cause = _without_secrets(error, bare, access)
        raise Failure(f'"{shown_url(url)}" cannot be downloaded: {cause}. Check the URL and its login.') from None


def verify(archive: str, access: RepositoryAccess, helm: Helm) -> None:
    keyring = access.flag("--keyring")
    helm.run("verify", archive, *([f"--keyring={keyring}"] if keyring else []))


def registry_logins(host: str, username: str, password: str) -> bytes:
    """Returns a config file for Helm and crane. Both look for Docker Hub's login under its first address."""
    login = {"auth": base64.b64encode(f"{username}:{password}".encode()).decode()}
    hosts = (host, "https://index.docker.io/v1/") if host.lower() in DOCKER_HUB_NAMES else (host,)
    return json.dumps({"auths": dict.fromkeys(hosts, login)}).encode()


def _pull(arguments: list[str], access: RepositoryAccess, helm: Helm, name: str = "") -> Path:
    """Of two flags the later wins, so our private files take the place of the user's."""
    folder = helm.workspace.folder()
    flags = [f"{flag}={value}" for flag, value in access.flags]
    helm.run("pull", *flags, *arguments, f"--destination={folder / name}")
    return min(folder.iterdir())  # a provenance file's name is longer


def _without_secrets(error: HelmFailure, url: str, access: RepositoryAccess) -> str:
    """A user's name that stands alone in a URL is a token."""
    parts = urlsplit(url)
    return Secrets([access.password or "", parts.username or "", parts.query]).mask_text(str(error))


def _without_login(url: str, access: RepositoryAccess) -> tuple[str, RepositoryAccess]:
    try:
        parts = urlsplit(url)
    except ValueError:  # its text may quote a password
        raise Failure("A chart's, repository's or file's URL is malformed. Correct its host and port.") from None
    if parts.password is None:
        return url, access
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return bare, replace(access, username=unquote(parts.username or ""), password=unquote(parts.password))


def _in_repository(chart: str, url: str | None, access: RepositoryAccess, helm: Helm) -> list[str]:
    """Helm would parse the whole index again for each chart, so it gets only that chart's part."""
    repository, name = _repository(chart, url, access, helm), chart if url else chart.partition("/")[2]
    part = repository.charts.only(name)
    cache = helm.workspace.file(_INDEX_FILE, part).parent if part else repository.cache
    return [f"{ALIAS}/{name}", *_tls_flags(access), f"--repository-cache={cache}", *repository.flags]


def _repository(chart: str, url: str | None, access: RepositoryAccess, helm: Helm) -> _Repository:
    """The index is read anew, or an unpinned chart would never get its new version."""
    stored = stored_repositories(access, helm)
    if url:
        entry = next((each for each in stored if str(each.get("url")).rstrip("/") == url.rstrip("/")), {"url": url})
    else:
        name = chart.partition("/")[0]
        entry = next((each for each in stored if str(each.get("name")) == name), {})
        if not entry:
            raise HelmFailure(f'Helm knows no repository "{name}". Add it with "helm repo add", or set repo_url.')
        access = replace(access, username=None, password=None) if entry.get("username") else access  # as in Helm

    def updated() -> _Repository:
        cache, flags = helm.workspace.folder(), repository_flags(entry, access, helm)
        helm.run("repo", "update", ALIAS, f"--repository-cache={cache}", *flags, *helm.strict_update)
        file = cache / _INDEX_FILE
        return _Repository(flags, cache, Index(file.read_bytes() if file.exists() else b""))

    return helm.once(("index", json.dumps(entry), replace(access, flags=())), updated)


def _at_url(url: str, access: RepositoryAccess, helm: Helm) -> list[str]:
    owners = (
        each for each in stored_repositories(access, helm) if url.startswith(f"{each.get('url')}".rstrip("/") + "/")
    )
    owner = max(owners, key=lambda each: len(each["url"]), default=None)
    # Helm may yet find such a URL in the cached index of a repository.
    if not (owner or access.username or shown_url(url) != url):
        return [url, *_tls_flags(access)]
    return [*_as_repository(url, owner or {"url": url}, access, helm), *_tls_flags(access)]


def _as_repository(url: str, stored: dict[str, str], access: RepositoryAccess, helm: Helm) -> list[str]:
    """Outside argv, Helm takes a URL and credentials only from a repository. So we make up one with a single entry."""
    entry = {"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [url]}
    index = json.dumps({"apiVersion": "v1", "entries": {"chart": [entry]}}).encode()
    cache = helm.workspace.file(_INDEX_FILE, index).parent
    return [f"{ALIAS}/chart", f"--repository-cache={cache}", *repository_flags(stored, access, helm)]


def _tls_flags(access: RepositoryAccess) -> list[str]:
    files = {"--ca-file": access.ca_file, "--cert-file": access.cert_file, "--key-file": access.key_file}
    switches = {"--insecure-skip-tls-verify": access.insecure, "--plain-http": access.plain_http}
    return [*(f"{flag}={path}" for flag, path in files.items() if path), *(x for x, on in switches.items() if on)]


def _registry_flags(chart: str, access: RepositoryAccess, helm: Helm) -> list[str]:
    if not access.username:
        return []
    if not (access.plain_http or helm.has(Trait.HTTPS_ON_LOOPBACK)) and _is_loopback(urlsplit(chart).netloc):
        raise HelmFailure(
            "Helm before 3.18 reaches this host only by plain HTTP, which would send the password in the clear. "
            "Install a newer Helm, or set plain_http: true."
        )
    host = urlsplit(chart).netloc
    if not (access.plain_http or helm.has(Trait.ONLY_HTTPS)) and helm.once(("plain", host), lambda: _lacks_tls(host)):
        raise HelmFailure(
            f"{host} answers by plain HTTP, so Helm 3 would send the password in the clear. "
            "Give the registry a certificate, or set plain_http: true."
        )
    content = registry_logins(host, access.username, access.password or "")
    return [f"--registry-config={helm.workspace.file('config.json', content)}"]


def _lacks_tls(host: str) -> bool:
    """Greets the registry without a login. Whatever else is wrong with the connection, Helm will say."""
    try:
        build_opener().open(f"https://{host}/v2/", timeout=10).close()
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None)
        return isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
    return False


def _is_loopback(host: str) -> bool:
    """As those Helms judge it, which know the name only in lower case."""
    try:
        return ipaddress.ip_address(urlsplit(f"//{host}").hostname or "").is_loopback
    except ValueError:
        return host.partition(":")[0] == "localhost"
