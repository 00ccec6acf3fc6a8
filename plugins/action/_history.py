"""Reads each host's runs for the playbook `history`, and prints a table for each host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..module_utils._ansible.controller import with_notes
from ..module_utils._base.errors import Failure
from ..module_utils._base.text import one_line
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.outlines import outline
from ..plugin_utils._inventory.spelling import check_spelling
from ..plugin_utils._output import show_report
from ..plugin_utils._runs_table import newest_runs_table, runs_table

_PARTS = ("changes", "failures", "removed")


class ActionModule(Action):
    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        return {"read": self._read, "show": self._show}[self._task.args["step"]]()

    def _read(self) -> Result:
        check_spelling("application", self._task, self.variables, self._display.warning)
        application = Application(self.variables)
        options = with_notes(outline(application), host=self.variables.raw["inventory_hostname"])
        result = self.run_module("chartlayers.helm._history", options)
        runs = result["runs"] if application.only is None else _selected(result["runs"], application)
        return {"runs": runs, "destination": result["destination"], "unproved": result["unproved"]}

    def _show(self) -> Result:
        raw = self.variables.raw
        results = {host: raw["hostvars"][host].get("app_helm_history", {}) for host in raw["ansible_play_hosts_all"]}
        shows_all = bool(self._display.verbosity)
        show_report("\n\n".join("\n".join(_lines(host, result, shows_all)) for host, result in results.items()))
        if unread := [host for host, result in results.items() if "runs" not in result]:
            raise Failure(f"The history of {', '.join(unread)} could not be read. The lines above say why.")
        return {}


def _selected(runs: list[Result], application: Application) -> list[Result]:
    """Returns what the runs did to the releases that a deployment would work on."""
    if application.is_stack:
        names = {str(each["name"]) for each in application.selected_releases()}
    else:
        own = application.release_name
        found = sorted({own, *(each["name"] for run in runs for part in _PARTS for each in run[part])})
        by_subchart = {name.removeprefix(own).removeprefix("-"): name for name in found}
        names = {by_subchart[each] for each in application.selected_subcharts(list(by_subchart))}

    def is_selected(release: Mapping[str, Any]) -> bool:
        return release["name"] in names or (application.is_stack and release.get("umbrella") in names)

    narrowed = ({**run, **{part: list(filter(is_selected, run[part])) for part in _PARTS}} for run in runs)
    return [{**run, "missing": 0, "more_removed": 0} for run in narrowed if any(run[part] for part in _PARTS)]


def _lines(host: str, result: Mapping[str, Any], shows_all: bool) -> Iterator[str]:
    if "runs" not in result:
        yield f"{host}: {result.get('msg') or 'It gave no answer.'}"
        return
    yield one_line(f"{host}, on {result['destination']}:")
    table = runs_table if shows_all else newest_runs_table
    yield from table(result["runs"]) if result["runs"] else ["No release has a revision."]
    for each in result["unproved"]:
        yield f"{each['namespace']}/{each['name']} is left out, because it may be another environment's."
