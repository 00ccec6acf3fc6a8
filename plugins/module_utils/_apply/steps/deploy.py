"""Hands the chart and the layers to `helm install` or `helm upgrade`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from ..._base.errors import Failure, Warn
from ..._base.process import program_digest
from ..._change.changes import Deploy
from ..._change.decide import INSTALL, UPGRADE
from ..._change.rendered import without_tests
from ..._deletion.guard import Verdict
from ..._health.watch import watching
from ..._helm.commands import Content
from ..._model import stamp
from ..._model.manifest import objects_of
from ..._model.run_note import maker_of, note_labels
from ..._secrets.given import secret_paths
from ..._secrets.in_objects import secret_lines
from ..._secrets.secret_keys import SecretKeys
from ..context import Tools
from ..mend_lists import mending_lists
from ..overrule import overruling_helm
from ..protect import deleting_only, protecting_shared_objects
from ..revisions import Revisions


def deploy(change: Deploy, verdicts: Sequence[Verdict], client_side: bool, tools: Tools, warn: Warn) -> None:
    history, rendered, options = tools.revisions.history, change.rendered, change.release.policy.helm
    if program_digest(options.post_renderer) != options.post_renderer_digest:  # it cannot run from a private copy
        raise Failure("The post-renderer was edited while this run waited. Run again.")
    given = (change.rendering.inputs.values, {**_labels(change, tools.revisions), **_note(change, tools)})
    # If the server validates fields, Helm would read the OpenAPI documents only to learn that, and check nothing.
    content = Content(rendered.chart, rendered.generated, *given, client_side, tools.cluster.validates_fields())
    expected = without_tests(rendered.documents)
    with ExitStack() as stack:
        stack.enter_context(protecting_shared_objects(change, tools.cluster, tools.writer))
        if change.action == UPGRADE and history.base:
            stack.enter_context(deleting_only(verdicts, history.base, objects_of(change.written), tools))
        watch = stack.enter_context(watching(tools.monitor, history.next_revision, expected, warn))
        mend = stack.enter_context(mending_lists(expected, tools))
        stop = stack.enter_context(overruling_helm(change.action, f"{change.action.title()} complete", watch, tools))
        meanwhile = [*mend, *watch, *stop]
        if change.action == UPGRADE:
            tools.commands.upgrade(content, history.records[-1].server_side, may_prune(change), meanwhile)
        else:
            tools.commands.install(content, meanwhile)


def may_prune(change: Deploy) -> bool:
    """When Helm prunes old revisions, it spares only the deployed one. That may not be the last good one."""
    latest = change.history.current
    maker = maker_of(latest) if latest and change.release.policy.rollback_all_on_failure else None
    if maker and maker.run.ended is None:  # a failure would return to where that interrupted run began
        return False
    return change.history.last_good in (None, change.history.deployed)


def _note(change: Deploy, tools: Tools) -> dict[str, str]:
    history, chart = tools.revisions.history, change.rendering.inputs.chart
    inherited = note_labels(history.records[-1].labels) if change.action == UPGRADE else []
    note = tools.recorder.labels(change, history, change.action, f"{chart.name}-{chart.version}")
    return {**dict.fromkeys(inherited, "null"), **note}


def _labels(change: Deploy, revisions: Revisions) -> dict[str, str]:
    release, action, revision = change.release, change.action, revisions.history.next_revision
    if not release.fingerprint:
        raise AssertionError("A release that is wanted has a fingerprint.")
    applied = release.options_digest(change.rendered.applied_patches) if change.rendered.patches else None
    labels = stamp.Stamp(revision, release.fingerprint, change.rendered.capabilities, applied).labels()
    lines = secret_lines(change.rendering.inputs, change.rendered.documents)
    labels.update(SecretKeys().plus([*secret_paths(release), *lines]).labels())
    labels[stamp.UNPROVEN] = str(revision)
    if digest := release.policy.namespace_labels_digest:
        labels[stamp.NAMESPACE_LABELS] = digest
    for label, value in change.host_labels.items():
        if value or action != INSTALL:
            labels[label] = value or "null"  # an upgrade inherits every label that is not set to null
    return {**labels, **release.marks, stamp.ACTION: action, **revisions.claim(f"pending-{action}", revision)}
