"""Reads a chart from a repository or a registry, once for the whole run."""

from __future__ import annotations

from .._helm.client import Helm
from .._helm.pull import pull
from .._model.chart import Chart
from .._model.request import RepositoryAccess
from .load import load_chart


def pulled_chart(chart: str, version: str | None, repo_url: str | None, access: RepositoryAccess, helm: Helm) -> Chart:
    download = (chart, version, repo_url, access)
    return helm.once(download, lambda: load_chart(str(pull(*download, helm))))
