"""Keeps Helm from deleting what the guard says is to stay.

An upgrade or a rollback spares an object that has the keep policy in the cluster. An uninstall reads the policy from
the latest manifest alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .._cluster.api import ApiFailure
from .._cluster.cluster import CRD, NAMESPACE, Cluster, unless_forbidden
from .._errors import Failure
from .._helm.manifest import RESOURCE_POLICY, Object, annotations_of, is_kept, name_of, owned_by, owner_of
from .._records.record import Key
from .guard import Verdict

# Helm removes what it wrote itself once that leaves the manifest, so the policy is written under another name.
_MANAGER = "chartlayers"


@contextmanager
def shielded(verdicts: Sequence[Verdict], cluster: Cluster) -> Iterator[None]:
    """Gives the objects that are to stay the keep policy for as long as Helm works."""
    marked = []
    try:
        for verdict in verdicts:
            if verdict.stays and verdict.live and not is_kept(verdict.live):
                _shield(verdict, verdict.live, cluster)
                marked.append(verdict.live)
        yield
    finally:
        for live in marked:
            with suppress(Failure):  # a policy that is left behind deletes nothing
                _set_policy(live, annotations_of(live).get(RESOURCE_POLICY), cluster)


def _shield(verdict: Verdict, live: Object, cluster: Cluster) -> None:
    try:
        _set_policy(live, "keep", cluster)
    except ApiFailure as error:
        if not error.not_found and cluster.may_delete(live):
            raise Failure(
                f"Helm would delete {verdict.ref}, and it cannot be marked to be kept: {error}. "
                f"Annotate it with {RESOURCE_POLICY}=keep, and run again."
            ) from None


def keep_for_good(key: Key, crds: set[str], cluster: Cluster) -> None:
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
                _set_policy(live, "keep", cluster)


def hand_over(live: Object, heir: Key, cluster: Cluster) -> None:
    """Marks the object as that release's, which is all that Helm needs to adopt it."""
    if owner_of(live) != heir:
        cluster.mark_as_applied(cluster.patch(live, owned_by({}, *heir)))


def _set_policy(live: Object, policy: str | None, cluster: Cluster) -> None:
    cluster.patch(live, {"metadata": {"annotations": {RESOURCE_POLICY: policy}}}, _MANAGER)
