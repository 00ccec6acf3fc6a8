"""Does the steps of the playbooks `lock` and `outdated` for one host."""

from __future__ import annotations

import io
import stat
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..module_utils._ansible.options import BINARY
from ..module_utils._base.errors import Failure, combined
from ..module_utils._base.text import table
from ..module_utils._files.files import replace_file, writing_in
from ..module_utils._model.lock import Pins
from ..module_utils._model.lock_file import Section, entries_named, lock_text
from ..module_utils._secrets.secrets import Secrets
from ..module_utils._secrets.urls import hidden_url
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import with_written
from ..plugin_utils._compat import is_extra_var, variables_of_hosts
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.chart_location import located
from ..plugin_utils._inventory.lock_file import LockFile, LockFolders, lock_command, shown
from ..plugin_utils._inventory.secrets import host_secrets
from ..plugin_utils._offline.options import with_own_programs
from ..plugin_utils._output import show_report

_VERSIONS = ("chart", "range", "locked", "wanted", "newest")
# These say which releases a run works on, and where their charts come from.
_ABOUT_CHARTS = (
    *("name", "namespace", "state", "enabled", "labels", "inherit", "extra_args"),
    *("chart", "version", "chart_tree", "dependency_update", "repo_url", "repo_username", "repo_password"),
    *("repo_ca_file", "repo_cert_file", "repo_key_file", "pass_credentials", "insecure_skip_tls_verify", "plain_http"),
)


class ActionModule(Action):
    """All hosts find their pins before any writes its file, so a promotion copies the pins that were there before."""

    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        self._application, self._folders = Application(self.variables), LockFolders(self.variables)
        if self._application.state == "absent":
            return {"skipped": True, "msg": "app_state is absent, and removing a release needs no chart."}
        return {"find": self._find, "write": self._write, "outdated": self._outdated}[self._task.args["step"]]()

    def _find(self) -> Result:
        own, origin = self._own_lock(), self.variables.text("app_lock_from")
        if origin is None and "app_lock_from" in self.variables.raw and is_extra_var("app_lock_from"):
            raise Failure("app_lock_from is empty, so the newest versions would be locked. Name a host.")
        if origin == self._folders.host:
            return {"skipped": True, "msg": "The other hosts copy this host's pins."}
        charts = _charts(self._application)
        if origin:
            charts["releases"] = self._with_pins_of(origin, own, charts["releases"])
        releases = self._ask("promote" if origin else "resolve", charts)
        _raise_errors(releases)
        return {"releases": releases}

    def _own_lock(self) -> LockFile:
        path = self._folders.find()
        return LockFile.read(path) if path else LockFile(self._folders.new_path(), {})

    def _with_pins_of(self, origin: str, own: LockFile, releases: Sequence[Result]) -> list[Result]:
        """A release that the other host lacks keeps its own pins."""
        application, host = self._application, self._folders.host
        other, section = self._section_of(origin)
        if not application.is_stack and len(section) == 1:  # each host may name its one release differently
            section = {application.release_name: next(iter(section.values()))}
        other = other._replace(lock={application.name: section})
        pinned = []
        for release in releases:
            name = str(release["name"])
            command = lock_command(self.variables, name if application.is_stack else None)
            remedy = f"Bring the two hosts' charts and versions into line, or lock this release on its own: {command}"
            keeps_own = not entries_named(section, name) and entries_named(own.lock.get(application.name, {}), name)
            if keeps_own:
                self._display.warning(f"{shown(other.path)} has no pin for {name}, so {host} keeps its own.")
            pinned.append((own if keeps_own else other).pinned(release, application.name, name, remedy))
        return pinned

    def _section_of(self, origin: str) -> tuple[LockFile, Section]:
        """`origin` is a host, which need not be in this inventory, or the path of a lock file."""
        variables, path = self.variables, None
        if origin in variables.raw["groups"]["all"]:
            variables = variables.of(
                variables_of_hosts(self._task, [origin, self._folders.host]).get(origin, variables.raw)
            )
        elif "/" in origin or origin.endswith((".yml", ".yaml")):
            path = variables.find("app_lock_from", origin, required=True)
        folders = LockFolders(variables, origin)
        path = path or folders.find()
        if path is None:
            raise Failure(
                f'app_lock_from is "{origin}", but there is no {shown(folders.new_path())}. '
                "Lock that host first, or give the path of its lock file."
            )
        other, name = LockFile.read(path), str(variables.text("app_name"))
        if name not in other.lock:
            raise Failure(f'The lock file {shown(path)} has no application "{name}". Lock it for that host first.')
        return other, other.lock[name]

    def _write(self) -> Result:
        found, own, name = self.variables.raw["application_pins"], self._own_lock(), self._application.name
        if "releases" not in found:
            return {"skipped": True, "msg": found.get("msg", "")}
        is_whole = not self._application.is_stack or self._application.only is None
        before = own.lock.get(name, {})
        after = _updated(before, found["releases"], is_whole)
        changed = after != own.lock.get(name)
        text = lock_text({**own.lock, name: after})
        if changed and not self._task.check_mode:
            _save(own.path, text)
        if name not in own.lock and not is_whole:
            self._display.warning(
                f"{shown(own.path)} pins only the releases of app_only. Any other remote chart is refused until "
                "you lock it too."
            )
        moves = list(_moves(before, after))
        for move in moves:
            if move["before"] == move["after"]:
                self._display.warning(f"{move['chart']} {move['after']} was published again with other content.")
        verb = "is up to date" if not changed else "would change" if self._task.check_mode else "was written"
        rows = [[move[part] or "-" for part in ("release", "chart", "before", "after")] for move in moves]
        lines = table([["RELEASE", "CHART", "BEFORE", "AFTER"], *rows]) if rows else []
        show_report("\n".join([f"The lock of {self._folders.host}, {shown(own.path)}, {verb}.", *lines]))
        result = {"changed": changed, "path": str(own.path), "moved": moves}
        if changed and self._task.diff:
            result["diff"] = {"before": lock_text(own.lock) if own.lock else "", "after": text}
        return result

    def _outdated(self) -> Result:
        charts, lock = _charts(self._application), self._folders.open()
        if lock:
            charts["releases"] = [
                lock.pinned(x, self._application.name, str(x["name"]), "") for x in charts["releases"]
            ]
        releases = self._ask("outdated", charts)
        found = [{"release": each["key"], **versions} for each in releases for versions in each.get("versions", ())]
        rows = [[each[part] or "-" for part in ("release", *_VERSIONS)] for each in found]
        lines = table([["RELEASE", "CHART", "RANGE", "LOCKED", "IN RANGE", "NEWEST"], *rows]) if rows else ["None."]
        show_report("\n".join([f"Remote charts of {self._folders.host}", *lines]))
        _raise_errors(releases)
        return {"charts": found}

    def _ask(self, question: str, charts: Result) -> list[Result]:
        options = {**charts, "question": question}
        if self._connection.transport == "local":
            options = with_own_programs(options)
        answer = self.run_module("chartlayers.helm._lock", with_written(self, options))
        secrets = Secrets(host_secrets(self.variables))
        return [_without_secrets(each, secrets) for each in answer["releases"]]


