"""Builds the chart that Helm gets: the user's own, or a generated one if Helm is to deploy anything else."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from .._change.rendered import Render, RenderedRelease
from .._crds.update import CrdChange
from .._kube.cluster import CRD, Cluster, unless_forbidden
from .._model import stamp
from .._model.manifest import Document, Object, dig, is_crd, name_of, owner_of
from .._model.record import History
from .._model.release import ReleaseSpec
from .._templates.wrapper import wrap
from .controller_fields import find_controller_fields, find_grown_claims, with_controller_values
from .post_render import Sample, output_digest
from .record_size import fits


def with_chart_for_helm(
    render: Render, release: ReleaseSpec, history: History, crds: Sequence[CrdChange], cluster: Cluster, helm_major: int
) -> RenderedRelease:
    """`crds` are the changes that are written before Helm starts."""
    if not release.inputs:
        raise AssertionError("A release that is rendered has inputs.")
    values, options = release.inputs.values, release.policy.helm
    spared = find_controller_fields(render.objects, history, options.force, cluster)
    if options.take_ownership:
        spared.update(find_grown_claims(render.objects, history, release.key.namespace, cluster))
    manifest, entries = with_controller_values(render.documents, spared, release.key.namespace, cluster)
    if release.policy.crds != "skip":
        manifest += _carried_crds(render.templated_crds, release, history, crds, cluster)
    # Helm stores the files of crds/ in the record, which they can overflow. A generated chart has no need of them.
    has_crds = any(path.startswith("crds/") for path in render.source.files)
    overflows = has_crds and not fits(render.source, manifest, values, helm_major)
    generated = manifest != render.plain or overflows or bool(options.post_renderer)
    chart = wrap(render.source, manifest, render.probed) if generated else render.source
    if options.post_renderer:
        sampled = Sample(render.raw, output_digest(render.plain)).added_to(chart)
        chart = sampled if fits(sampled, manifest, values, helm_major) else chart
    names = " ".join(sorted({name_of(item) for item in render.crds if is_crd(item)}))
    ours = {stamp.CRDS: names} if names else {}
    if entries:
        ours[stamp.SPARED] = json.dumps(entries)
    if values.replaced:
        ours[stamp.REPLACED] = json.dumps(values.replaced)
    if ours:
        chart = chart.with_metadata(annotations={**(chart.metadata.get("annotations") or {}), **ours})
    return RenderedRelease(**vars(render), chart=chart, generated=generated, manifest=manifest)


def _carried_crds(
    templated: list[Object], release: ReleaseSpec, history: History, changes: Sequence[CrdChange], cluster: Cluster
) -> Iterator[Document]:
    """Helm 3 cannot roll back to a revision with a CRD that the current one lacks. So those stay, as they will be."""
    stored = {name for record in history.records for name in record.templated_crds}
    written = {name_of(each.after): each.after for each in changes if is_crd(each.after)}
    for item in templated:
        if name_of(item) not in stored:
            continue
        crd = written.get(name_of(item))
        with unless_forbidden():
            crd = crd or cluster.get(CRD, "", name_of(item))
        if crd and owner_of(crd) == release.key:
            keys = [*item["spec"], *(["conversion"] if dig(crd, "spec", "conversion", "webhook") else [])]
            spec = {key: crd["spec"][key] for key in keys if key in crd["spec"]}
            yield Document(f"crd/{name_of(item)}.yaml", "", ()).holding([{**item, "spec": spec}])
