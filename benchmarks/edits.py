"""Measures how the CPU time of `key+` and `key-` grows with the number of list entries."""

from __future__ import annotations

import gc
import json
import time

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.changed_values import changed_values
from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.release import ReleaseInputs
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.edits import with_edits
from tools.markdown import table

SIZES = (1_000, 10_000)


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


def main() -> None:
    gc.disable()
    rows = [(f"{size:,}", f"{min(seconds(size) for _ in range(3)):.2f}") for size in SIZES]
    print(table(("Entries in each list", "CPU seconds"), rows))


if __name__ == "__main__":
    main()
