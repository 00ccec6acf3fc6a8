"""What a seed stands for."""

from __future__ import annotations

import random
from dataclasses import dataclass

from tools import pairings

OPERATIONS = ("install", "upgrade", "rollback", "uninstall")
KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE = "kill Helm", "kill the module", "kill the playbook", "API outage"
_PAIRINGS = pairings.selected()


@dataclass(frozen=True)
class Plan:
    seed: int
    pairing: pairings.Pairing
    operation: str
    fault: str
    # The fault strikes at `moment`, a share of the life of Helm or else of the whole module.
    within_helm: bool
    moment: float

    def __str__(self) -> str:
        when = f"{self.moment:.0%} of {'Helm' if self.within_helm else 'the module'}"
        return f"seed {self.seed}: Helm {self.pairing.major}, {self.operation}, {self.fault} at {when}"


def plan(seed: int) -> Plan:
    """Consecutive seeds go through every operation on every Helm."""
    chance = random.Random(seed)
    (fault,) = chance.choices((KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE), weights=(30, 30, 32, 8))
    within_helm = fault == KILL_HELM or chance.random() < 0.75
    # Helm spends its first part on starting up and reading, so late moments are drawn more often.
    moment = chance.triangular(0, 1, 0.9)
    turn, operation = divmod(seed, len(OPERATIONS))
    return Plan(seed, _PAIRINGS[turn % len(_PAIRINGS)], OPERATIONS[operation], fault, within_helm, moment)
