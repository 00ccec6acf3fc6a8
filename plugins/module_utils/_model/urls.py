"""Tells URLs from paths, and makes a URL safe to show."""

from __future__ import annotations

import re

PLACEHOLDER = "private+"  # starts what stands for a private URL in a list of files. No other tool mistakes it for one
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)([^?#]*)")


def is_url(text: str) -> bool:
    return bool(_PARTS.match(text))


def host_of(url: str | None) -> str | None:
    """The result includes the port."""
    found = _PARTS.match(url or "")
    return found[2].lower() if found else None


def shown_url(text: str) -> str:
    """Leaves out the login and the query, which may hold a token. A path stays as it is."""
    found = _PARTS.match(text)
    return "".join(found.groups()) if found else text
