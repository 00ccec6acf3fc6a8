"""Gives helm_install the return values that playbooks for kubernetes.core.helm read."""

from __future__ import annotations

from typing import Any

from .._apply.outcome import Outcome
from .._change.decide import INSTALL, UNINSTALL, UPGRADE
from .._model.manifest import dig
from .description import chart_of


def release_status(outcome: Outcome) -> dict[str, Any]:
    """Returns the dictionary that kubernetes.core calls `status`, without the values. Any of them may be a secret."""
    record, key = outcome.history.current, outcome.plan.key
    if not record:
        return {**key._asdict(), "status": "absent"}
    chart = chart_of(record)
    return {
        **key._asdict(),
        "revision": str(record.revision),
        "status": record.status,
        "chart": f"{chart['chart']}-{chart['chart_version']}",
        "updated": dig(record.payload, "info", "last_deployed"),
        **dict.fromkeys(("app_version", "appversion"), chart["app_version"] or ""),
    }


def printed(result: dict[str, Any]) -> str:
    """Returns Helm's lines about a change. They are made from the result, since Helm's own would show secrets."""
    if result["action"] == UNINSTALL:
        return f'release "{result["name"]}" uninstalled\n'
    if result["action"] not in (INSTALL, UPGRADE):
        return ""
    lines = [f"{name.upper()}: {result[name]}" for name in ("name", "namespace", "status", "revision")]
    return "\n".join([*lines, *(["NOTES:", result["notes"].strip()] if result["notes"] else []), ""])
