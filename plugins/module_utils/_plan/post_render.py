"""Passes rendered documents through the release's post-renderer, as Helm would."""

from __future__ import annotations

from dataclasses import replace

from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._helm.post_renderer import post_render, split_post_renderer
from .._helm.render import install_flags, render
from .._kube.cluster import Cluster
from .._model.chart import Chart
from .._model.layers import Values
from .._model.manifest import Document
from .._model.policy import HelmOptions
from .._model.record import Key
from .._model.stamp import original_source
from .._transform.preview import Probed
from .._transform.wrapper import wrap


def post_rendered(
    documents: list[Document], key: Key, options: HelmOptions, chart_name: str, cluster: Cluster, helm: Helm
) -> list[Document]:
    command, _ = split_post_renderer(install_flags(options, helm.version))
    if not command:
        return documents
    if helm.major == 3:
        return post_render(documents, command, chart_name, helm)
    # Only Helm 4 itself can run its plugins, so it gets a chart that emits the documents.
    empty = Chart({"Chart.yaml": write_document({"apiVersion": "v2", "name": chart_name, "version": "1.0.0"}).encode()})
    chart = wrap(empty, [each for each in documents if not each.in_crds_folder], Probed())
    flags = [f"--post-renderer={command[0]}", *(f"--post-renderer-args={word}" for word in command[1:])]
    output = render(chart, Values(()), helm, key.name, key.namespace, [*flags, *cluster.kubeconfig.helm_flags])
    shown = [replace(each, source=original_source(each.source)) for each in output]
    return [*shown, *(each for each in documents if each.in_crds_folder)]
