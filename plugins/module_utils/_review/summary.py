"""Writes what comes first in a plan: the cluster, the table of releases, then all that a reviewer must not miss."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._base.text import one_line, table
from .._change.changes import Deferred
from .._change.decide import LABEL, NONE, TEST
from .._deletion.guard import Fate
from .._deletion.protection import loss
from .._kube.kubeconfig import Destination
from .._model.manifest import hook_name, objects_of
from .review import Review

_MOST_VALUES, _MOST_NAMED = 100, 3


def summary(reviews: Sequence[Review], full: bool, destination: Destination, left_behind: Sequence[str]) -> list[str]:
    changing = [each for each in reviews if each.plan.action != NONE]
    rows = [("RELEASE", "ACTION", "CHART", "ADD", "CHANGE", "DELETE", "REASON"), *map(_row, changing)]
    lines = [f"Cluster: {destination}", "", *(table(rows) if changing else ["No release changes."])]
    sections = {
        "Deletes": [f"{x.plan.key}: {each.ref}" for x in reviews for each in x.plan.deletes],
        "Loses data": [f"{x.plan.key}: {loss(each)}" for x in reviews for each in x.plan.verdicts if each.protected],
        "Keeps": [line for each in reviews for line in _kept(each)],
        "Left behind": left_behind,
        "Takes over": [f"{x.plan.key}: {ref}" for x in reviews for ref in x.takes_over],
        "Findings": list(dict.fromkeys(str(each) for x in reviews for each in x.plan.change.findings)),
        "Drift": [line for each in reviews for line in _drift(each)],
        "Labels namespaces": [line for each in reviews for line in _labels(each)],
        "Resizes volumes": [line for each in reviews for line in _resizes(each)],
        "Restarts pods": [f"{x.plan.key}: {ref}" for x in reviews for ref in x.restarts],
        "Runs hooks": [line for each in reviews for line in _hooks(each)],
        "Not validated": [line for each in reviews for line in _not_validated(each, full)],
        "Server warnings": [f"{x.plan.key}: {each}" for x in reviews for each in x.plan.validation.warnings],
        "Changed values": [line for each in reviews for line in _values(each, full)],
    }
    for title, items in sections.items():
        lines += ["", f"{title}:", *(f"  {item}" for item in items)] if items else []
    return list(map(one_line, lines))


def _row(review: Review) -> tuple[str, ...]:
    plan = review.plan
    versions = " -> ".join(dict.fromkeys(filter(None, review.versions)))
    counts = (
        ("?",) * 3 if isinstance(plan.change, Deferred) else map(str, (review.added, review.changed, len(plan.deletes)))
    )
    reasons = (
        "; ".join(plan.change.decision.reasons)
        if plan.change.deploys or plan.action in (TEST, LABEL) or not plan.change.drift
        else "it has drifted"
    )
    return (str(plan.key), plan.action, versions, *counts, reasons)


def _drift(review: Review) -> Iterator[str]:
    plan = review.plan
    for each in plan.change.drift:
        stays = plan.action in (NONE, TEST, LABEL) or (each.obstacle and not plan.change.deploys)
        yield f"{plan.key}: {each} ({'left as it is' if stays else f'the {plan.action} overwrites that'})"
    if drift := plan.change.labelling.drift:
        fate = f"the {plan.action} overwrites that" if plan.change.labelling.is_wanted else "left as it is"
        yield f"{plan.key}: {drift} ({fate})"


def _labels(review: Review) -> Iterator[str]:
    labelling = review.plan.change.labelling
    for each in labelling.to_set:
        before = "" if each.before is None else f' (was "{each.before}")'
        yield f"{labelling.namespace}: {each.name}={each.after}{before}"


def _kept(review: Review) -> Iterator[str]:
    for each in review.plan.verdicts:
        if each.fate == Fate.STAYS and each.why:
            yield f"{review.plan.key}: {each.ref}, since {each.why}"


def _resizes(review: Review) -> Iterator[str]:
    for each in review.resizes:
        yield (
            f"{review.plan.key}: {each.stateful_set} is replaced, and its pods keep running: "
            f'template "{each.name}" {each.before} -> {each.after}; '
            f"growing claims: {', '.join(each.growing_claims) or 'none'}"
        )


def _hooks(review: Review) -> Iterator[str]:
    if hooks := objects_of(review.plan.change.hooks):
        yield f"{review.plan.key}: " + ", ".join(f"{each.get('kind')} {hook_name(each)}" for each in hooks)


def _not_validated(review: Review, full: bool) -> Iterator[str]:
    plan, groups = review.plan, defaultdict(list)
    if isinstance(plan.change, Deferred):
        yield f"{plan.key}: all of it, since it can be rendered only after the releases that it needs"
    for each in plan.validation.not_validated:
        groups[each.reason].append(str(each.ref))
    for reason, refs in groups.items():
        yield f"{plan.key}: {', '.join(refs) if full or not refs[_MOST_NAMED:] else f'{len(refs)} objects'}: {reason}"


def _values(review: Review, full: bool) -> Iterator[str]:
    shown = review.values if full else review.values[:_MOST_VALUES]
    yield from (f"{review.plan.key}: {each.key} ({each.origin()})" for each in shown)
    if len(shown) < len(review.values):
        yield f"{review.plan.key}: {len(review.values) - len(shown)} more, which diff_detail: full shows"
