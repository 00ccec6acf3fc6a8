"""Times values_info on ten large files, against Helm's own render of them."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tools import isolation, pairings
from tools.layout import DEV
from tools.markdown import table

FILES, SECTION = 10, 20
MODULE = "ansible_collections.chartlayers.helm.plugins.modules.values_info"
# It prints next to nothing, so Helm has little to do but read the values.
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: sizes
data:
{{- range $name, $service := .Values.services }}
  {{ $name }}: {{ len $service | quote }}{{ if not $service }}{{ toYaml $service }}{{ end }}
{{- end }}
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process


def write_inputs(folder: Path, keys: int) -> tuple[Path, list[str]]:
    """Each file shares a tenth of its sections with the next, and the chart has defaults for the first file's."""
    sections = keys // FILES // SECTION

    def text(first: int, word: str) -> str:
        settings = "".join(f"    setting{key}: {word}-{key}\n" for key in range(SECTION))
        return "services:\n" + "".join(f"  service{first + each}:\n{settings}" for each in range(sections))

    chart = folder / "app"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: app\nversion: 1.0.0\n")
    (chart / "templates/sizes.yaml").write_text(TEMPLATE)
    (chart / "values.yaml").write_text(text(0, "default"))
    files = [folder / f"{number}.yaml" for number in range(FILES)]
    for number, file in enumerate(files):
        file.write_text(text(number * sections * 9 // 10, f"file{number}"))
    return chart, [str(file) for file in files]


def run(command: Sequence[str | Path], environment: Mapping[str, str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _pid, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def measure(pairing: pairings.Pairing, keys: int, repeats: int) -> tuple[Cost, Cost]:
    """The medians for Helm and for the module, which take turns."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        chart, files = write_inputs(folder, keys)
        arguments = folder / "arguments.json"
        arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {"chart": str(chart), "override_files": files}}))
        environment = {**isolation.environment(folder, pairing.helm), "PYTHONPATH": f"{DEV}:{pairing.module_path}"}
        commands: list[list[str | Path]] = [
            [pairing.helm, "template", chart, *(f"--values={file}" for file in files)],
            [pairing.python, "-m", MODULE, arguments],
        ]
        rounds = [[run(command, environment) for command in commands] for _ in range(repeats)]
    helm, module = (Cost(*map(statistics.median, zip(*costs))) for costs in zip(*rounds))
    return helm, module


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev benchmark explain", description=__doc__)
    parser.add_argument("--keys", type=int, default=20_000, help="in all files; the second run has ten times as many")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows, verdicts, met = [], [], True
    for pairing in pairings.selected():
        label = f"Helm {pairing.helm_version}, Python {pairing.python_version}, ansible-core {pairing.core_version}"
        costs = {keys: measure(pairing, keys, options.repeats) for keys in (options.keys, options.keys * 10)}
        for keys, both in costs.items():
            rows.append([label, f"{keys:,}", *("{:.2f} / {:.2f} / {:.0f}".format(*cost) for cost in both)])
        (helm, small), (_helm, large) = costs.values()
        allowed = 2 * helm.seconds + 1
        slower, larger = large.seconds / small.seconds, large.megabytes / small.megabytes
        met &= small.seconds < allowed and max(slower, larger) <= 12
        verdicts.append(
            f"{label}: {small.seconds:.2f} s of {allowed:.2f} allowed. "
            f"Ten times the keys: {slower:.1f} times the time and {larger:.1f} times the memory, of 12 allowed."
        )
    units = "(s / CPU s / MB)"
    print(table(["Versions", "Keys", f"helm template {units}", f"values_info {units}"], rows), "", *verdicts, sep="\n")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
