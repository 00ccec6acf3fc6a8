"""Tells a refusal that the real run would meet too from one that may not last, and words it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

from .._change.changes import Change
from .._deletion.guard import may_hold_data
from .._kube.api import ApiFailure
from .._kube.cluster import ADMISSION, Cluster, unless_forbidden
from .._model.fields import Field, as_stored, differing, filled, spell
from .._model.manifest import Object, Ref, dig, is_custom, objects_of
from .._model.prediction import Prediction
from .._model.settled import SIZE

_VERDICTS = (
    *(HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN),
    *(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY),
)
_NO_RIGHT = re.compile(r'User ".*" cannot |attempting to grant RBAC permissions')
_DENIED = re.compile("denied (the )?request")
_MISSING = re.compile("(?i)not found|was found|n[o']t exist|n[o']t find|no such")
_TAKEN = re.compile("already (allocated|defined|exists|in use)|Only one default")
_IMMUTABLE = re.compile("immutable|Forbidden: (pod )?updates|(may not|cannot) (be )?change")
_GOVERNING = re.compile(r"admissionregistration\.k8s\.io|kyverno|gatekeeper|^/(ResourceQuota|LimitRange|Namespace)$")
# The server's own admission reads objects of these kinds when it judges those on the right.
_GOVERNS = {
    "LimitRange": ("Pod", "PersistentVolumeClaim"),
    "ResourceQuota": ("Pod", "PersistentVolumeClaim", "Service"),
    "StorageClass": ("PersistentVolumeClaim",),
    **dict.fromkeys(("Namespace", "PriorityClass", "RuntimeClass"), ("Pod",)),
}
_POLICY = re.compile(r"ValidatingAdmissionPolicy '([\w.-]+)'")
_MEDDLING = re.compile(r"(?i)delete(?!-policy)|customresourcedefinition")
_EXPOSED = ("NodePort", "LoadBalancer")
_MOST_NAMED = 5


class NotValidated(NamedTuple):
    """The server gave no definite answer about this object."""

    ref: Ref
    reason: str
    later: bool = False  # it can be asked again once the CRDs are written and the earlier releases are done
    quotes_server: bool = False  # the reason may then hold a value


class Validation(NamedTuple):
    not_validated: tuple[NotValidated, ...] = ()
    client_side: bool = False  # server-side apply would refuse what Helm 3 deploys
    warnings: tuple[str, ...] = ()  # the server's, masked
    refused: frozenset[Ref] = frozenset()


def hook_meddles(change: Change) -> bool:
    """Says whether a hook that runs before Helm writes the objects may delete one, or change a CRD."""
    before = [each for each in change.install_hooks if f"pre-{change.action}" in each.hooks]
    runs = any(item.get("kind") in ("Job", "Pod") for item in objects_of(before))
    return runs and any(_MEDDLING.search(each.text) for each in before)


class Doubts:
    """This knows what the run does before Helm sends an object, any of which may change the server's answer."""

    def __init__(
        self,
        change: Change,
        changing: Sequence[Ref],
        waiting_for: Sequence[Change],
        crds: Collection[Object],
        cluster: Cluster,
    ) -> None:
        self._changing, self._waiting_for, self._cluster = changing, waiting_for, cluster
        self._kinds = {(dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")) for crd in crds}
        self._hook_meddles = hook_meddles(change)
        self._hooks = cluster.by_ref(change.install_hooks, change.key.namespace)

    def despite_consent(self, ref: Ref) -> NotValidated | None:
        """The server accepts the object as things stand, but the release may first make its rules stricter."""
        others = [each for each in (*self._changing, *self._hooks) if each != ref]
        parameters = self._cluster.policy_parameters() if others else set()
        governors = [x for x in others if ref.kind in _GOVERNS.get(x.kind, ()) or x.name in parameters]
        if governors:
            return NotValidated(ref, f"the release also writes {governors[0]}, by which the server may judge it")
        return None

    def changes_crd_of(self, ref: Ref) -> bool:
        return (ref.group, ref.kind) in self._kinds

    def about(self, ref: Ref, refusal: ApiFailure, exists: bool, schema_only: bool) -> NotValidated | None:
        """Return None if the refusal is definite."""
        message = str(refusal)
        if lacks_the_right(refusal):
            return NotValidated(ref, "you lack the right to ask")

        def doubt(cause: str = "", later: bool = False) -> NotValidated:
            return NotValidated(ref, f"{cause}the server says: {message.splitlines()[0]}", later, quotes_server=True)

        if not is_verdict(refusal):
            return doubt(later=bool(self._waiting_for))
        by_policy, taken = _is_by_policy(refusal), _TAKEN.search(message)
        others = [each for each in self._changing if each != ref]
        if self._waiting_for and (by_policy or taken or ("Required value" in message and self._gains_a_mutation)):
            return doubt("an earlier release has yet to change, and until then ", later=True)
        governed = by_policy and self._is_governed(ref, message, [x for x in (*others, *self._hooks) if x != ref])
        freed = taken and any(each[:2] == ref[:2] for each in others)
        if freed or governed or (by_policy and _MISSING.search(message)) or (schema_only and (by_policy or taken)):
            return doubt("other objects of the release may change that ")
        if schema_only and ref.kind == "Pod" and ".resources" in message:  # a LimitRange of that other namespace
            return doubt()
        if self._hook_meddles and (is_custom(ref.group) or (exists and _IMMUTABLE.search(message))):
            return doubt("a hook may delete the object or change its CRD first; without that ")
        return None

    def _is_governed(self, ref: Ref, message: str, others: Sequence[Ref]) -> bool:
        """Says whether the admission that refused the object may read one of the `others`."""
        if any(_GOVERNING.search(f"{x.group}/{x.kind}") or ref.kind in _GOVERNS.get(x.kind, ()) for x in others):
            return True
        named = _POLICY.search(message)
        if not (named and others):
            return False
        with unless_forbidden():
            kind = self._cluster.kinds(ADMISSION).get("ValidatingAdmissionPolicy")
            policy = kind and self._cluster.get(kind, "", named[1])
            return any(each.kind == dig(policy, "spec", "paramKind", "kind") for each in others)
        return True

    @property
    def _gains_a_mutation(self) -> bool:
        return any(str(item.get("kind")).startswith("Mutating") for each in self._waiting_for for item in each.objects)


def lacks_the_right(refusal: ApiFailure) -> bool:
    return refusal.forbidden and bool(_NO_RIGHT.search(str(refusal)))


def is_verdict(refusal: ApiFailure) -> bool:
    """Says whether the server has judged the object, and not merely failed to answer."""
    return refusal.status in _VERDICTS and "does not support dry run" not in str(refusal)


def _is_by_policy(refusal: ApiFailure) -> bool:
    return refusal.forbidden or bool(_DENIED.search(str(refusal)))


def shared_node_ports(change: Change, cluster: Cluster) -> Iterator[str]:
    """A dry run takes no port, so the server cannot tell that two Services ask for the same one."""
    holders: dict[str, Ref] = {}
    for ref, item in cluster.identify(change.objects, change.key.namespace):
        ports = dig(item, "spec", "ports")
        if ref[:2] == ("", "Service") and dig(item, "spec", "type") in _EXPOSED and isinstance(ports, list):
            for port in sorted({str(number) for each in ports if (number := dig(each, "nodePort"))}):
                if holders.setdefault(port, ref) != ref:
                    yield f"{holders[port]} and {ref} both ask for the node port {port}. Give one of them another."


def explain_refusal(sent: Prediction, live: Object | None, refusal: ApiFailure, by_force: bool) -> str:
    """`by_force` says that the server refuses only a replacement, and would accept a patch."""
    ref, message = sent.ref, str(refusal)
    is_immutable = live and _IMMUTABLE.search(message)
    said = message.splitlines()[0] if is_immutable else message.rstrip(".")
    if by_force:
        return f"The server refuses to replace {ref}: {said}. Leave force out, and Helm patches the object."
    if refusal.conflict:
        return (
            f"Someone else manages fields of {ref}: {said}. Set force_conflicts: true, or give the chart their values."
        )
    if not (live and is_immutable):
        advice = "Choose another revision." if sent.rolls_back else "Correct the values or the template."
        other = " If this very run removes the cause, set server_validation: false." if _is_by_policy(refusal) else ""
        return f"The server refuses {ref}: {said}. {advice}{other}"
    # For a StatefulSet or a claim, the server names only "spec", and the fields that may change.
    blamed = tuple(re.findall(r"([\w.\[\]]+): (?:Invalid value|Forbidden)", message))

    def suspects(fields: Iterable[Field]) -> list[str]:
        return [spell(x) for x in fields if spell(x).startswith(blamed) and not (x[1:] and f"'{x[1]}'" in message)]

    changed, wanted = suspects(sent.changed_fields(live)), as_stored(sent.wanted)
    fields = changed or suspects([*differing(wanted, live), *filled(wanted, live)])
    fields = [each for each in fields if each != spell(SIZE)] or fields  # a claim may grow
    named = ", ".join(list(dict.fromkeys(fields))[:_MOST_NAMED] or blamed) or "a field"
    return f"{ref} cannot change {named} in place: {said}. {_way_out(sent, bool(changed))}"


def _way_out(sent: Prediction, by_the_chart: bool) -> str:
    """Deleting comes last, and only if the chart asks for a change that needs it, and no data is lost by it."""
    if sent.rolls_back:
        return "Choose another revision, or deploy the older chart with the value that the object has now."
    if not by_the_chart:
        return "Give the chart the value that the object has in the cluster."
    if may_hold_data(sent.ref) and sent.ref.kind != "StatefulSet":
        return "Keep the old value, or add an object with a new name and move the data to it."
    keep = " (--cascade=orphan keeps its pods)" if sent.ref.kind in ("StatefulSet", "Deployment", "DaemonSet") else ""
    return f"Keep the old value, give the object a new name, or delete it with kubectl{keep} and run again."
