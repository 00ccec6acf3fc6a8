"""Runs the body of a template on guesses instead of values, through every branch and variable.

Whatever goes into a function that is not followed counts as read whole, so doubt always makes a template read more.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import Any

from .._model.merge import KeyPath
from .bodies import Body
from .lexer import unquote, words

ANY = "\0any"  # a step of a path that is computed or ranged over, or an unknown part of a text
WHOLE = "\0whole"  # the last step of a path: everything below is read
# These first steps stand for text that the chart makes while it renders, and for the output of a named template.
MADE, OUTPUT = "\0made", "\0output"
_FLAT = f"{ANY}\0flat"  # in a guess, says that the other members may also lie at any depth below it

# What an expression may be. Each member is a path from the root context (tuple), a text (str),
# or a dict or list that the template built (frozenset of (key, Guess)).
Guess = frozenset[Any]

CONTEXT: Guess = frozenset([()])
VERB = re.compile(r"%[^a-zA-Z%]*[a-zA-Z%]")
_NOTHING: Guess = frozenset()
_MAX_GUESSES, _MAX_PATH, _MAX_BLOCKS, _MAX_TEXTS, _MAX_LENGTH, _MAX_NESTING = 200, 12, 100, 50, 200, 3

_BUILT_INS = ("Chart", "Files", "Subcharts", "Template")
_TESTS = {"not", "empty", "eq", "ne", "lt", "le", "gt", "ge", "len", "kindIs", "kindOf", "typeIs", "typeOf", "fail"}
_MERGES = {"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
_COPIES = {"deepCopy", "mustDeepCopy", "omit", "unset", "required"}
# These return one of their arguments, or of so many of the first.
_CHOICES = {**dict.fromkeys(("and", "or", "coalesce", "ternary", *_MERGES, *_COPIES)), "pick": 1, "default": 2}
_LOOK_UPS = ("index", "get", "hasKey")
_DECODERS = ("b64dec", "b32dec", "decryptAES", "lookup")
_OPEN_ACTION = re.compile(r"""["`]\{\{[^"`}]*["`]""")


@cache
def _tokens(body: Body) -> list[list[str]]:
    return list(filter(None, map(words, body.code)))


class Run:
    """Holds what one body does with one dot. Paths under .Values are followed only `with_values`, which costs time."""

    def __init__(self, body: Body, dot: Guess, with_values: bool) -> None:
        self.paths: set[KeyPath] = set()  # those that an expression may stand for
        self.calls: set[tuple[str, Guess]] = set()  # the name, which may hold ANY, and the dot
        self.rendered: set[KeyPath] = set()  # where the texts for `tpl` come from; the empty path if it is called
        self.strings: set[str] = set()
        self.emits_actions = False  # whether its output may hold actions that stand in no text
        self._roots = (*_BUILT_INS, "Values") if with_values else _BUILT_INS
        self._names = ChainMap({"": dot, "$": dot})  # the dot has the empty name
        # The body is run once, but a later turn of a loop sees what an earlier one assigned.
        loops = any(action[0] == "range" for action in _tokens(body))
        self._unsure = {action[0] for action in _tokens(body) if loops and action[1:2] == ["="]}
        try:
            for action in _tokens(body):
                self._act(action)
        except RecursionError:
            self.paths.add((WHOLE,))
            self.rendered.add((MADE,))

    def _act(self, action: list[str]) -> None:
        if action[0] in ("end", "else") and len(self._names.maps) > 1:
            closed, self._names = self._names.maps[0], self._names.parents
            if action[0] == "else":
                self._open(action[1:] or ["if"], {name: guess for name, guess in closed.items() if name})
        elif action[0] in ("if", "with", "range"):
            self._open(action, {})
        elif action[0] == "template" and len(action) > 1:  # a keyword: a whole pipeline follows the name
            self._consume(self._include(self._operand(action[1]), self._pipeline(iter(action[2:]))))
        elif action[1:2] == [":="]:
            self._names[action[0]] = self._pipeline(iter(action[2:]))
        elif action[1:2] == ["="]:
            self._widen(action[0], self._pipeline(iter(action[2:])))
        else:
            self._consume(self._pipeline(iter(action)))

    def _open(self, action: list[str], names: dict[str, Guess]) -> None:
        if len(self._names.maps) > _MAX_BLOCKS:
            raise RecursionError  # each name is looked up through all open blocks
        self._names = self._names.new_child(names)
        start = next((index + 1 for index, token in enumerate(action[:4]) if token in (":=", "=")), 1)
        guess = self._pipeline(iter(action[start:]))
        if action[0] == "range":
            guess = self._note(self._field(guess, ANY))
        if start > 1:
            names.update({action[1]: _NOTHING, action[start - 2]: guess})
        if action[0] != "if":
            names[""] = guess

    def _widen(self, name: str, guess: Guess) -> None:
        names = next((names for names in self._names.maps if name in names), self._names.maps[0])
        names[name] = self._union([names.get(name, _NOTHING), guess])

    def _pipeline(self, tokens: Iterator[str]) -> Guess:
        command: list[str] = []
        arguments: list[Guess] = []
        piped: list[Guess] = []
        for token in tokens:
            if token[0] == ")":
                return self._fields(self._command(command, arguments + piped), token.split(".")[1:])
            if token == "|":
                command, arguments, piped = [], [], [self._command(command, arguments + piped)]
                continue
            if command or not token[0].isalpha():
                arguments.append(self._pipeline(tokens) if token == "(" else self._operand(token))
            command.append(token)
        return self._command(command, arguments + piped)

    def _operand(self, token: str) -> Guess:
        if token[0] not in ".$":
            self.strings.add(unquote(token))
            return frozenset([unquote(token)])
        name, *keys = token.rstrip(".").split(".")
        guess = self._fields(self._names.get(name, _NOTHING), keys)
        return guess | {ANY} if token in self._unsure else guess

    def _command(self, command: list[str], arguments: list[Guess]) -> Guess:
        function = command[0] if command else ""
        for argument in arguments[1:] if function in _LOOK_UPS else arguments:
            self._note(argument)
        if function not in ("contains", "hasPrefix") and any(map(_OPEN_ACTION.fullmatch, command)):
            self.emits_actions = True
            arguments = [each | {(MADE,)} for each in arguments]  # any function may join the rest of the action to it
        if not arguments or not function or function in _TESTS:
            return _NOTHING
        if not function[0].isalpha():
            return arguments[0]
        guess = self._note(self._call(function, arguments[0], arguments[1:]))
        if (function == "set" or function in _MERGES) and len(command) > 1:
            self._write_into(command[1], guess)  # these change their first argument
        return _NOTHING if function == "hasKey" else guess or _made_by(function, arguments)

    def _write_into(self, token: str, guess: Guess) -> None:
        """Of what lies below a name, only the dicts that the template built have known entries."""
        name, *keys = token.rstrip(".").split(".")
        if name not in self._names or (keys and not any(isinstance(each, frozenset) for each in self._names[name])):
            return
        for key in reversed(keys):
            guess = _built([(frozenset([key]), guess)])
        self._widen(name, guess)

    def _call(self, function: str, first: Guess, rest: list[Guess]) -> Guess:
        arguments = [first, *rest]
        if function in _CHOICES:
            return self._union(arguments[: _CHOICES[function]])
        if function in _LOOK_UPS:
            return self._index(first, rest)
        if function == "dig" and len(rest) > 1:
            return self._index(rest[-1], arguments[:-2]) | rest[-2]
        if function in ("first", "last"):
            return self._field(first, ANY)
        if function == "dict":
            return _built(zip(arguments[::2], rest[::2]))
        if function in ("list", "tuple"):
            return _built((frozenset([str(index)]), item) for index, item in enumerate(arguments))
        if function == "set" and len(rest) == 2:
            self._consume(rest[1], context=False)  # the map may have other names, under which it is read
            return self._union([first, _built([(rest[0], rest[1])])])
        return self._text_call(function, first, rest)

    def _text_call(self, function: str, first: Guess, rest: list[Guess]) -> Guess:
        if function == "include" and rest:
            return self._include(first, rest[0])
        if function == "tpl" and rest:
            self._consume(first - _origins([first]) | rest[0], context=False)
            self.rendered.update({(), *_origins([first])})
            return frozenset(_origins([first]))
        if function in ("fromJson", "fromYaml"):
            return frozenset((*path[:2], ANY) if path[0] == OUTPUT else path for path in _origins([first]))
        self.emits_actions = self.emits_actions or function in _DECODERS
        for argument in (first, *rest):
            self._consume(argument)
        if function in ("printf", "print"):
            return frozenset({*_joined(function, [first, *rest]), *_origins([first, *rest])})
        return _NOTHING

    def _include(self, names: Guess, dot: Guess) -> Guess:
        self.calls.update((name, dot) for name in _texts(names))
        if any(ANY in name for name in _texts(names)):
            self._consume(dot, context=False)  # the name may be the path of a file, which is run on the root context
        return frozenset((OUTPUT, name) for name in _texts(names))

    def _index(self, guess: Guess, steps: list[Guess]) -> Guess:
        for step in steps:
            guess = self._union([self._field(guess, ANY if ANY in key else key) for key in _texts(step)])
        return guess

    def _fields(self, guess: Guess, keys: list[str]) -> Guess:
        for key in keys:
            guess = self._field(guess, key)
        return guess

    def _field(self, guess: Guess, key: str) -> Guess:
        found = set(guess if _FLAT in guess else ())
        if key in self._roots:  # any map may be a copy of the context
            found.add((key,))
        elif ANY in guess:
            found.add(ANY)
        for member in guess:
            if isinstance(member, frozenset):
                found.update(*(item for name, item in member if name == key or ANY in (name, key)))
            elif isinstance(member, tuple):
                found.add(self._step(member, key))
        return self._union([frozenset(found)])

    def _step(self, path: KeyPath, key: str) -> KeyPath | str:
        if path[:1] in ((MADE,), (OUTPUT,)):
            return path
        if path == ("Template",):
            return f"{ANY}/templates" if key == "BasePath" else ANY
        if len(path) >= _MAX_PATH or path.count(ANY) > _MAX_NESTING:  # a helper walks down a tree
            self.paths.add((*path, WHOLE))
            return ANY
        return (*path, key) if path or key in (*self._roots, ANY) else ANY

    def _union(self, guesses: list[Guess]) -> Guess:
        union = _NOTHING.union(*(guess or [ANY] for guess in guesses))  # as a key, an unknown text may be any
        if len(union) <= _MAX_GUESSES:
            return union
        self._consume(union)
        return _NOTHING

    def _note(self, guess: Guess) -> Guess:
        self.paths.update(member for member in guess if member and isinstance(member, tuple))
        return guess

    def _consume(self, guess: Guess, context: bool = True) -> None:
        self.paths.update((*path, WHOLE) for path in paths_in(guess) if context or path not in ((), ("Values",)))


def _built(pairs: Iterable[tuple[Guess, Guess]]) -> Guess:
    entries = (
        (key, _flattened(item, _MAX_NESTING) or frozenset([ANY])) for keys, item in pairs for key in _texts(keys)
    )
    return frozenset([frozenset((ANY if ANY in key else key, item) for key, item in entries)])


def _made_by(function: str, arguments: list[Guess]) -> Guess:
    """Return where the result of a function that is not followed may come from."""
    opens = function == "cat" and any(text.count("{") > text.count("}") for each in arguments for text in _texts(each))
    made = opens or function in _DECODERS or "replace" in function.lower()
    return frozenset({*_origins(arguments), *([(MADE,)] if made else [])})


@cache
def paths_in(guess: Guess) -> frozenset[KeyPath]:
    """Return the paths in a guess, with those inside its dicts and lists."""
    inner = (paths_in(item) for each in guess if isinstance(each, frozenset) for _, item in each)
    return frozenset(each for each in guess if isinstance(each, tuple)).union(*inner)


@cache
def _flattened(guess: Guess, levels: int) -> Guess:
    """Cut the nesting short, so that a helper which wraps its dot and calls itself comes to an end."""
    built = {each for each in guess if isinstance(each, frozenset)}
    if built and not levels:
        return paths_in(guess) | {ANY, _FLAT}
    return guess - built | {frozenset((key, _flattened(item, levels - 1)) for key, item in each) for each in built}


def _origins(arguments: Iterable[Guess]) -> set[KeyPath]:
    return {path for guess in arguments for path in paths_in(guess) if path[:1] in ((MADE,), (OUTPUT,))}


def _texts(guess: Guess) -> set[str]:
    return {each if isinstance(each, str) and each != _FLAT else ANY for each in guess} or {ANY}


def _joined(function: str, arguments: list[Guess]) -> set[str | KeyPath]:
    """Return what print or printf may give."""
    choices = [_texts(each) for each in arguments]
    if any("{" in text for texts in choices for text in texts):
        return {(MADE,)}
    joined: set[str | KeyPath] = set()
    for count, parts in enumerate(product(*choices)):
        if count > _MAX_TEXTS or sum(map(len, parts)) > _MAX_LENGTH:
            return {ANY}
        joined.add(_formatted(*parts) if function == "printf" else "".join(parts))
    return joined


def _formatted(form: str, *parts: str) -> str:
    """Return what printf may give. Only a plain %s or %v is sure to take the next part as it is."""
    if ANY in form or set(VERB.findall(form)) - {"%s", "%v"}:
        return VERB.sub(ANY, form)
    rest = iter(parts)
    return VERB.sub(lambda _: next(rest, ANY), form)
