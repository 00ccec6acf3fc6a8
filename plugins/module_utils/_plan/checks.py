"""Finds, before the first write, what would make Helm fail halfway or delete protected data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from .._base.errors import Warn
from .._change.changes import Change, Changes, Deferred, Deploy, RollBack
from .._change.decide import NONE, UPGRADE
from .._crds.update import served_by
from .._deletion.deletions import find_deletions, warn_of_kept
from .._deletion.guard import Verdict
from .._deletion.passwords import regenerated_passwords
from .._deletion.protection import forbidden, loss, refusal
from .._helm.client import Helm
from .._helm.store import Store
from .._helm.traits import Trait
from .._kube.cluster import CRD, NAMESPACE, Cluster, unless_forbidden
from .._model.claim_templates import Replacement, unfinished_replacement
from .._model.manifest import Document, Object, Ref, dig, group_of, is_crd, is_custom, name_of, objects_of
from .._model.record import Key
from .._model.run_note import maker_of
from .._render.record_size import oversized_record
from .._render.renderer import Renderer
from .adoptions import find_existing, refused_adoptions
from .dry_run import ask_server
from .images import missing_images
from .namespace_labels import ask_about_labels
from .patches import with_places
from .plan import ReleasePlan
from .refusals import Validation
from .resizes import Resize, find_resizes
from .rollback import refused_objects, refused_rollback
from .secrets import without_secrets
from .twice import created_twice


class Checker:
    def __init__(self, cluster: Cluster, store: Store, helm: Helm, warn: Warn) -> None:
        self._cluster, self._store, self._helm, self._warn = cluster, store, helm, warn

    def check(self, change: Change, changes: Changes, to_come: Changes) -> tuple[ReleasePlan, list[str]]:
        """Returns the plan and its problems. `changes` holds the whole run's, and `to_come` those not yet made."""
        if change.action == NONE:
            return ReleasePlan(change, (), {}, Validation()), []
        cluster, verdicts = self._cluster, self._verdicts(change, changes)
        problems = list(_lost_data(change, verdicts, self._warn))
        warn_of_kept(change.key, verdicts, self._warn)
        existing = find_existing(change, cluster) if isinstance(change, (Deploy, RollBack)) else {}
        earlier, validation = [changes[need] for need in change.release.needs], Validation()
        resizes: list[Resize] = []
        if replacement := unfinished_replacement(change.history):
            _warn_of_replacement(change.key, replacement, self._warn)
        if change.deploys:
            problems += _missing_namespaces(change, earlier, cluster)
            _warn_of_undone_rollback(change, self._warn)
        if isinstance(change, RollBack):
            problems += refused_rollback(change, existing, cluster, self._store, self._warn)
            if not problems:
                problems += _unknown_kinds(change, earlier, cluster)
            if not problems:
                validation, problems = self._validate_rollback(change, to_come)
        if isinstance(change, Deploy):
            problems += _unknown_kinds(change, earlier, cluster)
            problems += refused_adoptions(change, existing, changes, cluster, self._store)
            resizes, obstacles = find_resizes(change, to_come, cluster, self._warn)
            problems += obstacles
            if not problems:
                resized = {each.ref for each in resizes}
                validation, problems = ask_server(change, to_come, cluster, self._helm, self._warn, resized=resized)
                problems += self._oversized_record(change)
                method = change.method(self._helm.has(Trait.SERVER_SIDE_APPLY) and not validation.client_side)
                problems += created_twice(change, existing, method, cluster, self._helm)
            problems += missing_images(change, self._helm)
        about_labels, refusals = ask_about_labels(change, cluster, self._warn)
        problems += refusals
        validation = validation._replace(
            not_validated=(*about_labels.not_validated, *validation.not_validated),
            warnings=(*about_labels.warnings, *validation.warnings),
        )
        plan = ReleasePlan(change, verdicts, existing, validation, tuple(resizes))
        return plan, with_places(without_secrets(problems, change, cluster, self._helm), change, cluster)

    def _validate_rollback(self, change: RollBack, to_come: Changes) -> tuple[Validation, list[str]]:
        replacement = unfinished_replacement(change.history)
        resized = {replacement.ref} if replacement else set()  # the target is yet to get the new sizes
        validation, problems = ask_server(change, to_come, self._cluster, self._helm, self._warn, resized=resized)
        if not change.release.returns_unasked:
            return validation, problems
        for text in refused_objects(change, validation, self._cluster):  # they must not hold up the other objects
            self._warn(f"Release {change.key}: {text}")
        return validation, []

    def _verdicts(self, change: Change, changes: Changes) -> tuple[Verdict, ...]:
        deletions = find_deletions(change, changes, self._cluster)
        if not isinstance(change, Deploy):
            return tuple(deletions)
        renderer = Renderer(change.release, change.rendering.inputs, self._cluster, self._helm, lambda _warning: None)

        def render_again() -> list[Document]:
            return renderer.render(change.history, change.action == UPGRADE).documents

        return (*deletions, *regenerated_passwords(change, deletions, changes, render_again, self._cluster))

    def _oversized_record(self, change: Deploy) -> list[str]:
        if not change.release.policy.server_validation:
            return []
        return list(oversized_record(change.rendered, change.rendering.inputs.values, self._helm.major))


