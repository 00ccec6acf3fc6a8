"""The values of a step, layer by layer, and the tester's own account of what they add up to."""

from __future__ import annotations

import base64
import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from . import edits
from .history import Release, Step
from .options import REUSE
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
_SETTINGS = ("set_values", "extra_args")
FROM_THE_PARENT = {"pool": {"owner": "parent"}}  # A chart's defaults have this for the `site` of each subchart.
_MARKER = "plantedsecret"
# Each key under `login` is secret for one reason, which is the option that plants it.
_SECRETS = {"password": "secret_name", "dsn": "secret_keys", "motto": "secret_values", "banner": "sops"}


class Reused(NamedTuple):
    """An earlier revision: the values that Helm was given, and those that its chart saw."""

    given: Mapping[str, Any]
    saw: Mapping[str, Any]


def defaults(release: Release) -> Tree:
    site = merge([{"edition": release.version}, edits.defaults("chart"), *(_leaf(path, "chart") for path in _PATHS)])
    return {"site": site, "text": "", "login": dict.fromkeys((*_SECRETS, "phrase", "greeting"), "")}


def of(step: Step, release: Release) -> dict[str, Tree]:
    """Returns the step's layers for a release, lowest first. An unchanged `step.values` gives unchanged layers."""
    if release.plain:
        return {}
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
    if step.has("edits"):
        editing = [name for name in _LAYERS if name in found and name not in _SETTINGS]
        for name, tree in _edits(step, release, editing if {*editing} - {"inherited"} else [*editing, "values"]):
            layers[name] = merge([layers[name], tree])
    return {name: tree for name, tree in layers.items() if tree}


def inherited(step: Step) -> Tree:
    """Returns the values in a stack's defaults, which are the same whichever release is asked."""
    return of(step, Release("any/any"))["inherited"]


def edited_subcharts(step: Step, release: Release) -> list[str]:
    """Releases of one name share their section in a layer, so it can edit only a subchart that all of them have."""
    namesakes = [each for each in step.releases if each.name == release.name]
    return [name for name in release.subcharts if step.has("edits") and all(name in x.subcharts for x in namesakes)]


def expected(step: Step, release: Release, earlier: Reused | None) -> frozenset[str]:
    """Returns what the chart must see under `site`, if `earlier` is the release's last good revision."""
    layers, base = of(step, release), [defaults(release)["site"]]
    gives_values = bool(layers) or step.has("sops")
    if earlier and step.has("reuse_values"):
        base = [earlier.saw]
    elif earlier and (step.has("reset_then_reuse_values") or (step.has("keep_values") and not gives_values)):
        base.append(earlier.given.get("site") or {})
    return flat(reduce(edits.apply, (tree.get("site", {}) for tree in layers.values()), merge(base)), step)


def expected_in_subchart(step: Step, release: Release, name: str) -> frozenset[str]:
    sites = (tree.get(name, {}).get("site", {}) for tree in of(step, release).values())
    return flat(reduce(edits.apply, sites, _subcharts_defaults(name)), step)


def flat(site: Mapping[str, Any], step: Step) -> frozenset[str]:
    """A null removes its key, and whether a chart still sees the null depends on Helm's version.

    Where values are reused, it is open which place an entry gets that both the old list and an edit have.
    """
    spelt = json.loads(json.dumps(site or {}, sort_keys=True))
    if step.has(*REUSE):
        spelt = {key: sorted(value, key=str) if isinstance(value, list) else value for key, value in spelt.items()}
    return frozenset(leaf for leaf in leaves(spelt) if not leaf.endswith("=None"))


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


def _edits(step: Step, release: Release, names: Sequence[str]) -> Iterator[tuple[str, Tree]]:
    """Yields edits for each of these layers. They remove only what the chart or a lower layer has brought."""
    for subchart in ("", *edited_subcharts(step, release)):
        below = _subcharts_defaults(subchart) if subchart else edits.defaults("chart")
        for name in names:
            is_shared = name == "inherited"
            if is_shared and subchart:
                continue
            text = f"{name}-{'all' if is_shared else release.name}-{step.values}"
            site = edits.draw(random.Random(f"edits {text} {subchart}"), text, None if is_shared else below)
            below = edits.apply(below, site)
            yield name, {subchart: {"site": site, "probed": True}} if subchart else {"site": site}


def _subcharts_defaults(name: str) -> Tree:
    return merge([edits.defaults(name), FROM_THE_PARENT])


def _site(layer: str, edition: int, release: Release) -> Tree:
    """The values that all entries of a stack inherit cannot depend on the release."""
    owner = "all" if layer == "inherited" else release.name
    rng, text = random.Random(f"{layer} {edition} {owner}"), f"{layer}-{owner}-{edition}"
    if layer in _SETTINGS:
        return _leaf(rng.choice(_SET_PATHS), text)
    # The role refuses a --set that would undo the variable `override`.
    paths = [path for path in _PATHS if layer != "override" or path not in _SET_PATHS]
    return merge(_leaf(path, None if rng.random() < 0.1 else text) for path in rng.sample(paths, 2))


def _leaf(path: tuple[str, ...], text: str | None) -> Tree:
    if len(path) > 1:
        return {path[0]: _leaf(path[1:], text)}
    return {path[0]: [text] if text and path == ("list",) else text}
