"""Finds texts that look like an image, but stand where we cannot be sure of that."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from .._model.images import ImageName, is_ignored
from .._model.manifest import Object, group_of, is_crd, is_custom, name_of
from .._secrets.secrecy import looks_secret
from .images import images_of, name_parts, version_in

# A name may follow a transport, or be the default of a shell's variable.
WORD = re.compile(r"(?P<before>(?:docker|oci)://|(?<=\$\{)\w+:-|)(?P<name>[\w.:/@+-]+)")
_AFTER_THE_WORD_IMAGE = re.compile(r"""(?i)(image[\w.-]{0,40})["']?[ \t]*[=:][ \t]*["']?([\w.:/@+-]+)""")
_OF_A_LOGIN = re.compile("(?i)login|user|auth")  # "user:password" reads like "name:tag"
_OF_AN_IMAGE = re.compile(r"(?i)image(?![_.-]?pull)")


def lookalikes(
    objects: Iterable[Object], is_settled: Callable[[ImageName], bool], ignored: Collection[str]
) -> dict[str, str]:
    """Returns each text that is not settled, and an object that holds it."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in filter(is_searched, objects):
        for text in {*images_of(item, doubtful=True), *candidates_in(item)}:
            name = ImageName.parse(text.replace("*", "any/name"))
            if not (is_ignored(text, ignored) or (name and is_settled(name))):
                found[text].add(f"{item.get('kind')} {name_of(item)}")
    return {text: min(places) + (" and others" if len(places) > 1 else "") for text, places in sorted(found.items())}


def listed(found: Mapping[str, str]) -> str:
    return "; ".join(f"{text} in {place}" for text, place in found.items())


def is_searched(item: Object) -> bool:
    """What a Secret holds is never quoted or changed. The names in a CRD are mostly examples."""
    return not is_crd(item) and item.get("kind") != "Secret"


def candidates_in(item: Object) -> set[str]:
    return set(_candidates(item, "", is_custom(group_of(item))))


def _candidates(value: Any, key: str, custom: bool) -> Iterator[str]:
    if isinstance(value, str):
        named = [*_AFTER_THE_WORD_IMAGE.findall(value), *([(key, value.strip())] if _OF_AN_IMAGE.search(key) else ())]
        hinted = (text for name, text in named if not (looks_secret(name) or _OF_A_LOGIN.search(name)))
        yield from (each for each in hinted if re.search("[/:]", each) and ImageName.parse(each))
        if "/" in value:
            yield from (text for _, text in WORD.findall(value) if is_whole_name(text))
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


def is_whole_name(word: str) -> bool:
    """Says whether the word has a host, a path and a tag with a digit, which a label or a taint seldom has."""
    name = ImageName.parse(word)
    has_host = bool(re.match(r"[^/]*[.:][^/]*/", word))
    return bool(name and has_host and (name.digest or re.search(r"\d|^latest$", name.tag or "")))
