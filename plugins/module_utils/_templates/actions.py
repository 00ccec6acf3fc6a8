"""Groups the actions of templates by the named template that holds them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from .lexer import actions, unquote, words

Action = list[str]

_DEFINITION = re.compile(rb'\b(?:define|block)\s+"([^"\n]+)"')
OPENERS = frozenset(("if", "with", "range", "define", "block"))


class Template:
    def __init__(self, text: bytes) -> None:
        self._text = text

    @cached_property
    def bodies(self) -> dict[str | None, list[Action]]:
        """Return the actions of each named template, and under None those of the file itself."""
        bodies: dict[str | None, list[Action]] = {None: []}
        stack = [bodies[None]]
        for found in actions(self._text):
            action = words(found.code)
            if not action:
                continue
            if action[0] in ("define", "block") and len(action) > 1:
                stack[-1] += [["template", *action[1:]]] if action[0] == "block" else []
                stack.append(bodies.setdefault(unquote(action[1]), []))
                continue
            stack[-1].append(action)
            if action[0] in OPENERS:
                stack.append(stack[-1])
            elif action[0] == "end" and len(stack) > 1:
                stack.pop()
        return bodies


class Library:
    """Holds the named templates of a chart and its subcharts, which Helm keeps in one namespace."""

    def __init__(self, texts: Iterable[bytes]) -> None:
        self._templates: dict[bytes, Template] = {}
        self._homes: dict[str, list[Template]] = defaultdict(list)
        for text in dict.fromkeys(texts):
            for name in set(_DEFINITION.findall(text)):
                self._homes[name.decode(errors="replace")].append(self.template(text))

    def template(self, text: bytes) -> Template:
        return self._templates.setdefault(text, Template(text))

    def definitions(self, name: str) -> list[list[Action]]:
        return [template.bodies[name] for template in self._homes.get(name, ()) if name in template.bodies]
