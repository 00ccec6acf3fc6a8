"""Turns outcomes into what a task returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from .._apply.outcome import Outcome
from .._base.errors import Failure
from .._change.changes import Change, Deploy
from .._change.decide import LABEL, NONE, REPAIR, TEST, UPGRADE
from .._health.conditions import FAILED, PROGRESSING, READY
from .._model.layers import Values
from .._model.record import Key
from .._model.urls import shown_url
from .._plan.resolve import Stack, StackEntry
from .._secrets.given import given_secrets
from .._secrets.notes import masked_notes, notes_of
from .._secrets.stored import stored_secrets
from .description import chart_of, health_report

Result = dict[str, Any]
Outcomes = Mapping[Key, Outcome]
SKIPPED = "skipped"
_LISTS = ("drift", "conversions", "kept_crds", "held_crds", "deletes", "not_validated", "findings", "unhealthy")


def stack_result(stack: Stack, outcomes: Outcomes) -> Result:
    pruned = [_release_result(outcomes[key]) for key in stack.unlisted if key in outcomes]
    return {
        "changed": any(outcome.changed for outcome in outcomes.values()),
        "releases": [*(_entry_result(entry, outcomes) for entry in stack.entries), *pruned],
        "orphans": [{"name": key.name, "namespace": key.namespace} for key in stack.orphans],
        "unproved": [{"name": key.name, "namespace": key.namespace} for key in stack.unproved],
    }


def unless_failed(result: Result, outcomes: Outcomes, other_errors: Iterable[str] = ()) -> Result:
    errors = [*(f"Release {key} failed: {each.error}" for key, each in outcomes.items() if each.error), *other_errors]
    cause = "\n".join(errors)
    for blocker in dict.fromkeys(each.blocker for each in outcomes.values() if each.blocker):
        skipped = [str(key) for key, each in outcomes.items() if each.blocker == blocker]
        subject = f"Release {skipped[0]} was" if len(skipped) == 1 else f"Releases {', '.join(skipped)} were"
        errors.append(f"{subject} skipped, because {blocker} failed.")
    if returned := [str(key) for key, each in outcomes.items() if each.rolled_back_to]:
        errors.append(f"rollback_all_on_failure rolled back {', '.join(returned)}.")
    staying = (each for each in outcomes.values() if each.standing and each.changed and not each.rolled_back_to)
    errors += [f"Release {each.plan.key}: {each.standing}." for each in staying]
    if errors:
        # Ansible prints a result with its keys in order, so stderr repeats the cause after the long list of releases.
        raise Failure("\n".join(errors), **result, stderr=cause)
    return result


def _release_result(outcome: Outcome) -> Result:
    change, latest, blocker = outcome.plan.change, outcome.history.latest, outcome.blocker
    return {
        **_blank(change.key),
        **_stored(outcome),
        **health_report(outcome.unhealthy),
        "changed": outcome.changed,
        "failed": bool(outcome.error),
        "action": SKIPPED if blocker else change.action,
        "reasons": [str(outcome)] if blocker else list(change.decision.reasons),
        "revision": latest.revision if latest else 0,
        "status": latest.status if latest else "absent",
        "drift": [] if change.deploys else [drift.report() for drift in change.all_drift],
        "conversions": change.rendered.conversions if isinstance(change, Deploy) else [],
        "kept_crds": [] if blocker else _kept_crds(change),
        "held_crds": [each._asdict() for each in outcome.held_crds],
        "deletes": [each.ref.address for each in outcome.deleted],
        "not_validated": [{**each.ref.address, "reason": each.reason} for each in outcome.not_validated],
        "findings": [each._asdict() for each in change.findings],
        **({"msg": outcome.error} if outcome.error else {}),
        **({"blocked_by": blocker.name} if blocker else {}),
        **({"rolled_back_to": outcome.rolled_back_to} if outcome.rolled_back_to else {}),
    }


def _kept_crds(change: Change) -> list[str]:
    with suppress(Failure):  # plain Helm may have stored a file of crds/ that is no YAML
        return change.kept_crds
    return []


def _stored(outcome: Outcome) -> Result:
    record, inputs = outcome.history.current, outcome.plan.release.inputs
    with suppress(Failure):  # the record that cannot be read may be the very error
        notes = notes_of(record)
        if record and notes:
            given = inputs.values if inputs else Values()
            notes = masked_notes(record, stored_secrets(record, given.secret_keys, given_secrets(given).texts))
        return {**chart_of(record), "notes": notes}
    return {}


def _blank(key: Key) -> Result:
    lists: Result = {name: [] for name in ("reasons", "override_files", *_LISTS)}
    state = {"changed": False, "failed": False, "action": SKIPPED, "revision": None, "status": None}
    return {
        "name": key.name,
        "namespace": key.namespace,
        **state,
        **chart_of(None),
        "notes": "",
        "health": None,
        **lists,
    }


def _entry_result(entry: StackEntry, outcomes: Outcomes) -> Result:
    request = entry.request
    results = [_release_result(outcomes[x.key]) for x in (*entry.releases, *entry.orphans) if x.key in outcomes]
    files = {"override_files": list(map(shown_url, request.sources.override_files)) if request.present else []}
    if not results:
        return {
            **_blank(request.key),
            **files,
            "reasons": ["not selected by only" if request.enabled else "not enabled"],
        }
    if not entry.split:
        return {**results[0], **files}
    parent = next((each for each in results if each["name"] == request.key.name), _blank(request.key))
    actions = {each["action"] for each in results}
    return {
        **parent,
        **files,
        **{name: [item for each in results for item in each[name]] for name in _LISTS},
        "changed": any(each["changed"] for each in results),
        "failed": any(each["failed"] for each in results),
        "health": next((x for x in (FAILED, PROGRESSING, READY) if any(each["health"] == x for each in results)), None),
        "action": actions.pop() if len(actions) == 1 else _overall(actions, request.present),
        "reasons": [f"{each['name']}: {reason}" for each in results for reason in each["reasons"]],
        "releases": [{**each, **files} for each in results],
    }


def _overall(actions: set[str], present: bool) -> str:
    done = actions - {NONE, SKIPPED}
    if len(done) > 1:
        done.discard(LABEL)  # every other action sets the labels too
    if not present or (len(done) == 1 and (NONE not in actions or done <= {REPAIR, TEST, LABEL})):
        return done.pop() if done else NONE
    return UPGRADE if done else NONE
