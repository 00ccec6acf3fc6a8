"""Hands the chart and the layers to `helm install` or `helm upgrade`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._base.errors import Failure
from ..._base.process import program_digest
from ..._kube.cluster import CRD, unless_forbidden
from ..._model import stamp
from ..._model.chart import Chart
from ..._model.manifest import Document, Object, dig, is_crd, name_of, owner_of
from ..._model.release import ReleaseInputs
from ..._plan.decide import INSTALL
from ..._plan.render import RenderedRelease, Renderer, without_tests
from ..._transform.wrapper import wrap
from ..controller_fields import find_controller_fields, with_controller_values
from ..operation import Operation
from ..protect import protecting
from ..watch import watching


def deploy(operation: Operation) -> None:
    plan, commands, inputs = operation.plan, operation.commands, operation.plan.release.inputs
    if not (plan.rendered and inputs):
        raise AssertionError("A plan that deploys has been rendered.")
    if plan.client_side:
        commands.apply_client_side()
    if operation.cluster.validates_fields():  # Helm would read the documents only to learn that, and check nothing
        commands.skip_openapi()
    if plan.history.last_good and not plan.history.deployed:  # Helm spares only a deployed revision when it prunes
        commands.keep_all_revisions()
    chart, wrapped = _chart_for_helm(operation, plan.rendered, inputs)
    expected = without_tests(plan.rendered.documents)
    with protecting(plan, operation.verdicts, operation.cluster, operation.writer), _counted_as_change(operation):
        if plan.action == INSTALL:
            with watching(operation, operation.history.next_revision, expected):
                commands.install(chart, inputs.values, _next_labels(operation, plan.rendered), wrapped)
            return
        if operation.revisions.modernise_for_upgrade(operation.history):
            operation.reread()
        operation.last_good, server_side = operation.history.last_good, operation.history.records[-1].server_side
        with watching(operation, operation.history.next_revision, expected):
            commands.upgrade(chart, inputs.values, _next_labels(operation, plan.rendered), wrapped, server_side)


@contextmanager
def _counted_as_change(operation: Operation) -> Iterator[None]:
    """Helm writes its record first. If it fails and the records are as they were, it has changed nothing."""
    changed, before = operation.changed, [each.secret for each in operation.history.records]
    operation.changed = True
    try:
        yield
    except Failure:
        with suppress(Failure):
            operation.changed = changed or [each.secret for each in operation.reread().records] != before
        raise


def _chart_for_helm(operation: Operation, rendered: RenderedRelease, inputs: ReleaseInputs) -> tuple[Chart, bool]:
    """Returns the chart, and whether it holds rendered text in place of templates."""
    plan, run, history = operation.plan, operation.run, operation.history
    base = history.deployed or history.current
    spared = find_controller_fields(rendered.objects, base, run.cluster) if base else {}
    if spared and not rendered.can_wrap:
        renderer = Renderer(plan.release, inputs, run.cluster, run.helm, run.warn)
        rendered = renderer.render(history, plan.action != INSTALL, can_wrap=True)
    documents, entries = with_controller_values(rendered.documents, spared, plan.key.namespace, run.cluster)
    documents += _carried_crds(operation, rendered.templated_crds)
    wrapped = documents != rendered.plain
    chart = wrap(rendered.chart, [*documents, *(rendered.notes or ())]) if wrapped else rendered.chart
    # The record gets the CRDs' names, but not their text, which could overflow it.
    names = " ".join(sorted({name_of(item) for item in rendered.crds if is_crd(item)}))
    if names and not chart.mentions(b'"crds/'):
        chart = Chart(
            {path: text for path, text in chart.files.items() if not path.startswith("crds/")}, chart.subcharts
        )
    ours = {key: text for key, text in ((stamp.CRDS, names), (stamp.SPARED, entries and json.dumps(entries))) if text}
    annotations = {**(chart.metadata.get("annotations") or {}), **ours}
    return chart.with_metadata(annotations=annotations) if ours else chart, wrapped


def _carried_crds(operation: Operation, templated: list[Object]) -> Iterator[Document]:
    """Helm 3 cannot roll back to a revision with a CRD that the current one lacks. So those stay, as they are."""
    stored = {name for record in operation.history.records for name in record.templated_crds}
    for item in templated if operation.policy.crds != "skip" else ():
        live = None
        with unless_forbidden():
            live = operation.cluster.get(CRD, "", name_of(item)) if name_of(item) in stored else None
        if live and owner_of(live) == operation.key:
            keys = [*item["spec"], *(["conversion"] if dig(live, "spec", "conversion", "webhook") else [])]
            spec = {key: live["spec"][key] for key in keys if key in live["spec"]}
            yield Document(f"crd/{name_of(item)}.yaml", "", ()).holding([{**item, "spec": spec}])


def _next_labels(operation: Operation, rendered: RenderedRelease) -> dict[str, str]:
    release, action, options = operation.plan.release, operation.plan.action, operation.policy.helm
    if not release.fingerprint:
        raise AssertionError("A release that is wanted has a fingerprint.")
    if program_digest(options.post_renderer) != options.post_renderer_digest:  # it cannot run from a private copy
        raise Failure("The post-renderer was edited while this run waited. Run again.")
    operation.revision = revision = operation.history.next_revision
    labels = stamp.Stamp(revision, release.fingerprint, rendered.capabilities).labels()
    labels[stamp.SECRET_KEYS] = stamp.key_filter(release.inputs.values.declared_secrets if release.inputs else ())
    return {**labels, **release.marks, stamp.ACTION: action, **operation.claim(f"pending-{action}", revision)}
