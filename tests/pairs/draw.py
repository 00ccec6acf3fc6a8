"""Draws a pair of manifests from a seed, with what happens between them."""

from __future__ import annotations

import copy
import json
import random
from typing import Any, NamedTuple

from .catalogue import ABSENT, COMPANIONS, MOVES, TEMPLATES, Bad, Object

Fields = dict[str, Any]  # the chosen value for each path that is not as its template has it
Manifest = dict[str, Fields]  # by the template's name
# A revision fails amid its objects, at the last one, or after all of them.
FAILURES = ("midway", "at the end", "in a hook")


class Revision(NamedTuple):
    """Plain Helm deploys this on both sides."""

    manifest: Manifest
    fails: str = ""


class Edit(NamedTuple):
    verb: str  # set, delete, or create, which first deletes an object of that name
    name: str
    fields: Fields


class Pair(NamedTuple):
    seed: int
    helm: int
    before: list[Revision | Edit]
    wanted: Manifest | None  # None for a rollback to the first revision
    options: frozenset[str]

    def __str__(self) -> str:
        steps = [f"{type(each).__name__} {json.dumps(each)}" for each in self.before]
        last = "Roll back to revision 1" if self.wanted is None else f"Deploy {json.dumps(self.wanted)}"
        return "\n".join([*steps, f"{last} {' '.join(sorted(self.options))}"])

    @property
    def traits(self) -> set[str]:
        """These say what the pair exercises."""
        revisions = [each for each in self.before if isinstance(each, Revision)]
        found = {"rollback" if self.wanted is None else "upgrade" if revisions else "install", *self.options}
        if any(each.fails for each in revisions):
            found.add("failed revision")
        if len(revisions) < len(self.before):
            found.add("edit by hand")
        return found

    @property
    def names(self) -> set[str]:
        manifests = [each.manifest for each in self.before if isinstance(each, Revision)]
        return {name for each in (*manifests, self.wanted or {}) for name in each}


def draw(seed: int) -> Pair:
    rng = random.Random(seed)
    helm = 3 + seed % 2
    first = _manifest(rng)
    second = _varied(first, rng)
    moves = rng.choice(MOVES) if rng.random() < 0.35 else {}
    for name, paths in moves.items():
        others = first.get(name, {})
        first[name], second[name] = ({**others, **{path: x[side] for path, x in paths.items()}} for side in (0, 1))
    action = rng.choices(("upgrade", "rollback", "install"), (66, 27, 7))[0]
    before: list[Revision | Edit] = [] if action == "install" else [Revision(first)]
    if action == "rollback":
        before.append(Revision(second, rng.choice(("", "", "", *FAILURES))))
    if rng.random() < (0.12 if action == "rollback" else 0.3):
        before.append(Revision(rng.choice((second, _varied(first, rng))), rng.choice(FAILURES)))
        if rng.random() < 0.4:  # back to the old values
            second = first
    while before and rng.random() < 0.3:
        before.insert(rng.randint(1, len(before)), _edit(rng.choice(sorted(first)), rng))
    chances = {"force": 0.1, "client_side": 0.3 if helm == 4 else 0}
    options = {option for option, chance in chances.items() if rng.random() < chance}
    name = rng.choice([*sorted(second), _name(rng)])
    if action != "rollback" and not name.startswith("hooked") and rng.random() < 0.17:
        fields = first[name] if name in first else _fields(name, rng)
        second = {name: _changed(name, fields, rng), **second}
        before = [_without(name, step) for step in before]
        before.append(Edit("create", name, fields))
        if rng.random() < 0.9:
            options.add("take_ownership")
    return Pair(seed, helm, before, None if action == "rollback" else second, frozenset(options))


def build(name: str, fields: Fields) -> Object:
    template = TEMPLATES[name]
    item = {"apiVersion": template.api_version, "kind": template.kind, **copy.deepcopy(template.body)}
    item.setdefault("metadata", {})["name"] = object_name(name)
    return with_fields(item, fields)


def object_name(name: str) -> str:
    return "OWN" if name == "class" else f"the-{name}"


def with_fields(item: Object, fields: Fields) -> Object:
    """Changes `item` in place."""
    for path, value in fields.items():
        *parents, last = path.split(".")
        place: Any = item
        for step in parents:
            place = place[int(step)] if step.isdecimal() else place.setdefault(step, {})
        if value == ABSENT:
            place.pop(last, None)
        else:
            place[last] = copy.deepcopy(value)
    return item


def _name(rng: random.Random) -> str:
    return rng.choices(list(TEMPLATES), [each.weight for each in TEMPLATES.values()])[0]


def _choices(name: str) -> dict[str, list[Any]]:
    return {"metadata.labels": [ABSENT, {"version": "1"}, {"version": "2"}], **TEMPLATES[name].choices}


def _fields(name: str, rng: random.Random) -> Fields:
    choices = _choices(name)
    paths = rng.sample(list(choices), min(len(choices), rng.randint(1, 4)))
    return {path: rng.choice([x for x in choices[path] if not isinstance(x, Bad)]) for path in paths}


def _changed(name: str, fields: Fields, rng: random.Random) -> Fields:
    """A field that was drawn before is the likeliest to change, since it is a change of form that Helm trips over."""
    choices, changed = _choices(name), dict(fields)
    for _ in range(rng.choice((1, 1, 2))):
        path = rng.choice(list(fields if fields and rng.random() < 0.6 else choices))
        value = rng.choices(choices[path], [0.4 if isinstance(x, Bad) else 1 for x in choices[path]])[0]
        changed[path] = value.value if isinstance(value, Bad) else value
    return changed


def _manifest(rng: random.Random) -> Manifest:
    names = [_name(rng) for _ in range(rng.randint(2, 5))]
    names += [COMPANIONS[name] for name in names if name in COMPANIONS]
    manifest = {name: _fields(name, rng) for name in names}
    if "class" in manifest:
        manifest["claim"]["spec.storageClassName"] = "OWN"
    return manifest


def _varied(manifest: Manifest, rng: random.Random) -> Manifest:
    varied = {name: _changed(name, x, rng) if rng.random() < 0.65 else x for name, x in manifest.items()}
    if len(varied) > 1 and rng.random() < 0.15:
        del varied[rng.choice(list(varied))]
    if rng.random() < 0.2:
        name = _name(rng)
        varied[name] = _changed(name, _fields(name, rng), rng)
    return varied


def _without(name: str, step: Revision | Edit) -> Revision | Edit:
    if isinstance(step, Edit):
        return step
    return step._replace(manifest={key: fields for key, fields in step.manifest.items() if key != name})


def _edit(name: str, rng: random.Random) -> Edit:
    verb = rng.choices(("set", "delete", "create"), (70, 15, 15))[0]
    return Edit(verb, name, {} if verb == "delete" else _changed(name, {}, rng))
