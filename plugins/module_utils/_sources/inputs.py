"""Reads a release's chart and layers into memory, once for the whole run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import gather
from .._helm.client import Helm
from .._model.layers import Layer
from .._model.release import ReleaseInputs
from .._model.request import Sources
from .charts import read_chart
from .layers import read_layer, with_files
from .offered import without_refused
from .profile import apply_profile
from .sops import decrypted, refuse_ciphertext


def read_inputs(sources: Sources, helm: Helm) -> ReleaseInputs:
    steps: list[Callable[[], Any]] = [
        partial(read_layer, path, f"override_files[{index}]", sources, helm)
        for index, path in enumerate(sources.override_files)
    ]
    steps.append(partial(read_chart, sources.chart, helm))
    *layers, chart = gather(steps)
    if sources.profile:
        chart, profile_values = apply_profile(helm.files.path(os.path.expanduser(sources.profile)), chart)
        layers.insert(0, decrypted(profile_values, sources.sops_path, helm))
    for index, path in enumerate(sources.umbrella_files):
        whole = read_layer(path, f"umbrella_files[{index}]", sources, helm)
        refuse_ciphertext(whole)
        layers.append(whole.section(sources.section))
    if sources.values:
        layers.append(Layer.inline("values", sources.values))
    if sources.top_values:
        layers.append(Layer.inline("override", sources.top_values))
    settings = tuple(with_files(each, helm) for each in sources.given.settings)
    values = replace(sources.given, layers=tuple(layers), settings=settings)
    return ReleaseInputs(chart, without_refused(values, sources, chart, helm))
