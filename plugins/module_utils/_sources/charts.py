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
from .build import build_chart
from .bundled import bundled_chart
from .load import load_chart
from .remote import pulled_chart


def read_chart(source: ChartSource, helm: Helm) -> Chart:
    if not source.reference:
        raise Failure("chart is missing. Give a folder, an archive, repo/name, a URL or an oci:// reference.")
    if source.bundle:
        return bundled_chart(source, source.bundle, helm)
    if source.bundle_checksum:
        raise Failure("bundle_checksum is set, but bundle is not, so nothing would be checked. Set bundle.")
    reference, repo_url = os.path.expanduser(source.reference), source.repository
    source = replace(source, access=source.access.opened_by(helm.files.path))
    if source.tree:
        tree = helm.files.path(os.path.expanduser(source.tree))
        return _verified(_built(tree, reference, source.version, source, helm), source, helm)
    if not repo_url and not is_url(reference) and os.path.exists(path := helm.files.path(reference)):
        chart = _verified(helm.once(("chart", path), lambda: load_chart(path)), source, helm)
        unbuilt = source.dependency_update and os.path.isdir(path)
        return _built(path, chart.name, chart.version, source, helm) if unbuilt else chart
    if not (repo_url or is_url(reference)) and (reference.count("/") != 1 or reference.startswith(("/", "."))):
        raise Failure(
            f'Chart "{reference}" does not exist on the target. Correct the path, or for a chart in a repository '
            "write repo/name or set repo_url."
        )
    return pulled_chart(reference, source.version, repo_url, source.access, helm)


def _built(tree: str, name: str, version: str | None, source: ChartSource, helm: Helm) -> Chart:
    return build_chart(tree, name, version, helm, source.access, source.repo_url)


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
