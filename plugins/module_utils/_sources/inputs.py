"""Reads a release's chart and layers into memory, once for the whole run."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from .._base.errors import Failure, gather
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.layers import Layer, Values
from .._model.release import ReleaseInputs
from .._model.request import ChartSource, Sources
from .layers import read_layer, refuse_vault, with_files
from .load import load_chart


def read_inputs(sources: Sources, helm: Helm) -> ReleaseInputs:
    paths = enumerate(sources.override_files)
    steps: list[Callable[[], Any]] = [partial(_layer, path, f"override_files[{index}]", helm) for index, path in paths]
    steps.append(partial(_chart, sources.chart, helm))
    *layers, chart = gather(steps)
    if sources.profile:
        from .profile import apply_profile

        chart, profile_values = apply_profile(os.path.expanduser(sources.profile), chart)
        layers.insert(0, profile_values)
    for index, path in enumerate(sources.umbrella_files):
        whole = _layer(path, f"umbrella_files[{index}]", helm)
        refuse_vault(whole)
        layers.append(whole.section(sources.section))
    if sources.values:
        layers.append(Layer.inline("values", sources.values))
    settings, secrets = tuple(map(with_files, sources.settings)), (sources.secret_keys, sources.secret_texts)
    return ReleaseInputs(chart, Values(tuple(layers), settings, *secrets, sources.stack))


def _layer(path: str, option: str, helm: Helm) -> Layer:
    layer = helm.once(("file", path), lambda: read_layer(path, option))
    layer.documents(3)  # parsed now, so that all broken files are reported together
    return layer


def _chart(source: ChartSource, helm: Helm) -> Chart:
    if not source.reference:
        raise Failure("chart is missing. Give a folder, an archive, repo/name, a URL or an oci:// reference.")
    reference, repo_url = os.path.expanduser(source.reference), source.repo_url
    if source.tree:
        return _built(os.path.expanduser(source.tree), reference, source.version, helm)
    if not repo_url and os.path.exists(reference):
        chart = helm.once(("chart", reference), lambda: load_chart(reference))
        unbuilt = source.dependency_update and os.path.isdir(reference)
        return _built(reference, chart.name, chart.version, helm) if unbuilt else chart
    if not repo_url and "://" not in reference and (reference.count("/") != 1 or reference.startswith(("/", "."))):
        raise Failure(
            f'Chart "{reference}" does not exist on the target. Correct the path, or for a chart in a repository '
            "write repo/name or set repo_url."
        )
    from .._helm.pull import pull

    download = (reference, source.version, repo_url, source.access)
    return helm.once(download, lambda: load_chart(str(pull(*download, helm))))


def _built(tree: str, name: str, version: str | None, helm: Helm) -> Chart:
    from .build import build_chart

    return build_chart(tree, name, version, helm)
