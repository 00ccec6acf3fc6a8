"""Finds the names and labels that every API server refuses. No schema holds these rules, so kubeconform misses them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._model.manifest import Object, dig, group_of, is_custom, name_of

_WORD = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?", re.ASCII)
_WITH_DNS_NAMES = ("", "apps", "batch")  # other built-in groups, such as that of roles, allow more
_WITHOUT_DOTS = (("", "Service"), ("", "Namespace"))


def refused_metadata(item: Object) -> Iterator[str]:
    """No message quotes a value, which may be a secret."""
    name, group = name_of(item), group_of(item)
    is_free = not name or group.endswith("openshift.io") or not (group in _WITH_DNS_NAMES or is_custom(group))
    if name and (group, item.get("kind")) in _WITHOUT_DOTS:
        if len(name) > 63 or not re.fullmatch(_WORD, name):
            yield "metadata.name must be at most 63 lower-case letters, digits and hyphens"
    elif not is_free and (len(name) > 253 or not re.fullmatch(rf"{_WORD}(\.{_WORD})*", name)):
        yield "metadata.name must be at most 253 lower-case letters, digits, hyphens and dots"
    of_pods = [] if is_custom(group) else [("spec", "template", "metadata")]
    for place in (("metadata",), *of_pods):
        for section in ("labels", "annotations"):
            entries = dig(item, *place, section)
            if isinstance(entries, dict):
                yield from _refused_entries(entries, ".".join((*place, section)), section == "labels")


def _refused_entries(entries: Object, where: str, are_labels: bool) -> Iterator[str]:
    for key, value in entries.items():
        if not isinstance(value, (str, type(None))):
            yield f"{key} in {where} must be a string, so it needs quotes"
        elif are_labels and not _LABEL_VALUE.fullmatch(value or ""):
            yield f"{key} in {where} must be at most 63 letters, digits, - _ and dots"
