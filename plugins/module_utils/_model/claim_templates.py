"""The sizes in a StatefulSet's volumeClaimTemplates, which change only if the StatefulSet is replaced."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .._base.errors import Failure
from .fields import value_at, with_value
from .manifest import Object, Ref, annotations_of, dig, name_of
from .quantity import quantity
from .record import History
from .settled import SIZE

Sizes = Mapping[str, Any]  # by the template's name

GROWN_FROM = "chartlayers.helm/grown-from"  # on a claim: the size that its template may go back to
_CREATED = "chartlayers.helm/created"  # on a StatefulSet: the creationTimestamp of the first that it replaces
REPLACING = "chartlayers_replacing"  # a key of a record's payload, which Helm ignores
_TEMPLATES = ("spec", "volumeClaimTemplates")
_GIVEN_BY_THE_SERVER = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")


def sizes_of(stateful_set: Object | None) -> Sizes:
    templates = value_at(stateful_set, _TEMPLATES)
    sizes = {name_of(each): value_at(each, SIZE) for each in templates} if isinstance(templates, list) else {}
    return {name: size for name, size in sizes.items() if quantity(size)}


def other_sizes(stateful_set: Object, sizes: Sizes) -> Sizes:
    """Returns those of the `sizes` for which the StatefulSet has a template with another amount."""
    own = sizes_of(stateful_set)
    return {name: size for name, size in sizes.items() if name in own and quantity(size) != quantity(own[name])}


def with_sizes(stateful_set: Object, sizes: Sizes) -> Object:
    changed = other_sizes(stateful_set, sizes)
    for index, template in enumerate(value_at(stateful_set, _TEMPLATES) if changed else ()):
        if name_of(template) in changed:
            stateful_set = with_value(stateful_set, (*_TEMPLATES, index, *SIZE), changed[name_of(template)])
    return stateful_set


def successor(live: Object, sizes: Sizes) -> Object:
    """Returns a copy to create in place of the live StatefulSet. It has all that others have set, such as replicas."""
    metadata = {key: value for key, value in live["metadata"].items() if key not in _GIVEN_BY_THE_SERVER}
    metadata["annotations"] = {**annotations_of(live), _CREATED: first_created(live)}
    return with_sizes({**live, "metadata": metadata, "status": {}}, sizes)


def first_created(live: Object) -> str:
    """Returns when the object was created. A StatefulSet that we have replaced counts as the same object."""
    return str(annotations_of(live).get(_CREATED) or live["metadata"]["creationTimestamp"])


class Replacement(NamedTuple):
    """A record holds this from before a StatefulSet is deleted until its successor is complete."""

    old: Object  # as it was in the cluster
    sizes: Sizes
    owned_claims: list[str]  # under whenDeleted: Delete, these had the StatefulSet as an owner

    @property
    def ref(self) -> Ref:
        return Ref("apps", "StatefulSet", dig(self.old, "metadata", "namespace"), name_of(self.old))


def unfinished_replacement(history: History) -> Replacement | None:
    for record in history.possibly_live:
        with suppress(Failure):  # a record that cannot be read
            if noted := record.payload.get(REPLACING):
                return Replacement(**noted)
    return None
