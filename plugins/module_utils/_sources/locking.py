"""Works out a release's pins, and its newer versions. Each follows the deployment's own way to the charts."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from .._base.errors import Failure
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.lock import LockRefusal, Pin, Pins, ReleaseLock, fits
from .._model.request import ChartSource
from .._model.versions import parse_version
from .build import named_chart
from .charts import chart_from
from .remote import newest_chart, offered_pin

T = TypeVar("T")


class Versions(NamedTuple):
    chart: str
    dependency: bool
    range: str | None  # None if the reference names one version
    locked: str | None
    wanted: str  # the newest in the range
    newest: str | None  # None for the URL of an archive


def resolved_pins(source: ChartSource, helm: Helm) -> Pins:
    def resolve(remote: ChartSource) -> Pin:
        pin = newest_chart(remote, helm).pin
        # No lock is written that a deployment would refuse.
        if not parse_version(pin.version) or not (remote.names_version or fits(pin.version, remote.range)):
            raise Failure(f'Helm takes "{pin.chart}" {pin.version} for "{remote.range}". Name that version instead.')
        return pin

    return _pins(_each_download(source, helm, resolve))


def promoted_pins(source: ChartSource, lock: ReleaseLock, helm: Helm) -> Pins:
    """Asks no server. This host may take a chart of the same name from a mirror, since the digest stays."""

    def promote(remote: ChartSource) -> Pin:
        pins = lock.pins
        if not (remote.names_version or any(each.chart == remote.place for each in pins.listed)):
            namesakes = (each for each in pins.listed if each.chart.endswith(f"/{remote.chart_name}"))
            moved = tuple(each._replace(chart=remote.place) for each in namesakes)
            if moved:
                pins = Pins(moved[0]) if pins.chart else Pins(dependencies=moved)
        return lock._replace(pins=pins).pin_for(remote.place, remote.open_range, remote.is_dependency)

    return _pins(_each_download(source, helm, promote))


def versions_of(source: ChartSource, helm: Helm) -> list[Versions]:
    def look(remote: ChartSource) -> Versions:
        wanted = _newest_version(remote, helm)
        found = (_locked_version(remote), wanted, _newest_of_all(remote, wanted, helm))
        return Versions(remote.place, remote.is_dependency, remote.open_range, *found)

    return list(dict.fromkeys(each for _, each in _each_download(source, helm, look)))


def _each_download(source: ChartSource, helm: Helm, ask: Callable[[ChartSource], T]) -> list[tuple[bool, T]]:
    """Returns, for each chart that a deployment would download, whether it is a dependency, and what `ask` says."""
    answers = []

    def fetch(remote: ChartSource) -> Chart:
        answers.append((remote.is_dependency, ask(remote)))
        return named_chart(remote.chart_name)

    if not source.reference:  # the release is made of manifests
        return []
    # A plain path downloads nothing, and may exist on the target alone.
    if source.tree or source.dependency_update or not source.reference.startswith(("/", ".", "~")):
        chart_from(source, helm, fetch)
    return answers


def _pins(found: list[tuple[bool, Pin]]) -> Pins:
    own = next((pin for is_dependency, pin in found if not is_dependency), None)
    return Pins(own) if own else Pins(dependencies=tuple(sorted({pin for _, pin in found})))


def _locked_version(remote: ChartSource) -> str | None:
    """A pin that has left its range is still shown."""
    if not remote.lock:
        return None
    for wanted in (remote.open_range, None):
        with suppress(LockRefusal):
            return remote.lock.pin_for(remote.place, wanted, remote.is_dependency).version
    return None


def _newest_version(remote: ChartSource, helm: Helm) -> str:
    return (offered_pin(remote, helm) or newest_chart(remote, helm).pin).version


def _newest_of_all(remote: ChartSource, wanted: str, helm: Helm) -> str | None:
    """As in Helm, a prerelease counts only with --devel, or if the range has chosen it."""
    reference = remote.reference or ""
    if remote.names_version and not remote.place.startswith("oci://"):
        return None
    untagged = re.sub(r"[:@][^/]*$", "", reference)
    is_prerelease = "-" in wanted.partition("+")[0]
    try:
        newest = _newest_version(replace(remote, reference=untagged, version=None), helm)
    except Failure:
        if is_prerelease:  # the chart may have no stable version yet
            return wanted
        raise
    return max(wanted, newest, key=lambda each: parse_version(each) or ())
