"""An object while it is converted, with a record of what was done to it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._base.errors import Failure
from .._model.manifest import Object, name_of
from .spellings import Spellings


@dataclass
class Draft:
    """Notes name fields and never their values, which may be secrets."""

    item: Object  # a private copy, which rules change in place
    written_for: str  # the apiVersion that the chart gave it
    spellings: Spellings
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def spec(self) -> Object:
        return self.section(self.item, "spec")

    def refusal(self, reason: str) -> Failure:
        name = " ".join(filter(None, (str(self.item.get("kind") or "Object"), name_of(self.item))))
        return Failure(f"{name} ({self.written_for or 'no apiVersion'}) cannot be converted: {reason}")

    def section(self, parent: Object, *keys: str) -> Object:
        """Returns the map under `keys`, which is made if the template left it out or empty."""
        for key in keys:
            if not parent.get(key):
                parent[key] = {}
            parent = parent[key]
            if not isinstance(parent, dict):
                raise self.refusal(f'"{key}" is not a map. Correct the template or its values.')
        return parent

    def entries(self, parent: Object, key: str) -> list[Object]:
        """Returns the maps in the list under `key`."""
        found = parent.get(key) or []
        if not isinstance(found, list) or not all(entry is None or isinstance(entry, dict) for entry in found):
            raise self.refusal(f'"{key}" is not a list of maps. Correct the template or its values.')
        return [entry for entry in found if entry is not None]

    def keep_default(self, parent: Object, path: str, value: Any) -> None:
        """Spells out what the old API assumed. The last word of `path` is the key in `parent`."""
        key = path.rpartition(".")[2]
        if parent.get(key) in (None, ""):
            parent[key] = value
            self.changes.append(f"{path} set to its old default")

    def rename(self, parent: Object, path: str, new: str) -> None:
        key = path.rpartition(".")[2]
        if key in parent:
            parent[new] = parent.pop(key)
            self.changes.append(f"{path} renamed to {new}")

    def remove(self, parent: Object, path: str) -> None:
        if parent.pop(path.rpartition(".")[2], None) is not None:
            self.changes.append(f"{path} removed")
