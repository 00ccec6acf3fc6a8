"""Finds in a bundle the chart that a task names, without the place that the task names."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from .._base.errors import Failure
from .._files.bundle_folder import read_index, require_checksum, require_whole
from .._helm.client import Helm
from .._model.bundle import PUBLISHED_SCHEMA, SCHEMA, BundledChart, BundleIndex, digest_of
from .._model.chart import Chart
from .._model.images import ImageName, ImagePolicy
from .._model.lock import Pin, ReleaseLock, is_same_place
from .._model.request import ChartSource
from .._model.urls import is_url
from .._model.versions import in_range, parse_version
from .build import build_like
from .load import load_chart


def is_absolute(place: str) -> bool:
    return place.startswith(("/", "~"))


def find_chart(charts: Sequence[BundledChart], source: ChartSource) -> BundledChart:
    """An absolute path matches by its end, since the two machines differ. A bare name matches any source."""
    place, wanted = source.place, source.version or (">=0.0.0-0" if source.access.flag("--devel") else "")
    if source.lock and source.lock.pins.chart:
        wanted = source.lock.pins.chart.version
    found = [
        x for x in charts if x.source == place or (x.fixed and is_absolute(place) and place.endswith(f"/{x.source}"))
    ]
    found = found or [each for each in charts if is_same_place(each.source, place)]
    found = [each for each in found if len(each.source) == max(len(other.source) for other in found)]
    found = found or [each for each in charts if each.name == place]
    is_name = "/" not in (source.reference or "")  # as in Helm, a path or a URL outranks the version
    fitting = [
        x for x in found if (x.fixed and not is_name) or x.version == wanted or in_range(x.version, wanted or "*")
    ]
    fitting = fitting or ([] if wanted else found)  # a tree's newest chart may be a prerelease
    best = max(fitting, key=lambda each: parse_version(each.version) or (), default=None)
    if best is None:
        held = ", ".join(f"{each.source} {each.version}" for each in found or charts)
        raise Failure(
            f'The bundle has no chart "{f"{place} {wanted}".strip()}". It holds: {held or "none"}. '
            "Correct the task, or build the bundle from it."
        )
    rivals = (x for x in fitting if x.fixed or best.fixed or x.source != best.source or x.version == best.version)
    if other := next((each for each in rivals if each.digest != best.digest), None):
        raise Failure(
            f'"{place}" may mean two charts of the bundle: {best.source} {best.version} and {other.source} '
            f"{other.version}. Name each by its own repository, folder or version, or build a bundle for each."
        )
    return best


def bundle_index(bundle: str, helm: Helm) -> BundleIndex:
    return helm.once(("bundle", bundle), lambda: read_index(_folder(bundle, helm)))


def bundled_images(policy: ImagePolicy, helm: Helm) -> dict[ImageName, str]:
    """Returns the digest of each image that the bundle has brought to the policy's registry, by its first name."""
    images = bundle_index(policy.bundle, helm).images if policy.bundle and policy.registry else ()
    return {each.name: each.digest for each in images}


def _folder(bundle: str, helm: Helm) -> Path:
    return Path(helm.files.path(os.path.abspath(os.path.expanduser(bundle))))


def refuse_stale(source: ChartSource, bundled: Chart, helm: Helm) -> None:
    """Fails if the chart that the task names is on the target too, and has changed since it was bundled."""
    original = _original(source, bundled, helm)
    if original is None:
        return
    if (parse_version(original.version) or ()) < (parse_version(bundled.version) or ()):
        return  # the bundle brings the next version
    known = set(map(_published_digest, bundled.family()))
    changed = {each.name for each in original.family() if _published_digest(each) not in known}
    # A folder may lack the dependencies that it declares, but a subchart that it does not declare has left it.
    declared = {str(entry.get("name")) for each in original.family() for entry in each.dependencies}
    changed |= {x.name for x in bundled.subcharts.values()} - declared - {x.name for x in original.family()}
    if changed:
        raise Failure(
            f"The bundle has the chart {bundled.name} {bundled.version}, but the chart in "
            f"{source.tree or source.reference} ({original.version}) differs from it in {', '.join(sorted(changed))}. "
            "Build the bundle again. If the bundle's chart is the one that is meant, update or remove the other."
        )


def _published_digest(chart: Chart) -> str:
    """This covers the chart's own files, as they were before a build copied anything into its schema."""
    files = dict(chart.files)
    if PUBLISHED_SCHEMA in files:
        files[SCHEMA] = files.pop(PUBLISHED_SCHEMA)
    return Chart(files).digest


def _original(source: ChartSource, bundled: Chart, helm: Helm) -> Chart | None:
    """Returns the chart that the task would deploy without the bundle, if the target has it."""
    path = helm.files.path(os.path.expanduser(source.tree or source.reference or ""))
    if not os.path.exists(path) or (source.repository and not source.tree):
        return None
    with suppress(Failure):  # a chart that cannot be read is no rival of the bundle's
        if source.tree:
            return build_like(bundled, path, source.reference or "", source.version, helm)
        chart = helm.once(("chart", path), partial(load_chart, path))
        if source.dependency_update and os.path.isdir(path):
            return build_like(bundled, path, chart.name, chart.version, helm)
        return chart
    return None


def bundled_chart(source: ChartSource, bundle: str, helm: Helm) -> Chart:
    folder, index = _folder(bundle, helm), bundle_index(bundle, helm)
    require_checksum(index, folder, source.bundle_checksum)
    pin = _pin_of(source)
    chosen = find_chart(index.charts, source)

    def load() -> Chart:
        require_whole(folder, {chosen.path: chosen.digest})
        content = (folder / chosen.path).read_bytes()
        if digest_of(content) != chosen.digest:
            raise Failure(f'"{folder / chosen.path}" changed while it was read. Run again.')
        return load_chart(str(helm.workspace.file(os.path.basename(chosen.path), content)))

    chart = helm.once(("bundled", chosen.digest), load)
    if source.lock:
        _require_pinned(chart, chosen, pin, source.lock)
    return chart


def _pin_of(source: ChartSource) -> Pin | None:
    """Beside a bundle, a bare name stands for the chart of that name from any source."""
    pin = source.lock.pins.chart if source.lock else None
    if not (source.lock and pin):
        return None
    if source.tree:
        source.lock.refuse_local(source.reference)
    is_bare_name = "/" not in source.place and pin.chart.endswith(f"/{source.place}")
    return source.lock.pin_for(pin.chart if is_bare_name else source.place, source.open_range, False)


def _require_pinned(chart: Chart, chosen: BundledChart, pin: Pin | None, lock: ReleaseLock) -> None:
    """Where the build has packed a new archive, the bundle's index tells what it was made of."""
    rebuild = lock._replace(remedy="Build the bundle again from this lock file.")
    if pin:
        digest = chosen.downloads[0].digest if chosen.downloads else chosen.digest
        rebuild.require_digest(pin, digest, "the bundle's archive")
        return
    if is_url(chosen.source) or ("/" in chosen.source and not chosen.fixed):
        raise lock.refusal(f'has no pin for "{chosen.source}".')
    pinned = {(each.version, each.digest) for each in lock.pins.dependencies}
    for each in chosen.downloads:
        if (each.version, each.digest) not in pinned:
            raise lock.refusal(
                f'does not pin "{each.chart}" {each.version} with the digest {each.digest}, which is in the bundle. '
                "If the lock file is right, build the bundle again from it."
            )
    rebuild.refuse_copies({each.name for each in chart.family()}, chosen.downloads)
