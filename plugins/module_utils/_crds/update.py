"""Plans the update of CRDs, which all releases of a cluster share. No update deletes one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple

from .._base.errors import Failure, Warn
from .._helm.store import Store
from .._kube.api import ApiFailure
from .._kube.cluster import Cluster, Kind
from .._model.field_managers import managers_of
from .._model.manifest import (
    HOOK,
    OWNER_NAME,
    OWNER_NAMESPACE,
    Object,
    annotations_of,
    dig,
    is_crd,
    is_terminating,
    name_of,
)
from .._model.record import History, Record
from .._model.release import ReleaseSpec
from .merge import (
    Merged,
    Used,
    keep_everything,
    keep_used_fields,
    keep_what_others_set,
    versions_of,
    who_moved_the_webhook,
)

_ATTEMPTS = 10  # the server updates the status of a new CRD several times, and other runs may write it too
_MOST_NAMED = 10


class CrdChange(NamedTuple):
    before: Object | None
    after: Object


class HeldCrd(NamedTuple):
    """These parts of a CRD stay although the chart's copy lacks them."""

    name: str
    kept: list[str]
    reason: str

    def __str__(self) -> str:
        more = f" and {len(self.kept) - _MOST_NAMED} more" if self.kept[_MOST_NAMED:] else ""
        parts = ", ".join(self.kept[:_MOST_NAMED]) + more
        return f"CustomResourceDefinition {self.name} keeps {parts}, which the chart's copy lacks: {self.reason}."


def served_by(crd: Object) -> set[tuple[str, str]]:
    """Returns the apiVersion and kind of each resource that it defines."""
    versions = (version for version in dig(crd, "spec", "versions") or () if version.get("served"))
    return {(f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]) for version in versions}


class CrdUpdate:
    """Works out, by dry runs, what becomes of one release's CRDs. `changes` and `held` stay true if it fails."""

    def __init__(self, release: ReleaseSpec, history: History, cluster: Cluster, store: Store, warn: Warn) -> None:
        self._release, self._history, self._cluster, self._store, self._warn = release, history, cluster, store, warn
        self.changes: list[CrdChange] = []
        self.held: dict[str, HeldCrd] = {}

    def run(self, items: Sequence[Object]) -> CrdUpdate:
        if self._release.policy.crds == "skip":
            return self
        self._cluster.expect(items)
        for ref, item in dict(self._cluster.identify(items, self._release.key.namespace)).items():
            try:
                self._update(item, ref.namespace)
            except ApiFailure as error:
                if error.retryable or error.status == HTTPStatus.TOO_MANY_REQUESTS:
                    raise Failure(f"The cluster gave no answer about {ref}. Run again. {error}") from None
                if not error.forbidden:
                    raise Failure(f"The cluster refuses {ref}: {error}") from None
                self._warn(
                    f"Release {self._release.key}: {ref} is left as it is, since you may not write it. "
                    "Have an administrator apply it, and set crds: skip."
                )
        return self

    def merge(self, item: Object, live: Object) -> tuple[Object, HeldCrd | None]:
        """Returns the chart's copy with all that must stay of the live one, and what that is."""
        name, new = name_of(item), keep_what_others_set(item, live)
        merged = keep_everything(new, live)
        reason = self._why_shared(live) if merged.kept else None
        if merged.kept and not reason:
            merged, reason = self._keep_used(new, live), "existing resources use them"
        if merged.kept and reason:
            return merged.crd, HeldCrd(name, merged.kept, reason)
        movers = ", ".join(sorted(who_moved_the_webhook(item, live)))
        return new, HeldCrd(name, ["the address of its conversion webhook"], f"{movers} set it") if movers else None

    def _update(self, item: Object, namespace: str) -> None:
        kind = self._cluster.kind_of(item)
        if kind and not namespace:  # otherwise its kind or its namespace may be yet to come
            self._update_with_retries(item, kind, namespace)

    def _update_with_retries(self, item: Object, kind: Kind, namespace: str) -> None:
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return self._update_once(item, namespace, self._cluster.get(kind, namespace, name_of(item)))
            except ApiFailure as error:
                if not (error.conflict and attempts_left):
                    raise
        return None

    def _update_once(self, item: Object, namespace: str, live: Object | None) -> None:
        if live and is_terminating(live):
            self.changes.append(CrdChange(None, item))
            return
        if live and (self._release.policy.crds == "create" or not is_crd(item)):
            return
        body, held = self.merge(item, live) if live else (item, None)
        body = {key: value for key, value in body.items() if key != "status"}
        stored = self._send({**body, "metadata": self._metadata(item, namespace, live or {})}, live)
        self.held.update({held.name: held} if held else {})
        if not live or live["spec"] != stored["spec"]:
            self.changes.append(CrdChange(live, stored))

    def _send(self, body: Object, live: Object | None) -> Object:
        return self._cluster.would_replace(body) if live else self._cluster.would_create(body)

    def _metadata(self, item: Object, namespace: str, live: Object) -> dict[str, Any]:
        """What others added stays, and so does the owner."""
        theirs = live.get("metadata", {})
        ours = {key: value for key, value in annotations_of(item).items() if not key.startswith(HOOK)}
        owner = {key: value for key, value in annotations_of(live).items() if key in (OWNER_NAME, OWNER_NAMESPACE)}
        taken = self._release.policy.helm.take_ownership
        return {
            **theirs,
            "name": name_of(item),
            "namespace": namespace,
            "labels": {**theirs.get("labels", {}), **(dig(item, "metadata", "labels") or {})},
            "annotations": {**annotations_of(live), **ours, **({} if taken else owner)},
        }

    @cached_property
    def _records(self) -> list[Record]:
        return self._store.everywhere(self._release.key.namespace)

    def _why_shared(self, live: Object) -> str | None:
        """Returns None only if the records prove the live CRD to be this release's copy, and no other's."""
        name = name_of(live)
        shipping = {record.key for record in self._records if record.ships(name)} | self._store.crd_writers[name]
        others = sorted(map(str, shipping - {self._release.key}))
        if others:
            return f"release {', '.join(others)} ships it too"
        editors = managers_of(live, ("spec", "versions"))
        if editors:
            return f"{', '.join(sorted(editors))} wrote its versions"
        return (
            None if any(each.ships(name) for each in self._history.possibly_live) else "this release did not install it"
        )

    def _keep_used(self, new: Object, live: Object) -> Merged:
        lost = [version for version in dig(live, "status", "storedVersions") or () if version not in versions_of(new)]
        if lost:
            raise Failure(
                f"The chart's CustomResourceDefinition {name_of(new)} drops the stored version {', '.join(lost)}. "
                "Migrate its resources and remove the version from status.storedVersions, "
                "or set crds: create to keep the old CRD."
            )

        def resources(version: str) -> Used:
            names = live["spec"]["names"]
            try:
                return self._cluster.select(Kind(f"{live['spec']['group']}/{version}", "", names["plural"], False))
            except ApiFailure as error:
                if not error.status:
                    raise
                return None  # we may not list them, or their webhook is down, so every field may be in use

        return keep_used_fields(new, live, resources)
