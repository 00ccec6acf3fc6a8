"""Lists in which a key occurs twice. Kubernetes lets the last entry win, but server-side apply refuses the object."""

from __future__ import annotations

from typing import Any

_KEYS = {
    "env": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "ports": ("containerPort", "protocol"),
}
_DEFAULTS = {"protocol": "TCP"}


def repeats_a_key(value: Any, field: str = "") -> bool:
    if isinstance(value, dict):
        return any(repeats_a_key(item, key) for key, item in value.items())
    if not isinstance(value, list):
        return False
    names = _KEYS.get(field)
    entries = [item for item in value if names and isinstance(item, dict) and names[0] in item]
    keys = {tuple(str(item.get(name) or _DEFAULTS.get(name)) for name in names or ()) for item in entries}
    return len(keys) < len(entries) or any(map(repeats_a_key, value))
