"""Brings a bundle's folder to hold the given charts and images, downloading only what it lacks."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from .._base.errors import Failure, Warn, gather
from .._base.threads import Memo, in_parallel
from .._model.bundle import INDEX, BundledImage, BundleIndex, blob_path, oci_layout
from .._model.images import ImageName
from .attachments import Attachments
from .contents import Contents
from .crane import Crane, CraneFailure, is_rate_limit
from .folder import BundleFolder
from .manifests import Manifests

T = TypeVar("T")
_ADVICE = "Check its name and platforms, give its login in registries, or list it in ignore_images"
_LONGEST_CHAIN = 5  # such as the signature of an attestation of an image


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
        images = self._for_each(contents.images, partial(manifests.describe, whole=False))
        images += self._attached_to(images, manifests)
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
            self._download([files[path] for path in lacking if path not in texts], images, sizes, manifests)
            for path in (each for each in lacking if each in texts):
                self.folder.write(path, texts[path])
            for file in stale:
                file.unlink()
        return Built(index, bool(lacking or stale), sum(sizes.values()))

    def _attached_to(self, images: list[BundledImage], manifests: Manifests) -> list[BundledImage]:
        """Each platform's manifest may have its own attachments, and so may an attachment."""
        attachments, attached = Attachments(self.crane, self.warn), list[BundledImage]()
        known, asked, newest = {each.name for each in images}, set[ImageName](), images
        for _ in range(_LONGEST_CHAIN):
            subjects = {x.name.pinned(digest) for x in newest for digest in x.blobs.keys() & manifests.texts.keys()}
            found = {name for names in self._for_each(subjects - asked, attachments.of) for name in names}
            newest = self._for_each(found - known, partial(manifests.describe, whole=True))
            attached += newest
            asked |= subjects
            known |= found
        originals = {name.pinned(digest): name for name, digest in manifests.narrowed_from.items()}
        signed = self._for_each(originals, lambda each: str(originals[each]) if attachments.of(each) else "")
        if any(signed):
            self.warn(
                f"Signatures or attestations cover all platforms of {', '.join(filter(None, signed))} at once, so they "
                "do not fit what platforms leaves. If the site verifies them, name these images by digest."
            )
        return attached

    def _download(
        self, digests: list[str], images: Sequence[BundledImage], sizes: dict[str, int], manifests: Manifests
    ) -> None:
        """Each blob is fetched once, from the first image that has it, and crane checks its digest."""
        holders = {digest: image.name for image in reversed(images) for digest in image.blobs}
        total, done = sum(sizes[each] for each in digests), []
        pulled = Memo()

        def fetch(digest: str) -> None:
            name = holders[digest]
            try:
                with self.folder.draft(blob_path(digest)) as file:
                    try:
                        self.crane.run(name.host, "blob", str(name.pinned(digest)), output=file)
                    except CraneFailure:
                        if not (image := manifests.elsewhere.get(digest)):
                            raise
                        shutil.copyfile(pulled(image, partial(self._pull, image)) / digest.partition(":")[2], file)
            except Failure as error:
                advice = "Run again to resume"
                if digest in manifests.elsewhere:
                    advice += ". The layer is a foreign one: if no node needs it, leave its platform out with platforms"
                raise Failure(f"Image {name} cannot be pulled: {error}. {advice}.") from None
            done.append(sizes[digest])
            if sizes[digest] >= 10**6:
                self.say(f"{sum(done) / 1e6:.0f} of {total / 1e6:.0f} MB: a layer of {name}")

        self._all([partial(fetch, digest) for digest in sorted(digests, key=lambda each: -sizes[each])])

    def _pull(self, image: ImageName) -> Path:
        """Returns a folder of its blobs. crane follows the URL of a foreign layer only while it pulls a whole image."""
        layout = self.folder.scratch()
        self.crane.run(image.host, "pull", "--format=oci", str(image), str(layout))
        return layout / "blobs" / "sha256"

    def _for_each(self, names: Iterable[ImageName], read: Callable[[ImageName], T]) -> list[T]:
        return self._all([partial(_with_advice, read, name) for name in sorted(names, key=str)])

    def _all(self, steps: list[Callable[[], T]]) -> list[T]:
        return gather(steps, partial(in_parallel, workers=self.parallel))


def _with_advice(read: Callable[[ImageName], T], name: ImageName) -> T:
    try:
        return read(name)
    except Failure as error:
        advice = "Run again later, to resume" if is_rate_limit(error) else _ADVICE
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
