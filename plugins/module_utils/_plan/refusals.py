"""Tells a refusal that the real run would meet too from one that may not last, and words it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from http import HTTPStatus
from typing import NamedTuple

from .._change.changes import Change, Deploy
from .._kube.api import ApiFailure
from .._model.fields import Field, spell
from .._model.manifest import Object, Ref, dig, is_custom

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
_MEDDLING = re.compile(r"(?i)delete(?!-policy)|customresourcedefinition")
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


class Doubts:
    """This knows what the run does before Helm sends an object, any of which may change the server's answer."""

    def __init__(
        self, change: Deploy, changing: Sequence[Ref], waiting_for: Sequence[Change], crds: Collection[Object]
    ) -> None:
        self._changing, self._waiting_for = changing, waiting_for
        self._kinds = {(dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")) for crd in crds}
        before = [each for each in change.install_hooks if f"pre-{change.action}" in each.hooks]
        runs = any(item.get("kind") in ("Job", "Pod") for each in before for item in each.objects)
        self._hook_meddles = runs and any(_MEDDLING.search(each.text) for each in before)

    def changes_crd_of(self, ref: Ref) -> bool:
        return (ref.group, ref.kind) in self._kinds

    def about(self, ref: Ref, refusal: ApiFailure, exists: bool, schema_only: bool) -> NotValidated | None:
        """Return None if the refusal is definite."""
        message = str(refusal)
        if refusal.forbidden and _NO_RIGHT.search(message):
            return NotValidated(ref, "you lack the right to ask")

        def doubt(cause: str = "", later: bool = False) -> NotValidated:
            return NotValidated(ref, f"{cause}the server says: {message.splitlines()[0]}", later, quotes_server=True)

        if refusal.status not in _VERDICTS or "does not support dry run" in message:
            return doubt(later=bool(self._waiting_for))
        by_policy, taken = _is_by_policy(refusal), _TAKEN.search(message)
        others = [each for each in self._changing if each != ref]
        if self._waiting_for and (by_policy or taken or ("Required value" in message and self._gains_a_mutation)):
            return doubt("an earlier release has yet to change, and until then ", later=True)
        governed = any(_GOVERNING.search(f"{each.group}/{each.kind}") for each in others)
        freed = taken and any(each[:2] == ref[:2] for each in others)
        if freed or (by_policy and (governed or _MISSING.search(message))) or (schema_only and (by_policy or taken)):
            return doubt("other objects of the release may change that ")
        if schema_only and ref.kind == "Pod" and ".resources" in message:  # a LimitRange of that other namespace
            return doubt()
        if self._hook_meddles and (is_custom(ref.group) or (exists and _IMMUTABLE.search(message))):
            return doubt("a hook may delete the object or change its CRD first; without that ")
        return None

    @property
    def _gains_a_mutation(self) -> bool:
        return any(str(item.get("kind")).startswith("Mutating") for each in self._waiting_for for item in each.objects)


def _is_by_policy(refusal: ApiFailure) -> bool:
    return refusal.forbidden or bool(_DENIED.search(str(refusal)))


def explain_refusal(ref: Ref, refusal: ApiFailure, changed: Sequence[Field]) -> str:
    message = str(refusal)
    if not (changed and _IMMUTABLE.search(message)):
        other = " If this very run removes the cause, set server_validation: false." * _is_by_policy(refusal)
        return f"The server refuses {ref}: {message.rstrip('.')}. Correct the values or the template.{other}"
    # For a StatefulSet or a claim, the server names only "spec", and the fields that may change.
    blamed = tuple(re.findall(r"([\w.\[\]]+): (?:Invalid value|Forbidden)", message))
    fields = [spell(x) for x in changed if spell(x).startswith(blamed) and not (x[1:] and f"'{x[1]}'" in message)]
    named = ", ".join(fields[:_MOST_NAMED] or blamed) or "a field"
    keep = " (--cascade=orphan keeps its pods)" if ref.kind in ("StatefulSet", "Deployment", "DaemonSet") else ""
    warning = ", which loses its data," if ref.kind == "PersistentVolumeClaim" else ""
    return (
        f"{ref} cannot change {named} in place: {message.splitlines()[0]}. "
        f"Keep the old value, give the object a new name, or delete it with kubectl{keep}{warning} and run again."
    )
