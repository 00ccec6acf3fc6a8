"""Reports installed releases from their records and live objects. It needs no chart, and starts no Helm."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.errors import Failure
from .._change.labelling import Labelling, lacking_labels
from .._health.mirror import Mirror
from .._health.rollout import unready_objects
from .._health.rules import has_health
from .._helm.store import Store
from .._kube.api import ApiFailure
from .._kube.cluster import NAMESPACE, Cluster, unless_forbidden
from .._kube.drift import Drift, Scanner
from .._model import stamp
from .._model.manifest import Object, Ref, dig, objects_of
from .._model.merge import digest
from .._model.namespace_labels import checked_labels
from .._model.record import History, Record
from .._model.release import checked_key
from .._model.run_note import maker_of
from .._runs.past import past_runs
from .._runs.read import with_running
from .._secrets.notes import masked_notes, notes_of
from .._secrets.stored import stored_secrets
from .description import chart_of, health_report
from .entry import Task
from .requests import Options, drift_rules
from .run_report import run_report


def report_releases(task: Task) -> dict[str, Any]:
    options = task.options
    checked_key(options["namespace"] or "any", options["name"] or "any")
    with task.connect() as cluster:
        histories = Store(cluster).whole_histories(options["namespace"] or "", options["name"])
        objects, mirror = {}, Mirror(cluster, follow=False)
        for key, history in histories.items():
            try:
                record = history.current
                objects[key] = cluster.identify(objects_of(record.manifest), key.namespace) if record else []
            except ApiFailure:
                raise
            except Failure as error:
                task.warn(f"Release {key} is left out: {error}")
        live = cluster.live(pair for pairs in objects.values() for pair in pairs)
        releases = [_report(histories[key], pairs, live, mirror, options) for key, pairs in sorted(objects.items())]
        runs = with_running(past_runs(histories, objects.keys()), objects.keys(), cluster)
    return {"releases": releases, "runs": list(map(run_report, runs))}


def _report(
    history: History,
    pairs: list[tuple[Ref, Object]],
    live: Mapping[Ref, Object | None],
    mirror: Mirror,
    options: Options,
) -> dict[str, Any]:
    record, rules = history.records[-1], drift_rules(options)
    own = {ref: live[ref] for ref, _ in pairs if ref in live and has_health(ref)}
    found = {each.ref: each.health._replace(reason=each.reason) for each in unready_objects(pairs, own, rules, mirror)}
    values, notes = record.payload.get("config") or {}, notes_of(record)
    if not options["show_secrets"]:
        secrets = stored_secrets(record, options["secret_keys"] or (), options["secret_values"] or ())
        values, notes = secrets.mask_tree(values), masked_notes(record, secrets)
    return {
        **record.key._asdict(),
        **_revision(record),
        "umbrella": record.labels.get(stamp.UMBRELLA),
        "subcharts": sorted(x.removeprefix(stamp.SUBCHART) for x in record.labels if x.startswith(stamp.SUBCHART)),
        "tests": _tests(record),
        "notes": notes,
        **health_report(found if history.current else None),
        "history": list(map(_revision, history.records)),
        "release_values": values,
        "values": values,  # the name in kubernetes.core, which Jinja takes for a method of the dictionary
        "drift": _drift(record, pairs, live, mirror.cluster, options),
    }


def _tests(record: Record) -> str | None:
    """A test stays Running in the record if Helm is stopped, as it is for a test that can never start."""
    if not record.test_phases:
        return None
    if record.passed_tests:
        return "passed"
    if "Failed" in record.test_phases:
        return "failed"
    return "unfinished" if any(record.test_phases) else "not run"


def _revision(record: Record) -> dict[str, Any]:
    """Helm's description is left out, since that of a failure may quote values."""
    note = maker_of(record)
    about = {"revision": record.revision, "status": record.status, "run": note.run.id if note else None}
    try:
        updated = dig(record.payload, "info", "last_deployed")
        return {**about, **chart_of(record), "updated": updated, "rollback_to": record.rolled_back_to}
    except Failure:  # an old revision that cannot be read
        return {**about, **chart_of(None), "updated": None, "rollback_to": None}


def _drift(
    record: Record,
    pairs: list[tuple[Ref, Object]],
    live: Mapping[Ref, Object | None],
    cluster: Cluster,
    options: Options,
) -> list[dict[str, Any]]:
    """Only a part of an unfinished revision may have reached the cluster, so it is not compared."""
    scanner, rules = Scanner(cluster, live), drift_rules(options)
    found = (scanner.examine(ref, item, rules) for ref, item in pairs if record.status == "deployed")
    return [each.report() for each in (*found, _label_drift(record, cluster, options)) if each]


def _label_drift(record: Record, cluster: Cluster, options: Options) -> Drift | None:
    """Labels that no deployment has set yet have not drifted."""
    name, wanted = record.key.namespace, checked_labels(options["namespace_labels"])
    if record.status == "deployed" and record.labels.get(stamp.NAMESPACE_LABELS) == digest(wanted):
        with unless_forbidden():
            live = cluster.get(NAMESPACE, "", name)
            labelling = Labelling(name, live, lacking_labels(live, wanted), is_drift=True)
            return labelling.without(drift_rules(options)).drift
    return None
