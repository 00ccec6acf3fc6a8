"""Plans the first install of a stack on the assumed cluster, and gives each release what it would then find there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .._base.errors import Failure, Warn, as_failure, gather
from .._base.threads import Memo, in_parallel
from .._change.changes import Change, Deploy
from .._helm.client import Helm
from .._helm.store import Store
from .._kube.cluster import Kind
from .._model.fields import as_stored
from .._model.manifest import Object, Ref, in_namespace, is_crd, owned_by
from .._model.record import History, Key
from .._model.release import ReleaseInputs, ReleaseSpec
from .._plan.planner import Planner
from .._secrets.given import given_secrets
from .._templates.texts import texts_for
from .apis import kinds_defined_by
from .cluster import AssumedCluster
from .shown import Shown, looked_for, shown_release
from .view import View, finds


def first_install(
    releases: Sequence[ReleaseSpec], cluster: AssumedCluster, store: Store, helm: Helm, warn: Warn, parallel: int
) -> list[Shown]:
    """Fails with every problem that the planner finds. A release that is to be absent has no part in the result."""
    planner = Planner(cluster, store, helm, warn, all_drift=False)
    try:
        plan = planner.plan(list(map(_without_registries, releases)), parallel)
        turns = _Turns({key: each.change for key, each in plan.items()}, planner, cluster, helm)
        present = [each for each in releases if each.inputs]
        steps = (partial(turns.shown, each.key) for each in sorted(present, key=lambda each: len(each.needs)))
        gather(steps, partial(in_parallel, workers=parallel))
    except Failure:
        for release in releases:
            _warn_of_lookups(release, cluster, warn)
        raise
    return [turns.shown(each.key) for each in present]


def _without_registries(release: ReleaseSpec) -> ReleaseSpec:
    """check_images would need the site's registry and its login."""
    return replace(release, policy=replace(release.policy, images=replace(release.policy.images, check=False)))


def _warn_of_lookups(release: ReleaseSpec, cluster: AssumedCluster, warn: Warn) -> None:
    """A chart may have stopped because it misses what the real cluster has."""
    view = cluster.view_of(release.key)
    missed = sorted({looked_for(each._replace(name="")) for each in view.lookups if not view.found_by(each)})
    if missed and release.inputs:
        subjects = given_secrets(release.inputs.values).mask_text("; ".join(missed))
        warn(f"Release {release.key}: with no cluster, its chart's lookup found nothing among: {subjects}.")


class _Turns:
    """A deployment plans a release again once its CRDs and the releases that it needs are there. So does this."""

    def __init__(self, changes: dict[Key, Change], planner: Planner, cluster: AssumedCluster, helm: Helm) -> None:
        self._changes, self._planner, self._cluster, self._helm = changes, planner, cluster, helm
        self._once = Memo()

    def shown(self, key: Key) -> Shown:
        return self._once(("shown", key), lambda: shown_release(self._final(key), self._cluster, self._helm))

    def _final(self, key: Key) -> Deploy:
        return self._once(("final", key), partial(self._planned_in_turn, key))

    def _planned_in_turn(self, key: Key) -> Deploy:
        change, view = self._changes[key], self._cluster.view_of(key)
        inputs = change.release.inputs
        if inputs is None:
            raise AssertionError("Only a release that has inputs takes a turn.")
        texts = _texts_that_ask(inputs)
        if isinstance(change, Deploy) and not texts:
            return change
        needs = [self._final(each) for each in sorted(change.release.needs) if self._changes[each].release.inputs]
        kinds = [kind for each in (*needs, change) for kind in _kinds_of(each)]
        held = (ref for each in needs for ref, _ in self._cluster.identify(_held(each), each.key.namespace))
        is_found = any(finds(lookup, ref) for ref in held for lookup in view.lookups)
        is_named = any(kind.api_version.partition("/")[0].encode() in texts for kind in kinds)
        if isinstance(change, Deploy) and not (is_found or is_named):
            return change
        objects = (
            {ref: item for each in needs for ref, item in self._stored(each).items()} if b"lookup" in texts else {}
        )
        self._cluster.show(key, View(self._cluster.apis.with_kinds(kinds), objects))
        try:
            again = self._planner.plan_again(change.release, History(), self._changes).change
        except Exception as error:
            raise Failure(f"Release {key}: {as_failure(error)}") from None
        if not isinstance(again, Deploy):
            raise AssertionError("A release whose needs are done is not deferred.")
        self._changes[key] = again
        return again

    def _stored(self, change: Deploy) -> dict[Ref, Object]:
        """They are redacted, since another release's twin could not tell which of their parts are secret."""
        refs = {ref for ref, _ in self._cluster.identify(_held(change), change.key.namespace)}
        shown = self._cluster.identify((item for _, item in self.shown(change.key).objects), change.key.namespace)
        return {
            ref: in_namespace(owned_by(as_stored(item), *change.key), ref.namespace)
            for ref, item in shown
            if ref in refs
        }


def _texts_that_ask(inputs: ReleaseInputs) -> bytes:
    """Returns all that Helm may render, or nothing if none of it can ask about the cluster."""
    words = (b"APIVersions", b"lookup")
    texts = b"\n".join(texts_for(inputs, *words))
    return texts if any(word in texts for word in words) else b""


def _held(change: Deploy) -> list[Object]:
    return [*change.objects, *(each.after for each in change.crd_changes if is_crd(each.after))]


def _kinds_of(change: Change) -> list[Kind]:
    return list(kinds_defined_by(each.after for each in change.crd_changes))
