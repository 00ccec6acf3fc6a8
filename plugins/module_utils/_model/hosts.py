"""Records which inventory hosts deploy a release. Two hosts that reach one release may have the wrong kubeconfig.

Each host has a label of its own, so hosts that record themselves at the same time do not overwrite each other.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from . import stamp
from .merge import digest

_PREFIX = "chartlayers.helm/host-"


def _label(host: str) -> str:
    return _PREFIX + digest(host)[:16]


@dataclass(frozen=True)
class Hosts:
    own: tuple[str, ...] = ()  # the task's host comes first; under run_once the task stands for the others too
    others: tuple[str, ...] = ()  # the rest of the inventory
    instance: str | None = None  # of the task's stack, if the user gave one

    @cached_property
    def _others(self) -> dict[str, str]:
        return {_label(host): host for host in self.others}

    def _recorded(self, labels: Mapping[str, str]) -> dict[str, str]:
        """Version 1.1.0 recorded the host only as the default instance of a stack."""
        recorded = {label: value for label, value in labels.items() if label.startswith(_PREFIX)}
        instance = labels.get(stamp.INSTANCE)
        if recorded or not (self.own and instance) or stamp.DECLARED in labels or instance == digest(self.instance):
            return recorded
        return {_label(host): "true" for host in (*self.own, *self.others) if digest(host) == instance}

    def rivals(self, labels: Mapping[str, str]) -> list[str]:
        """Returns the other hosts that deploy the release, unless this host is known to share it with them."""
        recorded = self._recorded(labels)
        if not self.own or any(_label(host) in recorded for host in self.own):
            return []
        return sorted(self._others[label] for label in recorded if label in self._others)

    def labels(self, stored: Mapping[str, str], alone: bool) -> dict[str, str | None]:
        """Returns each label of a host that the release is to have, and None for each that it is to lose.

        A host that has left the inventory loses its label. With `alone`, so does every other host.
        """
        recorded = self._recorded(stored)
        if not self.own:
            return dict(recorded)
        kept = {label: value if label in self._others and not alone else None for label, value in recorded.items()}
        return {**kept, **{_label(host): "true" for host in self.own}}
