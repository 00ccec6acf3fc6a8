"""The costly part of a plan, for a release that may change: findings, the render and the CRDs."""

from __future__ import annotations

from collections import Counter

from .._errors import Failure
from .._explain.findings import find_mistakes
from .._helm.client import HelmFailure
from .._helm.manifest import Document, is_crd, name_of, objects_of
from .._records import stamp
from .._records.record import History
from .._values.merge import digest
from .context import Context
from .decide import COMPARE, INSTALL, NONE, UNINSTALL, UPGRADE, Decision
from .definitions import CrdWriter
from .observe import removed_apis
from .plan import Plan
from .release import Content, Release
from .rendition import make_rendition, without_tests

NEW_CAPABILITIES = "the cluster's version or APIs changed, and the chart asks about them"


def rehearse(plan: Plan, context: Context, after_changes: bool = False) -> None:
    """`after_changes`: releases that it needs have yet to change."""
    content, release = plan.release.content, plan.release
    if plan.action == COMPARE and content:
        plan.action, plan.reasons = _compare(plan, content, context)
    if plan.action in (UPGRADE, UNINSTALL) and plan.history.current and not release.policy.convert_legacy:
        removed = [name for record in plan.history.standing[:1] for name in removed_apis(record, context)]
        if removed:
            raise Failure(
                f"Its stored manifest holds APIs that the cluster no longer serves: {', '.join(removed)}. "
                "Set convert_legacy: true to convert it."
            )
    if plan.deploys and content:
        _report_findings(release, content, context)
        try:
            plan.rendition = make_rendition(release, plan.history, plan.action == UPGRADE, context)
        except HelmFailure as error:
            if not (after_changes and reads_cluster(content) and "execution error" in str(error)):
                raise
            context.bench.warn(f"Release {release.key} can be checked only after the releases that it needs. {error}")
            return
        crds = CrdWriter(release, plan.history, context, dry_run=True).write(plan.rendition.definitions)
        plan.crd_changes, plan.held_crds = crds.changes, list(crds.held.values())
    if plan.action in (UPGRADE, UNINSTALL) and plan.history.current:
        shipped = set(map(name_of, plan.rendition.definitions)) if plan.rendition else set()
        plan.kept_crds = sorted({name for record in plan.history.standing for name in record.crds} - shipped)


def reads_cluster(content: Content) -> bool:
    return content.chart.mentions(b"lookup") or content.chart.mentions(b"APIVersions")


def _compare(plan: Plan, content: Content, context: Context) -> Decision:
    """Settles a release that plain Helm made, or one whose chart asks about something that has changed."""
    record = plan.history.records[-1]
    if not record.stamp and (record.payload.get("config") or {}) != content.values.merged(context.bench.helm.major):
        return Decision(UPGRADE, ("the values differ from those of the existing release",))
    upgrade = record.revision > 1 and not (record.stamp and record.labels.get(stamp.ACTION) == INSTALL)
    before = History((record.as_revision(record.revision - 1),) if upgrade else ())
    rendition, stored = make_rendition(plan.release, before, upgrade, context), [*record.manifest, *record.hooks]
    if not record.stamp:
        if _essence(rendition.rendered) != _essence(stored):
            return Decision(UPGRADE, ("the rendered objects differ from those of the existing release",))
    elif _renders_anew(rendition.documents, stored, exact=record.stamp.capabilities is not None):
        return Decision(UPGRADE, (NEW_CAPABILITIES,))
    if CrdWriter(plan.release, plan.history, context, dry_run=True).write(rendition.definitions).changes:
        return Decision(UPGRADE, ("the chart's CRDs differ from those in the cluster",))
    return Decision(NONE)


def _renders_anew(new: list[Document], stored: list[Document], exact: bool) -> bool:
    """A revision of 1.0.0 does not say what the cluster offered. Only a new kind counts then, not a random value."""
    if exact:
        return _essence(new) != _essence([each.holding(x for x in each.objects if not is_crd(x)) for each in stored])
    now, then = (Counter((x["apiVersion"], x["kind"]) for x in objects_of(without_tests(e))) for e in (new, stored))
    return bool(now - then)


def _essence(documents: list[Document]) -> list[str]:
    return sorted(map(digest, objects_of(without_tests(documents))))


def _report_findings(release: Release, content: Content, context: Context) -> None:
    def find() -> list[str]:
        return [str(finding) for finding in find_mistakes(content.whole, content.values, context.bench.helm.major)]

    findings = context.bench.once((content.whole, content.values), find)
    if findings and release.policy.strict_values:
        raise Failure("\n".join(["strict_values is set, and the values have these findings:", *findings]))
    for finding in findings:
        context.bench.warn(finding)
