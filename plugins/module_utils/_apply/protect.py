"""Keeps Helm from deleting what the guard says is to stay.

An upgrade or a rollback spares an object that has the keep policy in the cluster. An uninstall reads the policy from
the latest manifest alone.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from .._base.errors import Failure
from .._kube.api import ApiFailure
from .._kube.cluster import CRD, NAMESPACE, Cluster, unless_forbidden
from .._kube.writer import ClusterWriter
from .._model.manifest import RESOURCE_POLICY, Object, annotations_of, is_kept, name_of, owner_of
from .._model.record import Key
from .._plan.guard import Cause, Verdict
from .._plan.plan import ReleasePlan

# Helm removes what it wrote itself once that leaves the manifest, so the policy is written under another name.
_MANAGER = "chartlayers"


@contextmanager
def protecting(
    plan: ReleasePlan, verdicts: Sequence[Verdict], cluster: Cluster, writer: ClusterWriter
) -> Iterator[None]:
    """Gives the objects that are to stay the keep policy for as long as Helm works, and shared ones for good."""
    crds = {name for record in plan.history.records for name in record.templated_crds}
    crds.update(map(name_of, plan.rendered.templated_crds if plan.rendered else ()))
    marked = []
    try:
        for verdict in verdicts:
            if verdict.stays and verdict.cause != Cause.CLEAN_UP and verdict.live and not is_kept(verdict.live):
                _keep(verdict, verdict.live, cluster, writer)
                marked.append(verdict.live)
        protect_crds_and_namespace(plan.key, crds, cluster, writer)
        yield
    finally:
        for live in marked:
            with suppress(Failure):  # a policy that is left behind deletes nothing
                _set_policy(live, annotations_of(live).get(RESOURCE_POLICY), writer)
        with suppress(Failure):  # Helm may have removed the policy from an object whose chart dropped it
            protect_crds_and_namespace(plan.key, crds, cluster, writer)


def _keep(verdict: Verdict, live: Object, cluster: Cluster, writer: ClusterWriter) -> None:
    try:
        _set_policy(live, "keep", writer)
    except ApiFailure as error:
        if not error.not_found and cluster.may_delete(live):
            raise Failure(
                f"Helm would delete {verdict.ref}, and it cannot be marked to be kept: {error}. "
                f"Annotate it with {RESOURCE_POLICY}=keep, and run again."
            ) from None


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
                _set_policy(live, "keep", writer)


def _set_policy(live: Object, policy: str | None, writer: ClusterWriter) -> None:
    writer.patch(live, {"metadata": {"annotations": {RESOURCE_POLICY: policy}}}, _MANAGER)
