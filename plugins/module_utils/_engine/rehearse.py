"""The costly part of a plan, for a release that may change: findings, the render and the CRDs."""

from __future__ import annotations

from .._errors import Failure
from .._explain.findings import find_mistakes
from .._helm.client import HelmFailure
from .._helm.manifest import Document, objects_of
from .._values.merge import digest
from .context import Context
from .decide import COMPARE, NONE, UNINSTALL, UPGRADE, Decision
from .definitions import write_definitions
from .observe import removed_apis
from .plan import Plan
from .release import Content, Release
from .rendition import make_rendition, without_tests


def rehearse(plan: Plan, context: Context, after_changes: bool = False) -> None:
    """`after_changes`: releases that it needs have yet to change."""
    content, release = plan.release.content, plan.release
    if plan.action == COMPARE and content:
        plan.action, plan.reasons = _compare(plan, content, context)
    if plan.action in (UPGRADE, UNINSTALL) and not release.policy.convert_legacy:
        removed = [name for record in plan.history.standing[:1] for name in removed_apis(record, context)]
        if removed:
            raise Failure(
                f"Its stored manifest holds APIs that the cluster no longer serves: {', '.join(removed)}. "
                "Set convert_legacy: true to convert it."
            )
    if not (plan.deploys and content):
        return
    _report_findings(release, content, context)
    upgrade = plan.action == UPGRADE
    try:
        plan.rendition = make_rendition(
            release, content, plan.history.next_revision if upgrade else 1, upgrade, context
        )
    except HelmFailure as error:
        if not (after_changes and reads_cluster(content) and "execution error" in str(error)):
            raise
        context.bench.warn(f"Release {release.key} can be checked only after the releases that it needs. {error}")
    else:
        plan.crd_changes = write_definitions(plan.rendition.definitions, release, context, dry_run=True)


def reads_cluster(content: Content) -> bool:
    return content.chart.mentions(b"lookup") or content.chart.mentions(b"Capabilities.APIVersions")


def _compare(plan: Plan, content: Content, context: Context) -> Decision:
    """On first meeting a release that plain Helm made."""
    record = plan.history.records[-1]
    if (record.payload.get("config") or {}) != content.values.merged(context.bench.helm.major):
        return Decision(UPGRADE, ("the values differ from those of the existing release",))
    rendition = make_rendition(plan.release, content, record.revision, record.revision > 1, context)
    if _essence(rendition.rendered) != _essence([*record.manifest, *record.hooks]):
        return Decision(UPGRADE, ("the rendered objects differ from those of the existing release",))
    if write_definitions(rendition.definitions, plan.release, context, dry_run=True):
        return Decision(UPGRADE, ("the chart's CRDs differ from those in the cluster",))
    return Decision(NONE)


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
