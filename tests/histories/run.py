"""Runs one history, and stops at the first step that breaks an invariant."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

from . import charts, labels, product, twin, user
from .api import Api
from .arguments import allowed_deletes, record
from .evidence import Act, Evidence, Sides
from .gates import Gates
from .history import WIDGETS, History, Ref, Step
from .invariants import Breach, breaches
from .ledger import Ledger
from .ownership import Ownership
from .stage import set_stage
from .state import content
from .steps import ACTIONS

# The first four are spelt for Helm 4. Without validation, nothing tells that a chart needs Helm 3's way of applying.
_NOT_COMPARED = ("server_side", "client_side", "keep_conflicts", "post_renderer", "no_validation")


class Taken(NamedTuple):
    step: Step
    outcome: str  # "succeeded", "failed" or "skipped"
    deleted: tuple[str, ...] = ()
    twin_astray: bool = False
    errors: tuple[str, ...] = ()
    wrote: bool = False
    killed: bool = False
    named: tuple[str, ...] = ()  # A refusal named this data, and the step was run again with allow_deletes.
    returned: int = 0  # An undo of either kind began to roll back so many releases.


@dataclass
class Outcome:
    history: History
    taken: list[Taken] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)  # They are those of the last step taken.


def run_history(history: History, kubeconfig: Path, ignored: Collection[str] = ()) -> Outcome:
    """The history goes on after a breach of an invariant that is `ignored`."""
    outcome = Outcome(history)
    with tempfile.TemporaryDirectory(prefix="h") as folder, closing(Api(kubeconfig)) as api:
        run = _Run(history, api, kubeconfig, Path(folder))
        for step in history.steps:
            taken, found = run.take(step)
            outcome.breaches = [breach for breach in found if breach.invariant not in ignored]
            outcome.taken.append(taken)
            if outcome.breaches:
                break
        # Each CRD slows every later command. Namespaces do not, and are dear to delete.
        for side in (run.stage.ours, run.stage.twin):
            side.delete(WIDGETS)
    return outcome


def _unmasked(body: object) -> frozenset[str] | None:
    return frozenset(each for each in content(body) if "********" not in each) if body else None


def _went_back(seen: Evidence, key: str) -> bool:
    return any(each.is_rollback for each in seen.after.added_since(seen.before, key))


class _Run:
    def __init__(self, history: History, api: Api, kubeconfig: Path, folder: Path) -> None:
        self._ownership, self._gates = Ownership(), Gates()
        self.stage = set_stage(history, api, kubeconfig, folder, Ledger(self._gates))
        self._charts = {release.version: release for step in history.steps for release in step.releases}
        # Reading the runs costs as much as a small step, so it is done once, after the last step that makes revisions.
        recorded = any(step.has("record") for step in history.steps)
        revising = [x for x in history.steps if x.releases and x.action not in ("absent", "helm uninstall")]
        self._reads_runs_after = revising[-1:] if recorded else []
        self._brought: dict[str, frozenset[str]] = {}  # The CRD's fields, by the release for which we applied them.
        self._left_pending: set[str] = set()  # Plain Helm left these releases so on our side.
        self._labelled: list[tuple[str, dict[str, str]]] = []  # Each release, with each set of labels that it has had.

    def take(self, step: Step) -> tuple[Taken, list[Breach]]:
        stage = self.stage
        self._clear_the_way(step)
        before, twin_before = stage.ours.state, stage.twin.state
        act = ACTIONS[step.action](step, stage)
        if act is None:
            return Taken(step, "skipped"), []
        seen = Evidence(step, before, stage.ours.state, twin_before, stage.twin.state, act)
        self._add_accounts(seen)
        errors = [f"twin: {error}" for error in twin.follow(seen, stage.twin_helm, self._charts)]
        if step.has("repeat") and seen.did_its_work:
            seen.repeat = user.repeat(step, stage, act), stage.ours.state
        if self._worth_trying_on_helm_3(seen):
            seen.on_helm_3 = user.on_helm_3(step, stage, act)
        if any(step is each for each in self._reads_runs_after):
            seen.credits = user.credits_of(stage)
        stage.ledger.record(seen, record(step), stage.ours.state)
        self._remember(seen)
        taken = Taken(
            step,
            "succeeded" if seen.succeeded else "failed",
            tuple(map(str, sorted(seen.lost))),
            seen.excused is not None,
            (*([] if seen.succeeded else [f"ours: {seen.result.get('msg')}"]), *errors),
            bool(seen.after.written_since(before)),
            act.killed,
            tuple(act.named),
            sum(seen.undone is not None and _went_back(seen, key) for key in seen.after.releases),
        )
        return taken, breaches(seen)

    def _clear_the_way(self, step: Step) -> None:
        """A run would wait for plain Helm's pending operation until its timeout, unless it may take over."""
        for key in sorted(self._left_pending):
            if not (step.has("take_over_after") and key in step.keys):
                self.stage.ours.drop_pending(key)

    def _add_accounts(self, seen: Evidence) -> None:
        step, ours = seen.step, self.stage.ours
        seen.may_prune, seen.must_prune = self._ownership.may_prune(step), self._ownership.must_prune(step)
        others = set(self._brought) - step.keys - seen.may_prune
        seen.others_fields = frozenset(path for key in others for path in self._brought[key])
        seen.protects_by_default = product.protects_by_default()
        seen.act.named = [name.replace(f"/{ours.prefix}-", "/") for name in seen.act.named]
        seen.allowed = allowed_deletes(step, seen.act.named) if seen.protects_by_default else []
        self._gates.brief(seen)
        seen.labelled_before = {x.key for x in step.active if (x.key, labels.wanted(step, x)) in self._labelled}
        if step.by_module and not seen.act.killed:
            seen.listed = {ours.ref(x["kind"], x["namespace"], x["name"]) for x in product.deletes(seen.result)}
            seen.shown = dict(self._shown(seen.act)) if step.diff else None

    def _worth_trying_on_helm_3(self, seen: Evidence) -> bool:
        """The twin judges a refusal."""
        step = seen.step
        planted = seen.act.killed or any(map(step.failure, step.active))
        failed = step.action == "deploy" and not seen.succeeded and seen.after.revised_since(seen.before)
        return bool(self.stage.pairing.major > 3 and failed and not planted and not step.has(*_NOT_COMPARED))

    def _shown(self, act: Act) -> Iterator[tuple[Ref, Sides]]:
        """Hooks aside. An object that moves between releases is last shown by the one that gets it."""
        entries = (each for each in act.result.get("diff", ()) if "prepared" not in each)
        for entry in sorted(entries, key=lambda each: bool(each["after"])):
            old, new = (yaml.safe_load(entry[side]) for side in ("before", "after"))
            if (old or new) and "helm.sh/hook" not in entry["after"] and "drift)" not in entry["after_header"]:
                kind, place = entry["after_header"].split()[:2]
                namespace, _, name = place.rpartition("/")
                yield self.stage.ours.ref(kind, namespace, name), (_unmasked(old), _unmasked(new))

    def _remember(self, seen: Evidence) -> None:
        self._ownership.record(seen.step, seen.succeeded, seen.after)
        self._gates.record(seen)
        if seen.step.action == "deploy" and not seen.step.has("check", "broken_input"):
            self._labelled += [(each.key, labels.wanted(seen.step, each)) for each in seen.step.active]
        revised = seen.after.revised_since(seen.before)
        self._left_pending = {key for key in self._left_pending if key not in revised}
        if not seen.step.by_module:
            self._left_pending |= revised
        for key in list(self._brought):
            if key in revised or WIDGETS in seen.lost:
                del self._brought[key]
        applied = seen.step.action == "deploy" and seen.succeeded and not seen.step.has("create_crds", "skip_crds")
        for release in seen.step.active:
            if applied and release.key in revised and not seen.step.has("reuse_values"):
                self._brought[release.key] = charts.shipped_fields(release)
