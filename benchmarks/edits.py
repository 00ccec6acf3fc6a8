"""Measures how the CPU time of `key+` and `key-` grows with the number of list entries."""

from __future__ import annotations

import gc
import json
import statistics
import subprocess
import sys
import time

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.changed_values import changed_values
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.release import ReleaseInputs
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.edits import with_edits
from tools.markdown import table

SIZES, ROUNDS = (1_000, 10_000), 5


def seconds(size: int) -> float:
    """Two layers merge into half of the chart's entries, append as many, and remove a half again."""

    def entries(start: int) -> list[dict[str, str]]:
        return [{"name": f"N{number}", "value": f"v{start}"} for number in range(start, start + size)]

    defaults = json.dumps({"env": entries(0)}).encode()
    chart = Chart({"Chart.yaml": b"name: app\nversion: 1.0.0", "values.yaml": defaults})
    edits = ({"env+": entries(size // 2)}, {"env-": [each["name"] for each in entries(0)[::2]]})
    layers = tuple(Layer(f"{number}.yaml", json.dumps(each).encode()) for number, each in enumerate(edits))
    with Helm("helm") as helm:
        start = time.process_time()
        inputs = with_edits(ReleaseInputs(chart, Values(layers)), helm, lambda _path: False)
        find_mistakes(chart, inputs.values, 4)
        list(changed_values(inputs, {}, 4))
        return time.process_time() - start


def in_new_process(size: int) -> tuple[float, float]:
    """Returns the CPU seconds of the edits, and of the whole process.

    A module starts anew too. In one process, only the short list would fit into the memory that an earlier round freed.
    """
    output = subprocess.check_output([sys.executable, "-m", "benchmarks.edits", str(size)], text=True)
    edits, whole = map(float, output.split())
    return edits, whole


def main() -> None:
    if sys.argv[1:]:
        gc.disable()
        print(seconds(int(sys.argv[1])), time.process_time())
        return
    rounds = [{size: in_new_process(size) for size in SIZES} for _ in range(ROUNDS)]
    rows = []
    for size in SIZES:
        columns = zip(*(each[size] for each in rounds), strict=True)
        rows.append((f"{size:,}", *(f"{statistics.median(each):.3f}" for each in columns)))
    print(table(("Entries in each list", "CPU seconds of the edits", "CPU seconds of the process"), rows))


if __name__ == "__main__":
    main()
