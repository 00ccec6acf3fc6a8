"""Tells from an object's managedFields who wrote a field."""

from __future__ import annotations

import json
import re
from typing import Any

from .fields import Field, value_at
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


def _owns(tree: Any, value: Any, field: Field) -> bool:
    for step in field:
        value = value_at(value, (step,))
        if isinstance(step, str):
            tree = dig(tree, f"f:{step}")
        else:
            keyed = ((json.loads(key[2:]), below) for key, below in (tree or {}).items() if key.startswith("k:"))
            tree = next((below for keys, below in keyed if all(dig(value, k) == keys[k] for k in keys)), None)
        if not tree:  # an empty tree owns all below it
            return tree is not None
    return True
