"""Keeps Helm from deleting what the guard says is to stay.

Such an object is withheld from the release's own stored manifest while Helm works. A keep policy on the object itself
would be shared with every other release that is about to lose it, and any of them might take it off too early.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from .._base.errors import Failure
from .._change.changes import Change, Deploy
from .._deletion.guard import Cause, Verdict
from .._kube.cluster import CRD, NAMESPACE, OWN_MANAGER, Cluster, unless_forbidden
from .._kube.writer import ClusterWriter
from .._model.manifest import RESOURCE_POLICY, Document, Object, is_kept, name_of, objects_of, owner_of
from .._model.record import Key, Record
from .context import Tools


@contextmanager
def deleting_only(
    verdicts: Sequence[Verdict],
    base: Record,
    wanted: Iterable[Object],
    tools: Tools,
    lent: Collection[Document] = (),
) -> Iterator[None]:
    """Of the objects that `base` holds and that are not `wanted`, Helm deletes just those that the verdicts let go."""
    cluster, namespace = tools.cluster, base.key.namespace
    held, kept = (dict(cluster.identify(each, namespace)) for each in (objects_of(base.manifest), wanted))
    going = {each.ref for each in verdicts if each.goes and each.cause != Cause.HOOK}
    with tools.revisions.edited_for_helm(base, held.keys() - kept.keys() - going, lent):
        yield


@contextmanager
def protecting_shared_objects(change: Change, cluster: Cluster, writer: ClusterWriter) -> Iterator[None]:
    crds = {name for record in change.history.records for name in record.templated_crds}
    if isinstance(change, Deploy):
        crds.update(map(name_of, change.rendered.templated_crds))
    try:
        protect_crds_and_namespace(change.key, crds, cluster, writer)
        yield
    finally:
        with suppress(Failure):  # Helm may have removed the policy from an object whose chart dropped it
            protect_crds_and_namespace(change.key, crds, cluster, writer)


def protect_crds_and_namespace(key: Key, crds: Collection[str], cluster: Cluster, writer: ClusterWriter) -> None:
    """Protects these CRDs and the release's own Namespace, which some of its revisions hold and others lack.

    A rollback by hand from one of the first to one of the second would delete them, with all that is in them.
    """
    found = []
    with unless_forbidden():
        namespace = cluster.get(NAMESPACE, "", key.namespace)
        found += [namespace] if namespace and owner_of(namespace) == key else []
    with unless_forbidden():
        found += [each for each in cluster.select(CRD, metadata_only=True) if name_of(each) in crds] if crds else []
    for live in found:
        with unless_forbidden():
            if not is_kept(live):
                writer.patch(live, {"metadata": {"annotations": {RESOURCE_POLICY: "keep"}}}, OWN_MANAGER)
