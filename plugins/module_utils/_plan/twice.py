"""Finds the objects that a release holds twice, where Helm would create the first and then fail at the second."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator

from .._change.changes import Deploy
from .._change.decide import INSTALL
from .._deletion.guard import REPLACE_BEFORE, delete_policy
from .._helm.client import Helm
from .._helm.traits import Trait
from .._kube.cluster import NAMESPACE, Cluster
from .._model.manifest import Object, Ref, is_crd, objects_of
from .._model.prediction import Method


def created_twice(
    change: Deploy, existing: Collection[Ref], method: Method, cluster: Cluster, helm: Helm
) -> Iterator[str]:
    """`existing` are the live objects that join the release."""
    namespace = change.key.namespace

    def named(objects: list[Object]) -> list[tuple[Ref, Object]]:
        """A run writes CRDs and the release's own Namespace before Helm starts."""
        own = (NAMESPACE.name, namespace)
        found = cluster.identify(objects, namespace)
        return [(ref, item) for ref, item in found if ref.name and not is_crd(item) and (ref.kind, ref.name) != own]

    def hooks(when: str) -> list[tuple[Ref, Object]]:
        return named(objects_of(each for each in change.install_hooks if f"{when}-{change.action}" in each.hooks))

    objects, before, after = [ref for ref, _ in named(change.objects)], hooks("pre"), hooks("post")
    staying = {ref for ref, item in before if "hook-succeeded" not in delete_policy(item)}
    failing = {ref for ref, count in Counter([*objects, *staying]).items() if count > 1}
    if change.action == INSTALL and not existing:  # Helm only creates
        if method == Method.APPLY:
            failing.clear()
    elif helm.has(Trait.UPDATES_UNLISTED) or helm.version == (4, 0):  # 4.0.5 has that trait, and 4.1 lacks it
        failing.clear()
    else:
        base = change.base.manifest if change.base and change.action != INSTALL else ()
        failing -= {*existing, *cluster.by_ref(base, namespace)}
    if method != Method.APPLY:
        failing.update(_hooks_in_the_way(before, ()), _hooks_in_the_way(after, objects))
    for ref in sorted(failing):
        yield (
            f"The chart gives {ref} twice, so Helm would create the first and then fail at the second. "
            "Rename one of the two, or turn it off."
        )


def _hooks_in_the_way(hooks: list[tuple[Ref, Object]], present: Collection[Ref]) -> Iterator[Ref]:
    """Helm deletes the hooks of an event only after the last. If just one of two replaces the other, order decides."""
    counts = Counter(ref for ref, item in hooks if REPLACE_BEFORE not in delete_policy(item))
    return (ref for ref, count in counts.items() if count > 1 or ref in present)
