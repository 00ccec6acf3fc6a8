"""Finds and moves the names of known images inside any text, such as a container's argument or a ConfigMap."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from .._model.images import ImageName, ImagePolicy, is_ignored
from .._model.manifest import Object
from .._model.merge import with_scalars
from .images import relocated
from .lookalikes import WORD, candidates_in, is_searched


def mentions(item: Object, known: Collection[ImageName]) -> set[str]:
    found: set[str] = set()

    def note(text: str, _name: ImageName) -> str:
        found.add(text)
        return text

    _with_mentions(item, known, note)
    return found


def at_site(item: Object, policy: ImagePolicy, bundled: Collection[ImageName]) -> Object:
    """Returns the object with its images, and each mention of a bundled image, in the policy's registry."""

    def moved(text: str, name: ImageName) -> str:
        return str(name.at(policy.registry)) if policy.registry and not is_ignored(text, policy.ignored) else text

    return _with_mentions(relocated(item, policy), bundled, moved)


def _with_mentions(item: Object, known: Collection[ImageName], change: Callable[[str, ImageName], str]) -> Object:
    """A name without a path or a tag, such as "redis:7", may be anything. It counts where it is called an image."""
    if not (known and is_searched(item)):
        return item

    def replaced(word: re.Match[str]) -> str:
        text = word["name"]
        name = ImageName.parse(text) if "/" in text or ":" in text else None
        if not (name and name.pulled in known):
            return word[0]
        is_full = "/" in text and (name.tag or name.digest)
        return word["before"] + change(text, name) if is_full or text in candidates_in(item) else word[0]

    return dict(with_scalars(item, lambda _path, leaf: WORD.sub(replaced, leaf) if isinstance(leaf, str) else leaf))
