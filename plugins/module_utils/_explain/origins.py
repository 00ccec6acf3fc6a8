"""Names the layer behind each value that Helm reported.

Helm has said which value won, so the winner is the highest layer that holds it. That spares us the rules for
nulls, which differ between versions of Helm.
"""

from __future__ import annotations

from typing import Any

from .._base.threads import Memo
from .._model.layers import Values
from .._model.merge import KeyPath, matches_key, scalars, with_scalars
from .._model.places import Assignment, Place
from .._secrets.given import declared_secrets
from .._secrets.secrecy import holds_secret, masked, wholly_masked
from .._secrets.secrets import declared_leaves
from .finding import Finding
from .held import Held

Origin = dict[str, Any]


class Tracer:
    def __init__(self, root: Place, show_secrets: bool, values: Values, held: Held) -> None:
        self._root, self._show_secrets, self._secret_keys = root, show_secrets, values.secret_keys
        self._secret_layers = {layer.name for layer in values.layers if layer.secret}
        self._secret_texts, self._values, self._held = values.secret_texts, values, held
        self._globals = Memo()
        self.origins: list[Origin] = []
        self.removed: list[Origin] = []
        self.ignored_nulls: dict[tuple[str, int | None], Finding] = {}  # a global's comes once

    def trace(self, seen: dict[str, Any], place: Place, secret: bool = False) -> dict[str, Any]:
        """Returns `seen` as it may be shown."""
        shown: dict[str, Any] = {}
        for key in sorted({*seen, *place.assignments}):
            path, assignments, value = (*place.path, key), place.assignments.get(key, []), seen.get(key)
            # A subchart may be named external-secrets.
            hide = key not in place.subcharts and holds_secret(seen, key, secret)
            hide = hide or (bool(self._secret_keys) and self._is_declared(path, value))
            if assignments and assignments[0].by_user and assignments[0].value is None:
                self._note_null(path, assignments, seen, hide)
            if key not in seen:
                continue
            if isinstance(value, dict):
                shown[key] = self.trace(value, place.child(key), hide)
            if not shown.get(key):
                winning = _from_winner(assignments, value) or self._leaked(path, value) or assignments
                # Helm itself gives every subchart a section and a map of globals.
                origin = self._origin(
                    path, value, winning or [Assignment(f"{place.folder}/values.yaml", {}, False)], hide
                )
                self.origins.append(origin)
                shown[key] = origin["value"]
        return shown

    def _is_declared(self, path: KeyPath, value: Any) -> bool:
        """A list is one leaf, so it is masked whole if secret_keys names a part of it."""
        paths = [each for each, _ in scalars(value, path)] if isinstance(value, list) else [path]
        return any(matches_key(self._secret_keys, ".".join(each)) for each in paths)

    def _note_null(self, path: KeyPath, assignments: list[Assignment], seen: dict[str, Any], hide: bool) -> None:
        null = assignments[0]
        if seen.get(path[-1]) is not None:
            hint = "Despite this null, the installed Helm gives the subchart a default. Set an empty value instead."
            finding = Finding("null_removes_nothing", ".".join(path), null.layer, null.line, hint)
            self.ignored_nulls.setdefault((null.layer, null.line), finding)
        elif path[-1] not in seen and not null.descent:
            self.removed.append(self._origin(path, None, assignments, hide))

    def _origin(self, path: KeyPath, value: Any, assignments: list[Assignment], hide: bool) -> Origin:
        winner, shadows = assignments[0], assignments[1:]
        defaults = [assignment.value for assignment in shadows if not assignment.by_user]
        declared = any(each.layer in self._secret_layers for each in assignments)
        declared = declared or bool(self._secret_texts and declared_leaves([value], (), self._secret_texts))
        # Anyone can read the chart, so a mask on a default would tell what the secret is.
        is_public = not winner.by_user and _same(winner.value, value)
        # What a held value replaces would have stood in the Secret too.
        is_held = not is_public and self._held.masked(value) != value

        def shown(each: Any, is_secret: bool, is_default: bool = is_public) -> Any:
            if self._show_secrets:
                return each
            return wholly_masked(each) if is_secret else masked(each if is_default else self._held.masked(each), hide)

        # Helm copies a global into each subchart.
        start = path.index("global") if winner.descent and "global" in path else 0
        written_at = (*path[: max(start - winner.descent, 0)], *path[start:])
        sources = self._values.sources_of_entries(written_at, value)
        by_entry = sources and not self._show_secrets
        shadowed = [
            {"layer": x.layer, "line": x.line, "value": shown(x.value, declared or is_held, not x.by_user)}
            for x in shadows
        ]
        return {
            **({"entries": [{"layer": each.name, "line": each.line} for each in sources]} if sources else {}),
            "key": ".".join(path),
            "value": shown(self._without_declared(written_at, value), False) if by_entry else shown(value, declared),
            "layer": winner.layer,
            "line": winner.line,
            "overridden": winner.by_user and not (defaults and _same(defaults[0], value)),
            "shadows": shadowed,
        }

    def _without_declared(self, path: KeyPath, entries: list[Any]) -> Any:
        """An edited list knows who wrote each of its fields, so only the secret fields are masked."""
        secret = declared_secrets(self._values)
        return with_scalars(entries, lambda at, scalar: masked(scalar, (*path, *at) in secret))

    def _leaked(self, path: KeyPath, value: Any) -> list[Assignment]:
        """Helm copies only two levels of globals, so what a subchart sets deeper reaches its parent and siblings."""
        if "global" not in path[:-3]:
            return []
        *keys, last = inner = path[path.index("global") :]
        places = (place.at(tuple(keys)) for place in self._root.family)
        assignments = self._globals(inner, lambda: [x for each in places for x in each.assignments.get(last, ())])
        return [each for each in assignments if not each.descent and _fits(each, value)][:1]


def _from_winner(assignments: list[Assignment], value: Any) -> list[Assignment]:
    """Of the user's layers only the highest can win: Helm merges them before it looks at the chart."""
    spoken = set()
    for index, assignment in enumerate(assignments):
        if not (assignment.by_user and assignment.descent in spoken) and _fits(assignment, value):
            return assignments[index:]
        if assignment.by_user:
            spoken.add(assignment.descent)
    return []


def _fits(assignment: Assignment, value: Any) -> bool:
    return (
        isinstance(assignment.value, dict) if value == {} else _same(assignment.value, value)
    )  # nulls can empty a map


def _same(written: Any, seen: Any) -> bool:
    if isinstance(written, str) and isinstance(seen, str):
        return written == seen or f"{written}\n" == seen  # Helm 4 ends a file's last line
    if isinstance(written, bool) or isinstance(seen, bool):
        return written is seen
    if isinstance(written, (int, float)) and isinstance(seen, (int, float)):
        return float(written) == float(seen)
    if isinstance(written, list) and isinstance(seen, list):
        return len(written) == len(seen) and all(map(_same, written, seen))
    if isinstance(written, dict) and isinstance(seen, dict):
        return written.keys() == seen.keys() and all(_same(item, seen[key]) for key, item in written.items())
    return written is seen
