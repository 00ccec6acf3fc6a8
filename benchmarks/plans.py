"""Measures the length of plans, and the cost of validation, on charts that you name."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from ansible_collections.chartlayers.helm.plugins.module_utils._base.text import diff_text
from tools import isolation, pairings
from tools.control_plane import ControlPlane
from tools.layout import DEV


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev benchmark plans", description=__doc__)
    parser.add_argument("releases", type=Path, help="a JSON list of helm_stack's entries; `next` is a later chart")
    parser.add_argument("--runs", type=int, default=3, help="of the first install, with and without validation")
    parser.add_argument("--helm", type=int, choices=(3, 4), default=4)
    parser.add_argument("--save", type=Path, help="a folder for the text of each plan")
    options = parser.parse_args()
    entries = json.loads(options.releases.read_text())
    first = [{name: value for name, value in entry.items() if name != "next"} for entry in entries]
    later = [{**each, "chart": entry.get("next", entry["chart"])} for each, entry in zip(first, entries)]
    pairing = next(each for each in pairings.selected() if each.major == options.helm)
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for number, validation in enumerate([False, True] * options.runs, 1):
        with ControlPlane(controllers=False) as plane, tempfile.TemporaryDirectory() as folder:
            stack, last = _Stack(pairing, plane, Path(folder)), number == 2 * options.runs
            started = time.monotonic()
            stack.run(first, server_validation=validation)
            seconds[validation].append(time.monotonic() - started)
            if last:
                stack.count_lines("Upgrade", later, options.save)
                stack.run(later)
    with ControlPlane(controllers=False) as plane, tempfile.TemporaryDirectory() as folder:
        _Stack(pairing, plane, Path(folder)).count_lines("Install", first, options.save)
    for validation, times in seconds.items():
        each = ", ".join(f"{one:.1f}" for one in times)
        print(f"First install, server_validation {validation}: median {statistics.median(times):.1f} s of {each}")


class _Stack:
    def __init__(self, pairing: pairings.Pairing, plane: ControlPlane, folder: Path) -> None:
        self._pairing, self._arguments = pairing, folder / "arguments.json"
        self._environment = {
            **isolation.environment(folder, pairing.helm, plane.kubeconfig),
            "PYTHONPATH": f"{DEV}:{pairing.module_path}",
        }

    def run(self, releases: list[Any], preview: str | None = None, **defaults: Any) -> dict[str, Any]:
        """No pod runs here, so no hook could end. They are validated and shown, but left out of a deployment."""
        modes = {"_ansible_check_mode": True, "_ansible_diff": True, "diff_detail": preview} if preview else {}
        defaults = {"create_namespace": True, "disable_hooks": not preview, **defaults}
        self._arguments.write_text(
            json.dumps({"ANSIBLE_MODULE_ARGS": {"releases": releases, "defaults": defaults, **modes}})
        )
        module = "ansible_collections.chartlayers.helm.plugins.modules.helm_stack"
        command = [str(self._pairing.python), "-m", module, str(self._arguments)]
        done = subprocess.run(command, env=self._environment, capture_output=True, check=False)
        result: dict[str, Any] = json.loads(done.stdout)
        if result.get("failed"):
            raise SystemExit(result["msg"])
        return result

    def count_lines(self, title: str, releases: list[Any], folder: Path | None) -> None:
        for detail in ("compact", "full"):
            text = "".join(map(diff_text, self.run(releases, detail, disable_hooks=title == "Upgrade")["diff"]))
            print(f"{title}, {detail}: {len(text.splitlines()):,} lines", flush=True)
            if folder:
                (folder / f"{title.lower()}-{detail}.txt").write_text(text)


main()
