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
from .platforms import best_fits, platform_of

_DEEPEST = 5
_LIST = re.compile(r"image\.index|manifest\.list")
_IMAGE_CONFIG = re.compile(r"oci\.image\.config|docker\.container\.image")
_ATTESTS = "vnd.docker.reference.digest"


class Manifests:
    def __init__(self, crane: Crane, folder: BundleFolder, platforms: Sequence[str], warn: Warn) -> None:
        self._crane, self._folder, self._platforms, self._warn = crane, folder, platforms, warn
        self.texts: dict[str, bytes] = {}  # of each manifest that was read, by digest
        self.layers: set[str] = set()
        self.configs: set[str] = set()
        self.elsewhere: dict[str, ImageName] = {}  # a manifest that gives the URL of each foreign layer
        self.narrowed_from: dict[ImageName, str] = {}  # the digest at the source of each image that lost platforms

    def describe(self, name: ImageName, whole: bool) -> BundledImage:
        """An image that is named by digest keeps all its platforms, since the digest covers their list."""
        digest = self._read(name)
        if self._platforms and not (whole or name.digest):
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
        own = self._platforms_in(name, {"digest": digest}, 0)
        fitting = {wanted: best_fits(own.values(), wanted) for wanted in self._platforms}
        chosen = {platform for each in fitting.values() for platform in each}
        if "" not in own.values():  # what names no platform may serve any
            if not chosen:
                raise Failure(f"it has none of the platforms, but {', '.join(own.values())}")
            if lacking := [wanted for wanted, found in fitting.items() if not found]:
                self._warn(f"Image {name} does not exist for {', '.join(lacking)}, so it will not run on such nodes.")
        kept = {each for each, platform in own.items() if platform in chosen or not platform}
        narrowed = self._with_only(digest, kept) if own.keys() - kept else digest
        if narrowed == digest:
            return digest
        self.narrowed_from[name] = digest
        first, *others = self._parsed(narrowed)["manifests"]
        return narrowed if others else self._read(name.pinned(checked_digest(first)))

    def _platforms_in(self, name: ImageName, entry: dict[str, Any], depth: int) -> dict[str, str]:
        """Returns the platform of each image under an entry, by its digest. A list may leave that to the image."""
        _refuse_depth(depth)
        digest = checked_digest(entry)
        if entry.get("platform") and not _LIST.search(str(entry.get("mediaType"))):
            return {digest: platform_of(entry["platform"])}
        manifest = self._parsed(self._read(name.pinned(digest)))
        if "manifests" in manifest:
            found = (self._platforms_in(name, each, depth + 1) for each in manifest["manifests"] or ())
            return {image: platform for each in found for image, platform in each.items()}
        if not _IMAGE_CONFIG.search(str((manifest.get("config") or {}).get("mediaType"))):
            return {digest: ""}
        return {digest: platform_of(json.loads(self._crane.run(name.host, "config", str(name.pinned(digest)))))}

    def _with_only(self, digest: str, kept: set[str]) -> str:
        """Returns the digest of a list of the `kept` images, with the attestations that BuildKit lists beside them."""
        manifest, entries = self._parsed(digest), []
        for entry in manifest["manifests"] or ():
            child = checked_digest(entry)
            if child in kept or (entry.get("annotations") or {}).get(_ATTESTS) in kept:
                entries.append(entry)
            elif child in self.texts and self._parsed(child).get("manifests"):
                inner = self._with_only(child, kept)
                if self._parsed(inner)["manifests"]:
                    described = {key: value for key, value in entry.items() if key != "data"}
                    entries.append({**described, "digest": inner, "size": len(self.texts[inner])})
        if entries == manifest["manifests"]:
            return digest
        text = json.dumps({**manifest, "manifests": entries}).encode()
        self.texts[digest_of(text)] = text
        return digest_of(text)

    def _blobs(self, name: ImageName, digest: str, depth: int) -> dict[str, int]:
        _refuse_depth(depth)
        manifest, blobs = self._parsed(digest), {digest: len(self.texts[digest])}
        for child in manifest.get("manifests") or ():
            blobs.update(self._blobs(name, self._read(name.pinned(checked_digest(child))), depth + 1))
        layers = manifest.get("layers") or []
        configs = [manifest["config"]] if manifest.get("config") else []
        self.layers.update(map(checked_digest, layers))
        self.configs.update(map(checked_digest, configs))
        self.elsewhere.update({checked_digest(each): name.pinned(digest) for each in layers if each.get("urls")})
        return {**blobs, **{checked_digest(each): int(each["size"]) for each in (*configs, *layers)}}


def checked_digest(descriptor: dict[str, Any]) -> str:
    """A digest becomes a file's name, so it is checked."""
    if not re.fullmatch(DIGEST, str(descriptor.get("digest"))):
        raise Failure("its manifest holds a digest that is not SHA-256")
    return str(descriptor["digest"])


def _refuse_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise Failure(f"its lists of platforms are nested past the limit of {_DEEPEST}")
