"""The values of a step, layer by layer, and the tester's own account of what they add up to."""

from __future__ import annotations

import base64
import random
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .history import Release, Step
from .state import leaves

Tree = dict[str, Any]
# The layers, lowest first, each with the options that bring it.
_LAYERS = {
    "profile": ("profile",),
    "override_files": ("override_files",),
    "umbrella_files": ("umbrella_files",),
    "listed": ("role",),  # a file in helm_override_files
    "template": ("role",),  # a .j2 file there
    "override__10_group": ("role",),
    "override__20_host": ("role",),
    "overrides": ("role",),
    "inherited": ("defaults",),  # the values in a stack's defaults
    "values": ("values",),
    "override": ("role", "hotfix"),
    "set_values": ("set_values",),
    "extra_args": ("extra_args",),
}
_SET_PATHS = (("one",), ("nested", "two"))
_PATHS = (*_SET_PATHS, ("three",), ("four",), ("nested", "five"), ("list",))
_MARKER = "plantedsecret"
# Each key under `login` is secret for one reason, which is the option that plants it.
_SECRETS = {"password": "secret_name", "dsn": "secret_keys", "motto": "secret_values", "banner": "sops"}


class Reused(NamedTuple):
    """An earlier revision: the values that Helm was given, and those that its chart saw."""

    given: Mapping[str, Any]
    saw: Mapping[str, Any]


def defaults(release: Release) -> Tree:
    site = merge([{"edition": release.version}, *(_leaf(path, "chart") for path in _PATHS)])
    return {"site": site, "text": "", "login": dict.fromkeys((*_SECRETS, "phrase", "greeting"), "")}


def of(step: Step, release: Release) -> dict[str, Tree]:
    """Returns the step's layers for a release, lowest first. An unchanged `step.values` gives unchanged layers."""
    brought = (name for name, options in _LAYERS.items() if all(map(step.has, options)))
    found = {name: {"site": _site(name, step.values, release)} for name in brought}
    login = {key: secret(step, key) for key, option in _SECRETS.items() if step.has(option) and option != "sops"}
    more: Tree = {"login": login} if login else {}
    if step.has("tpl"):
        more["text"] = "revision-{{ .Release.Revision }}"
    carriers = [name for name in ("override_files", "override__20_host", "values") if name in found] or ["values"]
    additions: dict[str, Tree] = {carriers[step.values % len(carriers)]: more}
    if step.has("secret_name"):
        # Nothing marks this value but that the chart puts it in a Secret, which the role's generated file cannot know.
        additions["values"] = merge([additions.get("values", {}), {"login": {"phrase": secret(step, "phrase")}}])
    layers = {name: merge([found.get(name, {}), additions.get(name, {})]) for name in _LAYERS}
    return {name: tree for name, tree in layers.items() if tree}


def expected(step: Step, release: Release, earlier: Reused | None) -> frozenset[str]:
    """Returns what the chart must see under `site`, if `earlier` is the release's last good revision."""
    layers, base = of(step, release), [defaults(release)["site"]]
    gives_values = bool(layers) or step.has("sops")
    if earlier and step.has("reuse_values"):
        base = [earlier.saw]
    elif earlier and (step.has("reset_then_reuse_values") or (step.has("keep_values") and not gives_values)):
        base.append(earlier.given.get("site") or {})
    return flat(merge([*base, *(tree.get("site", {}) for tree in layers.values())]))


def flat(site: Mapping[str, Any]) -> frozenset[str]:
    """A null removes its key, and whether a chart still sees the null depends on Helm's version."""
    return frozenset(leaf for leaf in leaves(site) if not leaf.endswith("=None"))


def merge(trees: Iterable[Mapping[str, Any]]) -> Tree:
    merged: Tree = {}
    for tree in trees:
        for key, value in tree.items():
            merged[key] = merge([merged.get(key) or {}, value]) if isinstance(value, dict) else value
    return merged


def secret(step: Step, key: str) -> str:
    return f"{_MARKER}{step.values}of{key}"


def spellings_of_a_secret() -> list[str]:
    """Base64 spells a text in one of three ways, by its position. The ends depend on the neighbours."""
    return [_MARKER, *(base64.b64encode(_MARKER[start:][:9].encode()).decode() for start in range(3))]


def _site(layer: str, edition: int, release: Release) -> Tree:
    """The values that all entries of a stack inherit cannot depend on the release."""
    owner = "all" if layer == "inherited" else release.name
    rng, text = random.Random(f"{layer} {edition} {owner}"), f"{layer}-{owner}-{edition}"
    if layer in ("set_values", "extra_args"):
        return _leaf(rng.choice(_SET_PATHS), text)
    # The role refuses a --set that would undo the variable `override`.
    paths = [path for path in _PATHS if layer != "override" or path not in _SET_PATHS]
    return merge(_leaf(path, None if rng.random() < 0.1 else text) for path in rng.sample(paths, 2))


def _leaf(path: tuple[str, ...], text: str | None) -> Tree:
    if len(path) > 1:
        return {path[0]: _leaf(path[1:], text)}
    return {path[0]: [text] if text and path == ("list",) else text}