def _warn_of_replacement(key: Key, replacement: Replacement, warn: Warn) -> None:
    """The guard sees neither a StatefulSet that is missing, nor the claims that it will own again."""
    claims = ", ".join(replacement.owned_claims)
    warn(
        f"Release {key}: an earlier run did not finish replacing {replacement.ref}. A run restores it first and then "
        "plans again, so a preview may not list what is deleted with it."
        + (f" If it is deleted, so are these claims: {claims}." if claims else "")
    )


def _warn_of_undone_rollback(change: Change, warn: Warn) -> None:
    latest = change.history.current
    if not (latest and latest.rolled_back_to) or latest.is_automatic_rollback:
        return
    if not (latest.stamp and latest.stamp.fingerprint == change.release.fingerprint):
        maker = maker_of(latest)
        undone = maker.run.author.undoes if maker else None
        why = f", which took back run {undone}" if undone else ""
        warn(
            f"Release {change.key}: this upgrade undoes someone's rollback to revision {latest.rolled_back_to}{why}. "
            "To keep that, give the playbook the chart and values of that revision."
        )


def _lost_data(change: Change, verdicts: Sequence[Verdict], warn: Warn) -> Iterator[str]:
    if lost := forbidden(verdicts, change.release):
        yield refusal(lost, change.release)
    elif allowed := [loss(each) for each in verdicts if each.protected]:
        warn(f"Release {change.key} loses data. The plan is to {'; '.join(dict.fromkeys(allowed))}.")


def _missing_namespaces(change: Change, earlier: list[Change], cluster: Cluster) -> Iterator[str]:
    own = change.key.namespace
    hooks = objects_of(change.rendered.hooks(change.action)) if isinstance(change, Deploy) else []
    coming = {each.key.namespace for each in (change, *earlier) if each.release.policy.create_namespace}
    coming |= {name for each in earlier for name in _declared(each.objects)}
    # The chart's Namespace comes too late for the release's own record.
    coming |= _declared([*change.objects, *hooks]) - {own}
    used = {own, *(ref.namespace for ref, _ in cluster.identify(change.objects, change.key.namespace))}
    for namespace in sorted(used - coming - {""}):
        with unless_forbidden():
            if not cluster.has_namespace(namespace):
                advice = (
                    "set create_namespace: true" if namespace == own else "list the release that creates it in needs"
                )
                yield f'Namespace "{namespace}" does not exist. Create it, or {advice}.'


def _declared(objects: list[Object]) -> set[str]:
    return {name_of(item) for item in objects if item.get("kind") == NAMESPACE.name}


def _may_be_of(group: str, crd: str) -> bool:
    """The CRD's name may be a glob, whose star can stand for a part of the group too."""
    return fnmatchcase(group, crd.partition(".")[2]) or fnmatchcase(f".{group}", crd)


def _hooks_whose_kinds_must_exist(change: Change, cluster: Cluster) -> Iterator[Object]:
    """Helm looks up a hook's kind only when its turn comes. By then a pod or an operator may have defined the kind."""

    def may_define_kinds(item: Object) -> bool:
        acts = item.get("kind") == "Pod" or dig(item, "spec", "template") or is_custom(group_of(item))
        return bool(acts and cluster.kind_of(item))

    for hook in change.install_hooks:
        before = [*objects_of(change.install_hooks), *([] if f"pre-{change.action}" in hook.hooks else change.objects)]
        is_open = not change.release.policy.server_validation or any(map(may_define_kinds, before))
        yield from (item for item in hook.objects if not (is_open and is_custom(group_of(item))))


def _unknown_kinds(change: Change, earlier: list[Change], cluster: Cluster) -> Iterator[str]:
    hooks = _hooks_whose_kinds_must_exist(change, cluster)
    unserved = [item for item in (*change.objects, *hooks) if not cluster.kind_of(item)]
    if not unserved or any(isinstance(each, Deferred) for each in earlier):
        return
    crds = (crd.after for each in (change, *earlier) for crd in each.crd_changes if is_crd(crd.after))
    coming = {kind for crd in crds for kind in served_by(crd)}
    # An operator may define kinds once it runs. A release that waits for such a CRD vouches for its group.
    conditions = (condition for each in earlier for condition in each.release.policy.wait_for)
    awaited = [each.name for each in conditions if each.kind.lower() in (CRD.name.lower(), CRD.plural)]
    for item in unserved:
        api_version, kind = item.get("apiVersion"), item.get("kind")
        if not (api_version and kind):
            yield f'Object "{name_of(item)}" has no apiVersion or no kind. Correct its template.'
        elif (api_version, kind) not in coming and not any(_may_be_of(group_of(item), x) for x in awaited):
            yield (
                f"Neither the cluster nor an earlier release provides {kind} in {api_version}. "
                "Install its CRD, or name the release that brings it in needs."
            )


def double_claims(changes: Changes, judged: Changes, cluster: Cluster) -> Iterator[str]:
    """Names each object that two of the `changes` hold, if one of the two is among the `judged`."""
    if len(changes) == 1 or not any(change.deploys for change in judged.values()):
        return
    claims: dict[Ref, Key] = {}
    for change in changes.values():
        for ref, item in cluster.identify(change.objects, change.key.namespace):
            first = claims.setdefault(ref, change.key)
            if first != change.key and (first in judged or change.key in judged) and ref.name and not is_crd(item):
                yield f"Releases {first} and {change.key} both claim {ref}. Rename it in one, or turn it off."
