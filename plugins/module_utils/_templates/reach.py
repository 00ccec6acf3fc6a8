"""Follows templates through their calls, to all that they may reach. What cannot be followed reaches everything."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from .._model.merge import KeyPath
from .bodies import Body, bodies
from .run import ANY, CONTEXT, MADE, OUTPUT, VERB, WHOLE, Guess, Run

Namespace = Mapping[str, Body]
_Call = tuple[Body, Guess]

_MAX_ACTIONS, _MAX_CALLS, _MAX_PARTS = 1_000_000, 5000, 3
_CALL = re.compile(rb"""(?:include|template)\s+\\?["`]([^"`\\\n]+)""")
_run = cache(Run)


class Walk:
    """Runs bodies and all that they call. `named` gives the definitions that a called name may stand for."""

    def __init__(self, named: Callable[[str], Iterable[Body]], with_values: bool) -> None:
        self.runs: dict[_Call, Run] = {}
        self.gave_up = False
        self._named, self._with_values, self._budget = named, with_values, _MAX_ACTIONS

    def follow(self, starts: Iterable[Body], calls: Iterable[_Call] = ()) -> bool:
        """Tell whether anything new was run. Earlier calls are looked up again, since `named` may know more by now."""
        before = len(self.runs)
        waiting = {(body, CONTEXT) for body in starts}.union(calls, *map(self._callees, self.runs.values()))
        while waiting and not self.gave_up:
            body, dot = call = waiting.pop()
            if call not in self.runs:
                run = self.runs[call] = _run(body, dot, self._with_values)
                callees = self._callees(run)
                waiting |= callees
                # An action that never closes holds another that is nearly as long, and so on.
                self._budget -= len(body.code) + len(callees) + sum(len(text) for text in run.strings if "{{" in text)
                self.gave_up = self._budget < 0 or len(self.runs) > _MAX_CALLS
        return len(self.runs) > before

    def _callees(self, run: Run) -> set[_Call]:
        return {(body, dot) for name, dot in run.calls for body in self._named(name)}


class Reach(NamedTuple):
    names: frozenset[str]  # of the named templates that may be called
    strings: frozenset[str]  # those that stand in an action that may run
    paths: frozenset[KeyPath]  # those that may be read, from the root context on
    everything: bool  # whether the whole context may be read, or a text that is not known may be rendered

    def reads(self, *path: str) -> bool:
        """Tell whether a template may read the value at `path`, or one below it."""
        return self.everything or any(
            (len(each) >= len(path) or each[-1] == WHOLE)
            and all(step in (wanted, ANY, WHOLE) or wanted == ANY for step, wanted in zip(each, path))
            for each in self.paths
        )


def find_reach(
    templates: Collection[bytes],
    texts: Iterable[str | bytes],
    own: Namespace,
    umbrella: Namespace,
    with_values: bool = False,
) -> Reach:
    """Follow `templates`, and the values and files in `texts` if `tpl` is called.

    A computed name may be any of the piece's `own` that fits. It may be another of the `umbrella` only if strings of
    the templates or of `texts` spell that name, or else every piece would depend on all of its siblings.
    """
    texts, parts = set(texts), set[str]()
    fitting = cache(lambda pattern: _fitting(pattern, umbrella))

    @cache
    def named(pattern: str) -> list[Body]:
        return [umbrella[name] for name in fitting(pattern) if name in own or name == pattern or _spelled(name, parts)]

    walk, data, unknown = Walk(named, with_values), set[Body](), False
    starts = {bodies(text)[0] for text in templates}
    doubtful = {umbrella[name] for name in own if umbrella[name].text != own[name].text}
    strings: set[str] = set()
    while walk.follow({*starts, *data, *(doubtful if unknown else ())}):
        strings = {text for run in walk.runs.values() for text in run.strings}
        parts.update(part for text in {*texts, *strings} if isinstance(text, str) for part in _parts(text))
        named.cache_clear()
        if rendered := {path for run in walk.runs.values() for path in run.rendered}:
            data = {body for x in map(_as_bytes, {*texts, *strings}) if b"{{" in x for body in bodies(x)} - starts
            piped = {body for path in rendered if path[:1] == (OUTPUT,) for body in named(path[1])}
            output = Walk(named, with_values)
            output.follow((), [call for call in walk.runs if call[0] in piped])
            unknown = (MADE,) in rendered or any(run.emits_actions for run in output.runs.values())
        if unknown:  # a call may then stand in any text, even outside an action
            sources = {*templates, *map(_as_bytes, texts), *(body.text for body, _ in walk.runs)}
            called = {name.decode(errors="replace") for text in sources for name in _CALL.findall(text)}
            doubtful.update(umbrella[name] for name in called if name in umbrella)

    found = {(body, path) for (body, _), run in walk.runs.items() for path in run.paths}
    printed = {body for _, path in found if path[0] == OUTPUT and path[2:] == (WHOLE,) for body in named(path[1])}
    read = {path for body, path in found if _is_read(path, body, data, printed)}
    ran = {body for body, _ in walk.runs}
    names = (name for name, body in umbrella.items() if walk.gave_up or body in ran)
    everything = unknown or walk.gave_up or any(path[0] in (ANY, WHOLE) for path in read)
    return Reach(frozenset(names), frozenset(strings), frozenset(read), everything)


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def _is_read(path: KeyPath, body: Body, data: Collection[Body], printed: Collection[Body]) -> bool:
    if body in data:  # a bare dot in a value or a file is meant for another program, such as Alertmanager
        return path[0] not in (ANY, WHOLE)
    # Charts copy their context by a helper that writes JSON and a caller that parses it.
    return path[-1] != WHOLE or path[0] == "Values" or body.name is None or body in printed


def _fitting(pattern: str, names: Collection[str]) -> list[str]:
    first, *rest = VERB.sub(ANY, pattern).split(ANY)
    if not rest:
        return [first] if first in names else []
    return [
        name for name in names if name.startswith(first) and name.endswith(rest[-1]) and all(x in name for x in rest)
    ]


@cache
def _parts(text: str) -> list[str]:
    return [part for part in VERB.split(text) if part.strip(".-")]


def _spelled(name: str, parts: Collection[str], most: int = _MAX_PARTS) -> bool:
    cuts = range(1, len(name)) if most > 1 else ()
    return name in parts or any(name[:cut] in parts and _spelled(name[cut:], parts, most - 1) for cut in cuts)
