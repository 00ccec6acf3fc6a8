"""Reads a chart from where a task says: a folder, an archive, a tree, a repository, a registry or a bundle."""

from __future__ import annotations

import os
from dataclasses import replace

from .._base.errors import Failure
from .._helm.client import Helm, HelmFailure
from .._helm.pull import verify
from .._helm.render import chart_path
from .._model.chart import Chart
from .._model.request import ChartSource
from .._model.urls import is_url
from .build import Fetch, build_chart
from .bundled import bundled_chart
from .load import load_chart
from .remote import pulled_chart


def read_chart(source: ChartSource, helm: Helm) -> Chart:
    if source.reference and source.bundle:
        return bundled_chart(source, source.bundle, helm)
    if source.reference and source.bundle_checksum:
        raise Failure("bundle_checksum is set, but bundle is not, so nothing would be checked. Set bundle.")
    if source.lock and (source.tree or _local_path(source, helm)):
        source.lock.refuse_local(source.reference)
    chart = chart_from(source, helm, lambda remote: pulled_chart(remote, helm))
    if source.lock:
        source.lock.refuse_copies({each.name for each in chart.family()}, source.archives.pins)
    return chart


def chart_from(source: ChartSource, helm: Helm, fetch: Fetch) -> Chart:
    """`fetch` is asked for the chart if it is not on the target, and for each dependency that is not."""
    if not source.reference:
        raise Failure("chart is missing. Give a folder, an archive, repo/name, a URL or an oci:// reference.")
    reference = os.path.expanduser(source.reference)
    source = replace(source, access=source.access.opened_by(helm.files.path))
    if source.tree:
        tree = helm.files.path(os.path.expanduser(source.tree))
        return _verified(build_chart(tree, reference, source.version, helm, source, fetch), source, helm)
    if path := _local_path(source, helm):
        chart = _verified(helm.once(("chart", path), lambda: load_chart(path)), source, helm)
        unbuilt = source.dependency_update and os.path.isdir(path)
        return build_chart(path, chart.name, chart.version, helm, source, fetch) if unbuilt else chart
    if not (source.repository or is_url(reference)) and (reference.count("/") != 1 or reference.startswith(("/", "."))):
        raise Failure(
            f'Chart "{reference}" does not exist on the target. Correct the path, or for a chart in a repository '
            "write repo/name or set repo_url."
        )
    return fetch(source)


def _local_path(source: ChartSource, helm: Helm) -> str | None:
    reference = os.path.expanduser(source.reference or "")
    if source.repository or is_url(reference):
        return None
    path = helm.files.path(reference)
    return path if os.path.exists(path) else None


def _verified(chart: Chart, source: ChartSource, helm: Helm) -> Chart:
    """The signature is checked here, since the chart that Helm installs may be one that we made from this one."""
    if source.access.flag("--verify"):
        try:
            verify(chart_path(chart, helm), source.access, helm)
        except HelmFailure as error:
            raise Failure(
                f'Chart "{source.reference}" cannot be verified: {error}. Give a signed archive, and its --keyring.'
            ) from None
    return chart
