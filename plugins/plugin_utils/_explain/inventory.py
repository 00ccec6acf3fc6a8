"""Puts the inventory's variables in the place of the file that is generated from them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ...module_utils._model.merge import with_scalars
from ...module_utils._secrets.secrecy import MASK, holds_secret, masked
from ...module_utils._secrets.secrets import Secrets
from .._inventory.layers import InventoryLayer

Entry = dict[str, Any]


class Inventory:
    def __init__(self, file: str | None, layers: Sequence[InventoryLayer], release: str | None, show: bool) -> None:
        """`release` is its name in a stack, where it gets its own section and the globals."""
        self._file, self._release, self._show = file, release, show
        self._values = {layer.name: dict(self._flat(layer.values, "", False)) for layer in reversed(layers)}

    def origin(self, origin: Entry) -> Entry:
        claims = [{name: origin[name] for name in ("layer", "line", "value")}, *origin["shadows"]]
        at = next((index for index, claim in enumerate(claims) if claim["layer"] == self._file), None)
        variables = [] if at is None else self._claims(origin["key"])
        if not variables:
            return origin
        winner, *shadows = claims[:at] + variables + [each for each in claims[at:] if each["layer"] != self._file]
        return {**origin, "layer": winner["layer"], "line": winner["line"], "shadows": shadows}

    def _claims(self, key: str) -> list[Entry]:
        """Highest first. A subchart's global may be set at any chart above it, and there it ranks higher."""
        charts, found, rest = f".{key}".partition(".global.")
        steps = charts.split(".")[1:]
        keys = [".".join((*steps[:depth], "global", rest)) for depth in range(len(steps) + 1)] if found else [key]
        if self._release:
            keys = [*keys[: bool(found)], *(f"{self._release}.{each}" for each in keys)]
        return [
            {"layer": name, "line": None, "value": values[each]}
            for each in keys
            for name, values in self._values.items()
            if each in values
        ]

    def _flat(self, value: Any, prefix: str, secret: bool) -> Iterator[tuple[str, Any]]:
        """Maps and the items of lists too, since an origin may point at them."""
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            hide = holds_secret(value, str(key), secret) if isinstance(value, Mapping) else secret
            yield f"{prefix}{key}", item if self._show else masked(item, hide)
            if isinstance(item, (Mapping, list)):
                yield from self._flat(item, f"{prefix}{key}.", hide)


class Vault:
    """The module masks by the names of keys. Only the controller knows which values came from a vault."""

    def __init__(self, texts: frozenset[str]) -> None:
        self._secrets = Secrets(texts)

    def mask_text(self, text: str) -> str:
        return self._secrets.mask_text(text)

    def explanation(self, result: Entry) -> Entry:
        """`result` is that of values_info."""
        return {
            **result,
            "final_values": self._hidden(result["final_values"]),
            "origins": list(map(self.origin, result["origins"])),
            "removed": list(map(self.origin, result["removed"])),
            "findings": [{**each, "hint": self.mask_text(each["hint"])} for each in result["findings"]],
        }

    def origin(self, origin: Entry) -> Entry:
        value = self._hidden(origin["value"])
        # What a vault value replaces is likely a secret too.
        hide = self._hidden if value == origin["value"] else partial(masked, secret=True)
        shadows = [{**each, "value": hide(each["value"])} for each in origin["shadows"]]
        return {**origin, "value": value, "shadows": shadows}

    def _hidden(self, value: Any) -> Any:
        return with_scalars(value, lambda _path, scalar: MASK if self._holds_secret(str(scalar)) else scalar)

    def _holds_secret(self, text: str) -> bool:
        return text.strip() in self._secrets.texts or self.mask_text(text) != text
