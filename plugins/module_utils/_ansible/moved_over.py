"""Gives helm_install the return values that playbooks for kubernetes.core.helm read."""

from __future__ import annotations

from typing import Any

from .._apply.outcome import Outcome
from .._model import stamp
from .._model.layers import Values
from .._model.manifest import dig
from .._model.merge import scalars
from .._plan.decide import INSTALL, UNINSTALL, UPGRADE
from .description import chart_of, masked_values


def release_status(outcome: Outcome) -> dict[str, Any]:
    """Returns the dictionary that kubernetes.core calls `status`. Its values are empty if there is no release."""
    record, inputs, key = outcome.history.current, outcome.plan.release.inputs, outcome.plan.key
    if not record:
        return {**key._asdict(), "status": "absent", "values": {}, "release_values": {}}
    chart, given = chart_of(record), inputs.values if inputs else Values()
    # Only a revision that notes its secret keys tells whether a value that the task no longer gives was one.
    unknown = () if stamp.SECRET_KEYS in record.labels else scalars(record.payload.get("config") or {})
    wanted = dict(scalars(given.readings[0]))
    paths = {*given.declared_secrets, *(path for path, value in unknown if wanted.get(path) != value)}
    values = masked_values(record, given.secret_keys, given.secret_texts, paths)
    return {
        **key._asdict(),
        "revision": str(record.revision),
        "status": record.status,
        "chart": f"{chart['chart']}-{chart['chart_version']}",
        "updated": dig(record.payload, "info", "last_deployed"),
        **dict.fromkeys(("app_version", "appversion"), chart["app_version"] or ""),
        **dict.fromkeys(("values", "release_values"), values),
    }


def printed(result: dict[str, Any]) -> str:
    """Returns Helm's lines about a change. They are made from the result, since Helm's own would show secrets."""
    if result["action"] == UNINSTALL:
        return f'release "{result["name"]}" uninstalled\n'
    if result["action"] not in (INSTALL, UPGRADE):
        return ""
    lines = [f"{name.upper()}: {result[name]}" for name in ("name", "namespace", "status", "revision")]
    return "\n".join([*lines, *(["NOTES:", result["notes"].strip()] if result["notes"] else []), ""])
