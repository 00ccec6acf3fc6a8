"""Follows a template to the templates that it draws on, without running it."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .variables import Variables

EXPRESSION = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
# The group is empty if the name is computed.
_OTHER_TEMPLATE = re.compile(
    r"""(?:^\{%[-+]?\s*(?:include|import|from|extends)\b|template["']\s*,)\s*(?:["']([^"']*))?"""
)


class TemplateSources(NamedTuple):
    texts: list[str]
    complete: bool  # each template that they name was found

    @property
    def expressions(self) -> list[str]:
        return [each for text in self.texts for each in EXPRESSION.findall(text)]


def _as_stored(file: str) -> str:
    return Path(file).read_text("utf-8-sig", "replace")


def template_sources(file: Path, variables: Variables, read: Callable[[str], str] = _as_stored) -> TemplateSources:
    shared = [each / below for each in variables.search_folders for below in ("templates", "")]
    texts: dict[Path, str] = {}
    pending, complete = [file], True
    while pending:
        current = pending.pop()
        if current.resolve() in texts:
            continue
        text = texts[current.resolve()] = read(str(current))
        for name in (name for each in EXPRESSION.findall(text) for name in _OTHER_TEMPLATE.findall(each)):
            places = (folder / name for folder in (current.parent, file.parent, *shared))
            if other := next(filter(Path.is_file, places), None):
                pending.append(other)
            else:
                complete = False
    return TemplateSources(list(texts.values()), complete)
