"""Spreads the role's options and releases over layers that add up to the same task.

Lower layers get decoys, which higher ones undo. A wrong merge thus deploys something that an invariant sees.
"""

from __future__ import annotations

import random
from collections import Counter
from typing import Any

from .history import TAG
from .options import REGISTRY

Options = dict[str, Any]
_MISSING = "/missing/decoy"
_UNWANTED = {"image_registry": REGISTRY, "disable_hooks": True, "namespace_labels": {f"{TAG}decoy": "yes"}}


def of_options(options: Options, rng: random.Random, deploys: bool) -> tuple[Options, Options]:
    """Returns app_helm_options and a layer."""
    lower, upper = _spread(options, rng)
    for option, decoy in _UNWANTED.items():
        if deploys and option not in options:
            lower[option], upper[option] = decoy, None
    return lower, upper


def of_releases(releases: list[Options], rng: random.Random) -> tuple[list[Options] | Options, Options]:
    """Returns app_releases and a layer. A layer cannot change a release that shares its name with another."""
    names = Counter(each["name"] for each in releases)
    base, layer = [], {}
    for entry in releases:
        name, can_be_added = entry["name"], "chart" in entry or "manifests" in entry
        if names[name] > 1:
            base.append(entry)
        elif base and entry is releases[-1] and can_be_added and rng.random() < 0.5:
            layer[name] = entry
        else:
            lower, layer[name] = _spread({"enabled": True, **entry}, rng)
            base.append({**lower, "name": name})
    layer = {name: entry for name, entry in layer.items() if entry}
    if max(names.values()) == 1 and rng.random() < 0.5:
        return {each["name"]: each for each in base}, layer
    return base, layer


def _spread(options: Options, rng: random.Random) -> tuple[Options, Options]:
    lower: Options = {}
    upper: Options = {}
    for option, value in options.items():
        if option == "name" or rng.random() < 0.3:
            lower[option] = value
        elif option in ("patches", "manifests", "needs"):
            decoy = {"target": {"name": "decoy"}, "patch": {"data": {}}} if option == "patches" else _MISSING
            lower[option] = [decoy, *value[:1]]
            upper |= {f"{option}-": [decoy], f"{option}+": value[1:]}
        elif option == "namespace_labels" and rng.random() < 0.5:
            lower[option], upper[f"{option}="] = _UNWANTED[option], value
        elif option == "namespace_labels":
            first = next(iter(value))
            lower[option], upper[option] = {**value, first: "decoy"}, {first: value[first]}
        elif isinstance(value, bool):
            lower[option], upper[option] = not value, value
        elif option == "chart":
            lower[option], upper[option] = _MISSING, value
        else:
            upper[option] = value
    return lower, upper
