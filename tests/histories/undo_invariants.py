"""What must hold of an undo, whether a step asked for it or a failure caused it, and of the record of runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .charts import STUCK, schema_fields
from .evidence import ADVICE, Evidence, PastRun, Standing
from .history import CONFIG, CRD, DATABASE, NAMESPACE, RESOURCE, SECRET, SERVICE, UNDO, VOLUME, WORKLOAD, Ref, whole
from .state import Revision, State, content, stored_objects

_WITHOUT_DATA = (CONFIG, SERVICE, WORKLOAD, DATABASE)


def an_undo_restores_values_and_objects(seen: Evidence) -> Iterator[str]:
    """Where a kill or an obstacle stops the undo, this holds of the releases that did go back.

    A kill may come before the collection has mended what Helm got wrong, so only the next undo answers for the objects.
    """
    run = seen.undone
    if not run or seen.step.has("check"):
        return
    must_finish = seen.succeeded or not (seen.act.killed or _has_an_obstacle(run, seen))
    for key in sorted(key for key in seen.after.releases if whole(key) in seen.step.keys):
        added = seen.after.added_since(seen.before, key)
        went_back = bool(added) and added[-1].is_rollback and added[-1].status == "deployed"
        if went_back or (must_finish and key in run.made):
            faults = [list(_differences(key, each, run, seen)) for each in run.targets.get(key, [None])]
            yield from min(faults, key=len)
    if must_finish and run.is_undisturbed and not seen.act.killed:
        yield from _objects_not_given_back(run, seen)


def an_undo_keeps_data(seen: Evidence) -> Iterator[str]:
    if seen.step.action == UNDO and not seen.step.has("unprotected", "allow_deletes") and not seen.act.named:
        for ref in seen.deleted:
            if ref.kind in (VOLUME, NAMESPACE, SECRET, RESOURCE) or seen.before.objects[ref].edited:
                yield f"{ref} was deleted"


def an_undo_touches_only_what_the_run_changed(seen: Evidence) -> Iterator[str]:
    if seen.step.action == UNDO and seen.undone:
        for key in sorted(seen.before.releases.keys() | seen.after.releases.keys()):
            if key not in seen.after.releases:
                yield f"release {key} is gone"
            elif key not in seen.undone.made and seen.after.added_since(seen.before, key):
                yield f"release {key} got a revision"


def an_undo_refuses_with_cause_and_writes_nothing(seen: Evidence) -> Iterator[str]:
    run = seen.undone
    if seen.step.action != UNDO or not run:
        return
    written = seen.after.written_since(seen.before)
    changed = [key for key in _going(run, seen) if _has_changed_since(key, run, seen.before)]
    if changed and (seen.succeeded or written):
        yield f"{changed[0]} had changed since the run, and the undo went ahead"
    if seen.succeeded or seen.act.killed:
        return
    if not _has_an_obstacle(run, seen):
        yield f"it failed for no cause that the tester knows: {seen.result.get('msg')}"
    if not seen.after.revised_since(seen.before):
        yield from (f"the refusal wrote {ref}" for ref in written)


def a_failed_all_or_none_run_prunes_nothing(seen: Evidence) -> Iterator[str]:
    """A run that was killed with no failure ahead may have got as far as pruning."""
    step = seen.step
    if not step.has("rollback_all") or seen.succeeded or (seen.act.killed and not any(map(step.failure, step.active))):
        return
    for key in sorted(key for key, each in seen.before.releases.items() if each[-1].status != "uninstalling"):
        if key not in seen.after.releases or seen.after.releases[key][-1].status == "uninstalling":
            yield f"release {key} was removed"


def each_revision_is_credited_to_its_maker(seen: Evidence) -> Iterator[str]:
    """A killed run gives no id, so its revisions need only have one."""
    if seen.credits is None:
        return
    for key, revisions in sorted(seen.after.releases.items()):
        for revision in revisions:
            maker, found = seen.makers.get(revision.uid), seen.credits.get((key, revision.number), [])
            if maker and maker.killed and len(found) == 1 and found[0].id:
                maker = maker._replace(id=found[0].id, killed=False)
            if maker and found != [maker]:
                yield f"revision {revision.number} of {key} is credited to {found}, but was made by {maker}"


def _going(run: PastRun, seen: Evidence) -> list[str]:
    """Returns the releases that certainly have a revision to return to."""
    return [key for key in sorted(run.made) if whole(key) in seen.step.keys and all(run.targets.get(key, [None]))]


def _standings(key: str, run: PastRun) -> list[Standing]:
    return [each for each in run.targets.get(key, ()) if each]


def _differences(key: str, target: Standing | None, run: PastRun, seen: Evidence) -> Iterator[str]:
    head, added = seen.after.releases[key][-1], seen.after.added_since(seen.before, key)
    if target is None:
        if any(each.is_rollback for each in added):
            yield f"{key} went back, although it had no good revision"
        return
    old = target.revision
    if head.status != "deployed" or head.chart_version != old.chart_version:
        yield f"{key} is {head.status} with chart {head.chart_version}, and not back at revision {old.number}"
    elif head.config != old.config:
        yield f"{key} has other values than revision {old.number}"
    elif not seen.act.killed and (added or run.is_undisturbed):
        yield from _objects_not_back(key, target, seen)
        yield from _objects_left_over(key, old, run, seen)


def _objects_not_back(key: str, target: Standing, seen: Evidence) -> Iterator[str]:
    """CRDs and Namespaces stay as the run left them. So does a StatefulSet whose claims have grown."""
    then, now, stored = target.state or State(), seen.after, stored_objects(key, target.revision)
    for ref in sorted(ref for ref in stored if ref.kind not in (CRD, NAMESPACE)):
        if ref not in then.looks or (ref in then.objects and then.objects[ref].owner != key):
            continue
        if ref not in now.looks:
            yield f"{ref} is missing"
        elif ref in now.objects and now.objects[ref].owner != key:
            yield f"{ref} belongs to {now.objects[ref].owner or 'no release'}"
        elif then.sizes.get(ref) == now.sizes.get(ref) and (wrong := _wrong_fields(ref, stored[ref], then, now)):
            yield f"{ref} differs in {', '.join(wrong)}"


def _wrong_fields(ref: Ref, stored: Any, then: State, now: State) -> list[str]:
    wrong = {each.partition("=")[0] for each in then.looks[ref] ^ now.looks[ref]}
    if ref.kind == SECRET:  # It may keep a key that the run added, since a volume that stays may need it.
        wrong -= now.contents[ref] - then.contents[ref]
    if ref.kind == SERVICE and now.contents[ref] == content(stored):  # Plain Helm may have patched its ports wrongly.
        wrong -= now.contents[ref] ^ then.contents[ref]
    return sorted(wrong)


def _objects_not_given_back(run: PastRun, seen: Evidence) -> Iterator[str]:
    """The run may have taken an object from a release to which it gave no revision."""
    before, after = run.before, seen.after
    for ref in sorted(ref for ref in before.objects.keys() & after.objects.keys() if ref.kind != CRD):
        giver, taker = before.objects[ref].owner, after.objects[ref].owner
        was_taken = taker in run.made and giver not in run.made and whole(taker) in seen.step.keys
        is_wanted = any(
            x.status == "deployed" and ref in stored_objects(giver, x) for x in after.releases.get(giver, ())
        )
        was_shared = any(ref in stored_objects(taker, x) for x in before.releases.get(taker, ()))
        if was_taken and is_wanted and not was_shared:
            yield f"{ref} did not return from {taker} to {giver}"


def _objects_left_over(key: str, old: Revision, run: PastRun, seen: Evidence) -> Iterator[str]:
    """What the run added goes, unless it may hold data, is marked to be kept, or is now another release's."""
    added = {ref for each in run.made.get(key, ()) for ref in stored_objects(key, each)} - run.before.looks.keys()
    for ref in sorted(added & seen.after.looks.keys() - stored_objects(key, old).keys()):
        live = seen.after.objects.get(ref)
        if ref.kind in _WITHOUT_DATA and not (live and (live.keep or live.edited or live.owner != key)):
            yield f"{ref} is still there"


