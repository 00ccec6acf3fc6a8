"""Holds what has been found out about a release. The facts grow until they settle what becomes of it."""

from __future__ import annotations

from typing import NamedTuple

from .._explain.finding import Finding
from .._health.rules import Unhealthy
from .._kube.drift import Drift
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .decide import Decision, Observed, Wanted, decide
from .labelling import Labelling


class Facts(NamedTuple):
    release: ReleaseSpec
    history: History
    observed: Observed
    findings: tuple[Finding, ...] = ()
    drift: tuple[Drift, ...] = ()
    unhealthy: Unhealthy | None = None  # None unless the search for drift has read the objects
    labelling: Labelling = Labelling()

    @property
    def key(self) -> Key:
        return self.release.key

    @property
    def decision(self) -> Decision:
        release, policy = self.release, self.release.policy
        wanted = Wanted(
            release.fingerprint,
            policy.helm.keep_history,
            policy.drift == "repair",
            release.revision,
            release.prune_reason,
            bool(release.inputs and release.inputs.patches),
        )
        return decide(wanted, self.observed)

    @property
    def action(self) -> str:
        return self.decision.action
