"""Tells from an object's managedFields who wrote a field."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from .fields import Field, Step, parts, value_at
from .manifest import Object, dig

HELM = "helm"
# These are the default names of tools with which people edit. Any other writer counts as a controller.
_PEOPLES_TOOLS = re.compile(
    r"kubectl|oc$|k9s|curl|httpie|mozilla|node-fetch|dashboard|headlamp|terraform|hashicorp|openapi-generator|python",
    re.IGNORECASE,
)


def managers_of(live: Object, field: Field) -> set[str]:
    """Returns those that own the field or a part of it, Helm aside."""
    entries = dig(live, "metadata", "managedFields") or ()
    return {str(each.get("manager")) for each in entries if _owns(each.get("fieldsV1"), live, field)} - {HELM}


def written_by_hand(live: Object, field: Field) -> bool:
    return any(map(_PEOPLES_TOOLS.match, managers_of(live, field)))


def atomic_fields(wanted: Object, live: Object) -> Iterator[Field]:
    """Yields the lists and maps of `wanted` that differ in `live`, and that the server takes only as wholes."""

    def below(value: Any, other: Any, trees: list[Any], field: Field) -> Iterator[Field]:
        if not (value and other and trees and isinstance(value, (dict, list))) or value == other:
            return
        if not any(trees):  # it has owners, but none of its parts has
            yield field
            return
        for step, part, counterpart in parts(value, other) or ():
            subtrees = (_subtree(tree, step, counterpart) for tree in trees)
            yield from below(part, counterpart, [each for each in subtrees if each is not None], (*field, step))

    owned = [each["fieldsV1"] for each in dig(live, "metadata", "managedFields") or () if each.get("fieldsV1")]
    return below({key: value for key, value in wanted.items() if key not in ("metadata", "status")}, live, owned, ())


def _owns(tree: Any, value: Any, field: Field) -> bool:
    for step in field:
        value = value_at(value, (step,))
        tree = _subtree(tree, step, value)
        if not tree:  # an empty tree owns all below it
            return tree is not None
    return True


def _subtree(tree: Any, step: Step, value: Any) -> Any:
    if isinstance(step, str):
        return dig(tree, f"f:{step}")
    keyed = ((json.loads(key[2:]), below) for key, below in (tree or {}).items() if key.startswith("k:"))
    return next((below for keys, below in keyed if all(dig(value, k) == keys[k] for k in keys)), None)
