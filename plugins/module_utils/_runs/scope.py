"""Finds the releases of one instance of a stack, from the metadata of their records."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._base.errors import Failure
from .._helm.store import Store
from .._model import stamp
from .._model.merge import digest
from .._model.record import Key
from .._stack.ownership import Labels, find_ownership, labelled_records, with_new_instance


class Scope(NamedTuple):
    own: list[Key]  # the listed releases, and those that have left the stack
    unproved: list[Key]  # they carry the stack's name, and may be another environment's


def stack_keys(name: str, instance: str | None, host: str | None, listed: Collection[Key], store: Store) -> Scope:
    """If nothing is `listed`, the instance alone must tell the stack from its namesakes."""
    keys = {record.key for record in labelled_records(name, {key.namespace for key in listed}, store)}
    histories = {key: store.outlines(key.namespace).get(key) for key in keys}
    installed = {key: each.marks for key, each in histories.items() if each and each.current}
    found: Mapping[Key, Labels] = {key: marks for key, marks in installed.items() if marks.get(stamp.STACK) == name}
    if not listed:
        wanted = digest(instance or host) if instance or host else None
        own = sorted(key for key, marks in found.items() if marks.get(stamp.INSTANCE) == wanted)
        if len({found[key].get(stamp.LINEAGE) for key in own}) > 1:
            raise Failure(
                f'Several environments have a stack "{name}" of this instance: {", ".join(map(str, own))}. '
                "List this environment's releases in releases, or deploy each with an instance of its own."
            )
        return Scope(own, [])
    if instance and host:
        found = with_new_instance(found, host, instance, listed)
    ownership = find_ownership(name, instance or host, listed, found, bool(instance))
    return Scope(sorted({*listed, *ownership.unlisted}), ownership.unproved)
