"""Runs one history, and stops at the first step that breaks an invariant."""

from __future__ import annotations

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

from tools import isolation, pairings

from . import charts, product, twin
from .api import Api
from .history import KINDS, LEASE, SERVICE, WIDGETS, History, Ref, Step
from .invariants import Breach, Evidence, Sides, breaches
from .ownership import Ownership
from .plain import PlainHelm
from .side import Side
from .state import content
from .steps import ACTIONS, Stage, repeat, run_module


class Taken(NamedTuple):
    step: Step
    outcome: str  # "succeeded", "failed" or "skipped"
    deleted: tuple[str, ...] = ()
    twin_astray: bool = False
    errors: tuple[str, ...] = ()


@dataclass
class Outcome:
    history: History
    taken: list[Taken] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)  # They are those of the last step taken.


def run_history(history: History, kubeconfig: Path, repeats: bool = True) -> Outcome:
    outcome = Outcome(history)
    with tempfile.TemporaryDirectory(prefix="h") as folder, closing(Api(kubeconfig)) as api:
        run = _Run(history, api, kubeconfig, Path(folder))
        for step in history.steps:
            taken, outcome.breaches = run.take(step, repeats)
            outcome.taken.append(taken)
            if outcome.breaches:
                break
        # Each CRD slows every later command. Namespaces do not, and are dear to delete.
        for side in (run.stage.ours, run.stage.twin):
            side.delete(WIDGETS)
    return outcome


class _Run:
    def __init__(self, history: History, api: Api, kubeconfig: Path, folder: Path) -> None:
        helm = next(pairing.helm for pairing in pairings.selected() if pairing.major == history.helm)
        self._helm_3 = next(each.helm for each in pairings.selected() if each.major == 3) if history.helm > 3 else None
        # A short-lived Go program is cheapest with one thread and no garbage collection.
        environment = {**isolation.environment(folder, helm, kubeconfig), "GOGC": "off", "GOMAXPROCS": "1"}
        self._charts = {release.version: release for step in history.steps for release in step.releases}
        kinds = {KINDS[item.kind] for release in self._charts.values() for item in release.items}
        kinds |= {KINDS[step.target.split("/")[1]] for step in history.steps if step.target}
        leases = {LEASE for step in history.steps if "check" in step.options}
        token = secrets.token_hex(4)
        ours, other = Side(api, f"ours{token}", kinds | leases | {SERVICE}), Side(api, f"twin{token}", kinds)
        self.stage = Stage(ours, other, PlainHelm(ours, history.helm, environment, folder), environment, folder)
        self._twin = PlainHelm(other, history.helm, environment, folder)
        self._ownership = Ownership()
        self._brought: dict[str, frozenset[str]] = {}  # The CRD's fields, by the release for which we applied them.

    def take(self, step: Step, repeats: bool) -> tuple[Taken, list[Breach]]:
        ours, other = self.stage.ours, self.stage.twin
        before, twin_before = ours.state, other.state
        result = ACTIONS[step.action](step, self.stage)
        if result is None:
            return Taken(step, "skipped"), []
        seen = Evidence(step, before, ours.state, twin_before, other.state, result)
        seen.may_prune, seen.must_prune = self._ownership.may_prune(step), self._ownership.must_prune(step)
        others = set(self._brought) - step.keys - seen.may_prune
        seen.others_fields = frozenset(path for key in others for path in self._brought[key])
        if step.by_module and product.lists_deletes():
            seen.listed = {ours.ref(each["kind"], each["namespace"], each["name"]) for each in product.deletes(result)}
        errors = [f"twin: {error}" for error in twin.follow(seen, self._twin, self._charts)]
        if repeats and step.by_module and seen.succeeded and "check" not in step.options:
            seen.repeat = repeat(step, self.stage, result), ours.state
        if step.by_module and product.validates():
            seen.shown = dict(self._shown(result))
        unplanted = step.action == "deploy" and not seen.succeeded and not any(each.fails for each in step.releases)
        if self._helm_3 and unplanted:
            seen.on_helm_3 = run_module(step, self.stage, self._helm_3)
        self._remember(seen)
        deleted = tuple(map(str, sorted(seen.lost)))
        errors = errors if seen.succeeded else [f"ours: {result.get('msg')}", *errors]
        taken = Taken(step, "succeeded" if seen.succeeded else "failed", deleted, seen.excused is not None, (*errors,))
        return taken, breaches(seen)

    def _shown(self, result: product.Result) -> Iterator[tuple[Ref, Sides]]:
        """Hooks aside. An object that moves between releases is last shown by the one that gets it."""
        for entry in sorted(result.get("diff", ()), key=lambda each: bool(each["after"])):
            old, new = (yaml.safe_load(entry[side]) for side in ("before", "after"))
            if (old or new) and "helm.sh/hook" not in entry["after"] and "drift)" not in entry["after_header"]:
                kind, place = entry["after_header"].split()[:2]
                namespace, _, name = place.rpartition("/")
                yield self.stage.ours.ref(kind, namespace, name), (old and content(old), new and content(new))

    def _remember(self, seen: Evidence) -> None:
        self._ownership.record(seen.step, seen.succeeded, seen.after)
        revised = seen.after.revised_since(seen.before)
        for key in list(self._brought):
            if key in revised or WIDGETS in seen.lost:
                del self._brought[key]
        for release in seen.step.releases:
            if seen.step.action == "deploy" and seen.succeeded and release.key in revised:
                self._brought[release.key] = charts.shipped_fields(release)
