"""Hides the secret parts of a chart's URL in what is committed or carried. Some repositories have a token there."""

from __future__ import annotations

import re

from .._model.lock import HIDDEN
from .secrets import Secrets


def hidden_url(place: str, secrets: Secrets) -> str:
    """A secret may be a part of the URL, or all of it. The chart's name always stays."""
    scheme, separator, rest = place.partition("://")
    if not separator:
        return place
    *steps, name = rest.split("/")
    within = {step for text in secrets.texts if "/" in text for step in re.split("[/@?]", text)} - {""}
    return "/".join([f"{scheme}:/", *(HIDDEN if x in within or secrets.finds(x) else x for x in steps), name])
