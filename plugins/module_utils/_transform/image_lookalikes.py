"""Finds texts that look like an image, but stand where we can neither be sure of that nor replace them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from .._model.images import ImageName, is_ignored
from .._model.manifest import Object, is_crd, name_of
from .images import IMAGE_KEY, images_of, is_custom

_WORD = re.compile(r"[\w.:/@+-]+")
_AFTER_THE_WORD_IMAGE = re.compile(r"""(?i)image[\w.-]{0,40}["']?[ \t]*[=:][ \t]*["']?([\w.:/@+-]+)""")
_OF_AN_IMAGE = re.compile(r"(?i)image(?![_.-]?pull)")


def lookalikes(
    objects: Iterable[Object], is_settled: Callable[[ImageName], bool], ignored: Collection[str]
) -> list[str]:
    """Returns each text that is not settled, with an object that holds it. What a Secret holds is never quoted."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in (each for each in objects if not is_crd(each) and each.get("kind") != "Secret"):
        for text in {*images_of(item), *_candidates(item, "", is_custom(item))}:
            name = ImageName.parse(text.replace("*", "any/name"))
            if not (is_ignored(text, ignored) or (name and is_settled(name))):
                found[text].add(f"{item.get('kind')} {name_of(item)}")
    return [f"{text} in {min(places)}{' and others' * (len(places) > 1)}" for text, places in sorted(found.items())]


def _candidates(value: Any, key: str, custom: bool) -> Iterator[str]:
    if isinstance(value, str):
        hinted = {*_AFTER_THE_WORD_IMAGE.findall(value), *([value.strip()] if _OF_AN_IMAGE.search(key) else ())}
        yield from (each for each in hinted if re.search("[/:]", each) and ImageName.parse(each))
        yield from filter(_is_whole_name, _WORD.findall(value) if "/" in value else ())
    elif isinstance(value, list):
        for before, item in zip(["", *value], value):  # an argument may follow a flag such as --sidecar-image
            is_flag = isinstance(before, str) and before.startswith("-") and "=" not in before
            yield from _candidates(item, before if is_flag else key, custom)
    elif isinstance(value, dict):
        in_parts = custom and IMAGE_KEY.fullmatch(key)
        if in_parts:
            yield from _incomplete(value)
        for name, item in value.items():
            hint = f"{key}.{name}" if name == "repository" and not in_parts else name
            yield from _candidates(item, str(value.get("name")) if name == "value" else hint, custom)


def _incomplete(parts: dict[str, Any]) -> Iterator[str]:
    """An operator fills in what a custom resource leaves out of an image. A star stands for a missing name."""
    steps = [str(parts[key]) for key in ("registry", "repository", "name") if parts.get(key)]
    if steps == [parts.get("registry")]:
        yield f"{steps[0]}/*"
    elif steps and not (parts.get("tag") or parts.get("digest")):
        yield "/".join(steps)


def _is_whole_name(word: str) -> bool:
    """Says whether the word has a host, a path and a tag with a digit, which a label or a taint seldom has."""
    name = ImageName.parse(word)
    has_host = bool(re.match(r"[^/]*[.:][^/]*/", word))
    return bool(name and has_host and (name.digest or re.search(r"\d|^latest$", name.tag or "")))
