"""Installs each of the given charts with convert_legacy and its default values, then checks that a re-run is ok."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from tools import isolation, pairings
from tools.control_plane import ControlPlane
from tools.layout import DEV
from tools.markdown import table

MODULE = "ansible_collections.chartlayers.helm.plugins.modules.helm_install"
# With these the API server would call out, to a service that never runs here.
CALLS_OUT = (b"kind: MutatingWebhook", b"kind: ValidatingWebhook", b"kind: APIService", b"webhookClientConfig")
PASSED, NEEDS_VALUES, FAILED, PLAIN = "Installed, re-run ok", "Demand a value", "Failed", "Plain Helm installs"


def hooks_need_pods(chart: Chart) -> bool:
    return any(
        b"helm.sh/hook" in text and (b"kind: Job" in text or (b"kind: Pod\n" in text and b"test-" not in text))
        for _path, text in chart.paths()
    )


class Trial:
    def __init__(self, pairing: pairings.Pairing, plane: ControlPlane, folder: Path) -> None:
        self._pairing, self._plane, self._folder = pairing, plane, folder
        self._environment = isolation.environment(folder, pairing.helm, plane.kubeconfig)
        self._environment["PYTHONPATH"] = f"{DEV}:{pairing.module_path}"

    def converted(self, name: str, path: Path, chart: Chart) -> tuple[str, str]:
        """The verdict and its cause."""
        task = {"name": name, "namespace": name, "create_namespace": True, "chart": str(path), "timeout": "30s"}
        options = {**task, "convert_legacy": True, "disable_hooks": hooks_need_pods(chart)}
        first = self._module(options)
        second = first if first.get("failed") else self._module(options)
        self._clear(name)
        if second.get("failed"):
            return NEEDS_VALUES if "execution error at" in second["msg"] else FAILED, second["msg"]
        return (FAILED, f"The re-run found {second['reasons']} {second['drift']}") if _moved(second) else (PASSED, "")

    def plain(self, name: str, path: Path, chart: Chart) -> bool:
        flags = ["--create-namespace", "--timeout=30s", f"--no-hooks={hooks_need_pods(chart)}"]
        installed = self._helm("install", name, str(path), f"--namespace={name}", *flags)
        self._clear(name)
        return installed

    def _module(self, options: dict[str, Any]) -> dict[str, Any]:
        arguments = self._folder / "arguments.json"
        arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": options}))
        command = [str(self._pairing.python), "-m", MODULE, str(arguments)]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True, check=False)
        return dict(json.loads(done.stdout)) if done.stdout.strip() else {"failed": True, "msg": done.stderr}

    def _helm(self, *arguments: str) -> bool:
        command = [str(self._pairing.helm), *arguments]
        return not subprocess.run(command, env=self._environment, capture_output=True, check=False).returncode

    def _clear(self, name: str) -> None:
        """The next chart may want the same node port, the same cluster-wide name or another version of a CRD."""
        self._helm("uninstall", name, f"--namespace={name}", "--no-hooks", "--timeout=5s")
        self._plane.kubectl("delete", "customresourcedefinitions", "--all", "--timeout=20s", check=False)


def _moved(result: dict[str, Any]) -> bool:
    return bool(result["changed"] or result["drift"])


def measure(pairing: pairings.Pairing, charts: dict[Path, Chart], plain: bool) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    with ControlPlane() as plane, tempfile.TemporaryDirectory() as folder:
        trial = Trial(pairing, plane, Path(folder))
        for number, (path, chart) in enumerate(charts.items()):
            verdict, cause = trial.converted(f"old{number}", path, chart)
            verdicts[verdict] += 1
            verdicts[PLAIN] += plain and trial.plain(f"plain{number}", path, chart)
            print(f"Helm {pairing.helm_version}, {path}: {verdict}. {cause}", file=sys.stderr, flush=True)
    return verdicts


def calls_out(chart: Chart) -> bool:
    texts = (text for path, text in chart.paths() if "templates/" in path or path.endswith("values.yaml"))
    return any(word in text for text in texts for word in CALLS_OUT)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev benchmark old-charts", description=__doc__)
    parser.add_argument("charts", nargs="+", type=Path, help="folders or archives, with their dependencies inside")
    parser.add_argument("--plain", action="store_true", help="also count the charts that Helm installs by itself")
    options = parser.parse_args()
    given = {path.resolve(): load_chart(str(path)) for path in options.charts}
    charts = {path: chart for path, chart in given.items() if not calls_out(chart)}
    columns = [PASSED, NEEDS_VALUES, FAILED, *([PLAIN] if options.plain else [])]
    results = {each.helm_version: measure(each, charts, options.plain) for each in pairings.selected()}
    rows = [[version, len(charts), *(verdicts[each] for each in columns)] for version, verdicts in results.items()]
    print(table(["Helm", "Charts", *columns], rows))
    print(f"\nLeft out, since they can register a webhook or an API service: {len(given) - len(charts)}")
    return int(any(verdicts[FAILED] for verdicts in results.values()))


if __name__ == "__main__":
    sys.exit(main())
