"""Hands the chart and the layers to `helm install` or `helm upgrade`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._base.errors import Failure
from ..._base.process import program_digest
from ..._model import stamp
from ..._plan.decide import INSTALL
from ..._plan.render import RenderedRelease, without_tests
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
    chart, generated = plan.rendered.chart, plan.rendered.generated
    expected = without_tests(plan.rendered.documents)
    with protecting(plan, operation.verdicts, operation.cluster, operation.writer), _counted_as_change(operation):
        if plan.action == INSTALL:
            with watching(operation, operation.history.next_revision, expected):
                commands.install(chart, inputs.values, _next_labels(operation, plan.rendered), generated)
            return
        if operation.revisions.modernise_for_upgrade(operation.history):
            operation.reread()
        operation.last_good, server_side = operation.history.last_good, operation.history.records[-1].server_side
        with watching(operation, operation.history.next_revision, expected):
            commands.upgrade(chart, inputs.values, _next_labels(operation, plan.rendered), generated, server_side)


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
