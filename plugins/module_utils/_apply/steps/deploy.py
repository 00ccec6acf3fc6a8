"""Hands the chart and the layers to `helm install` or `helm upgrade`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._base.errors import Failure
from ..._base.process import program_digest
from ..._model import stamp
from ..._model.manifest import objects_of
from ..._model.record import History
from ..._model.secret_keys import SecretKeys
from ..._plan.decide import INSTALL
from ..._plan.render import RenderedRelease, without_tests
from ..mend_lists import mending_lists
from ..operation import Operation
from ..protect import deleting_only, protecting_shared_objects
from ..watch import watching


def deploy(operation: Operation) -> None:
    plan, commands, inputs = operation.plan, operation.commands, operation.plan.release.inputs
    if not (plan.rendered and inputs):
        raise AssertionError("A plan that deploys has been rendered.")
    if plan.client_side:
        commands.apply_client_side()
    if operation.cluster.validates_fields():  # Helm would read the documents only to learn that, and check nothing
        commands.skip_openapi()
    if plan.history.last_good not in (None, plan.history.deployed):  # when it prunes, Helm spares only that one
        commands.keep_all_revisions()
    chart, generated = plan.rendered.chart, plan.rendered.generated
    expected = without_tests(plan.rendered.documents)
    with protecting_shared_objects(operation), _counted_as_change(operation):
        if plan.action == INSTALL:
            with watching(operation, operation.history.next_revision, expected), mending_lists(operation, expected):
                commands.install(chart, inputs.values, _next_labels(operation, plan.rendered), generated)
            return
        if operation.revisions.modernise_for_upgrade(operation.history):
            operation.reread()
        history = operation.history
        operation.previous, operation.last_good = history.last_applied, history.last_good
        wanted = objects_of(each for each in plan.rendered.manifest if not each.hooks)
        guarded = deleting_only(operation.verdicts, history.deployed or history.records[-1], wanted, operation)
        with guarded, watching(operation, history.next_revision, expected), mending_lists(operation, expected):
            labels = _next_labels(operation, plan.rendered)
            commands.upgrade(chart, inputs.values, labels, generated, history.records[-1].server_side)


@contextmanager
def _counted_as_change(operation: Operation) -> Iterator[None]:
    """Helm writes its record first. If it fails and the records are as they were, it has changed nothing."""
    changed, before = operation.changed, _states(operation.history)
    operation.changed = True
    try:
        yield
    except Failure:
        with suppress(Failure):
            operation.changed = changed or _states(operation.reread()) != before
        raise


def _states(history: History) -> list[tuple[int, str]]:
    return [(each.revision, each.status) for each in history.records]


def _next_labels(operation: Operation, rendered: RenderedRelease) -> dict[str, str]:
    release, action, options = operation.plan.release, operation.plan.action, operation.policy.helm
    if not release.fingerprint:
        raise AssertionError("A release that is wanted has a fingerprint.")
    if program_digest(options.post_renderer) != options.post_renderer_digest:  # it cannot run from a private copy
        raise Failure("The post-renderer was edited while this run waited. Run again.")
    operation.revision = revision = operation.history.next_revision
    labels = stamp.Stamp(revision, release.fingerprint, rendered.capabilities).labels()
    labels.update(SecretKeys().plus(operation.plan.secret_paths).labels())
    labels[stamp.UNPROVEN] = str(revision)
    for label, value in operation.plan.host_labels.items():
        if value or action != INSTALL:
            labels[label] = value or "null"  # an upgrade inherits every label that is not set to null
    return {**labels, **release.marks, stamp.ACTION: action, **operation.claim(f"pending-{action}", revision)}
