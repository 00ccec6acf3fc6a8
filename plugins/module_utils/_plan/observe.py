"""Compares a release with its record and its live objects. It starts Helm only for a release that has drifted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from .._base.errors import Failure, Warn
from .._change.changes import Rendering
from .._change.decide import COMPARE, NONE, Observed
from .._change.facts import Facts
from .._health.mirror import Mirror
from .._health.rollout import unhealthy_objects
from .._helm.client import Helm
from .._images.mentions import at_site
from .._kube.cluster import CRD, Cluster, unless_forbidden
from .._kube.drift import Drift, Scanner
from .._legacy.stored import removed_apis
from .._model.claim_templates import unfinished_replacement
from .._model.manifest import Object, Ref, is_terminating, name_of, objects_of, owner_of
from .._model.policy import Reuse
from .._model.record import History, Key, Record
from .._model.release import ReleaseSpec
from .._model.run_note import UNDO, maker_of
from .._render.capabilities import capabilities_digest
from .._render.looked_up import with_kept_edits
from .._sources.bundled import bundled_images
from .._sources.reuse import with_reused_values


class Observer:
    def __init__(self, cluster: Cluster, helm: Helm, warn: Warn) -> None:
        self._cluster, self._helm, self._warn = cluster, helm, warn

    def observe(self, release: ReleaseSpec, history: History) -> Facts:
        latest, given = history.latest, release.own_inputs or release.inputs
        if given and release.policy.reuse != Reuse.NOTHING:
            inputs = with_reused_values(given, release.policy.reuse, history, self._helm)
            release = replace(release, inputs=inputs, own_inputs=given)
        if release.revision is not None:
            return Facts(release, history, _before_rollback(release, release.revision, history))
        if latest is None:
            return Facts(release, history, Observed())
        has_new_owner = release.pruned and not release.marks.items() <= history.marks.items()
        observed = Observed(
            latest.status,
            latest.revision,
            latest.stamp,
            history.needs_install,
            has_new_owner,
            rolled_back_by=_rolled_back_by(latest),
        )
        facts = Facts(release, history, observed)
        if facts.action not in (NONE, COMPARE) or not release.inputs:
            return facts
        capabilities = capabilities_digest(release.inputs, self._cluster)
        outdated = self._outdated(release, latest)
        if replacement := unfinished_replacement(history):
            outdated += (f"an earlier run did not finish replacing {replacement.ref}",)
        post_rendered = bool(release.policy.helm.post_renderer)
        observed = observed._replace(capabilities=capabilities, outdated=outdated, post_rendered=post_rendered)
        return facts._replace(observed=observed)

    def with_drift(self, releases: Sequence[Facts], renderings: Mapping[Key, Rendering]) -> Iterator[Facts]:
        """Looks at all releases at once, so that each kind is listed once for a namespace."""
        watched = [
            (each, self._cluster.identify(objects_of(each.history.deployed.manifest), each.key.namespace))
            for each in releases
            if each.history.deployed and each.release.stays and each.release.policy.drift != "ignore"
        ]
        live = self._cluster.live(pair for _, pairs in watched for pair in pairs)
        scanner = Scanner(self._cluster, live)
        mirror = Mirror(self._cluster, follow=False)
        for facts, pairs in watched:
            scanner.unsure = []
            manifest = renderings[facts.key].rendered.manifest if facts.key in renderings else []
            coming = self._cluster.by_ref((each for each in manifest if not each.hooks), facts.key.namespace)
            rules = facts.release.policy.drift_ignore
            replacement = unfinished_replacement(facts.history)  # what a run of ours left half done is no drift
            settled = (pair for pair in pairs if not (replacement and pair[0] == replacement.ref))
            examined = (scanner.examine(ref, item, rules, coming.get(ref)) for ref, item in settled)
            drift = self._with_obstacles([each for each in examined if each], facts)
            repairable = tuple(str(each) for each in drift if not each.obstacle)
            health = unhealthy_objects(dict(pairs), live, rules, mirror) if facts.action == NONE else None
            found = facts._replace(drift=drift, unhealthy=health, observed=facts.observed._replace(drift=repairable))
            if facts.action == NONE:
                self._warn_of_what_stays(facts.key, drift, scanner.unsure)
            yield self._reported(found, pairs, live) if found.action == NONE else found

    def _warn_of_what_stays(self, key: Key, drift: Sequence[Drift], unsure: Sequence[str]) -> None:
        for each in drift:
            if each.obstacle:
                self._warn(f"Release {key} has drifted: {each}. It is never repaired, since {each.obstacle}.")
        for place in unsure:
            self._warn(f"Release {key}: the server failed to tell whether there is drift in {place}.")

    def _with_obstacles(self, found: list[Drift], facts: Facts) -> tuple[Drift, ...]:
        drift = [replace(each, obstacle=_other_owner(each, facts.key)) for each in found]
        ours, inputs, record = (
            [each for each in drift if not each.obstacle],
            facts.release.inputs,
            facts.history.deployed,
        )
        if not (facts.action == NONE and inputs and record and any(each.overwritten for each in ours)):
            return tuple(drift)
        judged = with_kept_edits(ours, facts.release, inputs, record, self._cluster, self._helm)
        return (*(each for each in drift if each.obstacle), *judged)

    def _reported(self, facts: Facts, pairs: list[tuple[Ref, Object]], live: Mapping[Ref, Object | None]) -> Facts:
        crds = (each for each in self._missing_crds(facts.release, facts.history.records[-1]) if each.ref not in live)
        facts = facts._replace(drift=(*facts.drift, *crds))
        for drift in (each for each in facts.drift if not each.obstacle):
            advice = "Save what it holds" if drift.terminating else "drift: repair would restore it"
            self._warn(f"Release {facts.key} has drifted: {drift}. {advice}.")
        if unseen := {ref.kind for ref, _ in pairs if ref.name and ref not in live}:
            self._warn(
                f"Release {facts.key}: drift is not checked for {', '.join(sorted(unseen))}: you may not read them, "
                "or the cluster does not serve their API."
            )
        return facts

    def _outdated(self, release: ReleaseSpec, record: Record) -> tuple[str, ...]:
        if release.policy.convert_legacy and removed_apis(record, self._cluster):
            return ("the stored manifest holds an API that the cluster no longer serves",)
        # No fingerprint covers the bundle's images, or each new bundle would upgrade every release.
        if bundled := bundled_images(release.policy.images, self._helm):
            stored = objects_of([*record.manifest, *record.hooks])
            if any(at_site(item, release.policy.images, bundled) != item for item in stored):
                return ("the bundle has an image that the release still names at its source",)
        missing = self._missing_crds(release, record) if release.policy.drift == "repair" else []
        return tuple(f"{drift}, and only the chart holds it" for drift in missing)

    def _missing_crds(self, release: ReleaseSpec, record: Record) -> list[Drift]:
        present = self._crds if record.applied_crds and release.policy.crds != "skip" else None
        missing = [] if present is None else [name for name in record.applied_crds if name not in present]
        refs = (Ref("apiextensions.k8s.io", CRD.name, "", name) for name in missing)
        return [Drift(ref, {}) for ref in refs if not any(rule.covers(ref) for rule in release.policy.drift_ignore)]

    @cached_property
    def _crds(self) -> set[str] | None:
        with unless_forbidden():
            return {name_of(x) for x in self._cluster.select(CRD, metadata_only=True) if not is_terminating(x)}
        return None


def _rolled_back_by(record: Record) -> str | None:
    maker = maker_of(record) if record.rolled_back_by else None
    if maker and maker.run.author.kind == UNDO:
        return "stack_rollback"
    return "rollback_all_on_failure" if maker and maker.run.author.rolls_back_all else record.rolled_back_by


def _before_rollback(release: ReleaseSpec, revision: int, history: History) -> Observed:
    key, latest, target = release.key, history.current, history.find(revision)
    if latest is None:
        raise Failure(f"Release {key} is not installed. Deploy it, or check name, namespace and context.")
    # The rollback itself may have pushed its target out of the history.
    is_target = latest.repeats(target) if target else latest.rolled_back_to == revision and latest.status == "deployed"
    if release.undoing and latest.revision != release.undoing.standing and not is_target:
        raise Failure(f"Someone made revision {latest.revision} of {key} while this run waited, so it stays as it is.")
    if unfinished_replacement(history):  # the revision may lack its StatefulSet
        is_target = False
    if not (target or is_target):
        stored = ", ".join(str(each.revision) for each in history.records)
        raise Failure(f"Release {key} has no revision {revision}. Choose from: {stored}.")
    return Observed(latest.status, latest.revision, needs_install=False, is_target=is_target)


def with_tests(facts: Facts) -> Facts:
    """Tests are considered last, so that a release which only lacks them is still checked for drift."""
    record = (
        facts.history.current if facts.action == NONE and facts.release.policy.test and facts.release.inputs else None
    )
    return (
        facts._replace(observed=facts.observed._replace(untested=True)) if record and not record.passed_tests else facts
    )


def _other_owner(drift: Drift, key: Key) -> str:
    owner = Key(*owner_of(drift.live or {}))
    return f"it now belongs to release {owner}" if owner.name and owner != key else ""
