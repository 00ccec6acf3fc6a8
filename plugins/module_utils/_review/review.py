"""Prepares one release's plan for a person to read: masked, short, and with the origin of each changed value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .._base.errors import Warn
from .._base.text import one_line
from .._base.yaml.writer import write_document
from .._change.changes import RollBack
from .._change.decide import INSTALL, NONE, UPGRADE
from .._change.labelling import Labelling, namespace_with
from .._crds.summary import summarise_crd
from .._explain.changed_values import ChangedValue, changed_values, with_origins
from .._helm.client import Helm
from .._kube.cluster import Cluster
from .._model.manifest import Ref, dig, is_crd, name_of, owner_of
from .._plan.plan import ReleasePlan
from .._plan.secrets import secrets_of
from .._secrets.masked_pair import masked_pair
from .._secrets.release import ReleaseSecrets
from .diff import ObjectChange, object_changes, with_version_labels


class Diff(NamedTuple):
    title: str
    entry: dict[str, str]  # of Ansible's diff


class ResizedTemplate(NamedTuple):
    stateful_set: Ref
    name: str
    before: str
    after: str
    growing_claims: list[str]


@dataclass(frozen=True)
class Review:
    plan: ReleasePlan
    added: int = 0
    changed: int = 0
    restarts: list[Ref] = field(default_factory=list)
    values: list[ChangedValue] = field(default_factory=list)
    diffs: list[Diff] = field(default_factory=list)
    takes_over: list[Ref] = field(default_factory=list)
    resizes: list[ResizedTemplate] = field(default_factory=list)

    @property
    def versions(self) -> tuple[str | None, str | None]:
        """These are the chart's versions before and after."""
        record, inputs = self.plan.history.base, self.plan.release.inputs
        before = dig(record.payload, "chart", "metadata", "version") if record else None
        if isinstance(self.plan.change, RollBack):
            return before, dig(self.plan.change.target.payload, "chart", "metadata", "version")
        return before, inputs.chart.version if inputs else None


def prepared(title: str, lines: list[str]) -> Diff:
    """Ansible prints `prepared` as it is."""
    return Diff(one_line(title), {"prepared": "".join(f"{one_line(line)}\n" for line in lines)})


def review(plan: ReleasePlan, full: bool, cluster: Cluster, helm: Helm, warn: Warn) -> Review:
    inputs, record = plan.release.inputs, plan.history.deployed
    # Test pods often have random names, so they would fill the plan of every upgrade.
    changes = object_changes(plan, cluster, with_tests=full or plan.change.runs_tests)
    values = []
    if inputs and record and plan.action == UPGRADE:
        values = list(changed_values(inputs, record.payload.get("config") or {}, helm.major))
    secrets = secrets_of(plan.change, cluster, helm)
    writer = _Writer(plan, secrets, values)
    diffs = list(map(writer.whole, changes)) if full else writer.compact(changes)
    if plan.change.labelling.lacking:
        diffs.insert(0, _label_diff(plan.change.labelling, plan.key.name))
    if secrets.untraced:
        warn(f"Release {plan.key} does not render with stand-ins for its secrets, so {secrets.untraced}.")
    made = [each for each in changes if each.new and plan.action != NONE]
    added = sum(not each.old for each in made)
    restarts = [each.ref for each in made if each.restarts_pods]
    foreign = [ref for ref, live in plan.existing.items() if owner_of(live) != plan.key]
    return Review(plan, added, len(made) - added, restarts, values, diffs, foreign, list(_resized(plan, secrets)))


def _label_diff(labelling: Labelling, release: str) -> Diff:
    before = {each.name: each.before for each in labelling.lacking if each.before is not None}
    after = {each.name: each.after for each in labelling.lacking}
    old, new = (write_document(namespace_with(labelling.namespace, labels)) for labels in (before, after))
    title = f"{labelling.ref} (namespace_labels of release {release}{'' if labelling.is_wanted else ', drift'})"
    return _diff(title, old if labelling.live else "", new)


def _resized(plan: ReleasePlan, secrets: ReleaseSecrets) -> Iterator[ResizedTemplate]:
    for resize in plan.resizes:
        for each in resize.templates:
            before, after = (secrets.for_diffs.mask_text(str(size)) for size in (each.before, each.after))
            yield ResizedTemplate(resize.ref, each.name, before, after, list(map(name_of, each.growing_claims)))


class _Writer:
    def __init__(self, plan: ReleasePlan, secrets: ReleaseSecrets, values: list[ChangedValue]) -> None:
        self._plan, self._secrets, self._values = plan, secrets, values
        self._suffix = f"(release {plan.key.name}{', drift' if plan.action == NONE else ''})"

    def whole(self, change: ObjectChange, values: list[ChangedValue] | None = None) -> Diff:
        secrets = self._secrets
        sides = masked_pair(change.old, change.new, secrets.twin(change.rendered), secrets.for_diffs, secrets.hide_all)
        before, after = (write_document(side) if side else "" for side in sides)
        latest, wanted = self._plan.history.latest, self._plan.release.fingerprint
        stamp = latest.stamp if latest else None
        same_chart = bool(before and stamp and wanted and stamp.fingerprint.chart == wanted.chart)
        after = with_origins(after, before, values, same_chart) if values else after
        return _diff(f"{change.ref} {self._suffix}", before, after)

    def compact(self, changes: list[ObjectChange]) -> list[Diff]:
        """What is deleted is left out, since the summary lists it."""
        key, diffs = self._plan.key, []
        listed = [each for each in changes if not each.old and self._plan.action == INSTALL]
        if listed:
            diffs.append(prepared(f"Release {key}", [f"Release {key} is new:", *(f"+ {x.ref}" for x in listed)]))
        labels: set[str] = set()
        relabelled = 0
        for change in (each for each in changes if each.new and (each.old or self._plan.action != INSTALL)):
            moved: set[str] = set()
            old = with_version_labels(change.old, change.new, moved) if self._plan.change.deploys else change.old
            labels, relabelled = labels | moved, relabelled + bool(moved)
            if is_crd(change.new):
                title = f"{change.ref} {self._suffix}"
                diffs.append(prepared(title, [f"{title}:", *summarise_crd(change.old, change.new)]))
            elif old != change.new:
                diffs.append(self.whole(change._replace(old=old), self._values))
        if relabelled:
            line = f"Release {key}: version labels change on {relabelled} objects ({', '.join(sorted(labels))})."
            diffs.append(prepared(f"Release {key}", [line.replace(" 1 objects", " 1 object")]))
        return diffs


def _diff(title: str, before: str, after: str) -> Diff:
    header = one_line(title)
    return Diff(header, {"before_header": header, "after_header": header, "before": before, "after": after})
