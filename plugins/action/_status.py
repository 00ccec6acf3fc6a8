"""Picks each host's rows from what the playbook `status` has read, and prints one table for all hosts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._base.text import table
from ..module_utils._stack.ownership import ORPHAN, UNPROVED
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.outlines import distinct_places, places
from ..plugin_utils._inventory.spelling import check_spelling
from ..plugin_utils._output import show_report

_SHOWN = (
    "name",
    "namespace",
    "revision",
    "status",
    "chart",
    "chart_version",
    "app_version",
    "health",
    "unhealthy",
    "drift",
    "tests",
)
_LEFT_BEHIND = {"orphans": ORPHAN, "unproved": UNPROVED}
_HEADER = ("HOST", "RELEASE", "CHART", "APP VERSION", "REVISION", "STATUS", "HEALTH", "DRIFT")


class ActionModule(Action):
    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        return {"rows": self._pick, "show": self._show}[self._task.args["step"]]()

    def _pick(self) -> Result:
        check_spelling("application", self._task, self.variables, self._display.warning)
        application, releases = Application(self.variables), []
        asked = distinct_places(application)
        reached, found, left = (self.variables.raw[f"application_{name}"] for name in ("reached", "found", "left"))
        reads = found.get("results") or [found]
        for result in (reached, *reads, left):  # no_log keeps these from the screen
            self._warnings += result.get("warnings", ())
        if _error(reached) or all(map(_error, reads)):
            raise Failure(_error(reached) or _error(reads[0]))
        errors = [f"namespace {x['namespace']} cannot be read: {_error(y)}" for x, y in zip(asked, reads) if _error(y)]
        if _error(left):
            errors.append(f"the releases that have left the stack cannot be found: {_error(left)}")
        for name, options in places(application):
            read = reads[asked.index(options)]
            for release, own in _own_releases(name, read.get("releases", ()), application).items():
                missing = {"name": release, "namespace": options["namespace"], "unhealthy": [], "drift": []}
                shown = own or {**missing, "status": "unknown" if _error(read) else "absent"}
                releases.append({key: shown.get(key) for key in _SHOWN})
        return {"releases": releases, "errors": errors, **{name: left[name] for name in _LEFT_BEHIND if name in left}}

    def _show(self) -> Result:
        raw = self.variables.raw
        results = {host: raw["hostvars"][host].get("app_helm_status", {}) for host in raw["ansible_play_hosts_all"]}
        rows = [row for host, result in results.items() for row in _rows(host, result)]
        details = [f"{host}: {line}" for host, result in results.items() for line in _details(result)]
        show_report("\n".join([*table([_HEADER, *rows]), *(["", *details] if details else [])]))
        if unread := [host for host, result in results.items() if "releases" not in result or result["errors"]]:
            raise Failure(f"The status of {', '.join(unread)} could not be read. The lines above say why.")
        return {}


def _error(result: Mapping[str, Any]) -> str:
    return str(result.get("msg")) if result.get("failed") or result.get("unreachable") else ""


def _own_releases(name: str, beside: Sequence[Result], application: Application) -> dict[str, Result | None]:
    """Returns the release of that name and those of its split, by their names. None stands for a missing one."""
    own: dict[str, Result | None] = {name: None}
    for each in beside:
        if each["name"] == name:  # the list is sorted, so the parent comes first
            own.update(dict.fromkeys(f"{name}-{subchart}" for subchart in each["subcharts"]))
        if name in (each["name"], each["umbrella"]):
            own[each["name"]] = each
    if application.is_stack or not any(own.values()):
        return own
    names = {each.removeprefix(name).removeprefix("-"): each for each in own}
    return {names[each]: own[names[each]] for each in application.selected_subcharts(list(names))}


def _rows(host: str, result: Mapping[str, Any]) -> Iterator[list[str]]:
    if "releases" not in result:
        yield [host, "-", "-", "-", "-", "unknown", "-", "-"]
    for each in result.get("releases", ()):
        chart = each["chart"] and f"{each['chart']} {each['chart_version']}"
        drift = (len(each["drift"]) or "none") if each["status"] == "deployed" else None
        cells = (chart, each["app_version"], each["revision"], each["status"], each["health"], drift)
        yield [host, f"{each['namespace']}/{each['name']}", *(str(cell or "-") for cell in cells)]


def _details(result: Mapping[str, Any]) -> Iterator[str]:
    if "releases" not in result:
        yield str(result.get("msg") or "It gave no answer.")
    yield from result.get("errors", ())
    for release in result.get("releases", ()):
        if release["tests"] in ("failed", "unfinished"):
            outcome = "failed" if release["tests"] == "failed" else "have not finished"
            yield f"the tests of {release['name']} {outcome} on revision {release['revision']}"
        for each in release["unhealthy"]:
            yield f"{each['kind']} {each['name']} of {release['name']}: {each['reason']}"
        for each in release["drift"]:
            fields = f": {', '.join(each['fields'])}" if each["fields"] else ""
            yield f"{each['kind']} {each['name']} of {release['name']} was {each['state']}{fields}"
    for name, remedy in _LEFT_BEHIND.items():
        yield from (f"{each['namespace']}/{each['name']} {remedy}" for each in result.get(name, ()))
