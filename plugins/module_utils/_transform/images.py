"""Finds the container images in rendered objects, and points them at another registry."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._base.errors import Warn
from .._base.threads import in_parallel
from .._helm.client import Helm, HelmFailure
from .._helm.render import render, show_crd_hooks
from .._model.images import ImageName, ImagePolicy, is_ignored
from .._model.manifest import Object, group_of, is_crd, objects_of
from .._model.record import Key
from .._model.release import ReleaseInputs

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
IMAGE_KEY = re.compile(r"(image|.*Image)(Name)?")
_REFERENCE = re.compile(r"\w[\w.:/@+-]*")
_PARTS = ("registry", "repository", "name")


def rendered_objects(
    inputs: ReleaseInputs, key: Key, split: bool, flags: Sequence[str], helm: Helm, warn: Warn
) -> list[Object]:
    """Returns what an install or an upgrade renders without a cluster. `flags` tell Helm what cluster to assume."""
    releases = {key.name: inputs.chart}
    if split:
        from .split.umbrella import split_umbrella

        pieces = split_umbrella(inputs.chart, inputs.values, helm).pieces
        releases = {"-".join(filter(None, (key.name, piece.subchart))): piece.chart for piece in pieces}

    def objects(name: str) -> list[Object]:
        chart = show_crd_hooks(releases[name])
        documents = render(chart, inputs.values, helm, name, key.namespace, flags)
        if chart.mentions(b".IsUpgrade") or chart.mentions(b".IsInstall"):
            try:
                documents += render(chart, inputs.values, helm, name, key.namespace, [*flags, "--is-upgrade"])
            except HelmFailure:
                # Many charts refuse an upgrade unless `lookup` finds the passwords of the installed release.
                warn(
                    f'Release "{name}" does not render as an upgrade without a cluster, '
                    "so an image that only its upgrades need is not listed."
                )
        return objects_of(documents)

    return [item for found in in_parallel(objects, releases) for item in found]


def images_of(item: Object) -> list[str]:
    found: list[str] = []

    def note(image: str) -> str:
        found.append(image)
        return image

    _with_images(item, note)
    return found


def relocated(item: Object, policy: ImagePolicy) -> Object:
    """Returns the object with its images in the policy's registry."""

    def moved(image: str) -> str:
        name = ImageName.parse(image)
        return (
            str(name.at(policy.registry))
            if name and policy.registry and not is_ignored(image, policy.ignored)
            else image
        )

    return _with_images(item, moved)


def is_custom(item: Object) -> bool:
    return "." in group_of(item) and not group_of(item).endswith(".k8s.io")


def _with_images(item: Object, change: Callable[[str], str]) -> Object:
    """A custom resource has no fixed shape, so there any field that is named like an image counts."""
    custom = is_custom(item)

    def walk(value: Any, key: str, parent: str, above: str) -> Any:
        by_name = custom and IMAGE_KEY.fullmatch(key)
        by_place = (parent in _CONTAINER_LISTS and key == "image") or (above, parent, key) == (
            "volumes",
            "image",
            "reference",
        )
        if isinstance(value, str) and (by_name or by_place) and _REFERENCE.fullmatch(value.strip()):
            new = change(value.strip())
            return value if new == value.strip() else new
        if isinstance(value, list):
            return [walk(each, key, parent, above) if isinstance(each, (dict, list)) else each for each in value]
        if not isinstance(value, dict) or key in ("metadata", "labels", "annotations"):
            return value
        value = _with_parts(value, change) if by_name else value
        return {name: walk(each, name, key, parent) for name, each in value.items()}

    return item if is_crd(item) else dict(walk(item, "", "", ""))


def _with_parts(parts: Mapping[str, Any], change: Callable[[str], str]) -> Mapping[str, Any]:
    """An image may be given in parts. With no tag or digest, its operator chooses one that we cannot know."""
    version = "".join(f"{mark}{parts[key]}" for mark, key in ((":", "tag"), ("@", "digest")) if parts.get(key))
    keys = [key for key in _PARTS if parts.get(key)]
    image = "/".join(str(parts[key]) for key in keys) + version
    if not (version and set(keys) - {"registry"} and _REFERENCE.fullmatch(image)):
        return parts
    new, rest = change(image), "".join(f"/{parts[key]}" for key in keys[1:]) + version
    return {**parts, keys[0]: new.removesuffix(rest)} if new != image and new.endswith(rest) else parts
