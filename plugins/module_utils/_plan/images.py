"""Looks up the images of the releases that will change, so that a missing one stops the run before any write."""

from __future__ import annotations

from .._base.threads import in_parallel
from .._bundle.crane import Crane, CraneFailure
from .._change.changes import Deploy
from .._helm.client import Helm
from .._images.images import images_of
from .._images.mentions import mentions
from .._model.images import ImageName, is_ignored
from .._model.manifest import objects_of
from .._sources.bundled import bundled_images

_AT_ONCE = 8


def missing_images(change: Deploy, helm: Helm) -> list[str]:
    """Returns one problem that lists them all, or none."""
    policy, rendered = change.release.policy.images, change.rendered
    if not policy.check:
        return []
    objects = [*objects_of(rendered.documents), *rendered.crds]
    expected = {name.at(policy.registry or ""): digest for name, digest in bundled_images(policy, helm).items()}
    named = {each for item in objects for each in (*images_of(item), *mentions(item, expected))}
    images = sorted(each for each in named if not is_ignored(each, policy.ignored))
    crane = helm.once(("crane", policy), lambda: Crane(policy.crane_path, policy.registries, helm.runner))

    def problem(image: str) -> str | None:
        name = ImageName.parse(image)
        if name is None:
            return "is not a valid name"
        try:
            found = helm.once(("image", name, crane), lambda: crane.digest(name))
        except CraneFailure as error:
            return f"cannot be looked up: {error}"
        if not found:
            return "is missing"
        return None if expected.get(name.pulled, found) == found else "is not the bundle's"

    found = [f"\n  {image} {each}" for image, each in zip(images, in_parallel(problem, images, _AT_ONCE)) if each]
    advice = "Push them, give the registry's login in registries, or list them in ignore_images."
    return [f"check_images cannot find these images:{''.join(found)}\n{advice}"] if found else []
