"""Follows a template to the templates that it draws on, without running it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ...module_utils._base.errors import Failure
from .references import References
from .variables import Variables
from .vault import EXPRESSION

# The group is empty if the name is computed.
_OTHER_TEMPLATE = re.compile(
    r"""(?:^\{%[-+]?\s*(?:include|import|from|extends)\b|template["']\s*,)\s*(?:["']([^"']*))?"""
)


class TemplateSources(NamedTuple):
    texts: list[str]
    complete: bool  # each template that they name was found
    files: list[Path]  # those that are rendered, without those that they draw on

    @property
    def expressions(self) -> list[str]:
        return [each for text in self.texts for each in EXPRESSION.findall(text)]

    @property
    def are_encrypted(self) -> bool:
        return any(text.startswith("$ANSIBLE_VAULT;") for text in self.texts)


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
    return TemplateSources(list(texts.values()), complete, [file])


def looked_up_sources(templates: Iterable[str], variables: Variables) -> TemplateSources:
    """Return the files that these templates of variables render with the lookup `template`."""
    try:
        names = [name for each in templates if "template" in each for name in References(each).templates(variables.get)]
    except Failure:
        return TemplateSources([], False, [])
    folders = [*map(Path, variables.raw.get("ansible_search_path") or ()), *variables.search_folders]
    texts, complete, files = [], True, []
    for name in names:
        places = (folder / below / name for folder in folders for below in ("templates", ""))
        file = next(filter(Path.is_file, places), None)
        sources = template_sources(file, variables) if file else TemplateSources([], False, [])
        texts += sources.texts
        files += sources.files
        complete = complete and sources.complete
    return TemplateSources(texts, complete, files)
