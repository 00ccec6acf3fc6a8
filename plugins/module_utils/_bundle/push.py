"""Pushes the images of a verified bundle that a registry lacks."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .._base.errors import Failure, Warn
from .._base.threads import in_parallel
from .._base.workspace import Workspace
from .._model.bundle import BundledImage, BundleIndex, oci_layout
from .._model.images import ImageName
from .crane import Crane, CraneFailure

_WORTH_MOUNTING = 4 * 2**20


class Upload(NamedTuple):
    image: BundledImage
    donors: tuple[BundledImage, ...]  # their layers spare this image its own upload of them
    wave: int  # it follows the uploads of earlier waves that are its donors


def target_of(image: BundledImage, registry: str) -> ImageName:
    """An image that charts name by digest gets a tag all the same, since registries collect what has none."""
    name = image.name.at(registry)
    return name._replace(tag=f"pinned-{name.digest[-32:]}", digest=None) if name.digest else name


def plan_uploads(missing: Sequence[BundledImage], held: Sequence[BundledImage], index: BundleIndex) -> list[Upload]:
    """`held` are the images that the registry has. Fails if a layer is neither in one of them nor in the bundle."""
    known = [Upload(each, (), -1) for each in held]
    for image in missing:
        wanted, donors = dict(image.blobs), []
        while offers := [(worth, each) for each in known if (worth := _worth(each, image, wanted, index))]:
            donors.append(max(offers, key=lambda offer: offer[0])[1])
            wanted = {digest: size for digest, size in wanted.items() if digest not in donors[-1].image.blobs}
        if index.left_out & wanted.keys():
            raise Failure(
                f"Image {image.name} needs layers that this bundle leaves out, and the registry lacks them. "
                f"First push its base, the bundle {index.base}, to the same registry and prefix."
            )
        known.append(Upload(image, tuple(x.image for x in donors), max((x.wave + 1 for x in donors), default=0)))
    return sorted(known[len(held) :], key=lambda each: each.wave)


def _worth(donor: Upload, image: BundledImage, wanted: dict[str, int], index: BundleIndex) -> tuple[int, ...] | None:
    """A registry that links no layers has the whole donor sent again. So most of a donor must be of use."""
    shared = wanted.keys() & donor.image.blobs.keys()
    size, whole = sum(wanted[each] for each in shared), sum(donor.image.blobs.values())
    beside = donor.image.name.repository == image.name.repository
    useful = shared & index.left_out or (size >= _WORTH_MOUNTING and (beside or size * 2 >= whole))
    return (beside, size, -donor.wave, -whole) if useful else None


@dataclass(frozen=True)
class Pusher:
    folder: Path
    index: BundleIndex
    registry: str  # host[:port][/prefix]
    crane: Crane
    workspace: Workspace
    parallel: int

    def plan(self, warn: Warn) -> list[Upload]:
        images = self.index.images
        targets: dict[ImageName, BundledImage] = {}
        for image in images:
            if (other := targets.setdefault(self._target(image), image)).digest != image.digest:
                raise Failure(
                    f"{other.name} and {image.name} would both be {self._target(image)}. Choose another prefix."
                )
        found = self._digests(list(map(self._target, images)))
        missing = [image for image, digest in zip(images, found) if digest != image.digest]
        earlier = self.index.base_images if missing else ()
        still_there = self._digests([self._by_digest(each, each) for each in earlier])
        held = [*(each for each in images if each not in missing), *(x for x, at in zip(earlier, still_there) if at)]
        uploads = plan_uploads(missing, held, self.index)
        for image, digest in zip(images, found):
            if digest not in (None, image.digest):
                warn(f"The tag {self._target(image)} moves from {digest} to the bundle's image.")
        return uploads

    def push(self, uploads: Sequence[Upload], say: Callable[[str], None]) -> dict[ImageName, str | None]:
        """Returns the error of each image, or None if it was pushed."""
        ended = {(each.image.name, each.image.digest): threading.Event() for each in uploads}
        # Docker's registry may refuse a manifest while another push links the same layer into that repository.
        turns = {each.image.name.repository: threading.Lock() for each in uploads}
        errors: dict[ImageName, str | None] = {}

        def push_one(upload: Upload) -> None:
            image = upload.image
            try:
                for donor in upload.donors:  # it was handed to a worker before this one
                    if event := ended.get((donor.name, donor.digest)):
                        event.wait()
                with turns[image.name.repository]:
                    self._push(upload)
                errors[image.name] = None
            except CraneFailure as error:
                errors[image.name] = str(error)
            finally:
                ended[image.name, image.digest].set()
            outcome = "failed" if errors[image.name] else "pushed"
            say(f"{len(errors)} of {len(uploads)}: {self._target(image)} {outcome}")

        in_parallel(push_one, uploads, self.parallel)
        return errors

    def _push(self, upload: Upload) -> None:
        image, target = upload.image, self._target(upload.image)
        for donor in (each for each in upload.donors if each.name.repository != image.name.repository):
            # A registry looks for a layer only in the image's own repository. A copy within it links the donor's
            # layers there, and sends none. If that is refused, the push sends them, or says what it lacks.
            with suppress(CraneFailure):
                self.crane.run(
                    target.host, "copy", str(self._by_digest(donor, donor)), str(self._by_digest(donor, image))
                )
        layout = self.workspace.folder()
        for name, content in oci_layout((image,)).items():
            (layout / name).write_bytes(content)
        (layout / "blobs").symlink_to(self.folder / "images" / "blobs")
        pushed = self.crane.run(target.host, "push", str(layout), str(target)).strip().rpartition("@")[2]
        if pushed != image.digest:
            raise CraneFailure(f"it arrived as {pushed}, so the bundle has changed since it was verified")

    def _digests(self, names: Sequence[ImageName]) -> list[str | None]:
        try:
            return in_parallel(partial(self.crane.digest, to_push=True), names, self.parallel)
        except CraneFailure as error:
            raise Failure(
                f"The registry cannot be asked what it has: {error}. "
                "Check registry, username, password, ca_file and plain_http."
            ) from None

    def _target(self, image: BundledImage) -> ImageName:
        return target_of(image, self.registry)

    def _by_digest(self, image: BundledImage, in_repository_of: BundledImage) -> ImageName:
        return self._target(in_repository_of)._replace(tag=None, digest=image.digest)
