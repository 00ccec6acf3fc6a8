"""The index of a bundle. It holds digests but no paths: each file's place follows from its digest."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._base.errors import Failure
from .images import DIGEST, ImageName
from .lock import Pin

FORMAT = 1
INDEX = "bundle.json"
BLOBS = "images/blobs/sha256"
SCHEMA = "values.schema.json"
PUBLISHED_SCHEMA = "published.schema.json"  # a bundled chart keeps its own schema here, if the build has changed it
OCI_LAYOUT = b'{"imageLayoutVersion": "1.0.0"}\n'


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def blob_path(digest: str) -> str:
    return f"{BLOBS}/{digest.partition(':')[2]}"


class BundledChart(NamedTuple):
    name: str
    version: str
    digest: str  # of its archive
    source: str  # its repository and name, its URL, or the end of its path
    fixed: bool  # the source names one chart, whatever version a task asks for
    downloads: tuple[Pin, ...] = ()  # what the build made the archive of, unless the archive is itself the download

    def document(self) -> dict[str, Any]:
        fields = {**self._asdict(), "downloads": [each._asdict() for each in self.downloads]}
        if not self.downloads:
            del fields["downloads"]
        return fields

    @property
    def path(self) -> str:
        label = re.sub(r"[^\w.-]", "_", f"{self.name}-{self.version}", flags=re.ASCII).lstrip(".")[:100]
        return f"charts/{label}-{self.digest[-16:]}.tgz"


class BundledImage(NamedTuple):
    name: ImageName
    digest: str  # of its manifest, or of its list of platforms
    media_type: str
    blobs: Mapping[str, int]  # the size of each manifest, config and layer, by digest

    @property
    def descriptor(self) -> dict[str, Any]:
        names = dict.fromkeys(("org.opencontainers.image.ref.name", "io.containerd.image.name"), str(self.name))
        size = self.blobs[self.digest]
        return {"mediaType": self.media_type, "digest": self.digest, "size": size, "annotations": names}


@dataclass(frozen=True)
class BundleIndex:
    charts: tuple[BundledChart, ...] = ()
    images: tuple[BundledImage, ...] = ()
    base: str | None = None  # the checksum of the bundle that this one follows
    left_out: frozenset[str] = frozenset()  # the layers that it carried
    base_images: tuple[BundledImage, ...] = ()  # its images that hold some of those, unless they are in `images`

    @property
    def files(self) -> dict[str, str]:
        """Returns the digest of each file but the index, by its path."""
        blobs = {blob_path(each): each for image in self.images for each in image.blobs if each not in self.left_out}
        layout = {f"images/{name}": digest_of(content) for name, content in oci_layout(self.images).items()}
        return {**{each.path: each.digest for each in self.charts}, **layout, **blobs}

    @cached_property
    def text(self) -> bytes:
        def images(listed: tuple[BundledImage, ...]) -> list[dict[str, Any]]:
            return [{**each._asdict(), "name": str(each.name)} for each in listed]

        base = {"checksum": self.base, "left_out": sorted(self.left_out), "images": images(self.base_images)}
        document = {"charts": [each.document() for each in self.charts], "images": images(self.images)}
        about = {"kind": "chartlayers.helm bundle", "format": FORMAT, "base": base if self.base else None}
        return f"{json.dumps({**about, **document}, indent=1, sort_keys=True)}\n".encode()

    @cached_property
    def checksum(self) -> str:
        return digest_of(self.text)

    @classmethod
    def parse(cls, text: bytes, name: str) -> BundleIndex:
        try:
            document = json.loads(text)
            if document["kind"] == "chartlayers.helm bundle" and document["format"] > FORMAT:
                raise Failure(
                    f'"{name}" has format {document["format"]}. Install the newer chartlayers.helm that built it.'
                )
            base = document["base"] or {"checksum": None, "left_out": (), "images": ()}
            index = cls(
                charts=tuple(map(_chart, document["charts"])),
                images=tuple(map(_image, document["images"])),
                base=base["checksum"] and _digest(base["checksum"]),
                left_out=frozenset(map(_digest, base["left_out"])),
                base_images=tuple(map(_image, base["images"])),
            )
            if index.text == text:
                return index
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            pass
        raise Failure(
            f'"{name}" is damaged, was edited or converted, or is not the index of a bundle. Copy it again, as binary.'
        )


def oci_layout(images: tuple[BundledImage, ...]) -> dict[str, bytes]:
    """Returns the files that make an OCI layout of these images, beside its folder of blobs."""
    listed = {"mediaType": "application/vnd.oci.image.index.v1+json", "manifests": [x.descriptor for x in images]}
    return {
        "oci-layout": OCI_LAYOUT,
        "index.json": f"{json.dumps({'schemaVersion': 2, **listed}, indent=1)}\n".encode(),
    }


def _digest(text: str) -> str:
    if not re.fullmatch(DIGEST, text):
        raise ValueError
    return text


def _chart(entry: Mapping[str, Any]) -> BundledChart:
    name, version, source = (str(entry[key]) for key in ("name", "version", "source"))
    downloads = (Pin(str(x["chart"]), str(x["version"]), _digest(x["digest"])) for x in entry.get("downloads", ()))
    return BundledChart(name, version, _digest(entry["digest"]), source, bool(entry["fixed"]), tuple(downloads))


def _image(entry: Mapping[str, Any]) -> BundledImage:
    name, blobs = ImageName.parse(entry["name"]), {_digest(key): int(size) for key, size in entry["blobs"].items()}
    if not name or entry["digest"] not in blobs:
        raise ValueError
    return BundledImage(name, entry["digest"], str(entry["media_type"]), blobs)
