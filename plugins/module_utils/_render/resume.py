"""Renders an install that follows a failed one, so that what the first attempt made keeps its passwords.

Plain Helm goes on with an upgrade, which keeps them but never runs the install hooks. We install again, with the
objects as that upgrade would render them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from .._base.errors import Warn
from .._deletion.examination import hook_holds_data
from .._deletion.guard import is_volume
from .._helm.client import HelmFailure
from .._kube.cluster import Cluster
from .._model.fields import as_stored
from .._model.manifest import HOOK, Document, Object, Ref, annotated, annotations_of, dig, name_of, objects_of, owner_of
from .._model.record import History, Key

_INSTALL_HOOKS = frozenset(("pre-install", "post-install"))
_UPGRADE_HOOKS = frozenset(("pre-upgrade", "post-upgrade"))


def resumed(
    install: list[Document],
    render: Callable[[bool], list[Document]],
    key: Key,
    history: History,
    cluster: Cluster,
    warn: Warn,
) -> list[Document]:
    """`render` renders the chart once more, as an upgrade or as an install."""

    def by_ref(documents: list[Document]) -> dict[Ref, Object]:
        return {cluster.ref(item, key.namespace): item for item in objects_of(documents)}

    stored = by_ref([each for record in history.possibly_live for each in (*record.manifest, *record.hooks)])
    found = cluster.live(stored.items()).items()
    made = {ref: live for ref, live in found if live and (owner_of(live) == key or HOOK in annotations_of(live))}
    if not made:
        return install
    try:
        upgrade, again = by_ref(render(True)), {}
    except HelmFailure:  # it may look up what the failed install never made
        upgrade, again = {}, by_ref(render(False))

    second_upgrade = cache(lambda: {**upgrade, **by_ref(render(True))})

    def objects(document: Document) -> Iterator[Object]:
        for item in document.objects:
            ref = cluster.ref(item, key.namespace)
            later = upgrade.get(ref)
            if ref.kind == "Secret" and ref not in made:  # an upgrade might find nothing to look up
                yield item
            elif ref.kind == "Secret" and ref in again and not document.hooks:
                yield _with_first_passwords(item, again[ref], stored[ref])
            elif later and annotations_of(later).get(HOOK) == annotations_of(item).get(HOOK):
                is_drawn_anew = ref.kind == "Secret" and later != item and not _holds(made[ref], later)
                yield _with_first_passwords(later, second_upgrade()[ref], stored[ref]) if is_drawn_anew else later
            else:
                yield stored[ref] if ref.kind == "Secret" and upgrade and not document.hooks else item

    def would_lose_data(document: Document, item: Object) -> bool:
        """Running a hook again deletes its object. A Secret that renders the same each time loses nothing by that."""
        ref = cluster.ref(item, key.namespace)
        # Plain Helm's upgrade would delete it too if it is an upgrade hook. After an uninstall, plain Helm refuses.
        helm_keeps = not document.hooks & _UPGRADE_HOOKS or history.position[1] == "uninstalling" or is_volume(ref)
        random = ref.kind == "Secret" and upgrade.get(ref) != item
        runs = document.hooks & _INSTALL_HOOKS and ref in made and helm_keeps
        return bool(runs and (random or hook_holds_data(ref, stored[ref], made[ref], key.namespace, cluster)))

    return [
        _without_install_hooks(each, key, warn)
        if any(would_lose_data(each, item) for item in each.objects)
        else each.holding(objects(each))
        for each in install
    ]


def _holds(live: Object, secret: Object) -> bool:
    return bool((as_stored(secret).get("data") or {}).items() <= (live.get("data") or {}).items())


def _with_first_passwords(secret: Object, again: Object, stored: Object) -> Object:
    """A key that two renders give different values is random, and keeps the value that it was stored with."""
    for section in ("data", "stringData"):
        new, old = secret.get(section) or {}, stored.get(section) or {}
        first = {key: old[key] for key in new if key in old and new[key] != dig(again, section, key)}
        secret = {**secret, section: {**new, **first}} if first else secret
    return secret


def _without_install_hooks(document: Document, key: Key, warn: Warn) -> Document:
    names = ", ".join(f"{item.get('kind')} {name_of(item)}" for item in document.objects)
    warn(f"Release {key}: the hook {names} is not made again, since it may hold data. Delete it to have it made.")
    events = document.hooks - _INSTALL_HOOKS
    objects = [annotated(item, {HOOK: ",".join(sorted(events))}) for item in document.objects if events]
    return replace(document, hooks=events).holding(objects)
