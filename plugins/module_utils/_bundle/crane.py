"""Runs crane, which moves and looks up images. Logins reach it in a private file."""

from __future__ import annotations

import base64
import ipaddress
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from .._base.errors import Failure
from .._base.process import Output, Runner, find_program
from .._base.threads import Memo
from .._helm.pull import registry_logins
from .._model.images import ImageName, Registry
from .._secrets.secrets import Secrets

_ABSENT = re.compile("MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND|code 404")
# Some registries answer like this for a repository that does not exist yet.
_HIDDEN = re.compile("access to the resource is denied|requested resource is not authorized")
_ANSWERED_BY = re.compile(r"<-- (?:200|401) (https?)://")  # in crane's log; other statuses are no registry's greeting


class CraneFailure(Failure):
    """The message is crane's own, with the registry's answer."""


class Crane:
    def __init__(self, path: str | None, registries: Iterable[Registry], runner: Runner) -> None:
        """Of two `registries` with one host, the first with a login counts."""
        self._path, self._runner, self._once = find_program("crane", path, "crane_path"), runner, Memo()
        self._registries = sorted(registries, key=lambda each: not each.username)

    def registry(self, host: str) -> Registry:
        return next((each for each in self._registries if each.host == host), Registry(host))

    def run(self, host: str, *arguments: str, output: Path | None = None) -> str:
        """The arguments name images on `host` alone. What crane prints is returned, or goes to the file `output`."""
        registry = self.registry(host)
        environment = self._once(host, lambda: self._environment(registry))
        if not registry.plain_http and may_fall_back_to_http(host):
            self._once(("encrypted", host), lambda: self._refuse_login_in_the_clear(host, environment))
        command = [self._path, *arguments, *(["--insecure"] if registry.plain_http else [])]
        done = self._runner.run(command, environment, output=output)
        if done.status:
            raise CraneFailure(Secrets([registry.password or ""]).mask_text(_cause(done)))
        return done.stdout

    def manifest(self, image: ImageName) -> bytes:
        """Returns the very bytes that the digest is of."""
        file = self._runner.workspace.file("manifest", b"")
        self.run(image.host, "manifest", str(image), output=file)
        return file.read_bytes()

    def digest(self, image: ImageName, or_hidden: bool = False) -> str | None:
        """Returns None if the registry lacks the image, and with `or_hidden` also if it will not say."""
        try:
            return self.run(image.host, "digest", str(image.pulled)).strip()
        except CraneFailure as error:
            if _ABSENT.search(str(error)) or (or_hidden and _HIDDEN.search(str(error))):
                return None
            raise

    def authorization(self, image: ImageName, challenge: str) -> str:
        """Returns the header that answers a registry's challenge, for reading the image's repository."""
        if challenge.lower().startswith("bearer"):
            answer = json.loads(self.run(image.host, "auth", "token", image.repository))
            return f"Bearer {answer.get('token') or answer.get('access_token')}"
        login = json.loads(self.run(image.host, "auth", "get", image.host))
        pair = f"{login.get('Username', '')}:{login.get('Secret', '')}"
        return f"Basic {base64.b64encode(pair.encode()).decode()}"

    def _refuse_login_in_the_clear(self, host: str, environment: dict[str, str]) -> None:
        """No flag keeps crane from falling back to HTTP. So it first greets the registry without the login."""
        if self._runner.run([self._path, "auth", "get", host], environment).status:
            return  # neither the task nor Docker has a login for this host
        anonymous = {**environment, **self._with_logins(b"{}")}
        done = self._runner.run([self._path, "auth", "token", "--verbose", f"{host}/any"], anonymous)
        schemes = set(_ANSWERED_BY.findall(done.stderr))
        if "http" in schemes:
            raise CraneFailure(
                f"{host} answers by plain HTTP, which would send its password in the clear. "
                "Give it a certificate that ca_file vouches for, or set plain_http: true"
            )
        if not schemes:
            raise CraneFailure(_cause(done))

    def _with_logins(self, logins: bytes) -> dict[str, str]:
        """A login in DOCKER_AUTH_CONFIG would win over the file."""
        return {
            "DOCKER_CONFIG": str(self._runner.workspace.file("config.json", logins).parent),
            "DOCKER_AUTH_CONFIG": "",
        }

    def _environment(self, registry: Registry) -> dict[str, str]:
        environment = {}
        if registry.username:
            environment = self._with_logins(registry_logins(registry.host, registry.username, registry.password or ""))
        if registry.ca_file:
            environment["SSL_CERT_FILE"] = os.path.expanduser(registry.ca_file)
            if not os.path.isfile(environment["SSL_CERT_FILE"]):  # Go would pass over it in silence
                raise Failure(f'The CA file "{registry.ca_file}" of {registry.host} does not exist. Correct the path.')
        return environment


def is_rate_limit(error: Failure) -> bool:
    return bool(re.search("TOOMANYREQUESTS|code 429", str(error)))


def _cause(done: Output) -> str:
    return (
        " ".join(done.stderr.rpartition("Error: ")[2].split()).rstrip(".") or f"crane ended with status {done.status}"
    )


def may_fall_back_to_http(host: str) -> bool:
    """This covers every host that some version of crane takes for a local one."""
    name = urlsplit(f"//{host}").hostname or ""
    try:
        return not ipaddress.ip_address(name).is_global
    except ValueError:
        return name.rpartition(".")[2] in ("localhost", "local") or "127.0.0.1" in name
