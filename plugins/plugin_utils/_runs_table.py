"""Lays out past runs as the table of the playbook `history`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from ..module_utils._base.text import shortened, table
from ..module_utils._model.run_note import OK
from ..module_utils._runs.past import ROLLED_BACK

Report = Mapping[str, Any]

_HEADER = ("RUN", "TIME (UTC)", "USER", "OUTCOME", "RELEASE", "REVISION", "CHANGE", "RECORD")
_WIDEST_ENTRY = 60
_MOST_RUNS = 20


def newest_runs_table(runs: Sequence[Report]) -> list[str]:
    """A long table would push the newest run off the screen."""
    lines = runs_table(runs[:_MOST_RUNS])
    if len(runs) > _MOST_RUNS:
        lines.append(f"These are the newest {_MOST_RUNS} of {len(runs)} runs. Add -v to see all.")
    return lines


def runs_table(runs: Sequence[Report]) -> list[str]:
    """A release is named with its namespace only if the table has several."""
    namespaces = {x["namespace"] for run in runs for x in (*run["changes"], *run["failures"], *run["removed"])}
    return table([_HEADER, *(row for run in runs for row in _rows(run, len(namespaces) > 1))])


def _rows(run: Report, with_namespace: bool) -> Iterator[tuple[str, ...]]:
    first = (run["id"] or run["type"], run["started"][:19].replace("T", " "), _user(run), run["outcome"])
    notes = [f"undoes {run['undoes']}"] if run["undoes"] else []
    notes += (shortened(f"{name}={text}", _WIDEST_ENTRY) for name, text in run["record"].items())
    for index, (cells, note) in enumerate(zip_longest(_releases(run, with_namespace), notes)):
        yield (*(("", "", "", "") if index else first), *(cells or ("", "", "")), note or "")


def _user(run: Report) -> str:
    user = run["user"] or "-"
    return f"{user} as {run['cluster_user']}" if run["cluster_user"] not in (None, user) else user


def _releases(run: Report, with_namespace: bool) -> Iterator[tuple[str, str, str]]:
    def name(release: Report) -> str:
        return f"{release['namespace']}/{release['name']}" if with_namespace else release["name"]

    failed = list(map(name, run["failures"]))
    for each in run["changes"]:
        yield name(each), ", ".join(map(str, each["revisions"])), _change(each)
    changed = set(map(name, run["changes"]))
    yield from ((each, "-", "failed") for each in failed if each not in changed)
    removal = "uninstall" if run["ended"] else "uninstall planned"
    yield from ((name(each), "-", removal) for each in run["removed"])
    if run["more_removed"]:
        yield f"{run['more_removed']} more", "-", removal
    if run["missing"]:
        yield f"{run['missing']} more", "-", "no longer stored" if run["ended"] else "not started, or no longer stored"


def _change(change: Report) -> str:
    before, after, result = change["from_chart"], change["to_chart"] or "-", change["result"]
    action = f"rollback to {change['rollback_to']}," if change["action"] == "rollback" else change["action"]
    text = f"{action} {after}" if before in (None, after) else f"{action} {before} -> {after}"
    if result == ROLLED_BACK:
        return f"{text}: rolled back to {change['rollback_to']}"
    return text if result == OK else f"{text}: {result}"
