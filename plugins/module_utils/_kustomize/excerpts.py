"""Shows a strategic merge only the parts of an object that the patch names, and puts the other parts back after it.

kustomize rewrites all that it is shown. It drops nulls and the entries of a list that share a key, and it moves a
patched entry to the front, although the order of init containers and of variables has a meaning.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._model.manifest import dig
from .._model.object_patch import DIRECTIVE
from .aliases import Aliases

_MARK = "chartlayers-mark"  # a map that comes back with it was merged, and any other map is the patch's own
# The first of these that an entry has is the key by which its list merges.
_NAMING = ("containerPort", "port", "mountPath", "devicePath", "ip", "topologyKey", "uid", "name", "type")
# kustomize makes a text of the null for a label that the object lacks. Any real text would be an alias.
_NULLS = (None, "null", "")


class _Shown(NamedTuple):
    original: dict[str, Any]
    keys: frozenset[str]  # those that kustomize got
    patches: Sequence[dict[str, Any]]  # the maps of the patch that may be merged into it
    position: int  # in its list


class Excerpts:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._shown: dict[str, _Shown] = {}

    def of_patch(self, value: Any) -> Any:
        """In a map of a patch, a null removes the key."""
        if isinstance(value, list):
            return [self.of_patch(item) for item in value]
        if not isinstance(value, dict):
            return self._aliases.scalar(value)
        aliased = {}
        for key, item in value.items():
            if key == DIRECTIVE:
                aliased[key] = item
            elif item is None or isinstance(item, (dict, list)):
                aliased[self._aliases.key(key)] = item and self.of_patch(item)
            else:
                aliased[self._aliases.key(key)] = self._aliases.field(value, key)
        return aliased

    def of_object(self, value: Any, patches: Sequence[Any], position: int = 0) -> Any:
        """`patches` is what the patch has in the place of `value`. Any scalar may be the key of a list's entry."""
        if isinstance(value, list):
            entries = _entries_in(patches)
            return [self.of_object(item, entries, index) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return self._aliases.scalar(value)
        maps = [each for each in patches if isinstance(each, dict)]
        excerpt, keys = {}, set()
        for key, item in value.items():
            inner = [each[key] for each in maps if key in each]
            is_nested = isinstance(item, (dict, list))
            if item is not None and (inner or not is_nested):
                aliased = self.of_object(item, inner) if is_nested else self._aliases.field(value, key)
                excerpt[self._aliases.key(key)] = aliased
                keys.add(key)
        mark = f"mark-{len(self._shown)}"
        self._shown[mark] = _Shown(value, frozenset(keys), maps, position)
        return {**excerpt, _MARK: mark}

    def whole(self, merged: Any) -> Any:
        """Returns what kustomize made of an excerpt, with all that the excerpt left out."""
        if isinstance(merged, list):
            return [self.whole(item) for item in merged]
        if not isinstance(merged, dict):
            return self._aliases.meaning(merged)
        if DIRECTIVE in merged:
            raise Failure(f"kustomize cannot follow its {DIRECTIVE} there. Use a list of JSON 6902 operations")
        shown = self._shown.get(merged.get(_MARK, ""))
        fields = {self._aliases.meaning(key): x for key, x in merged.items() if key != _MARK and x not in _NULLS}
        if shown is None:
            return {key: self.whole(item) for key, item in fields.items()}
        result = {key: item for key, item in shown.original.items() if key in fields or key not in shown.keys}
        for key, item in fields.items():
            if isinstance(item, list) and any(self._origin(each) for each in item):
                result[key] = self._merged_list(key, item, shown)
            else:
                result[key] = self.whole(item)
        return result

    def _origin(self, entry: Any) -> _Shown | None:
        return self._shown.get(entry.get(_MARK, "")) if isinstance(entry, dict) else None

    def _merged_list(self, key: str, merged: list[Any], parent: _Shown) -> list[Any]:
        """The object's entries keep their order. A new entry follows the one before it in the patch, or goes first."""
        kept: dict[int, Any] = {}
        added: dict[int, list[Any]] = {}
        position = -1
        for entry in merged:
            if origin := self._origin(entry):
                position = origin.position
                kept[position] = self.whole(entry)
            else:
                added.setdefault(position, []).append(self.whole(entry))
        patches = [x for x in _entries_in([each.get(key) for each in parent.patches]) if isinstance(x, dict)]
        result = added.get(-1, [])
        for index, original in enumerate(parent.original[key]):
            if index in kept:
                result += [kept[index], *added.get(index, ())]
            elif not _is_meant_to_go(original, key, patches):
                result.append(original)
        return result


def passed_over(patch: Any, result: Any, place: str = "patch") -> str | None:
    """Returns a part of the patch that the result lacks. kustomize skips some without a word."""
    if isinstance(patch, dict):
        if patch.get(DIRECTIVE) == "delete":
            return None
        parts = (passed_over(x, dig(result, key), f"{place}.{key}") for key, x in patch.items() if key != DIRECTIVE)
        return next(filter(None, parts), None)
    if not isinstance(patch, list):
        return None if patch == result else place
    entries = result if isinstance(result, list) else []
    for index, wanted in enumerate(patch):
        if all(passed_over(wanted, each) for each in entries or [None]):
            return f"{place}[{index}]"
    return place if entries and not patch else None


def _entries_in(lists: Sequence[Any]) -> list[Any]:
    return [entry for each in lists if isinstance(each, list) for entry in each]


def _is_meant_to_go(lost: Any, key: str, patches: Sequence[dict[str, Any]]) -> bool:
    """Judges an entry that kustomize has left out of a list that it merged."""
    name = next((each for each in _NAMING if isinstance(lost, dict) and each in lost), None)
    if name is None:
        return False
    for patch in patches:
        if (
            name in patch
            and patch[name] == lost[name]
            and patch.get("protocol", "TCP") == (lost.get("protocol") or "TCP")
        ):
            if DIRECTIVE in patch:
                return True
            raise Failure(
                f"kustomize cannot tell apart two entries of {key} that have the same name or number. "
                "Use a list of JSON 6902 operations"
            )
    return False
