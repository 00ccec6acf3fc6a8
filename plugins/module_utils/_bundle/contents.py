"""Works out the charts and images that releases need. It needs no cluster."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from .._base.errors import Failure, Warn, as_failure, gather
from .._base.threads import in_parallel
from .._explain.misread import refuse_misread_values
from .._helm.client import Helm
from .._helm.render import install_flags
from .._images.images import images_of, rendered_objects
from .._images.lookalikes import is_whole_name, listed, lookalikes
from .._legacy.chart import modernise
from .._model.bundle import BundledChart, digest_of
from .._model.chart import Chart
from .._model.images import ImageName, is_ignored
from .._model.merge import digest
from .._model.request import ChartSource, ReleaseRequest
from .._model.urls import is_url
from .._secrets.given import given_secrets
from .._secrets.secrets import Secrets
from .._secrets.urls import hidden_url
from .._sources.bundled import find_chart, is_absolute
from .._sources.charts import read_chart
from .._sources.inputs import read_inputs
from .._sources.package import packed
from .._sources.sops import refuse_ciphertext
from .crane import Crane, CraneFailure, is_rate_limit
from .schemas import with_whole_schemas

_AT_ONCE = 8


class Contents(NamedTuple):
    charts: dict[BundledChart, bytes]
    images: set[ImageName]


class _Needs(NamedTuple):
    source: ChartSource
    chart: Chart | None  # None for manifests, which the site has as it has its values
    images: set[str]
    is_path: bool
    secrets: Secrets


def contents_of(
    requests: Sequence[tuple[ReleaseRequest, Helm]],
    extra_images: Sequence[str],
    flags: Sequence[str],
    crane: Crane,
    warn: Warn,
) -> Contents:
    """Each request has the Helm that sees its host's files. `flags` tell `helm template` what cluster to assume."""
    extra = {each.strip() for each in extra_images if each.strip()}
    needs = gather((partial(_needs, each, extra, flags, crane, helm, warn) for each, helm in requests), in_parallel)
    names = {text: ImageName.parse(text) for text in extra.union(*(each.images for each in needs))}
    if invalid := sorted(text for text, name in names.items() if name is None):
        raise Failure(f"These cannot name an image: {', '.join(invalid)}. Correct them, or list them in ignore_images.")
    return Contents(_charts(needs), {name.pulled for name in names.values() if name})


def _needs(
    request: ReleaseRequest, extra: set[str], flags: Sequence[str], crane: Crane, helm: Helm, warn: Warn
) -> _Needs:
    key, policy = request.key, request.policy
    ignored = [each for own in (policy, *request.split.policies.values()) for each in own.images.ignored]
    ignored += [f"{policy.images.registry}/*"] if policy.images.registry else []  # the values name it at the site
    try:
        inputs = read_inputs(request.sources, helm)
        for layer in inputs.values.layers:
            refuse_ciphertext(layer)
        refuse_misread_values(inputs.chart, inputs.values, policy.ignore_findings, helm)
        inputs = replace(inputs, chart=modernise(inputs.chart)) if policy.convert_legacy else inputs
        flags = [*flags, *install_flags(policy.helm, helm)]

        def look() -> set[str]:
            objects = rendered_objects(inputs, key, request.split.enabled, flags, helm, warn)
            images = {each for item in objects for each in images_of(item) if not is_ignored(each, ignored)}
            carried = {str(name.pulled) for name in map(ImageName.parse, {*images, *extra}) if name}
            others = lookalikes(objects, lambda name: str(name.pulled) in carried, ignored)
            mask = given_secrets(inputs.values).mask_text
            asked = [text for text in others if is_whole_name(text) and mask(text) == text]
            answers = in_parallel(partial(_is_served, crane=crane, helm=helm), asked, _AT_ONCE)
            images.update(text for text, is_served in zip(asked, answers) if is_served)
            if told := mask(listed({text: place for text, place in others.items() if text not in images})):
                warn(f"Release {key}: these look like images, but are not bundled: {told}. List any in extra_images.")
            return images

        # Many hosts give a release the same values.
        patches = [each.digest for each in inputs.patches]
        same = digest([key, inputs.chart.digest, inputs.values.readings, patches, flags, ignored])
        images = helm.once(("images", same, request.split.enabled), look)
        if policy.reuse.applies(bool(inputs.values.readings[-1])):
            warn(f"Release {key} reuses values, which only its cluster knows. List their images in extra_images.")
        if any(map(is_url, (*request.sources.override_files, *request.sources.umbrella_files))):
            warn(f"Release {key} takes values by URL. A bundle holds no values, so the site must reach that URL.")
        source = request.sources.chart
        if request.sources.manifests is not None:
            if any(is_url(str(each.value)) for each in request.sources.manifests):
                warn(f"Release {key} takes manifests by URL. A bundle holds none, so the site must reach that URL.")
            return _Needs(source, None, images, False, Secrets())
        published = read_chart(source, helm)
        chart = helm.once(("whole schemas", published), lambda: with_whole_schemas(published, helm, warn))
        return _Needs(source, chart, images, _is_path(source, helm), Secrets(inputs.values.secret_texts))
    except Exception as error:
        raise Failure(f"Release {key}: {as_failure(error)}") from None


