"""Runs crane, which does all the talking to image registries. Logins reach it in a private file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._base.errors import Failure
from .._base.process import Runner, find_program
from .._base.threads import Memo
from .._helm.pull import registry_logins
from .._model.images import ImageName, Registry
from .._model.secrecy import Redactor

_ABSENT = re.compile("MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND|code 404")
# Some registries answer like this for a repository that does not exist yet.
_HIDDEN = re.compile("access to the resource is denied|requested resource is not authorized")


class CraneFailure(Failure):
    """The message is crane's own, with the registry's answer."""


class Crane:
    def __init__(self, path: str | None, registries: Iterable[Registry], runner: Runner) -> None:
        """Of two `registries` with one host, the first with a login counts."""
        self._path, self._runner, self._once = find_program("crane", path, "crane_path"), runner, Memo()
        self._registries = sorted(registries, key=lambda each: not each.username)

    def run(self, host: str, *arguments: str, output: Path | None = None) -> str:
        """The arguments name images on `host` alone. What crane prints is returned, or goes to the file `output`."""
        registry = next((each for each in self._registries if each.host == host), Registry(host))
        environment = self._once(host, lambda: self._environment(registry))
        command = [self._path, *arguments, *(["--insecure"] if registry.plain_http else [])]
        done = self._runner.run(command, environment, output=output)
        if done.status:
            cause = " ".join(done.stderr.rpartition("Error: ")[2].split()) or f"crane ended with status {done.status}"
            raise CraneFailure(Redactor([registry.password or ""]).scrub(cause).rstrip("."))
        return done.stdout

    def manifest(self, image: ImageName) -> bytes:
        """Returns the very bytes that the digest is of."""
        file = self._runner.workspace.file("manifest", b"")
        self.run(image.host, "manifest", str(image), output=file)
        return file.read_bytes()

    def digest(self, image: ImageName, to_push: bool = False) -> str | None:
        """Returns None if the registry lacks the image. If it will not say, an attempt `to_push` can tell."""
        try:
            return self.run(image.host, "digest", str(image.pulled)).strip()
        except CraneFailure as error:
            if _ABSENT.search(str(error)) or (to_push and _HIDDEN.search(str(error))):
                return None
            raise

    def _environment(self, registry: Registry) -> dict[str, str]:
        environment = {}
        if registry.username:
            logins = registry_logins(registry.host, registry.username, registry.password or "")
            environment["DOCKER_CONFIG"] = str(self._runner.workspace.file("config.json", logins).parent)
        if registry.ca_file:
            environment["SSL_CERT_FILE"] = os.path.expanduser(registry.ca_file)
            if not os.path.isfile(environment["SSL_CERT_FILE"]):  # Go would pass over it in silence
                raise Failure(f'The CA file "{registry.ca_file}" of {registry.host} does not exist. Correct the path.')
        return environment
