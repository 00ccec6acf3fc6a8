"""Reads what an image consists of, from its registry or from the bundle that is being built."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from .._base.errors import Failure
from .._model.bundle import BundledImage, digest_of
from .._model.images import DIGEST, ImageName
from .crane import Crane
from .folder import BundleFolder

_DEEPEST = 5
_NOT_DISTRIBUTED = re.compile("foreign|nondistributable")  # Windows' base layers, which a node gets from their own URL


class Manifests:
    def __init__(self, crane: Crane, folder: BundleFolder, platforms: Sequence[str]) -> None:
        self._crane, self._folder, self._platforms = crane, folder, platforms
        self.texts: dict[str, bytes] = {}  # of each manifest that was read, by digest
        self.layers: set[str] = set()
        self.configs: set[str] = set()

    def describe(self, name: ImageName) -> BundledImage:
        """An image that is named by digest keeps all its platforms, since the digest covers their list."""
        digest = self._read(name)
        if self._platforms and not name.digest:
            digest = self._narrowed(name, digest)
        manifest = self._parsed(digest)
        kind = f"application/vnd.oci.image.{'index' if 'manifests' in manifest else 'manifest'}.v1+json"
        return BundledImage(name, digest, manifest.get("mediaType") or kind, self._blobs(name, digest, 0))

    def _read(self, name: ImageName) -> str:
        text = name.digest and (self.texts.get(name.digest) or self._folder.small_blob(name.digest))
        if not text:
            text = self._crane.manifest(name)
        self.texts[digest_of(text)] = text
        return digest_of(text)

    def _parsed(self, digest: str) -> dict[str, Any]:
        manifest = json.loads(self.texts[digest])
        if manifest.get("schemaVersion") != 2:
            raise Failure(
                "its manifest has Docker's first schema, which has no stable digest. Push it anew with Docker"
            )
        return dict(manifest)

    def _narrowed(self, name: ImageName, digest: str) -> str:
        manifest = self._parsed(digest)
        listed = manifest.get("manifests") or []
        kept = [x for x in listed if any(f"{_platform(x)}/".startswith(f"{each}/") for each in self._platforms)]
        if listed and not kept:
            raise Failure(f"it has none of the platforms, but {', '.join(map(_platform, listed))}")
        if kept == listed:
            return digest
        if len(kept) == 1:
            return self._read(name._replace(tag=None, digest=_digest(kept[0])))
        text = json.dumps({**manifest, "manifests": kept}).encode()
        self.texts[digest_of(text)] = text
        return digest_of(text)

    def _blobs(self, name: ImageName, digest: str, depth: int) -> dict[str, int]:
        if depth > _DEEPEST:
            raise Failure(f"its lists of platforms are nested past the limit of {_DEEPEST}")
        manifest, blobs = self._parsed(digest), {digest: len(self.texts[digest])}
        for child in manifest.get("manifests") or ():
            blobs.update(self._blobs(name, self._read(name._replace(tag=None, digest=_digest(child))), depth + 1))
        layers = [x for x in manifest.get("layers") or () if not _NOT_DISTRIBUTED.search(str(x.get("mediaType")))]
        configs = [manifest["config"]] if manifest.get("config") else []
        self.layers.update(map(_digest, layers))
        self.configs.update(map(_digest, configs))
        return {**blobs, **{_digest(each): int(each["size"]) for each in (*configs, *layers)}}


def _digest(descriptor: dict[str, Any]) -> str:
    """A digest becomes a file's name, so it is checked."""
    if not re.fullmatch(DIGEST, str(descriptor.get("digest"))):
        raise Failure("its manifest holds a digest that is not SHA-256")
    return str(descriptor["digest"])


def _platform(descriptor: dict[str, Any]) -> str:
    platform = descriptor.get("platform") or {}
    return "/".join(str(platform[part]) for part in ("os", "architecture", "variant") if platform.get(part))
