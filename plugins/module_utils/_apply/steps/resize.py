"""Grows a StatefulSet's claims, and replaces the StatefulSet while its pods keep running. Helm can do neither."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..._base.errors import Failure
from ..._change.changes import Change, Uninstall
from ..._kube.api import ApiFailure
from ..._kube.cluster import CLAIM
from ..._model.claim_templates import Replacement, other_sizes, sizes_of, successor, unfinished_replacement
from ..._model.manifest import Object, dig, is_terminating, name_of
from ..._plan.resizes import Resize
from ..context import Tools

_ATTEMPTS = 5  # the controller may write the status between our reading and the deletion
_POLL, _COLLECTION, _ADOPTION = 0.2, 120, 5  # seconds


def resize(planned: Resize, tools: Tools) -> None:
    """The claims come first, since a larger claim does no harm if the run ends there."""
    for template in planned.templates:
        for claim, patch in template.patches():
            tools.writer.patch(claim, patch)
    _complete(_orphan(planned, tools), tools)
    tools.revisions.note_replacement(None)


def finish_replacement(change: Change, tools: Tools) -> bool:
    """Says whether an earlier run left a replacement unfinished. Its note stays for the caller to remove."""
    replacement = unfinished_replacement(tools.revisions.history)
    if replacement is None:
        return False
    wanted = dict(tools.cluster.identify(change.objects, change.key.namespace)).get(replacement.ref)
    if wanted and not other_sizes(replacement.old, sizes_of(wanted)):  # this run has the old values
        replacement = replacement._replace(sizes={})
    _complete(replacement, tools)
    if isinstance(change, Uninstall):  # the pods would stay, unless the controller has adopted them
        _until(lambda: dig(tools.cluster.reread(replacement.old), "status", "observedGeneration"), _ADOPTION, tools)
    return True


def _orphan(planned: Resize, tools: Tools) -> Replacement:
    """Deletes the StatefulSet alone, once the record holds the very version that goes."""
    for _ in range(_ATTEMPTS):
        claims = tools.cluster.select(CLAIM, planned.ref.namespace, metadata_only=True)
        live = tools.cluster.reread(planned.live)
        if not live or is_terminating(live):
            break
        owned = [name_of(claim) for claim in claims if _uid(live) in (each["uid"] for each in _owners(claim))]
        replacement = Replacement(live, planned.sizes, owned)
        tools.revisions.note_replacement(replacement)
        try:
            tools.writer.orphan(live)
            return replacement
        except ApiFailure as error:
            if not error.conflict:
                raise
    raise Failure(f"Someone else changed {planned.ref} whenever it was to be replaced. Run again.")


def _complete(replacement: Replacement, tools: Tools) -> None:
    """Any part of this may have been done before."""
    old, cluster = replacement.old, tools.cluster
    # The garbage collector first takes the StatefulSet off the owners of its pods and claims.
    if not _until(lambda: not is_terminating(cluster.reread(old) or {}), _COLLECTION, tools):
        raise Failure(
            f"{replacement.ref} is being replaced, but the old one has not gone in {_COLLECTION} s. Its pods keep "
            "running. Check the garbage collector in kube-controller-manager, and run again."
        )
    try:
        new = cluster.reread(old) or tools.writer.create(successor(old, replacement.sizes))
    except ApiFailure as error:
        raise Failure(
            f"{replacement.ref} was deleted in order to replace it, but cannot be created: {error}. Its pods keep "
            "running, and the release's record holds a copy. Remove the cause, and run again."
        ) from None
    if _uid(new) != _uid(old):
        # Whoever creates an object owns all its fields, and Helm 4 would then remove or contest the wrong ones.
        tools.writer.patch(new, {"metadata": {"managedFields": old["metadata"].get("managedFields") or [{}]}})
        _own_claims(replacement, new, tools)
        tools.revisions.set_claim_sizes(replacement.ref, sizes_of(new))


def _own_claims(replacement: Replacement, new: Object, tools: Tools) -> None:
    """The controller takes back the claims of its pods, but not those that a scale-down has left."""
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name_of(new), "uid": _uid(new)}
    for name in replacement.owned_claims:
        claim = tools.cluster.get(CLAIM, replacement.ref.namespace, name)
        if claim and not _owners(claim):
            # blockOwnerDeletion is left out, since some clusters ask for a right on statefulsets/finalizers to set it.
            tools.writer.patch(claim, {"metadata": {"ownerReferences": [{**owner, "controller": True}]}})


def _until(condition: Callable[[], object], seconds: float, tools: Tools) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        tools.cluster.api.runner.pause(_POLL)
    return True


def _uid(item: Object) -> str:
    return str(item["metadata"]["uid"])


def _owners(item: Object) -> list[Object]:
    return item["metadata"].get("ownerReferences") or []
