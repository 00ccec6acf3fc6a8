"""Renders a release as Helm is about to, sets its CRDs apart, converts old APIs, and makes the chart that Helm gets."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._chart.model import Chart
from .._chart.wrapper import is_notes, show_notes, wrap
from .._errors import Failure, gather
from .._explain.findings import schema_findings
from .._helm.client import HelmFailure
from .._helm.manifest import Document, Object, is_crd, name_of, objects_of, owned_by
from .._helm.render import render, show_crd_hooks
from .._legacy.chart import modernise
from .._legacy.convert import is_removed
from .._legacy.in_place import convert_in_place
from .._records import stamp
from .context import Context
from .release import Content, Release

_TESTS = frozenset(("test", "test-success", "test-failure"))


@dataclass(frozen=True)
class Rendition:
    chart: Chart  # for Helm
    wrapped: bool  # whether `chart` holds rendered text in place of templates
    rendered: list[Document]  # as plain Helm would store them
    documents: list[Document]  # what Helm will hold: converted, and without CRDs
    definitions: list[Object]  # CRDs, and whatever else is in crds/. We apply these, not Helm.
    conversions: list[dict[str, Any]]

    @property
    def objects(self) -> list[Object]:
        return objects_of(each for each in self.documents if not each.hooks)

    def hooks(self, action: str) -> list[Document]:
        return [each for each in self.documents if each.hooks & {f"pre-{action}", f"post-{action}"}]


def without_tests(documents: list[Document]) -> list[Document]:
    return [each for each in documents if not (each.hooks and each.hooks <= _TESTS)]


def make_rendition(release: Release, content: Content, revision: int, upgrade: bool, context: Context) -> Rendition:
    convert_legacy = release.policy.convert_legacy
    chart = show_crd_hooks(modernise(content.chart) if convert_legacy else content.chart)
    may_wrap = convert_legacy or chart.mentions(b"CustomResourceDefinition")
    preview = _at_revision(show_notes(chart) if may_wrap else chart, revision)
    output = _render(release, content, preview, upgrade, context)
    notes = [each for each in output if is_notes(each)]
    rendered = [each for each in output if not is_notes(each)]
    conversions: list[dict[str, Any]] = []
    if convert_legacy:
        siblings = objects_of(rendered)
        converted = gather(
            partial(each.holding, _converted(each, siblings, conversions, release, context)) for each in rendered
        )
    else:
        converted = rendered
        _refuse_removed(rendered, release, context)
    definitions = [item for each in converted for item in _definitions(each, release)]
    rendered = [each for each in rendered if not each.in_crds_folder]
    documents = [
        each.holding(i for i in each.objects if not is_crd(i)) for each in converted if not each.in_crds_folder
    ]
    wrapped = documents != rendered
    chart = _noting_crds(wrap(chart, [*documents, *notes]) if wrapped else chart, definitions)
    return Rendition(chart, wrapped, rendered, documents, definitions, conversions)


def _render(release: Release, content: Content, chart: Chart, upgrade: bool, context: Context) -> list[Document]:
    flags = [*context.cluster.kubeconfig.helm_flags, *release.policy.manner.install_flags()]
    flags += ["--is-upgrade"] if upgrade else []
    try:
        return render(chart, content.values, context.bench, release.key.name, release.key.namespace, flags, live=True)
    except HelmFailure as error:
        traced = schema_findings(str(error), content.whole, content.values, context.bench.helm.major)
        old = not release.policy.convert_legacy and modernise(chart) is not chart
        hint = ["Its templates use what only Helm 2 allowed. convert_legacy: true rewrites that."] if old else []
        raise HelmFailure("\n".join([str(error), *map(str, traced), *hint])) from None


def _at_revision(chart: Chart, revision: int) -> Chart:
    """`helm template` always renders revision 1. `.Release` is a map, so a template can correct it."""
    if revision == 1 or not chart.mentions(b"Release.Revision"):
        return chart
    prefix = b'{{ if kindIs "map" . }}{{ with .Release }}{{ $_ := set . "Revision" %d }}{{ end }}{{ end }}' % revision
    return chart.edit_templates(lambda path, text: text if posixpath.basename(path)[0] == "_" else prefix + text)


def _converted(
    document: Document, siblings: list[Object], log: list[dict[str, Any]], release: Release, context: Context
) -> Iterator[Object]:
    for item in document.objects:
        conversion = convert_in_place(item, release.key, context.cluster, siblings)
        if conversion.changes or conversion.warnings:
            what = {"kind": item.get("kind"), "name": name_of(item), "source": document.source}
            log.append({**what, "changes": conversion.changes, "warnings": conversion.warnings})
        for warning in conversion.warnings:
            context.bench.warn(f"Release {release.key}: {item.get('kind')} {name_of(item)}: {warning}")
        if conversion.item is not None:
            yield conversion.item


def _refuse_removed(documents: list[Document], release: Release, context: Context) -> None:
    hooks_run = not release.policy.manner.disable_hooks
    applied = (i for each in without_tests(documents) for i in each.objects if hooks_run or not each.hooks or is_crd(i))
    removed = [f"{i['kind']} {name_of(i)} ({i['apiVersion']})" for i in applied if is_removed(i, context.cluster)]
    if removed:
        raise Failure(
            f"The cluster no longer serves the APIs of {', '.join(removed)}. Set convert_legacy: true to convert them."
        )


def _definitions(document: Document, release: Release) -> list[Object]:
    if document.in_crds_folder:
        return list(document.objects)
    # Marked as the release's, a templated CRD lets plain Helm upgrade the release too.
    return [item if document.hooks else owned_by(item, *release.key) for item in document.objects if is_crd(item)]


def _noting_crds(chart: Chart, definitions: list[Object]) -> Chart:
    """The record gets the CRDs' names, but not their text, which could overflow it."""
    names = " ".join(sorted({name_of(item) for item in definitions if is_crd(item)}))
    if not names:
        return chart
    if not chart.mentions(b'"crds/'):
        chart = Chart(
            {path: text for path, text in chart.files.items() if not path.startswith("crds/")}, chart.subcharts
        )
    return chart.with_metadata(annotations={**(chart.metadata.get("annotations") or {}), stamp.CRDS: names})
