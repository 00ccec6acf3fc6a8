"""Reads what the guard must know from the cluster, and follows each deletion to the data that would go with it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from .._kube.cluster import CLAIM, NAMESPACE, Cluster
from .._model.manifest import HOOK, Object, Ref, annotations_of, dig, is_kept, is_terminating, name_of, owner_of
from .._model.record import Key
from .dependants import WITH_DATA, find_dependants
from .guard import (
    DELETE_AFTER,
    Afterwards,
    Cause,
    Fate,
    Leaving,
    Verdict,
    delete_policy,
    is_edited,
    is_volume,
    judge,
    judge_hook,
    may_hold_data,
)


def examine(
    leaving: Iterable[Leaving], key: Key, after: Afterwards, cluster: Cluster, planned: Container[Ref] | None = None
) -> list[Verdict]:
    """Returns a verdict on each object that exists, and on the volume claims that would go with one.

    With `planned`, nothing else may go.
    """
    unique = {each.ref: each for each in leaving if each.ref.name}
    found = cluster.live((ref, each.stored) for ref, each in unique.items())
    present = [ref for ref in unique if ref not in found or (found[ref] and not is_terminating(found[ref] or {}))]

    def judged(beside_data: bool) -> list[Verdict]:
        verdicts = {ref: judge(unique[ref], found.get(ref), key, after, beside_data) for ref in present}
        for ref in present:
            if planned is not None and ref not in planned:
                verdicts[ref] = verdicts[ref].kept("the plan did not list it")
        return _with_dependants(_with_namespaces_in_use(verdicts, key, after, cluster), key, after, cluster, planned)

    verdicts = judged(False)
    has_data = any(x.ref.kind == "StatefulSet" or (not x.goes and may_hold_data(x.ref)) for x in verdicts)
    return judged(True) if has_data and any(each.cause == Cause.UNDO for each in verdicts) else verdicts


def examine_hooks(hooks: Iterable[Object], key: Key, cluster: Cluster) -> list[Verdict]:
    """Returns the data and the ordinary objects that running these hooks deletes, but no earlier run's Job."""
    wanted = dict(cluster.identify(hooks, key.namespace))
    present = {ref: live for ref, live in cluster.live(wanted.items()).items() if live and not is_terminating(live)}
    judged = (judge_hook(Leaving(ref, wanted[ref], Cause.HOOK), live, key) for ref, live in present.items())
    verdicts = [each for each in judged if each]
    claims = {
        ref: Verdict(ref, Cause.HOOK, live, why=f"it goes with the hook {min(owners)}", protected=True)
        for ref, live, owners in find_dependants({x.ref: x.live for x in verdicts}, [CLAIM], key.namespace, cluster)
    }
    listed = [each for each in verdicts if each.protected or HOOK not in annotations_of(each.live or {})]
    return [*listed, *claims.values()]


def hook_holds_data(ref: Ref, stored: Object, live: Object, namespace: str, cluster: Cluster) -> bool:
    """Says whether deleting a hook's object could lose what running the hook again would not bring back."""
    if is_kept(live) or is_edited(stored, live) or (may_hold_data(ref) and ref.kind != "Secret"):
        return True
    return any(find_dependants({ref: live}, WITH_DATA, namespace, cluster))


def stale_hook_may_go(ref: Ref, stored: Object, live: Object, key: Key, cluster: Cluster) -> bool:
    """Says whether we may delete the object that an interrupted run has left in the way of a hook."""
    if HOOK not in annotations_of(live) or owner_of(live) not in (key, ("", "")):
        return False
    if DELETE_AFTER in delete_policy(live):  # Helm would have deleted it, had the run gone on
        return not is_kept(live)
    return not (may_hold_data(ref) or hook_holds_data(ref, stored, live, key.namespace, cluster))


def _with_namespaces_in_use(
    verdicts: Mapping[Ref, Verdict], key: Key, after: Afterwards, cluster: Cluster
) -> dict[Ref, Verdict]:
    result, kept_in = dict(verdicts), {ref.namespace for ref, each in verdicts.items() if not each.goes}
    for ref, each in verdicts.items():
        if ref[:2] != ("", NAMESPACE.name) or not each.goes:
            continue
        if ref.name in kept_in:
            result[ref] = each.kept("objects in it are to stay")
        elif why := _reason_to_keep_namespace(ref.name, key, after, cluster):
            result[ref] = each.kept(why)
    return result


def _with_dependants(
    verdicts: Mapping[Ref, Verdict], key: Key, after: Afterwards, cluster: Cluster, planned: Container[Ref] | None
) -> list[Verdict]:
    """Keeps the owners of data that must stay, and adds the volume claims that go with theirs."""
    result, going = dict(verdicts), {ref: each.live for ref, each in verdicts.items() if each.goes}
    asked_for = {ref for ref in going if verdicts[ref].cause in (Cause.UPGRADE, Cause.UNINSTALL)}
    kinds = [CLAIM] if asked_for == going.keys() else WITH_DATA
    dependants = [each for each in find_dependants(going, kinds, key.namespace, cluster) if each.ref not in going]
    for ref, live, owners in dependants:
        unplanned = is_volume(ref) and planned is not None and ref not in planned
        if not owners <= asked_for or is_kept(live) or ref in verdicts or ref in after.users or unplanned:
            result.update({owner: result[owner].kept(f"{ref} would go with it") for owner in owners})
    lost = {
        ref: Verdict(ref, None, live, Fate.DELETED, f"it goes with {min(owners)}", protected=True)
        for ref, live, owners in dependants
        if is_volume(ref) and all(result[owner].goes for owner in owners)
    }
    return [*result.values(), *lost.values()]


def _reason_to_keep_namespace(namespace: str, key: Key, after: Afterwards, cluster: Cluster) -> str:
    """Returns why the namespace must stay, or the empty text."""
    for item in cluster.contents(namespace):
        labels = dig(item, "metadata", "labels") or {}
        is_record = item["kind"] == "Secret" and labels.get("owner") == "helm"
        owner = (namespace, labels.get("name")) if is_record else owner_of(item)
        if owner[1] and owner != key and owner not in after.gone_before:
            return f"release {owner[0]}/{owner[1]} has objects in it"
        if is_kept(item) and HOOK not in annotations_of(item):
            return f"{item['kind']} {name_of(item)} in it is to be kept"
    return ""
