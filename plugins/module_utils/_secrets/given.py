"""Finds the secrets that the values of a task show by themselves, with no render."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import Any

from .._model.layers import Layer, Values
from .._model.merge import KeyPath
from .._model.release import ReleaseSpec
from .secrecy import secrets_in
from .secrets import Secrets, declared_leaves


@cache
def declared_secrets(values: Values) -> dict[KeyPath, Any]:
    """Return the values that are secret by their source or by secret_keys, whatever they look like."""
    merged, paths = values.readings[-1], {path for layer in values.layers for path in _secret_leaves(layer)}
    # An edit moves entries to other indexes, and puts those of several layers into one list.
    paths -= values.edited.keys()
    paths.update(path for path, source in values.edited.items() if source.layer and source.layer.secret)
    by_layer = declared_leaves(merged, ["*"], ()) if paths else {}
    by_name = declared_leaves(merged, values.secret_keys, values.secret_texts)
    return {**{path: leaf for path, leaf in by_layer.items() if path in paths}, **by_name}


@cache
def given_secrets(values: Values) -> Secrets:
    everything = [*values.readings, *(layer.as_written.stream.documents for layer in values.layers)]
    by_key = (x for each in values.readings for x in declared_leaves(each, values.secret_keys, ()).values())
    by_layer = (leaf for layer in values.layers for leaf in _secret_leaves(layer.as_written).values())
    return Secrets([*secrets_in(everything), *map(str, (*by_key, *by_layer)), *values.secret_texts])


def secret_paths(release: ReleaseSpec) -> Collection[KeyPath]:
    """Return the keys that the release's record must know to be secret."""
    return declared_secrets(release.inputs.values).keys() if release.inputs else ()


@cache
def _secret_leaves(layer: Layer) -> dict[KeyPath, Any]:
    documents = layer.documents(4) if layer.secret else ()
    return {path: leaf for each in documents for path, leaf in declared_leaves(each, ["*"], ()).items()}
