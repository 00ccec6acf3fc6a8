"""Reads what an image consists of, from its registry or from the bundle that is being built."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from .._base.errors import Failure, Warn
from .._model.bundle import BundledImage, digest_of
from .._model.images import DIGEST, ImageName
from .crane import Crane
from .folder import BundleFolder

_DEEPEST = 5
_NOT_DISTRIBUTED = re.compile("foreign|nondistributable")  # Windows' base layers, which a node gets from their own URL


class Manifests:
    def __init__(self, crane: Crane, folder: BundleFolder, platforms: Sequence[str], warn: Warn) -> None:
        self._crane, self._folder, self._platforms, self._warn = crane, folder, platforms, warn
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
        # Asking for a digest does not count towards a registry's limit.
        digest = name.digest or (None if self._folder.is_new else self._crane.digest(name))
        text = digest and (self.texts.get(digest) or self._folder.manifest(digest))
        if not text:
            text = self._crane.manifest(name)
            self._folder.keep_manifest(text)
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
        own = [_platform(each.get("platform") or {}) for each in listed]
        own = own or [
            _platform(json.loads(self._crane.run(name.host, "config", str(name._replace(tag=None, digest=digest)))))
        ]
        lacking = [wanted for wanted in self._platforms if not any(_fits(each, wanted) for each in own)]
        if len(lacking) == len(self._platforms):
            raise Failure(f"it has none of the platforms, but {', '.join(own)}")
        if lacking:
            self._warn(f"Image {name} does not exist for {', '.join(lacking)}, so it will not run on such nodes.")
        kept = [each for each, platform in zip(listed, own) if any(_fits(platform, x) for x in self._platforms)]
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


def _platform(parts: dict[str, Any]) -> str:
    return "/".join(str(parts[part]) for part in ("os", "architecture", "variant") if parts.get(part))


def _fits(platform: str, wanted: str) -> bool:
    """Without a variant, any will do. That of arm64 is v8 unless it is named."""
    return f"{platform}/".startswith(f"{wanted}/") or (platform.endswith("/arm64") and wanted == f"{platform}/v8")
