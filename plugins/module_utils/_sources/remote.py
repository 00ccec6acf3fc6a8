"""Reads a chart of a repository or a registry. It is downloaded only if no archive with its digest has been kept."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._files.archive_cache import cached_archive
from .._helm.client import Helm, HelmFailure
from .._helm.pull import index_of, pull, verify
from .._model.archives import archive_key, provenance_key
from .._model.bundle import digest_of
from .._model.chart import Chart
from .._model.lock import Pin
from .._model.request import ChartSource
from .load import load_chart


class Pulled(NamedTuple):
    chart: Chart
    pin: Pin


def pulled_chart(source: ChartSource, helm: Helm) -> Chart:
    """Obeys the source's lock, and notes the archive among those that the release is made of."""
    chart, pin = _as_locked(source, helm) if source.lock else newest_chart(source, helm)
    source.archives.pins.add(pin)
    if source.lock or pin == offered_pin(source, helm):  # only a lock or an index tells a later run the digest
        keys = (archive_key(pin), provenance_key(pin))
        source.archives.worth_keeping.update(zip(keys, (chart.package or {}).values()))
    return chart


def newest_chart(source: ChartSource, helm: Helm) -> Pulled:
    """Returns the chart that Helm would take now, whatever is locked."""
    offered = offered_pin(source, helm)
    return (offered and _kept(offered, source, helm)) or _downloaded(source, source.version, helm)


def offered_pin(source: ChartSource, helm: Helm) -> Pin | None:
    """Returns what Helm would download, if the repository's index tells that."""
    index = index_of(source.reference or "", source.repository, source.access, helm)
    offer = index.choice(source.chart_name, source.range) if index else None
    return Pin(source.place, offer.version, offer.digest) if offer and offer.digest else None


def _as_locked(source: ChartSource, helm: Helm) -> Pulled:
    lock, pin = source.lock, source.pin()
    if not (lock and pin):
        raise AssertionError("A source that has a lock has a pin.")
    if kept := _kept(pin, source, helm):
        return kept
    chart, found = _downloaded(source, source.version if source.names_version else pin.version, helm)
    lock.require_digest(pin, found.digest)
    if pin.version not in (found.version, chart.version):
        raise lock.refusal(f'gives "{pin.chart}" the version {pin.version}, but the digest of {found.version}.')
    return Pulled(chart, pin)


def _kept(pin: Pin, source: ChartSource, helm: Helm) -> Pulled | None:
    def copies(key: str) -> Iterator[bytes]:
        yield from filter(None, [source.archives.held().get(key)])
        yield from filter(None, [cached_archive(key)])

    archive = next((each for each in copies(archive_key(pin)) if digest_of(each) == pin.digest), None)
    if archive is None:
        return None
    if not source.access.flag("--verify"):
        return Pulled(helm.once(("kept", pin), lambda: load_chart(str(helm.workspace.file("chart.tgz", archive)))), pin)
    # The keyring may have changed. Helm looks the archive up in the provenance file by its name.
    provenance = next(copies(provenance_key(pin)), b"")
    name = re.search(rb"^ +([\w.+-]+\.tgz): " + pin.digest.encode(), provenance, re.MULTILINE)
    if not name:
        return None
    path = helm.workspace.file(name[1].decode(), archive)
    path.with_name(f"{path.name}.prov").write_bytes(provenance)
    try:
        verify(str(path), source.access, helm)
    except HelmFailure:  # the chart may have been signed again, and if not, the download says what is wrong
        return None
    return Pulled(load_chart(str(path)), pin)


def _downloaded(source: ChartSource, version: str | None, helm: Helm) -> Pulled:
    download = (source.reference or "", version, source.repository, source.access)
    chart = helm.once(download, lambda: load_chart(str(pull(*download, helm))))
    file, archive = next(iter((chart.package or {}).items()))
    digest = digest_of(archive)
    return Pulled(chart, Pin(source.place, _published_as(source, version, file, digest, helm) or chart.version, digest))


def _published_as(source: ChartSource, asked: str | None, file: str, digest: str, helm: Helm) -> str | None:
    """Returns the version by which the server knows the archive. Chart.yaml may spell it otherwise, as with a v."""
    if source.names_version:
        return None
    index = index_of(source.reference or "", source.repository, source.access, helm)
    if index is None:  # Helm names an archive from a registry after its tag
        return file.removeprefix(f"{source.chart_name}-").removesuffix(".tgz").replace("_", "+")
    versions = [each.version for each in index.offers(source.chart_name) or () if each.digest == digest]
    return asked if asked in versions else next(iter(versions), None)
