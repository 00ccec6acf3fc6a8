"""Clears what Helm would overlook. It compares only with the last deployed manifest, whatever happened since."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from .._cluster.api import ApiFailure
from .._cluster.waiting import wait_until
from .._drift.fields import Field, as_stored, dropped, overlay, value_at
from .._drift.scan import Scanner, repair
from .._errors import Failure
from .._helm.manifest import HOOK, Document, Object, Ref, annotations_of, is_crd, is_kept, objects_of, owner_of
from .._records.record import Record
from .context import Context
from .guard import is_volume
from .plan import Plan

_DEFAULT_POLICY = "before-hook-creation"


def clear_failed_fields(plan: Plan, context: Context) -> None:
    """Removes the fields that only a failed revision set."""
    deployed = plan.history.deployed
    kept = dict(plan.identified(objects_of(deployed.manifest), context)) if deployed else {}
    wanted = dict(plan.identified(plan.objects, context))
    for record in plan.history.unfinished:
        tried = plan.identified(objects_of(record.manifest), context)
        stale = {ref: _dropped(item, wanted[ref], kept.get(ref)) for ref, item in tried if ref in wanted}
        _remove_fields(stale, wanted, context)


def even_out(plan: Plan, previous: Record | None, new: Record, context: Context) -> None:
    """After Helm: each of its two ways to apply leaves something undone that the other does."""
    if not plan.history.latest:
        return
    wanted = dict(plan.identified(objects_of(new.manifest), context))
    if not new.server_side:
        # A custom resource got only what differs between two manifests, whatever it really held.
        custom = [(ref, item) for ref, item in wanted.items() if "." in ref.group]
        scanner = Scanner(context.cluster, context.cluster.live(custom))
        for drift in filter(None, (scanner.examine(*pair, plan.release.policy.waivers) for pair in custom)):
            with suppress(Failure):  # then the next run reports it
                repair(drift, new, context.cluster)
    elif previous:
        # A field that left the chart stayed if someone had edited it.
        old = plan.identified(objects_of(previous.manifest), context)
        stale = {ref: _dropped(item, wanted[ref]) for ref, item in old if ref in wanted}
        _remove_fields(stale, wanted, context, only_if_edited=True)


def clear_stale_hooks(hooks: Sequence[Document], plan: Plan, context: Context) -> None:
    """Helm would fail to create a hook that an interrupted run left, unless its policy is to replace it."""
    earlier = {ref for each in plan.history.unfinished for ref, _ in plan.identified(objects_of(each.hooks), context)}
    blocking = [
        (ref, item)
        for ref, item in plan.identified(objects_of(hooks), context)
        if ref in earlier
        and not is_volume(ref)
        and not is_crd(item)
        and _DEFAULT_POLICY not in str(annotations_of(item).get(f"{HOOK}-delete-policy", _DEFAULT_POLICY))
    ]
    left = [
        (ref, live)
        for ref, live in context.cluster.live(blocking).items()
        if live
        and HOOK in annotations_of(live)
        and not is_kept(live)
        and owner_of(live) in (plan.release.key, ("", ""))
    ]
    for _, live in left:
        context.cluster.delete(live)

    def obstacle() -> str:
        return ", ".join(f"{ref} is still there" for ref, live in context.cluster.live(left).items() if live)

    wait_until(obstacle, plan.release.policy.manner.timeout, context.bench)


def _dropped(old: Object, new: Object, deployed: Object | None = None) -> list[Field]:
    """Returns the fields of `old` that neither `new` nor `deployed` sets. A Secret's data and a CRD lose none."""
    fields = () if is_crd(old) else dropped(as_stored(old), as_stored(new))
    fields = (field for field in fields if old.get("kind") != "Secret" or field[0] != "data")
    return [field for field in fields if value_at(as_stored(deployed or {}), field) is None and field[0] != "status"]


def _remove_fields(
    stale: Mapping[Ref, list[Field]], wanted: Mapping[Ref, Object], context: Context, only_if_edited: bool = False
) -> None:
    for ref, live in context.cluster.live((ref, wanted[ref]) for ref in stale if stale[ref]).items():
        if live is None or (only_if_edited and not _edited_by_others(live)):
            continue
        cleared = overlay(live, {}, stale[ref])
        if cleared != live:
            with suppress(ApiFailure):  # the field may be required or immutable; Helm has the last word
                context.cluster.replace(cleared)


def _edited_by_others(live: Object) -> bool:
    writers = live["metadata"].get("managedFields") or ()
    return any(each.get("operation") == "Update" and each.get("subresource") != "status" for each in writers)