def _is_served(text: str, crane: Crane, helm: Helm) -> bool:
    """A name in an argument or a variable is an image if its registry has it."""

    def ask() -> bool:
        name = ImageName.parse(text)
        try:
            return bool(name and crane.digest(name))
        except CraneFailure as error:
            if is_rate_limit(error):
                raise Failure(f"Image {name} cannot be looked up: {error}. Run again later.") from None
            return False

    return helm.once(("served", text), ask)


def _charts(needs: Sequence[_Needs]) -> dict[BundledChart, bytes]:
    wanted = [(each.source, each.chart, each.is_path) for each in needs if each.chart]
    archives = {chart.digest: packed(chart) for _, chart, _ in reversed(wanted)}
    paths = {(source.place, chart.digest) for source, chart, is_path in wanted if is_path}
    secrets = Secrets(text for each in needs for text in each.secrets.texts)
    entries = []
    for source, chart, is_path in wanted:
        place = source.place
        fixed = is_path or (is_url(source.reference or "") and source.names_version)
        others = [path for path, content in paths if content != chart.digest]
        label = _shortest_end(place, others) if is_absolute(place) else hidden_url(place, secrets)
        checksum = digest_of(archives[chart.digest])
        pins = (pin for pin in source.archives.pins if pin.digest != checksum)
        downloads = tuple(sorted(pin._replace(chart=hidden_url(pin.chart, secrets)) for pin in pins))
        entries.append(BundledChart(chart.name, chart.version, checksum, label, fixed, downloads))
    for entry, (source, _, _) in zip(entries, wanted):
        if (found := find_chart(entries, source)).digest != entry.digest:
            raise Failure(
                f'"{source.place}" is version {entry.version} for one release, but the site would take '
                f"{found.version}, which another needs. Pin its version, or build a bundle for each."
            )
    return {entry: archives[chart.digest] for entry, (_, chart, _) in zip(entries, wanted)}


def _is_path(source: ChartSource, helm: Helm) -> bool:
    path = helm.files.path(os.path.expanduser(source.reference or ""))
    return not (source.tree or source.repository) and os.path.exists(path)


def _shortest_end(path: str, others: Sequence[str]) -> str:
    """Returns as many of the path's last steps as tell it from the others."""
    steps = path.lstrip("/").split("/")
    ends = ("/".join(steps[start:]) for start in reversed(range(len(steps))))
    return next((end for end in ends if not any(f"/{other}".endswith(f"/{end}") for other in others)), "/".join(steps))
