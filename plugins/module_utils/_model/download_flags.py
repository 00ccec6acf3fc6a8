"""Tells the flags of `helm upgrade` that concern the chart's download from the others."""

from __future__ import annotations

from collections.abc import Iterable

SWITCHES = ("--devel", "--verify")
WITH_PATH = (
    *("--cert-file", "--key-file", "--keyring"),
    *("--registry-config", "--repository-config", "--repository-cache", "--content-cache"),
)
_FALSE = ("0", "f", "false")  # to Go, in any case


def split_download_flags(extra_args: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Returns the value of each flag for the download, and the other words. A switch that is off is left out."""
    found, others, words = {}, [], iter(extra_args)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in WITH_PATH:
            found[flag] = value if equals else next(words, "")
        elif flag in SWITCHES:
            found[flag] = "" if value.lower() in _FALSE else "true"
        else:
            others.append(word)
    return {flag: value for flag, value in found.items() if value}, others
