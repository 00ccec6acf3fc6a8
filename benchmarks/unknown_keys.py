"""Measures unknown_key on real charts: lists it for their own example values, and counts planted mistakes."""

from __future__ import annotations

import argparse
import random
import string
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible_collections.chartlayers.helm.plugins.module_utils._explain.findings import find_mistakes
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Layer, Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import KeyPath
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from tools.markdown import table

EXAMPLES = ("ci/*.yaml", "values-*.yaml", "examples/*values.yaml", "examples/*/values.yaml")
PLANTED_PER_GROUP = 3  # in each file


def key_paths(values: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    for key, item in values.items() if isinstance(values, dict) else ():
        yield (*path, key)
        yield from key_paths(item, (*path, key))


def misspelt(key: str, chance: random.Random) -> str:
    at, letter = chance.randrange(len(key)), chance.choice(string.ascii_lowercase)
    before, rest = key[:at], key[at:]
    slips = (rest[1:], letter + rest, letter + rest[1:], rest[1:2] + rest[0] + rest[2:], rest[0].swapcase() + rest[1:])
    return before + chance.choice([slip for slip in slips if slip != rest])


def renamed(values: Mapping[str, Any], path: KeyPath, name: str) -> dict[str, Any]:
    if path[1:]:
        return {**values, path[0]: renamed(values[path[0]], path[1:], name)}
    return {name if key == path[0] else key: item for key, item in values.items()}


def is_caught(chart: Chart, values: Mapping[str, Any], path: KeyPath, chance: random.Random) -> bool:
    name = misspelt(path[-1], chance)
    findings = find_mistakes(chart, Values((Layer.inline("planted", renamed(values, path, name)),)), 3)
    wrong = ".".join((*path[:-1], name, ""))
    return any(each.kind == "unknown_key" and f"{each.key}.".startswith(wrong) for each in findings)


def examine(folder: Path, files: list[Path], counts: Counter[str]) -> None:
    chart = load_chart(str(folder))
    defaults = set(key_paths(next(iter(chart.defaults.documents(3)), {})))
    for file in files:
        layer = Layer(str(file), file.read_bytes(), str(file))
        values = next(iter(layer.documents(3)), {})
        paths = [path for path in key_paths(values) if path[-1]]
        unknown = [each for each in find_mistakes(chart, Values((layer,)), 3) if each.kind == "unknown_key"]
        for finding in unknown:
            print(finding)
        counts.update({"files": 1, "keys": len(paths), "unknown_key to judge": len(unknown)})
        chance = random.Random(f"{folder.name}/{file.name}")
        for group, listed in (("in a key of values.yaml", True), ("in another key", False)):
            candidates = [path for path in paths if (path in defaults) == listed]
            for path in chance.sample(candidates, min(PLANTED_PER_GROUP, len(candidates))):
                counts.update({f"planted {group}": 1, f"caught {group}": is_caught(chart, values, path, chance)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("charts", nargs="+", type=Path, help=f"folders of charts with {' or '.join(EXAMPLES)}")
    counts: Counter[str] = Counter()
    for folder in parser.parse_args().charts:
        files = sorted(file for pattern in EXAMPLES for file in folder.absolute().glob(pattern))
        if files:
            counts["charts"] += 1
            examine(folder, files, counts)
    print(table(["", "Count"], counts.items()))


if __name__ == "__main__":
    main()
