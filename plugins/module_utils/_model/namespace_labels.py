"""Checks the option namespace_labels, for one release and among the releases of a stack."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._base.errors import Failure, combined
from .record import Key

_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_DOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_LONGEST_DOMAIN = 253
_OF_THE_SERVER = "kubernetes.io/metadata.name"
_RULE = "at most 63 letters, digits, hyphens, underscores and dots, and start and end with a letter or digit"


def checked_labels(given: Mapping[str, Any] | None) -> dict[str, str]:
    """A null is left out, so that a layer can give up a label of a lower one."""
    labels = {str(name): value for name, value in (given or {}).items() if value is not None}
    for name, value in labels.items():
        domain, slash, word = name.rpartition("/")
        has_bad_prefix = slash and (len(domain) > _LONGEST_DOMAIN or not re.fullmatch(_DOMAIN, domain))
        if has_bad_prefix or not re.fullmatch(_WORD, word, re.ASCII):
            raise Failure(
                f'namespace_labels has "{name}", which is not the name of a label. '
                f"After an optional prefix such as example.com/, use {_RULE}."
            )
        if name == _OF_THE_SERVER:
            raise Failure(f"namespace_labels has {name}, which only Kubernetes sets. Remove it.")
        if not isinstance(value, str):  # YAML has already made true of "on", and 1.3 of 1.30
            raise Failure(f"namespace_labels has a value for {name} that is not a string. Put it in quotes.")
        if value and not re.fullmatch(_WORD, value, re.ASCII):
            raise Failure(f"namespace_labels has a value for {name} that no label can have. Use {_RULE}.")
    return dict(sorted(labels.items()))


def refuse_disagreement(releases: Iterable[tuple[Key, Mapping[str, Any]]]) -> None:
    """Each release comes with its labels. Two that disagree would undo each other's work on every run."""
    first: dict[tuple[str, str], tuple[Key, Any]] = {}
    problems = []
    for key, labels in releases:
        for name, value in labels.items():
            if value is None:
                continue
            other, wanted = first.setdefault((key.namespace, name), (key, value))
            if wanted != value:
                problems.append(
                    f"Releases {other} and {key} want different values for the label {name} of their namespace. "
                    "Give both the same value in namespace_labels, or give one release another namespace."
                )
    if problems:
        raise combined(problems)
