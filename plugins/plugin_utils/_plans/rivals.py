"""Finds the objects that releases of two hosts are both about to create on one cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.text import first_few
from ...module_utils._model.manifest import Ref
from ...module_utils._model.record import Key

SavedPlan = Mapping[str, Any]


def claims_of(plan: SavedPlan) -> dict[Ref, Key]:
    """Return the release that each new object is to join."""
    return {
        Ref(**item): Key(each["namespace"], each["name"]) for each in plan["releases"] for item in each["new_objects"]
    }


def rival_claims(plan: SavedPlan, others: Mapping[str, SavedPlan]) -> Iterator[str]:
    """`others` has the plan of each other host. Hosts may share a whole release, so that is no rivalry."""
    own = claims_of(plan)
    for host, other in others.items():
        if other["digests"]["cluster"] != plan["digests"]["cluster"]:
            continue
        contested: dict[tuple[Key, Key], list[Ref]] = {}
        for ref, theirs in claims_of(other).items():
            if ref in own and own[ref] != theirs:
                contested.setdefault((own[ref], theirs), []).append(ref)
        for (ours, theirs), refs in contested.items():
            yield (
                f"Release {ours}: the host {host} is on the same cluster, and its release {theirs} also claims "
                f"{first_few(refs)}. Give the objects other names in each host, as with the value fullnameOverride, "
                "or install the chart from only one host."
            )
