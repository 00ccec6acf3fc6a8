"""Merges layers in which `key+` adds to a list, `key-` removes from a list, and `key=` replaces a map whole.

Without those signs the result is that of `merge`. Within one layer the order is fixed: set, remove, add.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.reader import Located, Mark, mark_of
from .edit_keys import ADD, REPLACE, is_edit, keys_in_order, split_key
from .merge import KeyPath
from .stacked import together

_AS_PLAIN_KEY = "If the sign is a part of the key's name, put = after the key of the map that holds it."


class Setter(NamedTuple):
    """Says where a value was written."""

    layer: int | str  # the index of a layer, or the name of the file that holds a default
    key: KeyPath = ()  # as that layer spells it, such as ("env+", "0", "value")
    mark: Mark | None = None

    def inner(self, parent: Any, step: str | int) -> Setter:
        return Setter(self.layer, (*self.key, str(step)), mark_of(parent, step) or self.mark)


class Default(NamedTuple):
    value: Any
    setter: Setter


# Gives what lies below all layers in the map at a path. It is also told the keys whose values are about to be edited.
Defaults = Callable[[KeyPath, Collection[str]], Mapping[str, Default]]


class Edited(NamedTuple):
    values: dict[str, Any]
    setters: dict[KeyPath, Setter]  # for every key and entry of `values`, the highest layer that wrote to it
    layers: Sequence[dict[str, Any]]  # as given, but with the result of each edit under the plain key
    lists: set[KeyPath]  # the lists in `values` that come from `+` or `-`, those inside their entries too
    replaced: list[tuple[int, KeyPath]]  # each `=` outside a list, with its layer
    whole: dict[KeyPath, Setter]  # those of them that still count, since no higher layer dropped the map
    edits: list[Setter]  # each key outside a list that was taken for an edit
    idle: list[Setter]  # each entry to remove that was not there


def apply_edits(
    layers: Sequence[Mapping[str, Any]],
    where: Callable[[Setter], str],
    defaults: Defaults = lambda _path, _names: {},
    may_lack: Callable[[KeyPath], bool] = lambda _path: False,
    left_for_later: Callable[[KeyPath], bool] = lambda _path: False,
    literal: Container[int | str] = (),
) -> Edited:
    """Merges the layers, lowest first, and changes none of them.

    `where` names a place for an error. In the lists that `may_lack` names, an entry to remove need not be there.
    The maps that `left_for_later` names are values for a chart: their layers are only put `together`.
    The layers with an index in `literal` edit nothing, whatever their keys end in.
    """
    root, editor = _Node({}, Setter(0)), _Editor(where, defaults, may_lack, left_for_later, literal)
    plain = [editor.lay(root, layer, Setter(index), (), True) for index, layer in enumerate(layers)]
    nodes = dict(_descendants(root, ()))
    setters = {path: node.setter for path, node in nodes.items()}
    lists = {path for path, node in nodes.items() if node.is_edited}
    whole = {path: by for _, path in editor.replaced if path in nodes and (by := nodes[path].replaced_by)}
    return Edited(_plain(root), setters, plain, lists, editor.replaced, whole, editor.edits, editor.idle)


def identity(value: Any) -> Hashable:
    """Equal values have the same identity. As for Helm, 1 equals 1.0 but not true."""
    if isinstance(value, Mapping):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(identity, value))
    return (isinstance(value, bool), value)


def name_of(entry: Any) -> Hashable | None:
    """Returns the identity of an entry's name, if it has a name."""
    name = entry.get("name") if isinstance(entry, Mapping) else None
    return None if name is None or isinstance(name, (Mapping, list)) else identity(name)


@dataclass
class _Node:
    content: Any  # a scalar, or a dictionary or list of nodes
    setter: Setter
    replaced_by: Setter | None = None  # the `=` that hides the defaults below it
    is_edited: bool = False


