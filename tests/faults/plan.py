"""What a seed stands for."""

from __future__ import annotations

import random
from dataclasses import dataclass

from tools import pairings

OPERATIONS = ("install", "upgrade", "rollback", "uninstall")
KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE = "kill Helm", "kill the module", "kill the playbook", "API outage"
BEFORE, DURING, AFTER = "before Helm", "in Helm", "after Helm"
# Each operation writes at least this often. Counting writes finds the same moment on a fast or a busy machine.
_WRITES = 12
_PAIRINGS = pairings.selected()


@dataclass(frozen=True)
class Plan:
    seed: int
    pairing: pairings.Pairing
    operation: str
    fault: str
    phase: str
    # Before Helm, the seconds since the module started. In Helm, the writes to the cluster since it started.
    seconds: float
    writes: int

    def __str__(self) -> str:
        when = {BEFORE: f" ({self.seconds:.2f} s)", DURING: f" (write {self.writes})"}.get(self.phase, "")
        return f"seed {self.seed}: Helm {self.pairing.major}, {self.operation}, {self.fault} {self.phase}{when}"


def plan(seed: int) -> Plan:
    """Consecutive seeds go through every operation on every Helm."""
    chance = random.Random(seed)
    (fault,) = chance.choices((KILL_HELM, KILL_MODULE, KILL_PLAYBOOK, OUTAGE), weights=(30, 30, 32, 8))
    phase = DURING
    if fault in (KILL_MODULE, KILL_PLAYBOOK):
        (phase,) = chance.choices((BEFORE, DURING, AFTER), weights=(15, 70, 15))
    turn, operation = divmod(seed, len(OPERATIONS))
    pairing = _PAIRINGS[turn % len(_PAIRINGS)]
    return Plan(seed, pairing, OPERATIONS[operation], fault, phase, chance.random(), chance.randint(0, _WRITES))
