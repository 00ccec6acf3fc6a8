"""What a lock file pins for one release, and whether a chart agrees with it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from .._base.errors import Failure
from .versions import in_range, parse_version

DEVEL = ">0.0.0-0"  # the range that Helm's --devel stands for
HIDDEN = "*"  # stands in a pin for a part of the URL that is secret


def is_same_place(written: str, place: str) -> bool:
    """A hidden part of the URL matches any, so a new token needs no new lock or bundle. The chart's name must match."""
    own, given = written.split("/"), place.split("/")
    return len(own) == len(given) and own[-1] == given[-1] and all(x in (y, HIDDEN) for x, y in zip(own, given))


class LockRefusal(Failure):
    """The lock file does not allow a chart. Another way of downloading the chart would not help."""


class Pin(NamedTuple):
    chart: str  # its repository and name, or its URL, without any login
    version: str
    digest: str  # of its archive

    @property
    def name(self) -> str:
        return self.chart.rpartition("/")[2]

    def is_from(self, place: str) -> bool:
        return is_same_place(self.chart, place)


class Pins(NamedTuple):
    """A chart from a repository has a pin of its own. A local chart has one for each dependency that it downloads."""

    chart: Pin | None = None
    dependencies: tuple[Pin, ...] = ()

    @property
    def listed(self) -> tuple[Pin, ...]:
        return (self.chart,) if self.chart else self.dependencies

    def document(self) -> dict[str, Any]:
        if self.chart:
            return self.chart._asdict()
        return {"dependencies": [each._asdict() for each in sorted(set(self.dependencies))]}

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> Pins:
        """This is the reverse of `document`. A user's text goes through `read_lock` instead."""
        if "dependencies" in document:
            return cls(dependencies=tuple(Pin(**each) for each in document["dependencies"]))
        return cls(Pin(**document))


class ReleaseLock(NamedTuple):
    pins: Pins
    file: str
    remedy: str  # a sentence that says how to bring the file up to date

    def pin_for(self, place: str, wanted: str | None, is_dependency: bool) -> Pin:
        """`wanted` is the range, or None if the place names one version itself."""
        pins = self.pins.dependencies if is_dependency else tuple(filter(None, [self.pins.chart]))
        own = [each for each in pins if each.is_from(place)]
        if not own:
            instead = f' It pins "{pins[0].chart}" instead.' if pins and not is_dependency else ""
            raise self.refusal(f'has no pin for "{place}".{instead}')
        if pin := newest_pin(each for each in own if wanted is None or fits(each.version, wanted)):
            return pin
        allowed = 'is a prerelease, but "version" names none' if wanted == "*" else f'is outside the range "{wanted}"'
        raise self.refusal(f'pins "{place}" to version {own[0].version}, which {allowed}.')

    def refuse_local(self, reference: str | None) -> None:
        if self.pins.chart:
            raise self.refusal(
                f'pins "{self.pins.chart.chart}", but the release now has the local chart "{reference}".'
            )

    def refuse_copies(self, names: Collection[str], downloads: Iterable[Pin]) -> None:
        """`names` are those of a chart and its subcharts. A copy of a dependency would otherwise beat its pin."""
        downloaded = {each.name for each in downloads}
        for pin in self.pins.dependencies:
            if pin.name in names and pin.name not in downloaded:
                raise self.refusal(
                    f'pins the dependency "{pin.chart}", but the chart has a copy of it that the lock cannot check, '
                    'such as one that "helm dependency update" left. Delete that copy, unless it is meant.'
                )

    def require_digest(self, pin: Pin, digest: str, holder: str = "the download") -> None:
        if digest != pin.digest:
            raise self.refusal(
                f'pins "{pin.chart}" {pin.version} with the digest {pin.digest}, but {holder} has {digest}. Either '
                "the version was published again with other content, or the file was edited. Find out which."
            )

    def refusal(self, problem: str) -> LockRefusal:
        return LockRefusal(f"The lock file {self.file} {problem} {self.remedy}")


def fits(version: str, wanted: str) -> bool:
    """A range ignores build metadata, but Helm prefers the very version that was asked for."""
    if version == wanted:
        return True
    if parse_version(wanted) and "+" in wanted and version.partition("+")[2] != wanted.partition("+")[2]:
        return False
    return in_range(version, wanted)


def newest_pin(pins: Iterable[Pin]) -> Pin | None:
    return max(pins, key=lambda each: parse_version(each.version) or (), default=None)
