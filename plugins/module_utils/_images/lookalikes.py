"""Finds texts that look like an image, but stand where we can neither be sure of that nor replace them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from .._model.images import ImageName, is_ignored
from .._model.manifest import Object, group_of, is_crd, is_custom, name_of
from .._secrets.secrecy import looks_secret
from .images import images_of, name_parts, version_in

_WORD = re.compile(r"[\w.:/@+-]+")
_AFTER_THE_WORD_IMAGE = re.compile(r"""(?i)(image[\w.-]{0,40})["']?[ \t]*[=:][ \t]*["']?([\w.:/@+-]+)""")
_OF_A_LOGIN = re.compile("(?i)login|user|auth")  # "user:password" reads like "name:tag"
_OF_AN_IMAGE = re.compile(r"(?i)image(?![_.-]?pull)")


def lookalikes(
    objects: Iterable[Object], is_settled: Callable[[ImageName], bool], ignored: Collection[str]
) -> list[str]:
    """Returns each text that is not settled, with an object that holds it. What a Secret holds is never quoted."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in (each for each in objects if not is_crd(each) and each.get("kind") != "Secret"):
        for text in {*images_of(item, doubtful=True), *_candidates(item, "", is_custom(group_of(item)))}:
            name = ImageName.parse(text.replace("*", "any/name"))
            if not (is_ignored(text, ignored) or (name and is_settled(name))):
                found[text].add(f"{item.get('kind')} {name_of(item)}")
    return [f"{text} in {min(places)}{' and others' * (len(places) > 1)}" for text, places in sorted(found.items())]


def _candidates(value: Any, key: str, custom: bool) -> Iterator[str]:
    if isinstance(value, str):
        named = [*_AFTER_THE_WORD_IMAGE.findall(value), *([(key, value.strip())] if _OF_AN_IMAGE.search(key) else ())]
        hinted = (text for name, text in named if not (looks_secret(name) or _OF_A_LOGIN.search(name)))
        yield from (each for each in hinted if re.search("[/:]", each) and ImageName.parse(each))
        yield from filter(_is_whole_name, _WORD.findall(value) if "/" in value else ())
    elif isinstance(value, list):
        for before, item in zip(["", *value], value):  # an argument may follow a flag such as --sidecar-image
            is_flag = isinstance(before, str) and before.startswith("-") and "=" not in before
            yield from _candidates(item, before if is_flag else key, custom)
    elif isinstance(value, dict):
        steps = name_parts(value, key) if custom else []
        # An operator fills in what a custom resource leaves out of an image. A star stands for a missing name.
        if steps == ["registry"] or (steps and not version_in(value)):
            yield "/".join([*(value[step] for step in steps), *["*"] * (steps == ["registry"])])
        for name in value.keys() - set(steps):
            hint = {"value": str(value.get("name")), "repository": f"{key}.{name}"}.get(name) or name
            yield from _candidates(value[name], hint, custom)


def _is_whole_name(word: str) -> bool:
    """Says whether the word has a host, a path and a tag with a digit, which a label or a taint seldom has."""
    name = ImageName.parse(word)
    has_host = bool(re.match(r"[^/]*[.:][^/]*/", word))
    return bool(name and has_host and (name.digest or re.search(r"\d|^latest$", name.tag or "")))