def _node(value: Any, setter: Setter) -> _Node:
    if isinstance(value, Mapping):
        return _Node({key: _node(item, setter.inner(value, key)) for key, item in value.items()}, setter)
    if isinstance(value, list):
        return _Node([_node(item, setter.inner(value, index)) for index, item in enumerate(value)], setter)
    return _Node(value, setter)


def _plain(node: _Node) -> Any:
    if isinstance(node.content, dict):
        return {key: _plain(item) for key, item in node.content.items()}
    return list(map(_plain, node.content)) if isinstance(node.content, list) else node.content


def _descendants(node: _Node, path: KeyPath) -> Iterator[tuple[KeyPath, _Node]]:
    if isinstance(node.content, (dict, list)):
        for step, item in node.content.items() if isinstance(node.content, dict) else enumerate(node.content):
            yield (*path, str(step)), item
            yield from _descendants(item, (*path, str(step)))


class _Editor:
    def __init__(
        self,
        where: Callable[[Setter], str],
        defaults: Defaults,
        may_lack: Callable[[KeyPath], bool],
        left_for_later: Callable[[KeyPath], bool],
        literal: Container[int | str],
    ) -> None:
        self._where, self._defaults, self._may_lack, self._left_for_later = where, defaults, may_lack, left_for_later
        self._literal = literal
        self.replaced: list[tuple[int, KeyPath]] = []
        self.edits: list[Setter] = []
        self.idle: list[Setter] = []
        self._depth_in_lists = 0  # inside an entry, a path is that of the outermost list

    def lay(self, base: _Node, layer: Mapping[str, Any], at: Setter, path: KeyPath, on_defaults: bool) -> Located:
        """Lays a map over `base`, and returns the map with plain keys."""
        nodes: dict[str, _Node] = base.content
        signed = [key for key in layer if split_key(key)[1] and at.layer not in self._literal]
        extended = {key[:-1] for key in signed if key[-1] != REPLACE and on_defaults} - {*nodes, *layer}
        defaults = self._defaults(path, extended) if signed and not self._depth_in_lists else {}
        below = {*nodes, *defaults} if signed else set()
        edits = {key for key in signed if is_edit(key, layer[key], below)}
        plain = Located()
        plain.marks = {}
        for key, name, sign in keys_in_order(layer, edits):
            value, setter = layer[key], at.inner(layer, key)
            inner = path if self._depth_in_lists else (*path, name)
            if sign and not self._depth_in_lists:
                self.edits.append(setter)
            if sign == REPLACE:
                self._replace(nodes, name, value, setter, inner)
            elif sign:
                if name not in nodes and name in defaults and on_defaults:
                    nodes[name] = _node(*defaults[name])
                nodes[name] = self._edited_list(nodes.get(name), sign, value, setter, inner)
                value = _plain(nodes[name])
            else:
                value = self._set(nodes, name, value, setter, inner, on_defaults)
            plain[name] = value
            if mark := mark_of(layer, key):
                plain.marks[name] = mark
        return plain

    def _set(self, nodes: dict[str, _Node], key: str, value: Any, at: Setter, path: KeyPath, on_defaults: bool) -> Any:
        if value is None and self._depth_in_lists and key in nodes:
            del nodes[key]  # Helm acts on no null inside a list
            return None
        if not isinstance(value, Mapping):
            nodes[key] = _node(value, at)
            return value
        if key not in nodes or not isinstance(nodes[key].content, dict):
            nodes[key] = _Node({}, at)
        if not self._depth_in_lists and self._left_for_later(path):
            nodes[key] = _node(together([_plain(nodes[key]), value]), at)
            return value
        nodes[key].setter = at
        return self.lay(nodes[key], value, at, path, on_defaults and not nodes[key].replaced_by)

    def _replace(self, nodes: dict[str, _Node], name: str, value: Any, at: Setter, path: KeyPath) -> None:
        if not isinstance(value, (Mapping, list)):
            problem = f'= takes a map, but this is {_kind(value)}. Write "{name}:" to set a single value.'
            raise self._refusal(at, f"{problem} {_AS_PLAIN_KEY}")
        nodes[name] = _node(value, at)
        nodes[name].replaced_by = at
        if isinstance(at.layer, int) and not self._depth_in_lists:
            self.replaced.append((at.layer, path))

    def _edited_list(self, below: _Node | None, sign: str, given: Any, at: Setter, path: KeyPath) -> _Node:
        name, content = at.key[-1][:-1], below.content if below else None
        # Many charts write {} for an empty list.
        if below and content not in (None, {}) and not isinstance(content, list):
            advice = f'Write "{name}:" to set it.'
            if isinstance(content, dict):
                advice = f'Write "{name}:" to merge maps, with null for a key to remove, or "{name}=:" to replace it.'
            problem = f'{sign} edits a list, but "{name}" is {_kind(content)} in {self._where(below.setter)}.'
            raise self._refusal(at, f"{problem} {advice} {_AS_PLAIN_KEY}")
        if given is not None and not isinstance(given, list):
            raise self._refusal(at, f'{sign} takes a list, but this is {_kind(given)}. Write "- " before each entry.')
        edit = self._added if sign == ADD else self._removed
        return _Node(edit(content or [], given or [], at, path), at, is_edited=True)

    def _added(self, entries: list[_Node], given: list[Any], at: Setter, path: KeyPath) -> list[_Node]:
        named: dict[Hashable, list[_Node]] = defaultdict(list)
        for entry in entries:
            if (name := name_of(_plain(entry))) is not None:
                named[name].append(entry)
        result, merged = list(entries), set()
        self._depth_in_lists += 1
        for index, item in enumerate(given):
            setter, name = at.inner(given, index), name_of(item)
            namesakes = named.get(name, [])
            if len(namesakes) > 1 or (namesakes and name in merged):
                problem = "Several entries have this name, so it is not clear which to merge."
                raise self._refusal(setter, f'{problem} Remove those below with "{at.key[-1][:-1]}-:", and add all.')
            merged.add(name)
            if name is None:  # nothing can lie below such an entry, so its own signs edit nothing
                result.append(_node(item, setter))
                continue
            if not namesakes:
                result.append(_Node({}, setter))
            entry = namesakes[0] if namesakes else result[-1]
            entry.setter = setter
            self.lay(entry, item, setter, path, False)
        self._depth_in_lists -= 1
        return result

    def _removed(self, entries: list[_Node], given: list[Any], at: Setter, path: KeyPath) -> list[_Node]:
        equal: dict[Hashable, list[int]] = defaultdict(list)
        named: dict[Hashable, list[int]] = defaultdict(list)
        for index, entry in enumerate(map(_plain, entries)):
            equal[identity(entry)].append(index)
            if (name := name_of(entry)) is not None:
                named[name].append(index)
        gone: dict[int, list[int]] = {}  # by identity, so that a repeated entry costs nothing
        for index, item in enumerate(given):
            namesakes = named.get(name_of(item) if isinstance(item, Mapping) else identity(item), [])
            # Two mounts of one volume share a name. Further fields then say which is meant.
            picks_one = len(namesakes) > 1 and isinstance(item, Mapping) and len(item) > 1
            found = namesakes if namesakes and not picks_one else equal.get(identity(item), [])
            if not (found or self._may_lack(path)):
                problem = "The list below has no such entry" if entries else "No list with entries lies below"
                advice = "Give an entry's name or the whole entry, or delete this line."
                raise self._refusal(at.inner(given, index), f"{problem}, so nothing can be removed. {advice}")
            if not found:
                self.idle.append(at.inner(given, index))
            gone[id(found)] = found
        indexes = {index for found in gone.values() for index in found}
        return [entry for index, entry in enumerate(entries) if index not in indexes]

    def _refusal(self, at: Setter, problem: str) -> Failure:
        """The message quotes no value, since that may be a secret."""
        return Failure(f"{self._where(at)}: {'.'.join(at.key)}: {problem}")


def _kind(value: Any) -> str:
    kinds = ((Mapping, "a map"), (list, "a list"), (str, "a string"), (bool, "a boolean"), (type(None), "null"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "a number")
