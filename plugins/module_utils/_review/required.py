"""Holds a run to a saved plan. What that plan's own earlier runs have done does not count as a change."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.user_files import read_file
from .._change.decide import LABEL, NONE, REPAIR, TEST, UNINSTALL
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._legacy.stored import stored_objects
from .._model import stamp
from .._model.manifest import Ref
from .._model.record import PENDING, Key, Record
from .._plan.plan import Plan, ReleasePlan
from .saved import FORMAT, Digests

_AGAIN = "Plan again, and review the new plan."
_MAX_BYTES = 256 * 2**20


class _Saved(NamedTuple):
    action: str
    revision: int
    status: str | None
    deletes: list[Any]
    resizes: list[Any]
    existing: dict[str, str]
    crds: dict[str, str]
    inputs: dict[str, str]
    conduct: dict[str, str]
    record: str
    capabilities: str
    drift: list[str]
    images: str | None
    namespace_labels: list[str]


class RequiredPlan:
    def __init__(self, source: Path | str | Mapping[str, Any], cluster: Cluster, store: Store) -> None:
        """`source` is the file's path or its content. This fails unless it is a plan for this cluster."""
        try:
            text = read_file(source, _MAX_BYTES) if isinstance(source, Path) else source
            document = json.loads(text) if isinstance(text, (str, bytes)) else text
            if document["format"] != FORMAT:
                raise Failure(f"require_plan has a format that this version does not know. {_AGAIN}")
            namespace, known = str(document["digests"]["namespace"]), document["digests"]["cluster"]
            self._saved = {Key(each["namespace"], each["name"]): _read(each) for each in document["releases"]}
        except OSError as error:
            raise Failure(
                f'require_plan "{source}" cannot be read: {error.strerror}. Give a file on the target.'
            ) from None
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            raise Failure("require_plan is not a whole plan. Give the JSON file that save_plan wrote.") from None
        self._cluster, self._store, self._digests = cluster, store, Digests([namespace], cluster)
        if self._digests.of("cluster") != known:
            raise Failure("The plan was made for another cluster. Check kubeconfig and context, or plan again.")

    def require(self, plans: Plan) -> None:
        moved = [f"{key}: {each}" for key, plan in plans.items() for each in self._differences(plan)]
        for key, saved in self._saved.items():
            gone = saved.action == UNINSTALL and key not in plans and not self._store.history(key).current
            if key not in plans and saved.action != NONE and not gone:
                moved.append(f"{key}: the plan has its {saved.action}, but this run leaves it out")
        _refuse(moved)

    def require_one(self, plan: ReleasePlan) -> None:
        _refuse([f"{plan.key}: {each}" for each in self._differences(plan)])

    def _differences(self, plan: ReleasePlan) -> Iterator[str]:
        saved, now = self._saved.get(plan.key), self._digests.of_release(plan)
        if saved is None:
            yield from [f"its {plan.action} is not in the plan"] if plan.action != NONE else []
        elif (saved.inputs["chart"] == self._digests.of("")) != (plan.release.inputs is None):
            yield f"it is now to be {'present' if plan.release.inputs else 'absent'}"
        elif changed := [name for name, digest in saved.inputs.items() if now[name] != digest]:
            yield f"the {' and the '.join(changed)} changed"
        elif options := [name for name, digest in saved.conduct.items() if now["conduct"].get(name) != digest]:
            yield f"its options changed: {', '.join(options)}"
        elif saved.images and now.get("images", saved.images) != saved.images:
            yield "the bundle now moves other images to image_registry"
        elif plan.action != NONE:
            yield from self._in_cluster(plan, saved, now)

    def _in_cluster(self, plan: ReleasePlan, saved: _Saved, now: dict[str, Any]) -> Iterator[str]:
        revision, status = plan.history.position
        unmoved = (now["record"], status) == (saved.record, saved.status)
        if not (unmoved or self._only_we_moved_it(plan, saved, now["record"])):
            positions = ((saved.revision, saved.status), (revision, status))
            then, since = (f"revision {number} ({state})" if number else "no release" for number, state in positions)
            yield f"it was planned from {then}, and someone has since left {since if since != then else 'another'}"
            return
        done = not unmoved and status == "deployed" and _is_attempt(plan, plan.history.records[-1])
        drift = [str(x) for x, digest in zip(plan.change.all_drift, now["drift"]) if digest not in saved.drift]
        if drift and (unmoved or status == "deployed"):  # a failed attempt leaves what looks like drift
            yield f"since it was planned, {'; '.join(drift)}"
        elif (done and plan.action != TEST) or (unmoved and plan.action != saved.action):
            yield f"it now needs an unplanned {plan.action}: {'; '.join(plan.change.decision.reasons)}"
        elif (
            unmoved
            and saved.capabilities not in (now["capabilities"], self._digests.of(None))
            and not self._may_gain_apis
        ):
            yield "the cluster's version or APIs changed, and the chart asks about them"
        unlisted = [each.ref for each in plan.deletes if each.ref.address not in saved.deletes]
        own = self._made_by_attempts(plan, saved) if unlisted else ()
        if deletes := [str(ref) for ref in unlisted if ref not in own]:
            yield f"it would also delete {', '.join(deletes)}"
        if resizes := [str(x.ref) for x in plan.resizes if (x.ref.namespace, x.ref.name) not in saved.resizes]:
            yield f"it would also resize the volumes of {', '.join(resizes)}"
        planned = {digest for each in self._saved.values() for digest in each.namespace_labels}
        labels = zip(plan.change.labelling.to_set, now["namespace_labels"])
        if unplanned := [each.name for each, digest in labels if digest not in planned]:
            yield f"it would set the namespace's {', '.join(unplanned)}, which the plan does not show like that"
        writers = Counter(name for each in self._saved.values() for name in each.crds)
        if crds := sorted(now["crds"].keys() - writers):
            yield f"it would also write the CRD {', '.join(crds)}"
        if unmoved:  # otherwise the plan's own attempt has written to these
            yield from (
                f"it would take over {x}, which is new or has changed" for x in _moved(saved.existing, now["existing"])
            )
            edited = (name for name in _moved(saved.crds, now["crds"]) if name in saved.crds and writers[name] == 1)
            yield from (f"the CRD {name} has changed" for name in edited)

    def _made_by_attempts(self, plan: ReleasePlan, saved: _Saved) -> set[Ref]:
        """No plan can list these, such as a Job that is named after the revision of a failed attempt."""
        made: set[Ref] = set()
        for record in reversed(self._store.reread(plan.key).records):
            if record.revision <= saved.revision:
                made -= stored_objects(record, self._cluster).keys()
            elif _is_attempt(plan, record):
                made |= stored_objects(record, self._cluster).keys()
        return made

    @property
    def _may_gain_apis(self) -> bool:
        return any(each.crds for each in self._saved.values())

    def _only_we_moved_it(self, plan: ReleasePlan, saved: _Saved, record: str) -> bool:
        """Every later revision must be an attempt at these very inputs, or our rollback from one."""
        status = plan.history.position[1]
        if status in ("uninstalling", "uninstalled"):
            return record == saved.record and saved.action == UNINSTALL
        if record == saved.record:
            return saved.status in PENDING and status == "failed"
        later = [each for each in self._store.reread(plan.key).records if each.revision > saved.revision]
        ours = (_is_attempt(plan, each) or each.is_automatic_rollback for each in later)
        return bool(later) and saved.action not in (NONE, REPAIR, TEST, LABEL) and all(ours)


def _moved(saved: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [name for name, digest in now.items() if saved.get(name) != digest]


def _is_attempt(plan: ReleasePlan, record: Record) -> bool:
    return bool(record.stamp and record.stamp[:2] == (record.revision, plan.release.fingerprint))


def _read(release: Mapping[str, Any]) -> _Saved:
    digests = release["digests"]
    return _Saved(
        *(str(release["action"]), int(release["revision"]), release["status"], list(release["deletes"])),
        resizes=[(each["namespace"], each["name"]) for each in release.get("resizes", ())],  # version 1.1.0 saved none
        existing=dict(digests["existing"]),
        crds=dict(digests["crds"]),
        inputs={name: digests[name] for name in stamp.Fingerprint._fields},
        conduct=dict(digests.get("conduct", {})),  # version 1.1.0 saved none
        record=digests["record"],
        capabilities=digests["capabilities"],
        drift=list(digests["drift"]),
        images=digests.get("images"),
        namespace_labels=list(digests.get("namespace_labels", ())),  # version 1.1.0 saved none
    )


def _refuse(moved: list[str]) -> None:
    if moved:
        raise Failure("\n".join(["The plan no longer holds.", *(f"- Release {each}." for each in moved), _AGAIN]))
