"""Finds the container images in rendered objects, and points them at another registry."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._base.errors import Warn
from .._base.threads import in_parallel
from .._helm.client import Helm, HelmFailure
from .._helm.render import render, show_crd_hooks
from .._kustomize.patching import patched
from .._model.images import ImageName, ImagePolicy, is_ignored
from .._model.manifest import Object, group_of, is_crd, is_custom, objects_of
from .._model.record import Key
from .._model.release import ReleaseInputs
from .._umbrella.umbrella import split_umbrella

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_IMAGE_KEY = re.compile(r"(image|.*Image)(Name)?")
_REFERENCE = re.compile(r"\w[\w.:/@+-]*")
_IMAGE_VOLUME = ("volumes", "image", "reference")


def rendered_objects(
    inputs: ReleaseInputs, key: Key, split: bool, flags: Sequence[str], helm: Helm, warn: Warn
) -> list[Object]:
    """Returns what an install or an upgrade renders without a cluster. `flags` tell Helm what cluster to assume."""
    releases = {key.name: inputs.chart}
    if split:
        pieces = split_umbrella(inputs.chart, inputs.values, helm)
        releases = {"-".join(filter(None, (key.name, piece.subchart))): piece.chart for piece in pieces}

    def objects(name: str) -> list[Object]:
        chart = show_crd_hooks(releases[name])
        documents = render(chart, inputs.values, helm, name, key.namespace, flags)
        try:
            documents += render(chart, inputs.values, helm, name, key.namespace, [*flags, "--is-upgrade"])
        except HelmFailure:
            # Many charts refuse an upgrade unless `lookup` finds the passwords of the installed release.
            warn(
                f'Release "{name}" does not render as an upgrade without a cluster, '
                "so an image that only its upgrades need is not listed."
            )
        return objects_of(patched(documents, inputs.patches, key.namespace, helm).documents)

    return [item for found in in_parallel(objects, releases) for item in found]


def images_of(item: Object, doubtful: bool = False) -> list[str]:
    """A `doubtful` one is a mere word in a custom resource, which may as well name the disk of a virtual machine."""
    found: list[str] = []

    def note(image: str) -> str:
        found.append(image)
        return image

    _with_images(item, note, doubtful)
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

    return _with_images(item, moved, doubtful=False)


def _with_images(item: Object, change: Callable[[str], str], doubtful: bool) -> Object:
    """A custom resource has no fixed shape, so there any field that is named like an image counts."""
    custom = is_custom(group_of(item))

    def walk(value: Any, key: str, parent: str, above: str) -> Any:
        by_name = custom and _IMAGE_KEY.fullmatch(key)
        by_place = (parent in _CONTAINER_LISTS and key == "image") or (above, parent, key) == _IMAGE_VOLUME
        if isinstance(value, str) and _REFERENCE.fullmatch(image := value.strip()):
            counts = by_place or (by_name and (doubtful or re.search("[/:@]", image)))
            return new if counts and (new := change(image)) != image else value
        if isinstance(value, list):
            return [walk(each, key, parent, above) if isinstance(each, (dict, list)) else each for each in value]
        if not isinstance(value, dict) or key in ("metadata", "labels", "annotations"):
            return value
        steps = name_parts(value, key) if custom else []
        value = _with_parts(value, steps, change)
        return {name: each if name in steps else walk(each, name, key, parent) for name, each in value.items()}

    return item if is_crd(item) else dict(walk(item, "", "", ""))


def name_parts(fields: Mapping[str, Any], key: str) -> list[str]:
    """Returns those of the fields under `key` that together give the name of an image, if it is given in parts."""
    texts = {name: text for name, text in fields.items() if text and isinstance(text, str) and "://" not in text}
    places = [name for name in ("registry", "repository") if name in texts]
    lacks_version = "image" in texts and not re.search("[:@][^/]*$", texts["image"])
    if lacks_version and key not in _CONTAINER_LISTS and (places or version_in(fields)):
        return [*places, "image"]
    return (
        [*places, *(["name"] if "name" in texts else [])] if _IMAGE_KEY.fullmatch(key) and "image" not in texts else []
    )


def version_in(fields: Mapping[str, Any]) -> str:
    """Returns the tag and digest among an image's parts, as they follow its name."""
    given = (fields.get("tag") or fields.get("version"), fields.get("digest"))
    return "".join(f"{mark}{each}" for mark, each in zip("@@" if ":" in str(given[0]) else ":@", given) if each)


def _with_parts(fields: Mapping[str, Any], steps: list[str], change: Callable[[str], str]) -> Mapping[str, Any]:
    """With no tag or digest, the image's operator chooses one that we cannot know."""
    version = version_in(fields) if steps else ""
    image = "/".join(fields[key] for key in steps) + version
    if not (version and steps != ["registry"] and _REFERENCE.fullmatch(image)):
        return fields
    new, rest = change(image), "".join(f"/{fields[key]}" for key in steps[1:]) + version
    return {**fields, steps[0]: new.removesuffix(rest)} if new != image and new.endswith(rest) else fields
