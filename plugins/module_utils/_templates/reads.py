"""Which values a chart's templates can read.

The templates are run on paths instead of values, through every branch, variable and include. Whatever goes into
a function that is not followed counts as read whole, so doubt never makes a key unknown.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import Any

from .._model.chart import Chart
from .._model.merge import KeyPath
from .actions import Action, Library
from .lexer import unquote

ANY = "\0any"  # a step of a path: the key is computed, or ranged over
WHOLE = "\0whole"  # the last step of a path: everything below is read

# What an expression may be. Each member is a path from the root context (tuple), a literal (str),
# or a dict or list that the template built (frozenset of (key, Guess)).
Guess = frozenset[Any]

_NOTHING: Guess = frozenset()
_CONTEXT: Guess = frozenset([()])
_EVERYTHING = ("Values", WHOLE)
_MAX_GUESSES, _MAX_PATH, _MAX_INCLUDES, _MAX_BLOCKS, _MAX_ACTIONS = 200, 20, 25, 100, 2_000_000

_TESTS = {"not", "empty", "eq", "ne", "lt", "le", "gt", "ge", "len", "kindIs", "kindOf", "typeIs", "typeOf", "fail"}
_MERGES = {"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
_COPIES = {"deepCopy", "mustDeepCopy", "omit", "unset", "required"}
_CHOICES = {"and", "or", "default", "coalesce", "ternary", *_MERGES, *_COPIES}


class Reads:
    def __init__(self, root: Chart) -> None:
        texts = (text for chart in root.family() for path, text in chart.files.items() if _is_template(path))
        self.library = Library(texts)
        self.budget = _MAX_ACTIONS
        self._included: dict[tuple[str, Guess], set[KeyPath]] = {}
        self._files: dict[tuple[bytes, bool], set[KeyPath]] = {}
        self._including: list[str] = []

    def of_chart(self, chart: Chart) -> set[KeyPath]:
        """Return the paths that the chart reads, from "Values" on. `tpl` may render any other file, values.yaml too."""
        texts = ((text, _is_template(path)) for path, text in chart.files.items() if not path.endswith(".md"))
        return {path for text, is_template in texts for path in self.of_text(text, is_template)}

    def of_text(self, text: bytes, is_template: bool = False) -> set[KeyPath]:
        if (text, is_template) not in self._files:
            paths = self._files[text, is_template] = set()
            if is_template or b".Values" in text:
                for name, body in self.library.template(text).bodies.items():
                    found = self._run(body, _CONTEXT)
                    # Elsewhere the root context is only a guess, and "toYaml ." says nothing about the values.
                    paths |= found if is_template and name is None else found - {_EVERYTHING, ("Values", ANY, WHOLE)}
        return self._files[text, is_template]

    def include(self, name: str, dot: Guess) -> set[KeyPath] | None:
        """Return the paths that a named template reads, or None if it cannot be followed."""
        if (name, dot) not in self._included:
            bodies = self.library.definitions(name)
            if not bodies or self._including.count(name) > 1 or len(self._including) > _MAX_INCLUDES:
                return None
            self._including.append(name)
            self._included[name, dot] = {path for body in bodies for path in self._run(body, dot)}
            self._including.pop()
        return self._included[name, dot]

    def _run(self, body: list[Action], dot: Guess) -> set[KeyPath]:
        self.budget -= len(body)
        try:
            return _ValuesRun(self, dot).body(body) if self.budget > 0 else {_EVERYTHING}
        except RecursionError:
            return {_EVERYTHING}


def _is_template(path: str) -> bool:
    return path.startswith("templates/")


class Run(ABC):
    """This runs one template's actions on guesses. A subclass says what an include does."""

    def __init__(self, dot: Guess) -> None:
        self.paths: set[KeyPath] = set()
        self._names = ChainMap({"": dot, "$": dot})  # the dot has the empty name

    def body(self, actions: list[Action]) -> set[KeyPath]:
        for action in actions:
            if action[0] in ("end", "else") and len(self._names.maps) > 1:
                closed, self._names = self._names.maps[0], self._names.parents
                if action[0] == "else":
                    self._open(action[1:] or ["if"], {name: guess for name, guess in closed.items() if name})
            elif action[0] in ("if", "with", "range"):
                self._open(action, {})
            elif action[0] == "template" and len(action) > 1:  # a keyword: a whole pipeline follows the name
                self._include(self._operand(action[1]), self._pipeline(iter(action[2:])))
            elif not self._assigns(action):
                self._consume(self._pipeline(iter(action)))
        return self.paths

    def _open(self, action: Action, names: dict[str, Guess]) -> None:
        if len(self._names.maps) > _MAX_BLOCKS:
            raise RecursionError  # each name is looked up through all open blocks
        self._names = self._names.new_child(names)
        start = next((index + 1 for index, token in enumerate(action[:4]) if token in (":=", "=")), 1)
        guess = self._pipeline(iter(action[start:]))
        if action[0] == "range":
            guess = self._field(guess, ANY)
        if start > 1:
            names.update({action[1]: _NOTHING, action[start - 2]: guess})
        if action[0] != "if":
            names[""] = guess

    def _assigns(self, action: Action) -> bool:
        if action[1:2] == [":="]:
            self._names[action[0]] = self._pipeline(iter(action[2:]))
        elif action[1:2] == ["="]:
            self._widen(action[0], self._pipeline(iter(action[2:])))
        return action[1:2] in ([":="], ["="])

    def _widen(self, name: str, guess: Guess) -> None:
        names = next((names for names in self._names.maps if name in names), self._names.maps[0])
        names[name] = self._union([names.get(name, _NOTHING), guess])

    def _pipeline(self, tokens: Iterator[str]) -> Guess:
        words: list[str] = []
        arguments: list[Guess] = []
        piped: list[Guess] = []
        for token in tokens:
            if token[0] == ")":
                return self._fields(self._command(words, arguments + piped), token.split(".")[1:])
            if token == "|":
                words, arguments, piped = [], [], [self._command(words, arguments + piped)]
                continue
            if words or not token[0].isalpha():
                arguments.append(self._pipeline(tokens) if token == "(" else self._operand(token))
            words.append(token)
        return self._command(words, arguments + piped)

    def _operand(self, token: str) -> Guess:
        if token[0] not in ".$":
            return frozenset([unquote(token)])
        name, *keys = token.rstrip(".").split(".")
        return self._fields(self._names.get(name, _NOTHING), keys)

    def _command(self, words: list[str], arguments: list[Guess]) -> Guess:
        if not arguments or not words or words[0] in _TESTS:
            return _NOTHING
        if not words[0][0].isalpha():
            return arguments[0]
        guess = self._call(words[0], arguments[0], arguments[1:])
        if (words[0] == "set" or words[0] in _MERGES) and len(words) > 1 and words[1].rstrip(".") in self._names:
            self._widen(words[1].rstrip("."), guess)  # these change their first argument
        return guess

    def _call(self, function: str, first: Guess, rest: list[Guess]) -> Guess:
        arguments = [first, *rest]
        if function in _CHOICES:
            return self._union(arguments)
        if function in ("index", "get", "hasKey"):
            found = self._index(first, rest)
            return _NOTHING if function == "hasKey" else found
        if function == "dig" and len(rest) > 1:
            return self._index(rest[-1], arguments[:-2]) | rest[-2]
        if function in ("first", "last"):
            return self._field(first, ANY)
        if function == "dict":
            return self._built(zip(arguments[::2], rest[::2]))
        if function in ("list", "tuple"):
            return self._built((frozenset([str(index)]), item) for index, item in enumerate(arguments))
        if function == "set" and len(rest) == 2:
            self._consume(rest[1], context=False)  # the map may have other names, under which it is read
            return self._union([first, self._built([(rest[0], rest[1])])])
        if function == "include" and rest:
            self._include(first, rest[0])
            return _NOTHING
        for argument in arguments:
            self._consume(argument, context=function != "tpl")
        return _NOTHING

    @abstractmethod
    def _include(self, names: Guess, dot: Guess) -> None: ...

    def _built(self, pairs: Iterable[tuple[Guess, Guess]]) -> Guess:
        entries = ((key, self._kept(item)) for keys, item in pairs for key in _keys(keys))
        return frozenset([frozenset(entry for entry in entries if entry[1])])

    def _kept(self, guess: Guess) -> Guess:
        """Leave literals out of a dict or list, so that includes which differ only in them are run once."""
        return frozenset(member for member in guess if not isinstance(member, str))

    def _index(self, guess: Guess, steps: list[Guess]) -> Guess:
        for step in steps:
            guess = self._union([self._field(guess, key) for key in _keys(step)])
        return guess

    def _fields(self, guess: Guess, keys: list[str]) -> Guess:
        for key in keys:
            guess = self._field(guess, key)
        return guess

    def _field(self, guess: Guess, key: str) -> Guess:
        found: set[Any] = set()
        for member in guess:
            if isinstance(member, frozenset):
                found.update(*(item for name, item in member if name == key or ANY in (name, key)))
            elif isinstance(member, tuple) and (member or key == "Values") and len(member) < _MAX_PATH:
                found.add((*member, key))
                self.paths.add((*member, key))
        return frozenset(found)

    def _union(self, guesses: list[Guess]) -> Guess:
        union = _NOTHING.union(*(guess or [ANY] for guess in guesses))  # as a key, an unknown text may be any
        if len(union) <= _MAX_GUESSES:
            return union
        self._consume(union)
        return _NOTHING

    def _consume(self, guess: Guess, context: bool = True) -> None:
        waiting, seen = list(guess), set(guess)
        while waiting:
            member = waiting.pop()
            if isinstance(member, frozenset):
                inner = _NOTHING.union(*(item for _name, item in member)) - seen
                seen |= inner
                waiting += inner
            elif isinstance(member, tuple) and (context or len(member) > 1):
                self.paths.add((*member, WHOLE) if member else _EVERYTHING)


class _ValuesRun(Run):
    def __init__(self, reads: Reads, dot: Guess) -> None:
        super().__init__(dot)
        self._reads = reads

    def _include(self, names: Guess, dot: Guess) -> None:
        for name in _keys(names):
            paths = self._reads.include(name, dot)
            if paths is None:
                # A computed name means one of the chart's own templates, and all those are run on the root context.
                self._consume(dot, context=name != ANY and not self._reads.library.definitions(name))
            self.paths.update(paths or ())


def _keys(guess: Guess) -> list[str]:
    return [member if isinstance(member, str) and ANY not in member else ANY for member in guess] or [ANY]
