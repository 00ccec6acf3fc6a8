"""Passes rendered documents through the release's post-renderer, as Helm would, and records what it did."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import replace
from typing import NamedTuple

from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._helm.post_renderer import is_plugin, post_render, refuse_empty_output, split_post_renderer
from .._helm.render import install_flags, render
from .._kube.cluster import Cluster
from .._model.chart import Chart
from .._model.layers import Values
from .._model.manifest import Document, dig, objects_of, parse
from .._model.merge import digest
from .._model.policy import HelmOptions
from .._model.record import Key, Record
from .._model.stamp import original_source
from .._templates.preview import Probed
from .._templates.wrapper import wrap

_SAMPLE = "chartlayers-post-renderer.json.z"


class Sample(NamedTuple):
    """This is what a post-renderer got for a revision, and a digest of what it made of that."""

    documents: list[Document]
    output: str

    def added_to(self, chart: Chart) -> Chart:
        """Helm stores the files of the top chart in the revision's record."""
        content = {"input": [[each.source, each.text] for each in self.documents], "output": self.output}
        return chart.with_files({_SAMPLE: zlib.compress(json.dumps(content).encode(), 9)})

    @classmethod
    def stored_in(cls, record: Record) -> Sample | None:
        data = next((x["data"] for x in dig(record.payload, "chart", "files") or () if x["name"] == _SAMPLE), None)
        if data is None:
            return None
        content = json.loads(zlib.decompress(base64.b64decode(data)))
        return cls([each for source, text in content["input"] for each in parse(text, source)], content["output"])


def output_digest(documents: list[Document]) -> str:
    return digest(sorted(map(digest, objects_of(documents))))


def post_rendered(
    documents: list[Document], key: Key, options: HelmOptions, chart_name: str, cluster: Cluster, helm: Helm
) -> list[Document]:
    command, _ = split_post_renderer(install_flags(options, helm))
    if not command:
        return documents
    if not is_plugin(command[0], helm):
        return post_render(documents, command, chart_name, helm)
    # Only Helm 4 itself can run its plugins, so it gets a chart that emits the documents.
    empty = Chart({"Chart.yaml": write_document({"apiVersion": "v2", "name": chart_name, "version": "1.0.0"}).encode()})
    given = [each for each in documents if not each.in_crds_folder]
    chart = wrap(empty, given, Probed())
    flags = [f"--post-renderer={command[0]}", *(f"--post-renderer-args={word}" for word in command[1:])]
    output = render(chart, Values(()), helm, key.name, key.namespace, [*flags, *cluster.kubeconfig.helm_flags])
    refuse_empty_output(given, output)
    shown = [replace(each, source=original_source(each.source)) for each in output]
    return [*shown, *(each for each in documents if each.in_crds_folder)]
