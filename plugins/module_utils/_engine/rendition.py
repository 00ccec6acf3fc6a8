"""Renders a release as Helm is about to, sets its CRDs apart, converts old APIs, and makes the chart that Helm gets."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._chart.model import Chart
from .._chart.wrapper import is_notes, show_notes, wrap
from .._errors import Failure, gather
from .._explain.findings import schema_findings
from .._helm.client import HelmFailure
from .._helm.manifest import Document, Object, dig, is_crd, name_of, objects_of, owned_by
from .._helm.render import render, show_crd_hooks
from .._legacy.chart import modernise
from .._legacy.convert import is_removed
from .._legacy.in_place import convert_in_place
from .._records import stamp
from .._records.record import History
from .capabilities import capabilities_digest
from .context import Context
from .release import Content, Release
from .resume import resumed

_METADATA_MAPS = (("metadata", "labels"), ("metadata", "annotations"))
_TESTS = frozenset(("test", "test-success", "test-failure"))


@dataclass(frozen=True)
class Rendition:
    chart: Chart  # the one that was rendered
    rendered: list[Document]  # as plain Helm would store them
    documents: list[Document]  # what Helm will hold: converted, and without CRDs
    notes: list[Document] | None  # None if they were not rendered, since no chart was expected to be generated
    definitions: list[Object]  # CRDs, and whatever else is in crds/. We apply these, not Helm.
    templated_crds: list[Object]  # those of `definitions` that plain Helm would put in the manifest
    conversions: list[dict[str, Any]]
    capabilities: str | None

    @property
    def objects(self) -> list[Object]:
        return objects_of(each for each in self.documents if not each.hooks)

    @property
    def can_wrap(self) -> bool:
        return self.notes is not None

    def hooks(self, action: str) -> list[Document]:
        return [each for each in self.documents if each.hooks & {f"pre-{action}", f"post-{action}"}]

    def chart_for(self, documents: list[Document], spared: list[Any]) -> tuple[Chart, bool]:
        """Returns a chart that renders `documents`, and whether it holds rendered text in place of templates."""
        wrapped = documents != self.rendered
        chart = wrap(self.chart, [*documents, *(self.notes or ())]) if wrapped else self.chart
        # The record gets the CRDs' names, but not their text, which could overflow it.
        names = " ".join(sorted({name_of(item) for item in self.definitions if is_crd(item)}))
        if names and not chart.mentions(b'"crds/'):
            files = {path: text for path, text in chart.files.items() if not path.startswith("crds/")}
            chart = Chart(files, chart.subcharts)
        notes = {
            key: text for key, text in ((stamp.CRDS, names), (stamp.SPARED, spared and json.dumps(spared))) if text
        }
        annotations = {**(chart.metadata.get("annotations") or {}), **notes}
        return chart.with_metadata(annotations=annotations) if notes else chart, wrapped


def without_tests(documents: list[Document]) -> list[Document]:
    return [each for each in documents if not (each.hooks and each.hooks <= _TESTS)]


def make_rendition(
    release: Release, history: History, upgrade: bool, context: Context, can_wrap: bool = False
) -> Rendition:
    """Renders the revision that would follow `history`."""
    content, convert_legacy = release.content, release.policy.convert_legacy
    assert content
    capabilities = capabilities_digest(content, context.cluster)
    chart = show_crd_hooks(modernise(content.chart) if convert_legacy else content.chart)
    resumes = not upgrade and history.current is not None
    can_wrap = can_wrap or resumes or convert_legacy or chart.mentions(b"CustomResourceDefinition")
    preview = _at_revision(show_notes(chart) if can_wrap else chart, history.next_revision if upgrade else 1)
    output = _render(release, content, preview, upgrade, context)
    notes = [each for each in output if is_notes(each)]
    converted = rendered = [each for each in output if not is_notes(each)]

    def render_upgrade() -> list[Document]:
        with suppress(HelmFailure):  # it may look up what the failed install never made
            return _render(release, content, preview, True, context)
        return []

    if resumes:
        converted = resumed(rendered, render_upgrade, release.key, history, context.cluster)
    conversions: list[dict[str, Any]] = []
    if convert_legacy:
        siblings = objects_of(converted)
        converted = gather(
            partial(each.holding, _converted(each, siblings, conversions, release, context)) for each in converted
        )
    else:
        _refuse_removed(rendered, release, context)
    _refuse_malformed(converted)
    ordinary = [each for each in converted if not each.in_crds_folder]
    return Rendition(
        chart,
        [each for each in rendered if not each.in_crds_folder],
        [each.holding(item for item in each.objects if not is_crd(item)) for each in ordinary],
        notes if can_wrap else None,
        [item for each in converted for item in _definitions(each, release)],
        [item for each in ordinary if not each.hooks for item in each.objects if is_crd(item)],
        conversions,
        capabilities,
    )


def _refuse_malformed(documents: list[Document]) -> None:
    for document in without_tests(documents):
        for item in document.objects:
            own = {"Secret": [("data",), ("stringData",)], "CustomResourceDefinition": [("spec",)]}
            for path in (("metadata",), *_METADATA_MAPS, *own.get(str(item.get("kind")), ())):
                if not isinstance(dig(item, *path) or {}, dict):
                    raise Failure(
                        f"{document.source}: {'.'.join(path)} of {item.get('kind')} {name_of(item)} is not a map. "
                        "Correct the template or its values."
                    )


def _render(release: Release, content: Content, chart: Chart, upgrade: bool, context: Context) -> list[Document]:
    flags = [*context.cluster.kubeconfig.helm_flags, *release.policy.manner.install_flags(context.bench.helm.version)]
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
