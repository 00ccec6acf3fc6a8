"""Runs each reader on the input that a seed gives."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._base.yaml.reader import read_stream
from ansible_collections.chartlayers.helm.plugins.module_utils._base.yaml.writer import write_document
from ansible_collections.chartlayers.helm.plugins.module_utils._files.chart_tree import has_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._legacy.chart import modernise
from ansible_collections.chartlayers.helm.plugins.module_utils._model import versions
from ansible_collections.chartlayers.helm.plugins.module_utils._model.chart import Chart
from ansible_collections.chartlayers.helm.plugins.module_utils._model.layers import Values
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.ignore import IgnoreRules
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import load_chart
from ansible_collections.chartlayers.helm.plugins.module_utils._sources.profile import apply_profile
from ansible_collections.chartlayers.helm.plugins.module_utils._templates import lexer
from ansible_collections.chartlayers.helm.plugins.module_utils._templates.reads import Reads
from ansible_collections.chartlayers.helm.plugins.module_utils._umbrella.umbrella import split_umbrella

from . import inputs


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _chart(name: str, templates: dict[str, bytes], **subcharts: Chart) -> Chart:
    files = {f"templates/{path}": text for path, text in templates.items()}
    return Chart({"Chart.yaml": f"name: {name}\nversion: 1.0.0\n".encode(), **files}, subcharts)


def _yaml(random: Random) -> None:
    text = random.choice(("%s", "a: %s", "%s: a", "? %s\n: a")) % inputs.text(random, inputs.SCALARS)
    for document in read_stream(_bytes(text), "input", located=True).documents:
        assert read_stream(write_document(document), "output").documents == [document], "It reads back differently."


def _set(random: Random) -> None:
    # --set-file shares the parser of --set, and would open the paths that it is given.
    kinds = random.choices(("raw", "string", "json", "literal"), k=random.randint(1, 2))
    texts = (random.choice(("", "a=")) + inputs.text(random, inputs.SETTINGS) for _ in kinds)
    digest(Values((), tuple(map(Setting, kinds, texts))).readings)


def _ranges(random: Random) -> None:
    version, wanted = random.choice(("1.2.3", inputs.text(random, inputs.RANGES))), inputs.text(random, inputs.RANGES)
    fits = versions.in_range(version, wanted)
    assert not fits or (versions.is_range(wanted) and versions.parse_version(version)), "Malformed text fits."


def _helmignore(random: Random) -> None:
    rules = IgnoreRules(inputs.text(random, inputs.RULES))
    for path in ("a", "a/b", "a" * 255, inputs.text(random, inputs.RULES)[:255]):
        rules.ignores(path, random.random() < 0.5)


def _templates(random: Random) -> None:
    text, helpers = (_bytes(inputs.text(random, inputs.TEMPLATES)) for _ in range(2))
    for action in lexer.actions(text):
        assert action.opening + action.code + action.closing == text[action.start : action.end], "Text is lost."
    subchart = _chart("db", {"a.yaml": text, "_a.tpl": b'{{ define "a" }}%s{{ end }}' % helpers})
    chart = _chart("shop", {"a.yaml": text, "_a.tpl": helpers}, db=subchart)
    modernise(chart)
    Reads(chart).of_chart(subchart)
    with Helm("/nonexistent/helm") as client:
        split_umbrella(chart, Values(), client)


def _archives(random: Random) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.tgz")
        path.write_bytes(inputs.archive(random))
        has_chart(folder, "a")
        with suppress(Failure):
            apply_profile(str(path), _chart("a", {}))
        digest(load_chart(str(path)).digest)


READERS: dict[str, Callable[[Random], None]] = {
    "yaml": _yaml,
    "set": _set,
    "ranges": _ranges,
    "helmignore": _helmignore,
    "templates": _templates,
    "archives": _archives,
}


def accepts(reader: str, seed: int) -> bool:
    """Tell whether the reader takes this seed's input. Any exception that comes out is a fault."""
    try:
        READERS[reader](Random(seed))
    except Failure:
        return False
    return True
