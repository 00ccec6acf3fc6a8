"""Describes a stored revision and its health, as every module that names a release returns them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._health.rules import Unhealthy, overall
from .._model.manifest import dig, name_of
from .._model.record import Record
from .._plan.plan import ReleasePlan


def chart_of(record: Record | None) -> dict[str, Any]:
    metadata = dig(record.payload, "chart", "metadata") if record else None
    fields = {"chart": "name", "chart_version": "version", "app_version": "appVersion"}
    return {name: dig(metadata, key) for name, key in fields.items()}


def object_names(plans: Iterable[ReleasePlan]) -> set[str]:
    """Return the names of the objects that the releases will have, or will lose."""
    return {
        name for plan in plans for name in (*map(name_of, plan.change.objects), *(x.ref.name for x in plan.verdicts))
    }


def health_report(found: Unhealthy | None) -> dict[str, Any]:
    entries = [{**ref.address, "reason": health.reason} for ref, health in (found or {}).items()]
    return {"health": None if found is None else overall(found), "unhealthy": entries}
