"""Finds the StatefulSets whose claim templates change in size, and asks the server whether their claims can follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from .._base.errors import Warn
from .._change.changes import Changes, Deploy
from .._deletion.claims import ordinal_of
from .._kube.api import ApiFailure
from .._kube.cluster import CLAIM, Cluster
from .._model.claim_templates import GROWN_FROM, Sizes, other_sizes, sizes_of, successor
from .._model.fields import value_at, with_value
from .._model.manifest import Object, Ref, annotations_of, dig, is_terminating, name_of, owner_of
from .._model.quantity import quantity
from .._model.settled import SIZE
from .refusals import hook_meddles


class Template(NamedTuple):
    name: str
    before: str
    after: str
    claims: Sequence[Object]  # all that were made from it, also for pods that a scale-down has removed

    @property
    def grows(self) -> bool:
        return _amount(self.after) > _amount(self.before)

    @property
    def growing_claims(self) -> list[Object]:
        """A claim never shrinks, and someone may have made it larger already."""
        return [each for each in self.claims if self.grows and _amount(value_at(each, SIZE)) < _amount(self.after)]

    def patches(self) -> Iterator[tuple[Object, Object]]:
        """Yields each claim that changes, with its merge patch."""
        growing = self.growing_claims
        for claim in self.claims:
            patch: Object = with_value({}, SIZE, self.after) if claim in growing else {}
            if self.grows and GROWN_FROM not in annotations_of(claim):
                patch["metadata"] = {"annotations": {GROWN_FROM: min(self.before, value_at(claim, SIZE), key=_amount)}}
            if patch:
                yield claim, patch


class Resize(NamedTuple):
    ref: Ref
    live: Object
    templates: Sequence[Template]

    @property
    def sizes(self) -> Sizes:
        return {each.name: each.after for each in self.templates}


def find_resizes(change: Deploy, to_come: Changes, cluster: Cluster, warn: Warn) -> tuple[list[Resize], list[str]]:
    """Returns the resizes, and what stands in their way. `to_come` holds the changes that are not yet made."""
    resizes, problems = [], []
    # The release is planned again after its needs, of which one may let a StorageClass expand volumes.
    needed = (item for need in change.release.needs if need in to_come for item in to_come[need].written)
    class_may_change = any(item.get("kind") == "StorageClass" for each in needed for item in each.objects)
    for ref, live, sizes in _resized(change, cluster):
        resize = Resize(ref, live, ())
        try:
            resize = resize._replace(templates=_templates(ref, live, sizes, cluster))
            obstacle = _shrinking(resize) or _unreplaceable(resize, cluster)
            if not (obstacle or class_may_change):
                obstacle = _refused_growth(resize, cluster)
        except ApiFailure as error:
            if not error.status:
                raise
            obstacle = f"the server says: {str(error).rstrip('.')}. Remove that cause, or keep the old size."
        if not obstacle:
            resizes.append(resize)
            for each in resize.templates:
                if each.claims and not each.grows:
                    warn(f'Release {change.key}: the claims of "{each.name}" in {ref} have grown, and keep their size.')
        elif not hook_meddles(change):  # otherwise the chart may replace the StatefulSet itself
            problems.append(f"{ref} cannot change the size in volumeClaimTemplates, since {obstacle}")
    return resizes, problems


def _resized(change: Deploy, cluster: Cluster) -> Iterator[tuple[Ref, Object, Sizes]]:
    """Only a release that has a record can note the replacement, and only its own StatefulSet is ours to replace."""
    objects = cluster.identify(change.objects if change.history.current else (), change.key.namespace)
    wanted = {ref: item for ref, item in objects if ref[:2] == ("apps", "StatefulSet") and sizes_of(item)}
    for ref, live in cluster.live(wanted.items()).items():
        is_ours = live and owner_of(live) == change.key and not is_terminating(live)
        if live and is_ours and (sizes := other_sizes(live, sizes_of(wanted[ref]))):
            yield ref, live, sizes


def _templates(ref: Ref, live: Object, sizes: Sizes, cluster: Cluster) -> list[Template]:
    """A claim that a chart holds as an object of its own gets its size from that chart."""
    claims = [
        each
        for each in cluster.select(CLAIM, ref.namespace)
        if ordinal_of(cluster.ref(each, ""), ref, live) is not None
        and not (is_terminating(each) or any(owner_of(each)))
    ]
    templates = []
    for name, size in sizes.items():
        own = [each for each in claims if name_of(each).rpartition("-")[0] == f"{name}-{ref.name}"]
        templates.append(Template(name, sizes_of(live)[name], str(size), own))
    return templates


def _shrinking(resize: Resize) -> str | None:
    """A template may go back to where its claims started, so that the values from before a growth still deploy."""
    for template in resize.templates:
        starts = [annotations_of(each).get(GROWN_FROM) or value_at(each, SIZE) for each in template.claims]
        if not template.grows and starts and _amount(template.after) < min(map(_amount, starts)):
            return f'the claims of "{template.name}" cannot shrink to {template.after}. Keep {template.before}.'
    return None


def _unreplaceable(resize: Resize, cluster: Cluster) -> str | None:
    if finalizers := resize.live["metadata"].get("finalizers"):
        return f"it must be replaced for that, and has the finalizer {finalizers[0]}. Remove it, or keep the old size."
    cluster.would_orphan(resize.live)
    try:
        cluster.would_create(successor(resize.live, resize.sizes))
    except ApiFailure as error:
        if not error.conflict:  # the server looks for a namesake last
            raise
    return None


def _refused_growth(resize: Resize, cluster: Cluster) -> str | None:
    for template in resize.templates:
        for claim in template.growing_claims:
            if dig(claim, "status", "phase") != "Bound":
                return f"its claim {name_of(claim)} is not bound to a volume. Wait until it is, or keep the old size."
        for claim, patch in template.patches():
            try:
                cluster.would_patch(claim, patch)
            except ApiFailure as error:
                if "must support resize" not in str(error):
                    raise
                return _without_expansion(claim)
    return None


def _without_expansion(claim: Object) -> str:
    if storage_class := dig(claim, "spec", "storageClassName"):
        return (
            f'the StorageClass "{storage_class}" of its claim {name_of(claim)} does not allow volume expansion. '
            "If its driver can expand volumes, set allowVolumeExpansion: true on it first. Otherwise keep the old size."
        )
    return f"its claim {name_of(claim)} has no StorageClass that could expand the volume. Keep the old size."


def _amount(size: object) -> Decimal:
    return quantity(size) or Decimal(0)
