"""Reads Ansible's sources a second time, to learn how a number or a boolean was spelt there."""

from __future__ import annotations

import ast
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

import yaml

from ...module_utils._model.merge import KeyPath
from .._compat import extra_vars_options, loaded_files, position, source_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVED = tuple(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool"))
_JSON_EXPONENT = re.compile(r"-?\d+(\.\d+)?[eE][-+]?\d+")  # to YAML, 1e3 is a string
_INI_SECTION = re.compile(r"\[([^:\]\s]+)(?::(\w+))?\]")
_COMMAND_LINE = "--extra-vars"


class Word(NamedTuple):
    """A word is an unquoted number or boolean in a source."""

    path: KeyPath  # without the indexes of lists
    read: str  # its value, as Python prints it
    written: str
    file: str
    line: int | None
    key_line: int | None = None


class SourceTexts:
    def __init__(self, loader: Any, variables: Mapping[str, Any]) -> None:
        self._loader, self._variables = loader, variables
        self._host = str(variables.get("inventory_hostname"))
        self._groups = {"all", *variables.get("group_names", ())}
        self._inventories = [*variables.get("ansible_inventory_sources", ()), variables.get("inventory_file")]
        self._texts: dict[str, str] = {}
        self._words: dict[str, dict[tuple[str, str], list[Word]]] = {}

    def words_of(self, value: Any, keys: tuple[Any, ...]) -> list[Word]:
        """Return where the untemplated `value` may have been written. `keys` lead to it, from its variable's name on.

        Since ansible-core 2.19 a number knows its line. Before, and for a boolean, a key of YAML does, but not a
        variable's name, which keeps the line of its lowest definition. JSON and INI are searched for the keys.
        """
        path, read = tuple(map(str, keys)), str(value)
        file, line = position(value)
        if line and (found := [each for each in self._named(file, path[-1], read) if each.line == line]):
            return found
        file, line = position(keys[-1])
        if line and keys[1:] and (found := [x for x in self._named(file, path[-1], read) if x.key_line == line]):
            return found
        for words in self._extra_vars:
            if found := [each for each in words if (each.path, each.read) == (path, read)]:
                return found
        words = [each for name in dict.fromkeys((file, *self._files)) for each in self._named(name, path[-1], read)]
        return [each for each in words if each.path[-len(path) :] == path and self._defines(each, len(path))]

    def text(self, file: str) -> str:
        """Return "" for what is no readable file, such as a pipe."""
        if file not in self._texts:
            self._texts[file] = source_text(self._loader, file) if os.path.isfile(file) else ""
        return self._texts[file]

    def words_in(self, file: str) -> list[Word]:
        words = list(_yaml_words(self.text(file), file))
        if self._is_inventory(file) and not file.endswith((".yml", ".yaml", ".json")):
            words += self._ini_words(file)
        return words

    def _named(self, file: str, key: str, read: str) -> list[Word]:
        if key not in self.text(file):
            return []
        if file not in self._words:
            self._words[file] = {}
            for word in self.words_in(file):
                self._words[file].setdefault((word.path[-1], word.read), []).append(word)
        return self._words[file].get((key, read), [])

    @cached_property
    def _extra_vars(self) -> list[list[Word]]:
        """The last comes first, since it wins."""
        return [
            self.words_in(os.path.abspath(os.path.expanduser(option[1:])))
            if option.startswith("@")
            else [each._replace(line=None) for each in _yaml_words(option, _COMMAND_LINE)]
            for option in reversed(extra_vars_options())
            if option.startswith(("@", "{"))
        ]

    @cached_property
    def _files(self) -> list[str]:
        inventories = [str(each) for each in self._inventories if each]
        inside = [entry.path for each in inventories if os.path.isdir(each) for entry in os.scandir(each)]
        return [each for each in (*inventories, *inside, *loaded_files(self._loader)) if self._is_for_host(each)]

    def _is_inventory(self, file: str) -> bool:
        return file in self._inventories or os.path.dirname(file) in self._inventories

    def _is_for_host(self, file: str) -> bool:
        parts = PurePath(file).parts
        for folder, names in (("host_vars", {self._host}), ("group_vars", self._groups)):
            if folder in parts[:-1]:
                name = parts[parts.index(folder) + 1]
                return bool(names & {name, os.path.splitext(name)[0]})
        return True

    def _defines(self, word: Word, length: int) -> bool:
        """Say whether the last `length` keys of the word's path start at a variable of this host."""
        above = word.path[:-length]
        if not above:
            return True
        if self._is_inventory(word.file):
            return above[-1] == self._host or (above[-1] == "vars" and not self._groups.isdisjoint(above[-2:-1]))
        return above[-1] in ("vars", "roles") or above[-1].endswith("set_fact")

    def _ini_words(self, file: str) -> Iterator[Word]:
        group, kind = "ungrouped", None
        for number, line in enumerate(map(str.strip, self.text(file).splitlines()), 1):
            if section := _INI_SECTION.match(line):
                group, kind = section[1], section[2]
            elif not line.startswith(("#", ";")):
                for pair in self._ini_pairs(line, group, kind):
                    name, _equals, text = (each.strip() for each in pair.partition("="))
                    yield from (Word(*each, file, number) for each in _python_words(text, name))

    def _ini_pairs(self, line: str, group: str, kind: str | None) -> list[str]:
        if kind == "vars":
            return [line] if group in self._groups else []
        try:
            host, *pairs = shlex.split(line, comments=True)
        except ValueError:  # the line is empty, or the file is no INI
            return []
        is_range = "[" in host and self._host.startswith(host.partition("[")[0])
        return pairs if is_range or self._host in (host, host.rpartition(":")[0]) else []


def _yaml_words(text: str, file: str) -> Iterator[Word]:
    try:
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError:  # the source is of another format
        return
    constructor, seen = yaml.constructor.SafeConstructor(), set()
    pending: list[tuple[Any, KeyPath, int | None]] = [(root, (), None)]
    while pending:
        node, path, key_line = pending.pop()
        if isinstance(node, yaml.ScalarNode) and path and not node.style:
            if read := _read(node, constructor):
                yield Word(path, read, node.value, file, node.start_mark.line + 1, key_line)
        elif isinstance(node, yaml.CollectionNode) and (id(node), path[-1:]) not in seen:
            seen.add((id(node), path[-1:]))  # aliases of aliases would never end
            if isinstance(node, yaml.MappingNode):
                pending += [(item, (*path, str(key.value)), key.start_mark.line + 1) for key, item in node.value]
            else:
                pending += [(item, path, key_line) for item in node.value]


def _read(node: yaml.ScalarNode, constructor: Any) -> str | None:
    if node.tag in _RESOLVED:
        try:
            return str(constructor.construct_object(node))
        except (ValueError, KeyError):  # a file that Ansible passed over
            return None
    return str(float(node.value)) if _JSON_EXPONENT.fullmatch(node.value) else None


def _python_words(text: str, name: str) -> Iterator[tuple[KeyPath, str, str]]:
    """Ansible reads a value of an INI inventory as a literal of Python."""
    try:
        pending: list[tuple[ast.expr, KeyPath]] = [(ast.parse(text, mode="eval").body, (name,))]
    except (SyntaxError, ValueError):  # it stays a string
        return
    while pending:
        node, path = pending.pop()
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            pending += [(item, (*path, str(key.value))) for key, item in pairs if isinstance(key, ast.Constant)]
        elif isinstance(node, (ast.List, ast.Tuple)):
            pending += [(item, path) for item in node.elts]
        elif isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            yield path, str(node.value), ast.get_source_segment(text, node) or ""
