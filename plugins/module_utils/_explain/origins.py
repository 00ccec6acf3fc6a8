"""Names the layer behind each value that Helm reported."""

from __future__ import annotations

from typing import Any

from .._values.secrecy import holds_secret, masked
from .places import Claim, Place

Origin = dict[str, Any]


class Tracer:
    """Helm has said which value won, so the winner is the highest layer that has it. No rule of Helm is repeated."""

    def __init__(self, show_secrets: bool) -> None:
        self._show_secrets = show_secrets
        self.origins: list[Origin] = []
        self.removed: list[Origin] = []

    def trace(self, seen: dict[str, Any], place: Place, secret: bool = False) -> dict[str, Any]:
        """Returns `seen` as it may be shown."""
        shown: dict[str, Any] = {}
        for key in sorted({*seen, *place.claims}):
            claims, value = place.claims.get(key, []), seen.get(key)
            # A subchart may be named external-secrets.
            hide = key not in place.subcharts and holds_secret(seen, key, secret)
            dotted = ".".join((*place.path, key))
            if key not in seen:
                if claims[0].by_user and claims[0].value is None:
                    self.removed.append(self._origin(dotted, None, claims, hide))
                continue
            if isinstance(value, dict):
                shown[key] = self.trace(value, place.child(key), hide)
            if not shown.get(key):
                # Helm itself gives every subchart a section and a map of globals.
                claims = _from_winner(claims, value) or [Claim(f"{place.folder}/values.yaml", value, False)]
                self.origins.append(self._origin(dotted, value, claims, hide))
                shown[key] = self.origins[-1]["value"]
        return shown

    def _origin(self, key: str, value: Any, claims: list[Claim], hide: bool) -> Origin:
        winner, shadows = claims[0], claims[1:]
        default = next((claim for claim in shadows if not claim.by_user), None)
        return {
            "key": key,
            "value": self._shown(value, hide),
            "layer": winner.layer,
            "line": winner.line,
            "overridden": winner.by_user and not (default and _same(default.value, value)),
            "shadows": [
                {"layer": each.layer, "line": each.line, "value": self._shown(each.value, hide)} for each in shadows
            ],
        }

    def _shown(self, value: Any, hide: bool) -> Any:
        return value if self._show_secrets else masked(value, hide)


def _from_winner(claims: list[Claim], value: Any) -> list[Claim]:
    if len(claims) < 2:
        return claims
    # Nulls can leave a map empty.
    fitting = (isinstance(each.value, dict) if value == {} else _same(each.value, value) for each in claims)
    return claims[next((index for index, fits in enumerate(fitting) if fits), 0) :]


def _same(written: Any, seen: Any) -> bool:
    if isinstance(written, bool) or isinstance(seen, bool):
        return written is seen
    if isinstance(written, (int, float)) and isinstance(seen, (int, float)):
        return float(written) == float(seen)
    if isinstance(written, str) and isinstance(seen, str):
        return seen in (written, f"{written}\n")  # Helm 4 ends a file's last line
    if isinstance(written, list) and isinstance(seen, list):
        return len(written) == len(seen) and all(map(_same, written, seen))
    if isinstance(written, dict) and isinstance(seen, dict):
        return written.keys() == seen.keys() and all(_same(item, seen[key]) for key, item in written.items())
    return written is seen