def _is_alike(one: Revision, other: Revision) -> bool:
    """A run that is killed while it lends objects to a revision leaves that revision with another manifest."""
    same_inputs = (one.chart_version, one.config) == (other.chart_version, other.config)
    return one.uid == other.uid or (same_inputs and one.manifest == other.manifest)


def _began_as_a_rollback(revision: Revision) -> bool:
    return revision.is_rollback or "pending-rollback" in f"{revision.status} {revision.description}"


def _has_changed_since(key: str, run: PastRun, state: State) -> bool:
    """A rollback may well be on its way to the right revision, so only an upgrade is a certain change."""
    known = [*run.made[key], *(each.revision for each in _standings(key, run))]
    return any(
        not (_began_as_a_rollback(head) or head.uid in run.returns or any(_is_alike(head, each) for each in known))
        for head in state.releases.get(key, ())[-1:]
    )


def _is_still_undoable(key: str, run: PastRun, state: State) -> bool:
    revisions = state.releases.get(key, ())
    targets = [each.revision for each in _standings(key, run)]
    if not {each.uid for each in (*run.made[key], *targets)} <= {each.uid for each in revisions}:
        return False
    head = revisions[-1]
    if head.uid in (run.made[key][-1].uid, *run.returns):
        return head.status != "uninstalling"
    is_back = bool(targets) and all(_is_alike(head, each) for each in targets)
    left = run.made[key][-1]
    may_have_been_undone = any(each.is_rollback and each.number > left.number for each in revisions[:-1])
    return head.status == "deployed" and (is_back or (_is_alike(head, left) and not may_have_been_undone))


