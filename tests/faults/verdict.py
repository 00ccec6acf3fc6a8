"""What the namespace must hold once a trial has converged."""

from __future__ import annotations

from typing import Any

# Objects' metadata by "Kind/name".
Snapshot = dict[str, dict[str, Any]]

_DATA = ("PersistentVolumeClaim/data", "Secret/credentials")
_HOOKS = ("ConfigMap/pre-install", "ConfigMap/post-install")
_SETTINGS = tuple(f"ConfigMap/{name}" for name in (*"abcdefgh", "only-new"))


def problems(state: str, before: Snapshot, between: Snapshot, after: Snapshot) -> list[str]:
    """The snapshots are from before the fault, after it, and after the next run."""
    return _remains(after) if state == "absent" else _losses({**between, **before}, after) + _gaps(after)


def _losses(earlier: Snapshot, after: Snapshot) -> list[str]:
    kept = [name for name in _DATA if name in earlier and name in after]
    return [f"{name} was replaced" for name in kept if earlier[name]["uid"] != after[name]["uid"]]


def _gaps(after: Snapshot) -> list[str]:
    found = [f"{name} is missing" for name in (*_DATA, *_HOOKS, *_SETTINGS, "Service/web") if name not in after]
    found += [f"{name} is still old" for name in after if after[name].get("labels", {}).get("edition") == "old"]
    status = latest_status(after)
    return found + ([] if status == "deployed" else [f"The release is {status}"])


def _remains(after: Snapshot) -> list[str]:
    # Helm never removes the objects of hooks.
    return [f"{name} is still there" for name in after if name not in _HOOKS]


def latest_status(snapshot: Snapshot) -> str:
    records = [each["labels"] for each in snapshot.values() if each.get("labels", {}).get("owner") == "helm"]
    return str(max(records, key=lambda labels: int(labels["version"]))["status"]) if records else "no release"