def _charts(application: Application) -> Result:
    """Return the options by which the module finds the charts. They hold no values."""

    def about_charts(options: Result) -> Result:
        return {option: value for option, value in options.items() if option in _ABOUT_CHARTS}

    shared = application.shared
    releases = application.releases if application.is_stack else [{**shared, "name": application.release_name}]
    return {
        **{option: shared[option] for option in BINARY if option in shared},
        "releases": [located(application, about_charts(each)) for each in releases],
        **({"defaults": about_charts(shared), "only": application.only} if application.is_stack else {}),
    }


def _without_secrets(release: Result, secrets: Secrets) -> Result:
    """The lock file is committed, and some repositories take their token in the URL's path."""
    if "error" in release:
        return {**release, "error": secrets.mask_text(release["error"])}

    def hidden(item: Result) -> Result:
        return {**item, "chart": hidden_url(item["chart"], secrets)}

    if "versions" in release:
        return {**release, "versions": list(map(hidden, release["versions"]))}
    if "chart" in release.get("pins", {}):  # a dependency's URL stands in Chart.yaml anyway
        return {**release, "pins": hidden(release["pins"])}
    return release


def _raise_errors(releases: Sequence[Result]) -> None:
    if errors := [f"Release {each['key']}: {each['error']}" for each in releases if "error" in each]:
        raise combined(errors)


def _updated(before: Section, releases: Sequence[Result], is_whole: bool) -> Section:
    """A release that is disabled, absent or not selected keeps its pins. One that has left the inventory loses them."""
    qualified = [f"{each['namespace']}/{each['name']}" for each in releases]
    listed = {*qualified, *(each["name"] for each in releases)}
    after = {} if is_whole else {key: pins for key, pins in before.items() if key not in listed}
    resolved = {each["key"] for each in releases if "pins" in each}
    for each, long_key in zip(releases, qualified):
        if "pins" in each:
            after[each["key"]] = Pins.of(each["pins"])
        elif each["key"] not in resolved:  # its key changes when it gains or loses a namesake
            after[each["key"]] = before.get(long_key) or before.get(each["name"]) or Pins()
    return {key: pins for key, pins in after.items() if pins.listed}


def _moves(before: Section, after: Section) -> Iterator[dict[str, Any]]:
    for key in sorted({*before, *after}):
        old, new = (set(section.get(key, Pins()).listed) for section in (before, after))
        for chart in sorted({pin.chart for pin in old ^ new}):
            sides = (sorted(pin.version for pin in side if pin.chart == chart) for side in (old - new, new - old))
            for was, now in zip_longest(*sides):
                yield {"release": key, "chart": chart, "before": was, "after": now}


def _save(path: Path, text: str) -> None:
    real = path.resolve()  # a link stays one
    with writing_in(real.parent):
        mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else 0o644
        replace_file(real, io.BytesIO(text.encode()), mode)
