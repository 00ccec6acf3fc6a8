"""Creates and upgrades CRDs. Nothing here deletes one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._cluster.api import ApiFailure
from .._cluster.cluster import CRD
from .._cluster.waiting import meets, wait_until
from .._drift.fields import overlay
from .._errors import Failure
from .._helm.manifest import HOOK, OWNER_NAME, OWNER_NAMESPACE, Object, annotations_of, dig, is_crd, name_of
from .context import Context
from .release import Release

_ATTEMPTS = 5  # another release may write the same CRD at the same moment
_CA_BUNDLE = ("spec", "conversion", "webhook", "clientConfig", "caBundle")


class Change(NamedTuple):
    before: Object | None
    after: Object


def served_by(crd: Object) -> set[tuple[str, str]]:
    """The apiVersion and kind of each resource that it defines."""
    versions = (version for version in dig(crd, "spec", "versions") or () if version.get("served"))
    return {(f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["kind"]) for version in versions}


def write_definitions(items: Sequence[Object], release: Release, context: Context, dry_run: bool) -> list[Change]:
    """Returns what is new or has another spec. A dry run has the server check each."""
    if release.policy.crds == "skip":
        return []
    unique = {context.cluster.ref(item, release.key.namespace): item for item in items}
    changes = []
    for ref, item in unique.items():
        try:
            change = _write(item, ref.namespace, release, context, dry_run)
        except ApiFailure as error:
            if not error.forbidden:
                raise Failure(f"The cluster refuses {ref}: {error}") from None
            context.bench.warn(
                f"Release {release.key}: {ref} is left as it is, since you may not write it. "
                "Have an administrator apply it, and set crds: skip."
            )
        else:
            changes += [change] if change else []
    return changes


def await_established(items: Sequence[Object], release: Release, context: Context) -> None:
    """Helm finds kinds through discovery, which lags behind the condition."""
    cluster, waiting = context.cluster, [item for item in items if is_crd(item)]

    def obstacle() -> str | None:
        cluster.rediscover()
        while waiting:
            live = cluster.get(CRD, "", name_of(waiting[-1])) or {}
            if not meets(live, "Established") or not all(cluster.serves(*kind) for kind in served_by(live)):
                return f"CustomResourceDefinition {name_of(waiting[-1])} is not Established"
            waiting.pop()
        return None

    if waiting:
        wait_until(obstacle, release.policy.manner.timeout, context.bench)


def _write(item: Object, namespace: str, release: Release, context: Context, dry_run: bool) -> Change | None:
    cluster = context.cluster
    kind = cluster.kind_of(item)
    if kind is None or (dry_run and namespace):  # its kind or namespace may be yet to come
        if dry_run:
            return None
        raise Failure(f"crds/ holds {item.get('kind')} {name_of(item)}, whose kind is unknown. Move it to templates/.")
    for attempts_left in reversed(range(_ATTEMPTS)):
        live = cluster.get(kind, namespace, name_of(item))
        if live and (release.policy.crds == "create" or not is_crd(item)):
            return None
        body = _body(item, namespace, live)
        try:
            written = cluster.replace(body, dry_run) if live else cluster.create(body, dry_run)
            return None if live and live["spec"] == written["spec"] else Change(live, written)
        except ApiFailure as error:
            if not (error.conflict and attempts_left):
                raise
    return None


def _body(item: Object, namespace: str, live: Object | None) -> Object:
    """The chart's spec whole. Of the live object, what others added to it stays."""
    theirs = live["metadata"] if live else {}
    ours = {key: value for key, value in annotations_of(item).items() if not key.startswith(HOOK)}
    owner = {key: value for key, value in annotations_of(live or {}).items() if key in (OWNER_NAME, OWNER_NAMESPACE)}
    metadata = {
        **theirs,
        "name": name_of(item),
        "namespace": namespace,
        "labels": {**theirs.get("labels", {}), **(dig(item, "metadata", "labels") or {})},
        "annotations": {**theirs.get("annotations", {}), **ours, **owner},
    }
    body = {key: value for key, value in {**item, "metadata": metadata}.items() if key != "status"}
    if not live:
        return body
    _refuse_dropping_stored_versions(item, live)
    injected = dig(live, *_CA_BUNDLE) and dig(item, *_CA_BUNDLE[:-1]) and dig(item, *_CA_BUNDLE) in (None, "", "Cg==")
    return overlay(body, live, [_CA_BUNDLE]) if injected else body


def _refuse_dropping_stored_versions(item: Object, live: Object) -> None:
    kept = {version.get("name") for version in dig(item, "spec", "versions") or ()}
    lost = [version for version in dig(live, "status", "storedVersions") or () if version not in kept]
    if lost:
        raise Failure(
            f"The chart's CustomResourceDefinition {name_of(item)} drops the stored version {', '.join(lost)}. Migrate "
            "its resources and remove the version from status.storedVersions, or set crds: create to keep the old CRD."
        )
