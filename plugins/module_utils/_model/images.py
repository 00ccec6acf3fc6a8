"""Reads the names of container images, and says where a site's registry holds each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._base.errors import Failure

DIGEST = "sha256:[0-9a-f]{64}"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::[0-9]+)?"
_STEP = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_NAME = re.compile(rf"({_STEP}(?:/{_STEP})*)(?::(\w[\w.-]{{0,127}}))?(?:@({DIGEST}))?", re.ASCII)
_DOCKER_HUB = "docker.io"
DOCKER_HUB_NAMES = (_DOCKER_HUB, "index.docker.io", "registry-1.docker.io")
COSIGN_SUFFIXES = (".sig", ".att", ".sbom")  # of the tags that cosign makes from an image's digest
_INJECTED = "auto"  # Istio's webhook replaces an image of this name


class ImageName(NamedTuple):
    host: str
    path: str
    tag: str | None = None
    digest: str | None = None

    @classmethod
    def parse(cls, text: str) -> ImageName | None:
        """The result has Docker's defaults for the host and path. It is None if `text` cannot name an image."""
        first, slash, rest = text.partition("/")
        has_host = slash and (first == "localhost" or re.search("[.:A-Z]", first))
        host, found = canonical_host(first) if has_host else _DOCKER_HUB, _NAME.fullmatch(rest if has_host else text)
        if not (found and re.fullmatch(_HOST, host)):
            return None
        return cls(
            host, f"library/{found[1]}" if host == _DOCKER_HUB and "/" not in found[1] else found[1], found[2], found[3]
        )

    def __str__(self) -> str:
        return self.repository + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")

    @property
    def repository(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def pulled(self) -> ImageName:
        """This is what a node asks for: a digest outranks a tag, and the tag defaults to latest."""
        return self._replace(tag=None if self.digest else self.tag or "latest")

    def pinned(self, digest: str) -> ImageName:
        """Names a manifest or a blob of the same repository."""
        return self._replace(tag=None, digest=digest)

    def at(self, registry: str) -> ImageName:
        """The source's host becomes a step of the path, so two sources never collide. No host has an underscore."""
        if self.repository.startswith(f"{registry}/"):
            return self
        step = f"ipv6_{self.host.encode().hex()}" if self.host.startswith("[") else self.host.replace(":", "_")
        host, _, path = f"{registry}/{step}/{self.path}".partition("/")
        return self._replace(host=host, path=path)


@dataclass(frozen=True)
class Registry:
    """This says how to reach one registry. Without a username, Docker's stored logins apply."""

    host: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    plain_http: bool = False

    def opened_by(self, place: Callable[[str], str]) -> Registry:
        return replace(self, ca_file=self.ca_file and place(self.ca_file))


@dataclass(frozen=True)
class ImagePolicy:
    registry: str | None = None  # host[:port][/prefix]
    ignored: tuple[str, ...] = ()
    check: bool = False
    crane_path: str | None = None
    registries: tuple[Registry, ...] = ()
    bundle: str | None = None  # its digests are those that the registry must have


def canonical_host(host: str) -> str:
    return _DOCKER_HUB if host.lower() in DOCKER_HUB_NAMES else host.lower()


def is_cosign_tag(name: ImageName) -> bool:
    tag = name.tag or ""
    return tag.startswith("sha256-") and tag.endswith(COSIGN_SUFFIXES)


def is_ignored(image: str, patterns: Iterable[str]) -> bool:
    spellings = (image, str(ImageName.parse(image) or image))
    return image == _INJECTED or any(fnmatchcase(spelling, each) for each in patterns for spelling in spellings)


def checked_registry(given: str, option: str) -> str:
    """Returns host[:port][/prefix] in the spelling of `ImageName`."""
    text = given.strip().rstrip("/")
    name = ImageName.parse(f"{text}/a/b")
    if not name or (name.host == _DOCKER_HUB and canonical_host(text.partition("/")[0]) != _DOCKER_HUB):
        raise Failure(
            f'{option} "{given.rpartition("@")[2]}" is not host[:port][/prefix]. '
            "Write it like registry.example.com:5000/shop: "
            "with a dot or a port in the host, a prefix in lower case, and neither a scheme nor a login."
        )
    return name.repository.removesuffix("/a/b")
