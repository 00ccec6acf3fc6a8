"""Works out which objects leave a release and why, and asks the guard about them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from .._base.errors import Warn
from .._change.changes import Change, Changes, Deferred, Repair
from .._change.decide import ROLLBACK, UNINSTALL, UPGRADE
from .._kube.cluster import Cluster
from .._legacy.stored import stored_objects
from .._model.claim_templates import first_created
from .._model.clock import seconds_at
from .._model.drift_rules import REPLICAS
from .._model.manifest import Document, Object, Ref, objects_of, owner_of
from .._model.prediction import Method, predict
from .._model.record import Key, Record
from .._model.release import Undoing
from .claims import claims_lost_by_scaling, is_stateful_set, ordinal_of, stranded_claims
from .examination import examine, examine_hooks
from .guard import Afterwards, Cause, Fate, Leaving, Verdict
from .references import references

_CAUSES = {UPGRADE: Cause.UPGRADE, UNINSTALL: Cause.UNINSTALL, ROLLBACK: Cause.ROLLBACK}


def find_deletions(
    change: Change, changes: Changes, cluster: Cluster, planned: Container[Ref] | None = None
) -> list[Verdict]:
    """Returns the verdicts on all that the change deletes or leaves. With `planned`, nothing else may leave."""
    if isinstance(change, Deferred):
        return []
    verdicts = examine_hooks(objects_of(change.hooks), change.key, cluster)
    if isinstance(change, Repair):
        scaled = (each for each in change.drift if REPLICAS in each.fields and not each.obstacle)
        return [*verdicts, *claims_lost_by_scaling((predict(Method.PATCH, x.ref, x.wanted) for x in scaled), cluster)]
    if not (change.deploys or change.action in _CAUSES):
        return verdicts
    if change.base and (leaving := _leaving(change, change.base, cluster)):
        hooks = [] if change.action == UNINSTALL else change.all_hooks
        after = _afterwards(change, change.objects, hooks, leaving, changes, cluster)
        examined = examine(leaving, change.key, after, cluster, planned)
        stranded = list(stranded_claims(examined, change.key, after, cluster))
        if change.release.returns_unasked:  # the claims stay, and the next attempt finds them again
            stranded = [Verdict(x.ref, None, x.live, Fate.STAYS, "it may hold data") for x in stranded]
        verdicts += [*examined, *stranded]
    return [*verdicts, *lost_by_scaling(change, change.written, change.base, cluster)]


def lost_by_scaling(change: Change, written: list[Document], base: Record | None, cluster: Cluster) -> list[Verdict]:
    """Returns the claims that go when Helm writes these documents over those of `base`."""
    wanted = cluster.by_ref(written, change.key.namespace)
    old = cluster.by_ref(base.applied_manifest, change.key.namespace) if base else {}
    return list(claims_lost_by_scaling((predict(change.method(), *pair, [old]) for pair in wanted.items()), cluster))


def deletions_after_failure(
    change: Change, existing: Mapping[Ref, Object], changes: Changes, failed: Record, target: Record, cluster: Cluster
) -> list[Verdict]:
    """Returns the verdicts on the objects that the release holds after the `failed` upgrade, but `target` lacks."""
    wanted, made = stored_objects(target, cluster), stored_objects(failed, cluster)
    earlier = stored_objects(change.history.last_applied, cluster) if change.history.last_applied else {}

    def cause(ref: Ref) -> Cause:
        if ref not in made:
            return Cause.CLEAN_UP
        if ref in existing and owner_of(existing[ref]) != change.key:
            return Cause.UNDO_ADOPTED
        return Cause.UNDO_EXISTING if ref in existing or ref in earlier else Cause.UNDO

    leaving = [Leaving(ref, item, cause(ref)) for ref, item in {**earlier, **made}.items() if ref not in wanted]
    return examine(leaving, change.key, _afterwards(change, wanted.values(), (), leaving, changes, cluster), cluster)


def warn_of_kept(key: Key, verdicts: Iterable[Verdict], warn: Warn) -> None:
    for each in verdicts:
        if each.fate == Fate.STAYS and each.why:
            warn(f"Release {key}: {each.ref} is not deleted, since {each.why}.")


def _leaving(change: Change, base: Record, cluster: Cluster) -> list[Leaving]:
    """Helm looks at `base` alone, and an install at no earlier revision at all."""
    wanted = dict(cluster.identify(change.objects, change.key.namespace))
    records = [(each, Cause.CLEAN_UP) for each in change.history.possibly_live]
    if change.action in _CAUSES:
        records.append((base, _CAUSES[change.action]))
    found = {ref: Leaving(ref, x, cause) for each, cause in records for ref, x in stored_objects(each, cluster).items()}
    leaving = [each for ref, each in found.items() if ref not in wanted]
    undoing = change.release.undoing
    return _with_adoptions(leaving, change, undoing, cluster) if undoing and leaving else leaving


def _with_adoptions(leaving: list[Leaving], change: Change, undoing: Undoing, cluster: Cluster) -> list[Leaving]:
    """An object that is older than the run, and that the release did not hold then, is one that the run took over."""
    before = (x for x in change.history.records if (change.release.revision or 0) < x.revision < undoing.first)
    held = {ref for record in before for ref in stored_objects(record, cluster)}
    found = cluster.live((each.ref, each.stored) for each in leaving if each.ref not in held)
    created = {ref: seconds_at(first_created(live)) for ref, live in found.items() if live}
    adopted = {ref for ref, time in created.items() if time < undoing.began}
    return [each._replace(cause=Cause.UNDO_ADOPTED) if each.ref in adopted else each for each in leaving]


def _afterwards(
    change: Change,
    objects: Iterable[Object],
    hooks: Iterable[Document],
    leaving: list[Leaving],
    changes: Changes,
    cluster: Cluster,
) -> Afterwards:
    """`objects` and `hooks` are those of the revision that the release goes to."""
    held = {key: cluster.identify(each.objects, key.namespace) for key, each in changes.items()}
    holders = {ref: key for key, pairs in held.items() for ref, _ in pairs}
    own = cluster.identify([*objects, *objects_of(hooks)], change.key.namespace)
    # Whoever writes state: absent asks for the removal, whatever else refers to the release's objects.
    is_asked_for = change.action == UNINSTALL and not change.release.pruned
    using = [] if is_asked_for else [*own, *(pair for key in held if key != change.key for pair in held[key])]
    after_deletions = {f"post-{change.action}"}
    early = (each for each in hooks if each.hooks & {f"pre-{change.action}", *after_deletions} != after_deletions)
    present = (key.namespace for key, each in changes.items() if each.release.inputs)
    return Afterwards(
        holders=holders,
        users=_users(using, leaving),
        hooks=frozenset(cluster.by_ref(early, change.key.namespace)),
        gone_before=frozenset(need for need in change.release.needs if changes[need].action == UNINSTALL),
        namespaces=frozenset({*(ref.namespace for ref in holders), *present}),
        incomplete=change.release.has_unselected_siblings
        or any(isinstance(each, Deferred) for each in changes.values()),
    )


def _users(objects: list[tuple[Ref, Object]], leaving: list[Leaving]) -> Mapping[Ref, Ref]:
    users = {used: ref for ref, item in objects for used in references(item, ref.namespace)}
    for ref, item in objects:
        if is_stateful_set(ref):
            users.update((each.ref, ref) for each in leaving if ordinal_of(each.ref, ref, item) is not None)
    # What stays for that reason needs its own in turn, as a claim needs its volume.
    stored = {each.ref: each.stored for each in leaving}
    while staying := [ref for ref in stored if ref in users]:
        for ref in staying:
            for used in references(stored.pop(ref), ref.namespace):
                users.setdefault(used, ref)
    return users
