"""Finds all that a piece's templates may reach, erring on the side of too much.

Templates are run on what their expressions may be, through every branch. What cannot be followed reaches everything.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

from .._model.merge import KeyPath
from .._templates.actions import Action, Template
from .._templates.reads import ANY, WHOLE, Guess, Run
from .shared import Namespace, reached

_BUILT_INS = ("Chart", "Files", "Subcharts", "Template")
_ROOT: Guess = frozenset([()])
_MAX_ACTIONS, _MAX_CALLS, _MAX_TEXTS, _MAX_LENGTH, _MAX_NESTING = 1_000_000, 5000, 50, 200, 3

# These paths stand for text that the chart makes while it renders, and for the output of a named template.
_MADE, _OUTPUT = "\0made", "\0output"
_TPL = "\0tpl"  # the first step of a path that was given to `tpl`
_FLAT = f"{ANY}\0flat"  # in a guess, says that the other members may also lie at any depth below it
_DECODERS = ("b64dec", "b32dec", "decryptAES", "lookup")
_MAKES_TEXT = re.compile("|".join((*_DECODERS, r"\w*[rR]eplace\w*")))
_OPEN_ACTION = rb'(?<!contains )(?<!hasPrefix )["`]\{\{[^"`}]*["`]'
_EMITS_ACTIONS = re.compile(rb"\b(?:%s)\b|%s" % ("|".join(_DECODERS).encode(), _OPEN_ACTION))
_VERB = re.compile(r"%[^a-zA-Z%]*[a-zA-Z%]")


class Reach(NamedTuple):
    names: frozenset[bytes]  # of the named templates that may be called
    texts: frozenset[bytes]  # all that may be rendered
    paths: frozenset[KeyPath]  # those that may be read under .Chart, .Files and .Subcharts; "Values" only by index
    everything: bool  # whether the whole context may be read, or a text that is not known may be rendered

    def reads(self, *path: str) -> bool:
        """Tell whether a template may read the value at `path`, or one below it."""
        return self.everything or any(
            (len(each) >= len(path) or each[-1] == WHOLE)
            and all(step in (wanted, ANY, WHOLE) or wanted == ANY for step, wanted in zip(each, path))
            for each in self.paths
        )


class _Source(NamedTuple):
    text: bytes
    name: bytes | None = None  # if the text is the definition of a named template
    is_data: bool = False  # whether it is a value, a plain file or a string, which only `tpl` renders


def find_reach(templates: Iterable[bytes], texts: Iterable[bytes], present: Namespace, umbrella: Namespace) -> Reach:
    """Follow `templates`, and `texts` if `tpl` is called. A computed name may be any that the piece has `present`."""

    @cache
    def matching(pattern: str) -> list[bytes]:
        return _matching(pattern, present, umbrella)

    paths: dict[_Source, set[KeyPath]] = defaultdict(set)
    waiting = {(_Source(text), _ROOT) for text in templates}
    done, budget, texts, calls_tpl = set(waiting), _MAX_ACTIONS, set(texts), False
    while waiting and budget > 0 and len(done) < _MAX_CALLS:
        source, dot = waiting.pop()
        run = _run(source, dot)
        # An action that never closes holds another that is nearly as long, and so on.
        budget -= run.length + (sum(map(len, run.literals)) if source.is_data else 0)
        paths[source] |= run.paths
        texts |= run.literals
        more = {(_Source(umbrella[name].text, name), dot) for pattern, dot in run.calls for name in matching(pattern)}
        calls_tpl = calls_tpl or (_TPL,) in run.paths
        if calls_tpl:
            more.update((_Source(text, is_data=True), _ROOT) for text in texts)
            texts = set()
        waiting |= more - done
        done |= more

    every = {path for some in paths.values() for path in some}
    printed = {name for path in every if path[0] == _OUTPUT and path[2:] == (WHOLE,) for name in matching(path[1])}
    piped = {name for path in every if path[0] == _TPL and path[1:2] == (_OUTPUT,) for name in matching(path[2])}
    outputs = (each.text for each in reached((), umbrella, piped).values())
    unknown = bool(waiting) or (_TPL, _MADE) in every or any(map(_EMITS_ACTIONS.search, outputs))
    read = {path for source, some in paths.items() for path in some if _is_read(path, source, printed)}
    names = {*(source.name for source in paths if source.name is not None), *(present if unknown else ())}
    rendered = {*(source.text for source in paths), *(umbrella[name].text for name in names)}
    everything = unknown or any(path[0] in (ANY, WHOLE) for path in read)
    return Reach(frozenset(names), frozenset(rendered), frozenset(read), everything)


def _is_read(path: KeyPath, source: _Source, printed: Container[bytes]) -> bool:
    if source.is_data:  # a bare dot in a value or a file is meant for another program, such as Alertmanager
        return path[0] not in (ANY, WHOLE)
    # Charts copy their context by a helper that writes JSON and a caller that parses it.
    return path[-1] != WHOLE or source.name is None or source.name in printed


def _matching(pattern: str, present: Namespace, umbrella: Namespace) -> list[bytes]:
    first, *rest = (part.encode(errors="replace") for part in _VERB.sub(ANY, pattern).split(ANY))
    if not rest:
        return [first] if first in umbrella else []
    return [
        name
        for name in present
        if name.startswith(first) and name.endswith(rest[-1]) and all(part in name for part in rest)
    ]


@cache
def _template(text: bytes) -> Template:
    return Template(text)


@cache
def _run(source: _Source, dot: Guess) -> _Follower:
    own, *defined = _template(source.text).bodies.values()
    body = defined[0] if defined and source.name is not None else own
    follower = _Follower(dot, body)
    try:
        follower.body(body)
    except RecursionError:
        follower.paths.add((_TPL, _MADE))
    return follower


class _Follower(Run):
    """Follows one template. In the texts that it guesses, ANY stands for an unknown part."""

    def __init__(self, dot: Guess, body: list[Action]) -> None:
        super().__init__(dot)
        self.length = len(body)
        # The body is run once, but a later turn of a loop sees what an earlier one assigned.
        loops = any(action[0] == "range" for action in body)
        self._unsure = {action[0] for action in body if loops and action[1:2] == ["="]}
        self.calls: set[tuple[str, Guess]] = set()
        self.literals: set[bytes] = set()  # strings that hold actions

    def _operand(self, token: str) -> Guess:
        guess = super()._operand(token)
        if "{{" in token:
            self.literals.update(each.encode(errors="replace") for each in guess if isinstance(each, str))
        return guess | {ANY} if token in self._unsure else guess

    def _include(self, names: Guess, dot: Guess) -> None:
        self.calls.update((name, dot) for name in _texts(names))
        self.paths.update((_OUTPUT, name, WHOLE) for name in _texts(names))

    def _call(self, function: str, first: Guess, rest: list[Guess]) -> Guess:
        arguments = [first, *rest]
        if function == "include" and rest:
            self.calls.update((name, rest[0]) for name in _texts(first))
            return frozenset((_OUTPUT, name) for name in _texts(first))
        if function == "tpl":
            self.paths.update({(_TPL,), *((_TPL, *path) for path in _origins([first]))})
            return frozenset(_origins([first]))
        if function in ("fromJson", "fromYaml"):
            return frozenset((*path[:2], ANY) if path[0] == _OUTPUT else path for path in _origins([first]))
        if function in ("pick", "default"):
            return self._union(arguments[: 1 if function == "pick" else 2])
        if function in ("printf", "print"):
            for argument in arguments:
                self._consume(argument)
            return frozenset({*_joined(function, arguments), *_origins(arguments)})
        guess = super()._call(function, first, rest)
        opens = function == "cat" and any(
            text.count("{") > text.count("}") for each in arguments for text in _texts(each)
        )
        made = [(_MADE,)] if opens or _MAKES_TEXT.fullmatch(function) else []
        return guess or frozenset([*made, *_origins(arguments)])

    def _field(self, guess: Guess, key: str) -> Guess:
        key = ANY if ANY in key else key
        found = set(super()._field(frozenset(each for each in guess if isinstance(each, frozenset)), key))
        found.update(guess if _FLAT in guess else ())
        if ANY in guess and key not in _BUILT_INS:
            found.add(ANY)
        for path in (each for each in guess if isinstance(each, tuple)):
            if path[:1] in ((_MADE,), (_OUTPUT,)):
                found.add(path)
            elif path == ("Template",):
                found.add(f"{ANY}/templates" if key == "BasePath" else ANY)
            elif len(path) < 4 and (path or key in (*_BUILT_INS, ANY)):
                found.add((*path, key))
                self.paths.add((*path, key))
            else:
                found.add(ANY)
        return frozenset(found)

    def _index(self, guess: Guess, steps: list[Guess]) -> Guess:
        if () in guess and steps and not steps[0].isdisjoint(("Values", "Subcharts")):
            self.paths.add(("Values", ANY))
        return super()._index(guess, steps)

    def _kept(self, guess: Guess) -> Guess:
        return _flattened(guess, _MAX_NESTING) or frozenset([ANY])

    def _consume(self, guess: Guess, context: bool = True) -> None:
        self.paths.update((*path, WHOLE) for path in _members(guess) if path or context)


@cache
def _members(guess: Guess) -> frozenset[KeyPath]:
    """Return the paths in a guess, with those inside its dicts and lists."""
    inner = (_members(item) for each in guess if isinstance(each, frozenset) for _, item in each)
    return frozenset(each for each in guess if isinstance(each, tuple)).union(*inner)


@cache
def _flattened(guess: Guess, levels: int) -> Guess:
    """Cut the nesting short, so that a helper which wraps its dot and calls itself comes to an end."""
    built = {each for each in guess if isinstance(each, frozenset)}
    if built and not levels:
        return _members(guess) | {ANY, _FLAT}
    return guess - built | {frozenset((key, _flattened(item, levels - 1)) for key, item in each) for each in built}


def _origins(arguments: Iterable[Guess]) -> set[KeyPath]:
    return {path for guess in arguments for path in _members(guess) if path[:1] in ((_MADE,), (_OUTPUT,))}


def _texts(guess: Guess) -> set[str]:
    return {each if isinstance(each, str) and each != _FLAT else ANY for each in guess} or {ANY}


def _joined(function: str, arguments: list[Guess]) -> set[str | KeyPath]:
    """Return what print or printf may give."""
    choices = [_texts(each) for each in arguments]
    if any("{" in text for texts in choices for text in texts):
        return {(_MADE,)}
    joined: set[str | KeyPath] = set()
    for count, parts in enumerate(product(*choices)):
        if count > _MAX_TEXTS or sum(map(len, parts)) > _MAX_LENGTH:
            return {ANY}
        joined.add(_formatted(*parts) if function == "printf" else "".join(parts))
    return joined


def _formatted(form: str, *parts: str) -> str:
    """Return what printf may give. Only a plain %s or %v is sure to take the next part as it is."""
    if ANY in form or set(_VERB.findall(form)) - {"%s", "%v"}:
        return _VERB.sub(ANY, form)
    rest = iter(parts)
    return _VERB.sub(lambda _: next(rest, ANY), form)
