"""Brings a bundle's folder to hold the given charts and images, downloading only what it lacks."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from .._base.errors import Failure, Warn, gather
from .._base.threads import in_parallel
from .._model.bundle import INDEX, BundledImage, BundleIndex, blob_path, oci_layout
from .._model.images import ImageName
from .contents import Contents
from .crane import Crane
from .folder import BundleFolder
from .manifests import Manifests

T = TypeVar("T")
_ADVICE = "Check its name and platforms, give its login in registries, or list it in ignore_images"


class Built(NamedTuple):
    listing: BundleIndex
    changed: bool
    size: int  # of the images' files, in bytes


@dataclass(frozen=True)
class Builder:
    folder: BundleFolder
    crane: Crane
    platforms: Sequence[str]
    parallel: int
    say: Callable[[str], None]  # takes a line of progress
    warn: Warn

    def build(self, contents: Contents, base: BundleIndex | None, check_mode: bool) -> Built:
        with nullcontext() if check_mode else self.folder.building():
            return self._build(contents, base, check_mode)

    def _build(self, contents: Contents, base: BundleIndex | None, check_mode: bool) -> Built:
        """The index is written last, so a bundle that has one was finished."""
        manifests = Manifests(self.crane, self.folder, self.platforms, self.warn)
        images = self._all([partial(_described, name, manifests) for name in sorted(contents.images, key=str)])
        index = _index(contents, tuple(images), manifests, base)
        texts = {
            **{chart.path: content for chart, content in contents.charts.items()},
            **{blob_path(digest): text for digest, text in manifests.texts.items()},
            **{f"images/{name}": text for name, text in oci_layout(index.images).items()},
            INDEX: index.text,
        }
        files = {**index.files, INDEX: index.checksum}
        sizes = {digest: size for each in images for digest, size in each.blobs.items() if digest not in index.left_out}
        present = in_parallel(lambda path: self.folder.has(path, files[path]), files)
        lacking, stale = [path for path, found in zip(files, present) if not found], self.folder.stale(index)
        if not check_mode:
            self._download([files[path] for path in lacking if path not in texts], images, sizes)
            for path in (each for each in lacking if each in texts):
                self.folder.write(path, texts[path])
            for file in stale:
                file.unlink()
        return Built(index, bool(lacking or stale), sum(sizes.values()))

    def _download(self, digests: list[str], images: Sequence[BundledImage], sizes: dict[str, int]) -> None:
        """Each blob is fetched once, from the first image that has it, and crane checks its digest."""
        holders = {digest: image.name for image in reversed(images) for digest in image.blobs}
        total, done = sum(sizes[each] for each in digests), []

        def fetch(digest: str) -> None:
            name = holders[digest]
            try:
                with self.folder.draft(blob_path(digest)) as file:
                    self.crane.run(name.host, "blob", f"{name.repository}@{digest}", output=file)
            except Failure as error:
                raise Failure(f"Image {name} cannot be pulled: {error}. Run again to resume.") from None
            done.append(sizes[digest])
            if sizes[digest] >= 10**6:
                self.say(f"{sum(done) / 1e6:.0f} of {total / 1e6:.0f} MB: a layer of {name}")

        self._all([partial(fetch, digest) for digest in sorted(digests, key=lambda each: -sizes[each])])

    def _all(self, steps: list[Callable[[], T]]) -> list[T]:
        return gather(steps, partial(in_parallel, workers=self.parallel))


def _described(name: ImageName, manifests: Manifests) -> BundledImage:
    try:
        return manifests.describe(name)
    except Failure as error:
        advice = "Run again later, to resume" if re.search("TOOMANYREQUESTS|code 429", str(error)) else _ADVICE
        raise Failure(f"Image {name} cannot be pulled: {error}. {advice}.") from None


def _index(
    contents: Contents, images: tuple[BundledImage, ...], manifests: Manifests, base: BundleIndex | None
) -> BundleIndex:
    charts = tuple(sorted(contents.charts))
    if base is None:
        return BundleIndex(charts, images)
    # An empty config may have the digest of an empty layer, and crane needs every config.
    carried = {digest for image in base.images for digest in image.blobs}
    left_out = frozenset(carried & manifests.layers - manifests.configs)
    replaced = tuple(each for each in base.images if each not in images and left_out & each.blobs.keys())
    return BundleIndex(charts, images, base.checksum, left_out, replaced)
