"""Lists the container images that a chart needs under given values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._base.errors import Warn
from .._base.threads import in_parallel
from .._helm.client import Helm, HelmFailure
from .._helm.render import render, show_crd_hooks
from .._model.manifest import Object, dig, group_of, is_crd, objects_of
from .._model.record import Key
from .._model.release import ReleaseInputs
from .split.umbrella import split_umbrella

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_IMAGE_KEY = re.compile(r"(image|.*Image)(Name)?")
_REFERENCE = re.compile(r"\w[\w.:/@+-]*")


def list_images(
    inputs: ReleaseInputs, key: Key, split: bool, flags: Sequence[str], helm: Helm, warn: Warn
) -> list[str]:
    """`flags` tell `helm template` what cluster to assume."""
    releases = {key.name: inputs.chart}
    if split:
        pieces = split_umbrella(inputs.chart, inputs.values, helm).pieces
        releases = {"-".join(filter(None, (key.name, piece.subchart))): piece.chart for piece in pieces}

    def images(name: str) -> set[str]:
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
        return {image for item in objects_of(documents) for image in images_of(item)}

    return sorted(set().union(*in_parallel(images, releases)))


def images_of(item: Object) -> Iterator[str]:
    """A custom resource has no fixed shape, so there any field that is named like an image counts."""
    if not is_crd(item):
        found = _walk(item, _is_custom(group_of(item)))
        yield from (image.strip() for image in found if isinstance(image, str) and _REFERENCE.fullmatch(image.strip()))


def _is_custom(group: str) -> bool:
    return "." in group and not group.endswith(".k8s.io")


def _walk(value: Any, is_custom: bool, parent: str = "") -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, is_custom, parent)
    elif isinstance(value, dict):
        if parent in _CONTAINER_LISTS:
            yield value.get("image")
        if parent == "volumes":
            yield dig(value, "image", "reference")
        for key, item in value.items():
            if is_custom and _IMAGE_KEY.fullmatch(key):
                yield _joined(item) if isinstance(item, dict) else item
            if key not in ("metadata", "labels", "annotations"):
                yield from _walk(item, is_custom, key)


def _joined(parts: Mapping[str, Any]) -> str | None:
    """Join an image that is given in parts. With no tag or digest, its operator chooses one that we cannot know."""
    version = "".join(f"{mark}{parts[key]}" for mark, key in ((":", "tag"), ("@", "digest")) if parts.get(key))
    if not (version and (parts.get("repository") or parts.get("name"))):
        return None
    return "/".join(str(parts[key]) for key in ("registry", "repository", "name") if parts.get(key)) + version
