"""Reads what Helm logs. Only under --debug does it tell that it has applied all objects, and only waits."""

from __future__ import annotations

import re

# Helm 3 logs the first line, and so does Helm 4 under --wait=legacy. Helm 4 logs the second for each hook as well.
_POLLS = re.compile(rb'(\[debug\] |msg=")beginning wait for (\d+ resources with timeout|resources")')
_WATCHES = re.compile(rb'^level=DEBUG msg="waiting for resources"', re.MULTILINE)
_STARTS_A_HOOK = re.compile(rb'(\[debug\] |msg=")(creating (\d+ )?resource|[Ss]tarting delete)')
# An entry of Helm 3 may have several lines, and its last one is a stack trace.
_HELM_3_ENTRIES = re.compile(r"^\w+\.go:\d+: [^\n]*?\[debug\] .*?(?=^Error: |\Z)", re.MULTILINE | re.DOTALL)
# client-go logs the server's warnings, in newer versions as quoted text.
_WARNING = re.compile(r'(?m)^(?:W\d{4} .*? warnings\.go:\d+\] (.+)|(?:I\d{4} .*?\] |level=\w+ msg=)"Warning: (.+)")$')


def server_warnings(log: bytes) -> list[str]:
    found = _WARNING.findall(log.decode(errors="replace"))
    return [plain or re.sub(r'\\(["\\])', r"\1", quoted) for plain, quoted in found]


def has_waited(log: bytes) -> bool:
    """Says whether Helm has begun any wait, which may be that for a hook."""
    return bool(_POLLS.search(log) or _WATCHES.search(log))


def awaits_objects(log: bytes, earlier_hooks: int) -> bool:
    """Says whether the last thing that Helm began is its wait for the release's own objects."""
    waits = list(_WATCHES.finditer(log))
    own = _POLLS.search(log) or (waits[-1] if len(waits) == earlier_hooks + 1 else None)
    return bool(own and not _STARTS_A_HOOK.search(log, own.end()))


def without_debug_entries(errors: str) -> str:
    return _HELM_3_ENTRIES.sub("", errors)
