"""A chart that emits text that is already rendered, and is otherwise stored as the user's chart would be.

A post-renderer cannot stand in for it: Helm 3 does not show hooks to one, and Helm 4 wants a plugin.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from .._base.yaml.writer import write_document
from .._model.chart import Chart
from .._model.manifest import Document
from .._model.stamp import RENDERED_SUBCHART
from .preview import NOTES, Probed

_EMPTY_CHART = {"apiVersion": "v2", "name": RENDERED_SUBCHART, "version": "1.0.0"}


def wrap(chart: Chart, documents: Iterable[Document], probed: Probed) -> Chart:
    """The subcharts stay, without templates, since Helm stores their defaults for `upgrade --reuse-values`."""
    parts: dict[str, list[str]] = defaultdict(list)
    for document in documents:
        if document.objects:
            parts[document.source].append(document.text.removesuffix("\n"))
    texts = {f"{RENDERED_SUBCHART}/{source}": "\n---\n".join(each) + "\n" for source, each in parts.items()}
    shell = chart.values_only()
    if NOTES in chart.files:
        # Helm renders no file that starts with an underscore. This one tells later runs what to mask in the notes.
        shell = shell.with_files({"templates/_NOTES.txt": chart.files[NOTES]})
    if probed.notes:
        texts["NOTES.txt"] = probed.notes
    return _emitting(shell, texts, probed.subcharts)


def _emitting(shell: Chart, texts: dict[str, str], enabled: Sequence[str]) -> Chart:
    """The texts are files of a subchart, which Helm does not store, and in which {{ }} stays as it is.

    An enabled subchart holds them if there is one. Helm would add a section for a new one to the stored defaults.
    """
    files = {f"{RENDERED_SUBCHART}/{number}": text.encode() for number, text in enumerate(texts.values())}
    if enabled:
        holder = enabled[0]
        name = next((each["name"] for each in shell.dependencies if each.get("alias") == holder), holder)
        holders = {folder: each.with_files(files) for folder, each in shell.subcharts.items() if each.name == name}
    else:
        holder = RENDERED_SUBCHART
        holders = {holder: Chart({"Chart.yaml": write_document(_EMPTY_CHART).encode(), **files})}
    templates = {
        f"templates/{path}": f'{{{{ (index .Subcharts {json.dumps(holder)}).Files.Get "{file}" }}}}'.encode()
        for path, file in zip(texts, files)
    }
    return Chart({**shell.files, **templates}, {**shell.subcharts, **holders})
