"""Checks the entries of the option `patches`. No message quotes a patch's values, which may be secrets."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from .._base.errors import Failure, gather
from .._base.yaml.reader import walk
from .._model.listed import Listed
from .._model.manifest import dig, group_of
from .._model.merge import KeyPath, scalars
from .._model.object_patch import DIRECTIVE, Patch
from .._model.patch_target import PATTERNS, SELECTORS, Target
from .._secrets.in_objects import parsed_secrets
from .._secrets.secrets import Secrets
from .strict_yaml import strict_documents

_KEYS = ("target", "patch", "optional")
_NEEDED_BY_OPERATION = {
    **dict.fromkeys(("add", "replace", "test"), ("op", "path", "value")),
    **dict.fromkeys(("copy", "move"), ("op", "from", "path")),
    "remove": ("op", "path"),
}
_POINTER = re.compile(r"(/([^~/]|~[01])+)+")
_ONLY_FOR_KUBECTL = ("$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


def read_patches(entries: tuple[Listed, ...], secret_texts: Collection[str] = ()) -> tuple[Patch, ...]:
    secrets = Secrets(secret_texts)
    return tuple(gather(partial(_labelled, each, secrets) for each in entries))


def _labelled(entry: Listed, secrets: Secrets) -> Patch:
    try:
        return _patch(entry, secrets)
    except Failure as error:
        raise Failure(f"{entry.label}: {error}") from None


def _patch(entry: Listed, secrets: Secrets) -> Patch:
    given = entry.value
    if not isinstance(given, Mapping):
        raise Failure("it is not a dictionary. Write it like {target: {kind: Deployment}, patch: {spec: ...}}.")
    if "path" in given:
        raise Failure(
            """path is not supported. Write patch: "{{ lookup('file', inventory_dir ~ '/my-patch.yaml') }}"."""
        )
    if unknown := sorted(map(str, given.keys() - set(_KEYS))):
        raise Failure(f"it has no key {', '.join(unknown)}. Its keys are: {', '.join(_KEYS)}.")
    if not isinstance(given.get("optional", False), bool):
        raise Failure("optional is neither true nor false. Write one of the two.")
    body = _parsed(given["patch"]) if isinstance(given.get("patch"), str) else given.get("patch")
    if not (body and isinstance(body, (dict, list))):
        raise Failure("patch is empty, or a single value. Give a map to merge, or a list of JSON 6902 operations.")
    target = _target(given["target"]) if "target" in given else _own_target(body)
    text = given["patch"] if isinstance(given["patch"], str) else ""
    secrets.refuse_in_keys(text, body, "patch")
    is_secret = secrets.are_broken(text, body)  # a text that computes with a secret is itself one, and always breaks
    if isinstance(body, dict):
        body = _merge_patch(body)
    else:
        for index, operation in enumerate(body):
            _check_operation(operation, f"patch[{index}]")
    made = parsed_secrets(_values_in(body)) if is_secret else ()
    hidden = frozenset(each for each in made if not all(line.strip() in entry.literal for line in each.split("\n")))
    return Patch(entry.label, target, body, given.get("optional", False), entry.shared, hidden)


def _values_in(body: Any) -> Iterator[tuple[KeyPath, Any]]:
    """Yields each value that the patch puts into an object, with its path there."""
    if isinstance(body, dict):
        yield from ((path, leaf) for path, leaf in scalars(body) if path[-1] != DIRECTIVE)
        return
    for operation in body:
        steps = ("0" if step == "-" else step for step in operation["path"].split("/")[1:])
        yield from scalars(operation.get("value"), tuple(steps))


def _parsed(text: str) -> Any:
    documents = [document for document, _line in strict_documents(text, "patch")]
    if len(documents) > 1:
        raise Failure("patch holds several YAML documents. Give each one its own entry.")
    return documents[0] if documents else None


def _target(given: Any) -> Target:
    known = (*PATTERNS, *SELECTORS)
    if not isinstance(given, Mapping):
        raise Failure("target is not a dictionary. Write it like {kind: Deployment, name: web}.")
    for part, text in given.items():
        if part not in known:
            raise Failure(f"target has no key {part}. Its keys are: {', '.join(known)}.")
        # To kustomize an empty one matches all, so a variable that is empty by mistake would patch every object.
        if not isinstance(text, str) or not (text.strip() or part == "group"):
            raise Failure(f"target.{part} is empty, or not a string. Write it in quotes, or leave it out.")
    return Target(given)


def _own_target(body: Any) -> Target:
    """As in kustomize, a patch to merge may name its object by itself."""
    kind, name = dig(body, "kind"), dig(body, "metadata", "name")
    if not (kind and name):
        raise Failure("target is missing. Write it like target: {kind: Deployment, name: web}.")
    parts = {"kind": kind, "name": name, "namespace": dig(body, "metadata", "namespace")}
    parts["group"] = group_of(body)
    return Target({part: re.escape(str(text)).replace(r"\-", "-") for part, text in parts.items() if text})


def _merge_patch(body: dict[str, Any]) -> dict[str, Any]:
    """Returns the patch without what names an object, which a merge never changes."""
    if "op" in body and "path" in body:
        raise Failure('patch is one operation. Make it a list, by "- " before op.')
    if body.get(DIRECTIVE) == "replace":
        raise Failure("kustomize cannot replace a whole object. Put $patch: replace under spec, or under another key.")
    if not isinstance(body.get("metadata", {}), dict):
        raise Failure("patch.metadata is not a map. Write labels or annotations under it, or leave it out.")
    for address, value, _mark in walk(body):
        key, place = str(address[-1]) if address else "", ".".join(map(str, ("patch", *address)))
        if key.startswith(_ONLY_FOR_KUBECTL):
            raise Failure(f"kustomize does not know {place}. Use $patch: replace, or a list of JSON 6902 operations.")
        if key.endswith(("+", "-", "=")) and isinstance(value, (dict, list)):
            raise Failure(f"{place} has a sign that only layers of values know. Use a list of JSON 6902 operations.")
        if key == DIRECTIVE and value not in ("delete", "replace", "merge"):
            raise Failure(f"{place} is not delete, replace or merge. Write one of the three.")
    changes = {key: item for key, item in body.items() if key not in ("apiVersion", "kind", "metadata")}
    if metadata := {key: x for key, x in body.get("metadata", {}).items() if key not in ("name", "namespace")}:
        changes["metadata"] = metadata
    if not changes:
        raise Failure("patch only names an object. To change a name or a namespace, use a JSON 6902 operation.")
    return changes


def _check_operation(operation: Any, place: str) -> None:
    needed = _NEEDED_BY_OPERATION.get(str(dig(operation, "op")))
    if not needed:
        raise Failure(f"{place} has no valid op. Choose from: {', '.join(sorted(_NEEDED_BY_OPERATION))}.")
    if operation.keys() != set(needed):
        raise Failure(f"{place} has the op {operation['op']}. Give it exactly these keys: {', '.join(needed)}.")
    for key in ("from", "path"):
        if key in operation and not _POINTER.fullmatch(str(operation[key])):
            raise Failure(
                f'{place}.{key} is no JSON pointer. Write it like /spec/replicas, with ~1 for a "/" in a key.'
            )
