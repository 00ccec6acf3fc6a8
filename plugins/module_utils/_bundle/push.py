"""Pushes the images of a verified bundle that a registry lacks."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import Failure, Warn
from .._base.threads import in_parallel
from .._base.workspace import Workspace
from .._model.bundle import BundledImage, BundleIndex, blob_path, oci_layout
from .._model.images import ImageName, is_cosign_tag
from .crane import Crane, CraneFailure
from .links import write_link

_WORTH_MOUNTING = 4 * 2**20
_SMALLEST_LINKED = 2**16  # a smaller blob may be a manifest, which cannot be linked as a layer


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
    shared = wanted.keys() & donor.image.blobs.keys()
    size = sum(wanted[each] for each in shared)
    beside = donor.image.name.repository == image.name.repository
    return (beside, size, -donor.wave) if shared & index.left_out or size >= _WORTH_MOUNTING else None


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
        at_site = zip(images, self._digests(list(map(self._target, images))))
        found = [(image, digest) for image, digest in at_site if not self._is_signed_at_site(image, digest, warn)]
        missing = [image for image, digest in found if digest != image.digest]
        earlier = self.index.base_images if missing else ()
        still_there = self._digests([self._in_repository_of(each, each.digest) for each in earlier])
        held = [*(x for x, _ in found if x not in missing), *(x for x, at in zip(earlier, still_there) if at)]
        uploads = plan_uploads(missing, held, self.index)
        for image, digest in found:
            if digest not in (None, image.digest):
                warn(f"The tag {self._target(image)} moves from {digest} to the bundle's image.")
        return uploads

    def _is_signed_at_site(self, image: BundledImage, digest: str | None, warn: Warn) -> bool:
        """cosign keeps all signatures of an image under one tag. Moving that tag would drop the site's own."""
        if digest in (None, image.digest) or not is_cosign_tag(image.name):
            return False
        theirs = json.loads(self.crane.manifest(self._target(image))).get("layers") or []
        ours = self._layers(image.digest)
        if all(each in ours for each in theirs):
            return False
        if not all(each in theirs for each in ours):
            warn(
                f"The tag {self._target(image)} stays, since it holds signatures that the bundle lacks. "
                "To get the bundle's, delete that tag, push, and sign again."
            )
        return True

    def _layers(self, digest: str) -> list[dict[str, Any]]:
        manifest = json.loads((self.folder / blob_path(digest)).read_bytes())
        below = (layer for each in manifest.get("manifests") or () for layer in self._layers(each["digest"]))
        return [*(manifest.get("layers") or ()), *below]

    def push(self, uploads: Sequence[Upload], say: Callable[[str], None]) -> dict[ImageName, str | None]:
        """Returns the error of each image, or None if it was pushed."""
        ended = {(each.image.name, each.image.digest): threading.Event() for each in uploads}
        # Docker's registry may refuse a manifest while another push links the same layer into that repository.
        turns = {x.name.repository: threading.Lock() for each in uploads for x in (each.image, *each.donors)}
        errors: dict[ImageName, str | None] = {}

        def push_one(upload: Upload) -> None:
            image = upload.image
            try:
                for donor in upload.donors:  # it was handed to a worker before this one
                    if event := ended.get((donor.name, donor.digest)):
                        event.wait()
                self._push(upload, turns)
                errors[image.name] = None
            except CraneFailure as error:
                errors[image.name] = str(error)
            finally:
                ended[image.name, image.digest].set()
            outcome = "failed" if errors[image.name] else "pushed"
            say(f"{len(errors)} of {len(uploads)}: {self._target(image)} {outcome}")

        in_parallel(push_one, uploads, self.parallel)
        return errors

    def _push(self, upload: Upload, turns: Mapping[str, threading.Lock]) -> None:
        image, target, layout = upload.image, self._target(upload.image), self.workspace.folder()
        for name, content in oci_layout((image,)).items():
            (layout / name).write_bytes(content)
        blobs = layout / "blobs" / "sha256"
        blobs.mkdir(parents=True)
        for name in (digest.partition(":")[2] for digest in image.blobs.keys() - self.index.left_out):
            (blobs / name).symlink_to(self.folder / "images" / "blobs" / "sha256" / name)
        wanted = dict(image.blobs)
        for donor in upload.donors:
            shared = {digest: wanted.pop(digest) for digest in donor.blobs if digest in wanted}
            if donor.name.repository == image.name.repository or self._link(shared, donor, image, turns):
                continue
            for digest in shared.keys() & self.index.left_out:  # the push sends the others from the bundle
                source = self._in_repository_of(donor, digest)
                self.crane.run(target.host, "blob", str(source), output=blobs / digest.partition(":")[2])
        # A bundle of version 1.1.0 has no foreign layers.
        has_all = all(each["digest"] in image.blobs for each in self._layers(image.digest))
        flags = ["--allow-nondistributable-artifacts"] if has_all else []
        with turns[image.name.repository]:
            pushed = self.crane.run(target.host, "push", *flags, str(layout), str(target)).strip().rpartition("@")[2]
        if pushed != image.digest:
            raise CraneFailure(f"it arrived as {pushed}, so the bundle has changed since it was verified")

    def _link(
        self, shared: dict[str, int], donor: BundledImage, image: BundledImage, turns: Mapping[str, threading.Lock]
    ) -> bool:
        """Says whether the registry has linked the shared layers into the image's repository."""
        layers = {x: size for x, size in shared.items() if x in self.index.left_out or size >= _SMALLEST_LINKED}
        layout = self.workspace.folder()
        digest = write_link(layout, layers)
        source, target = (self._in_repository_of(each, digest) for each in (donor, image))
        try:
            with turns[donor.name.repository]:
                self.crane.run(source.host, "push", str(layout), str(source))
            with turns[image.name.repository]:
                self.crane.run(source.host, "copy", str(source), str(target))
        except CraneFailure:
            return False
        return True

    def _digests(self, names: Sequence[ImageName]) -> list[str | None]:
        try:
            return in_parallel(partial(self.crane.digest, or_hidden=True), names, self.parallel)
        except CraneFailure as error:
            raise Failure(
                f"The registry cannot be asked what it has: {error}. "
                "Check registry, username, password, ca_file and plain_http."
            ) from None

    def _target(self, image: BundledImage) -> ImageName:
        return target_of(image, self.registry)

    def _in_repository_of(self, image: BundledImage, digest: str) -> ImageName:
        return self._target(image).pinned(digest)
