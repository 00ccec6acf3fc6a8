"""Reads a release's chart and layers into memory, once for the whole run."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import gather
from .._files.generated import is_listed, secret_keys_of
from .._helm.client import Helm
from .._model.layers import HOTFIX, Layer, Values
from .._model.release import ReleaseInputs
from .._model.request import Sources
from .._secrets.secrets import declared_leaves
from .charts import read_chart
from .edits import with_edits
from .layers import read_layer, with_files
from .manifests import read_manifests
from .offered import without_refused
from .patches import read_patches
from .profile import apply_profile
from .sops import decrypted, refuse_ciphertext


def read_inputs(sources: Sources, helm: Helm) -> ReleaseInputs:
    steps: list[Callable[[], Any]] = [
        partial(read_patches, sources.patches, sources.given.secret_texts),
        partial(_content, sources, helm),
    ]
    patches, content = gather(steps)
    inputs: ReleaseInputs = content
    return with_edits(replace(inputs, patches=patches), helm, may_lack=lambda _path: sources.may_reuse)


def _content(sources: Sources, helm: Helm) -> ReleaseInputs:
    if sources.manifests is not None:
        return read_manifests(sources.manifests, sources, helm)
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
        layers.append(Layer.inline(HOTFIX, sources.top_values))
    settings = tuple(with_files(each, helm) for each in sources.given.settings)
    values = replace(sources.given, layers=tuple(layers), settings=settings)
    if remembered := [text for layer in layers if layer.is_generated for text in _remembered_secrets(layer, values)]:
        values = replace(values, secret_texts=values.secret_texts.union(remembered))
    return ReleaseInputs(chart, without_refused(values, sources, chart, helm))


def _remembered_secrets(layer: Layer, values: Values) -> list[str]:
    """Returns the secrets of a generated file that the controller did not name, since an earlier run wrote it."""
    file = layer.whole or layer
    keys = {tuple(key) for key in secret_keys_of(file.text.decode(errors="replace"))}
    if not keys:
        return []
    remembered = []
    for part in file.parts(4):
        known = declared_leaves(part, values.secret_keys, values.secret_texts)
        for path, leaf in declared_leaves(part, ["*"], ()).items():
            if path not in known and any(is_listed(path[:n], keys) for n in range(len(path) + 1)):
                remembered.append(str(leaf).strip())
    return remembered