def _has_an_obstacle(run: PastRun, seen: Evidence) -> bool:
    """Tells whether the tester knows a reason why some release may not get back."""
    step = seen.step
    if step.action == UNDO:
        if run.is_regrouped or not all(_is_still_undoable(key, run, seen.before) for key in run.made):
            return True
        if seen.act.by_name and seen.act.dropped and "Several environments" in str(seen.result.get("msg")):
            return True  # Nothing proves that a release which the stack has dropped was of the same environment.
    elif ADVICE.search(str(seen.result.get("msg"))):
        return True  # The way back would delete protected data.
    for key in (key for key in run.made if whole(key) in step.keys):
        hurried = any(each.key == whole(key) and each.fails in ("wait", "wait_for") for each in step.active)
        if hurried and seen.after.releases[key][-1].is_rollback and seen.after.releases[key][-1].status == "failed":
            return True  # Its timeout is so short that a busy machine may miss it.
        if any(_cannot_return(key, each.revision, run, seen) for each in _standings(key, run)):
            return True
    return False


def _cannot_return(key: str, target: Revision, run: PastRun, seen: Evidence) -> bool:
    if (target.one_way and not seen.step.has("disable_hooks")) or STUCK in target.manifest:
        return True
    givers = {each for each in run.made if whole(each) in seen.step.keys}
    return any(_is_in_the_way(ref, body, givers, seen.after) for ref, body in stored_objects(key, target).items())


def _is_in_the_way(ref: Ref, body: dict[str, Any], givers: set[str], now: State) -> bool:
    if ref.kind == CRD:
        return schema_fields(body["spec"]) != now.schema
    if ref.kind == RESOURCE and ("v1.spec.backup.schedule" if "backup" in body["spec"] else "v1") not in now.schema:
        return True
    return ref in now.objects and now.objects[ref].owner not in givers
