"""Observes a release and works out all that is to be done with it, without changing anything."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._cluster.cluster import CRD, unless_forbidden
from .._drift.scan import Drift, Scanner
from .._errors import Failure
from .._explain.findings import find_mistakes
from .._helm.client import HelmFailure
from .._helm.manifest import Document, Object, Ref, name_of, objects_of
from .._legacy.convert import is_removed
from .._records.record import History, Record
from .._values.merge import digest
from .._values.secrecy import Redactor, secrets_in
from .context import Context
from .decide import COMPARE, INSTALL, NONE, REPAIR, UNINSTALL, UPGRADE, Decision, State, decide
from .definitions import Change, write_definitions
from .release import Content, Release
from .rendition import Rendition, make_rendition, without_tests


@dataclass(eq=False)
class Plan:
    release: Release
    history: History
    action: str
    reasons: tuple[str, ...]
    rendition: Rendition | None = None  # of an install or upgrade, unless it must wait for earlier releases
    crd_changes: list[Change] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)

    @property
    def deploys(self) -> bool:
        return self.action in (INSTALL, UPGRADE)

    @property
    def objects(self) -> list[Object]:
        """Those that the release will hold, hooks aside."""
        if self.action in (NONE, REPAIR) and self.history.current:
            return objects_of(self.history.current.manifest)
        return self.rendition.objects if self.rendition else []

    def identified(self, objects: Sequence[Object], context: Context) -> list[tuple[Ref, Object]]:
        return [(context.cluster.ref(item, self.release.key.namespace), item) for item in objects]

    def redactor(self, with_data: bool = True) -> Redactor:
        """Knows the secrets of the new and the stored values and, `with_data`, those in the objects."""
        standing, content = self.history.standing, self.release.content
        stored = [each for record in standing for each in (*record.manifest, *record.hooks)]
        objects = objects_of([*stored, *(self.rendition.documents if self.rendition else ())])
        found = {*secrets_in([record.payload.get("config") for record in standing])}
        found.update(content.values.redactor.secrets if content else ())
        if with_data:
            data = [item.get(key) for item in objects if item.get("kind") == "Secret" for key in ("data", "stringData")]
            found.update(secrets_in(data, secret=True), secrets_in(objects))
        # A Secret often holds a name, such as "postgres". Masking that would hide which object is meant.
        names = " ".join([*self.release.key, *map(name_of, objects)])
        return Redactor(secret for secret in found if secret not in names)


def observe(release: Release, history: History, context: Context) -> Plan:
    """Starts no process."""
    latest = history.latest
    state = State(latest.status, latest.revision, latest.stamp, history.needs_install) if latest else State()
    decision = decide(release.fingerprint, state)
    if decision.action in (NONE, COMPARE) and history.current:
        reasons = _outdated(release, history.current, context)
        decision = Decision(UPGRADE, reasons) if reasons else decision
    return Plan(release, history, *decision)


def _outdated(release: Release, record: Record, context: Context) -> tuple[str, ...]:
    """What in the cluster calls for a new revision although the inputs are the same."""
    if release.policy.convert_legacy and _removed(record, context):
        return ("the stored manifest holds an API that the cluster no longer serves",)
    missing = _missing_crds(release, record, context) if release.policy.drift == "repair" else []
    return tuple(f"{drift}, and only the chart holds it" for drift in missing)


def _removed(record: Record, context: Context) -> list[str]:
    old = (item for item in objects_of(record.manifest) if is_removed(item, context.cluster))
    return [f"{item['kind']} {name_of(item)} ({item['apiVersion']})" for item in old]


def _missing_crds(release: Release, record: Record, context: Context) -> list[Drift]:
    def names() -> set[str] | None:
        with unless_forbidden():
            return {name_of(item) for item in context.cluster.select(CRD, metadata_only=True)}
        return None

    present = context.bench.once("crds", names) if record.applied_crds and release.policy.crds != "skip" else None
    missing = [] if present is None else [name for name in record.applied_crds if name not in present]
    refs = (Ref("apiextensions.k8s.io", CRD.name, "", name) for name in missing)
    return [Drift(ref, {}) for ref in refs if not any(waiver.covers(ref) for waiver in release.policy.waivers)]


def work_out(plan: Plan, context: Context, after_changes: bool = False) -> None:
    """The costly part, for a release that may change. `after_changes`: releases that it needs have yet to change."""
    content, release = plan.release.content, plan.release
    if plan.action == COMPARE and content:
        plan.action, plan.reasons = _compare(plan, content, context)
    if plan.action in (UPGRADE, UNINSTALL) and not release.policy.convert_legacy:
        removed = [name for record in plan.history.standing[:1] for name in _removed(record, context)]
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


def find_drift(plans: Sequence[Plan], context: Context) -> None:
    """For all releases at once, so that each kind is listed once for a namespace."""
    watched = {
        plan: plan.identified(objects_of(plan.history.deployed.manifest), context)
        for plan in plans
        if plan.history.deployed
        and plan.release.policy.drift != "ignore"
        and (plan.action == NONE or (plan.action == UPGRADE and context.bench.diff))
    }
    live = context.cluster.live(pair for pairs in watched.values() for pair in pairs)
    scanner = Scanner(context.cluster, live)
    for plan, pairs in watched.items():
        release = plan.release
        plan.drift = list(filter(None, (scanner.examine(*pair, release.policy.waivers) for pair in pairs)))
        if plan.action != NONE:
            continue
        if plan.drift and release.policy.drift == "repair":
            plan.action, plan.reasons = REPAIR, tuple(map(str, plan.drift))
            continue
        plan.drift += _missing_crds(release, plan.history.records[-1], context)
        for drift in plan.drift:
            context.bench.warn(f"Release {release.key} has drifted: {drift}. drift: repair would restore it.")
        unseen = {ref.kind for ref, _ in pairs if ref.name and ref not in live}
        if unseen:
            context.bench.warn(
                f"Release {release.key}: drift is not checked for {', '.join(sorted(unseen))}: you may not read them, "
                "or the cluster does not serve their API."
            )
