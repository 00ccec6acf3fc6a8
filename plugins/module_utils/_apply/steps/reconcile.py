"""Does what Helm left undone, so that the cluster holds what the diff showed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..._base.errors import Failure, Warn
from ..._kube.cluster import Cluster
from ..._kube.drift import Scanner
from ..._model import stamp
from ..._model.drift_rules import REPLICAS, DriftIgnoreRule
from ..._model.fields import Field, as_stored, dropped, value_at
from ..._model.manifest import Object, Ref, is_custom
from ..._model.record import History, Key, Record
from ..context import Tools
from ..stale_fields import dropped_fields, remove_fields
from .repair import restore


def reconcile(previous: Record | None, ignored: Sequence[DriftIgnoreRule], tools: Tools, warn: Warn) -> None:
    """Helm has just made the latest revision. `previous` is the last one that it applied before."""
    new = tools.revisions.latest
    _remove_dropped_fields(previous, (), tools, warn)
    if new.server_side:
        return
    # A custom resource got only what differs between two manifests, whatever it really held.
    wanted = tools.cluster.by_ref(new.manifest, new.key.namespace)
    resources = [(ref, item) for ref, item in wanted.items() if is_custom(ref.group)]
    scanner = Scanner(tools.cluster, tools.cluster.live(resources))
    for drift in filter(None, (scanner.examine(*pair, ignored) for pair in resources)):
        try:
            restore(drift, new, tools.cluster, tools.writer)
        except Failure:
            warn(f"Release {new.key}: Helm's patch fell short, and {drift}. Mend it by hand.")


def finish_reconciling(tools: Tools, warn: Warn) -> bool:
    """The run that made the latest revision may have been killed as soon as Helm was done. Says if anything changed.

    By now any other difference may be someone's edit, and no guard has judged what scaling down would lose.
    """
    if tools.revisions.latest.is_reconciled:
        return False
    return _remove_dropped_fields(History(tools.revisions.reread().records[:-1]).last_applied, [REPLICAS], tools, warn)


def _remove_dropped_fields(previous: Record | None, spared: Sequence[Field], tools: Tools, warn: Warn) -> bool:
    new, cluster = tools.revisions.latest, tools.cluster
    wanted = cluster.by_ref(new.manifest, new.key.namespace)
    old = cluster.by_ref(previous.manifest, new.key.namespace) if previous else {}
    changed = {ref: item for ref, item in old.items() if wanted.get(ref, item) != item}
    removed = False
    if not new.rolled_back_to:  # a rollback keeps a later revision's volume, and so its key
        removed |= remove_fields(
            dict(_dropped_keys(changed, wanted, new.key, cluster, warn)), wanted, cluster, tools.writer
        )
    if new.server_side:  # a field that left the chart stayed if someone had edited it
        stale = {
            ref: [x for x in dropped_fields(item, wanted[ref]) if x not in spared] for ref, item in changed.items()
        }
        removed |= remove_fields(stale, wanted, cluster, tools.writer, only_if_edited=True)
    dropping = (dropped(as_stored(item), as_stored(wanted[ref])) for ref, item in changed.items())
    if removed or any(map(any, dropping)):
        tools.revisions.label(new, {stamp.RECONCILED: str(new.revision)})
    return removed


def _dropped_keys(
    old: Mapping[Ref, Object], new: Mapping[Ref, Object], key: Key, cluster: Cluster, warn: Warn
) -> Iterator[tuple[Ref, list[Field]]]:
    """A key that leaves stringData stays in data. It goes if it has the chart's value, which the history holds."""
    secrets = {ref: as_stored(item) for ref, item in old.items() if ref[:2] == ("", "Secret")}
    for ref, live in cluster.live(secrets.items()).items():
        kept = as_stored(new[ref]).get("data") or {}
        stale: list[Field] = []
        for field in (("data", name) for name in secrets[ref].get("data") or {} if name not in kept):
            if value_at(live, field) == value_at(secrets[ref], field):
                stale.append(field)
            elif value_at(live, field):
                warn(f"Release {key}: {ref} keeps {field[-1]}, since someone changed it.")
        yield ref, stale
