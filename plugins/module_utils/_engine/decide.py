"""From a release's state to the action and its reasons. No I/O."""

from __future__ import annotations

from typing import NamedTuple

from .._records.record import PASSING
from .._records.stamp import Fingerprint, Stamp

NONE, INSTALL, UPGRADE, UNINSTALL, REPAIR = "none", "install", "upgrade", "uninstall", "repair"
COMPARE = "compare"  # never reported: a render turns it into NONE or UPGRADE


class State(NamedTuple):
    status: str | None = None  # of the latest revision; None if there is no release
    revision: int = 0
    stamp: Stamp | None = None
    needs_install: bool = True


class Decision(NamedTuple):
    action: str
    reasons: tuple[str, ...] = ()


def decide(wanted: Fingerprint | None, state: State, keep_history: bool = False) -> Decision:
    """`wanted` is None for a release that is to be absent."""
    exists = state.status not in (None, "uninstalled")
    if wanted is None and state.status == "uninstalled" and not keep_history:
        return Decision(UNINSTALL, ("the release's history is to be purged",))
    if wanted is None:
        return Decision(UNINSTALL, ("the release is to be absent",)) if exists else Decision(NONE)
    if not exists:
        return Decision(INSTALL, ("the release is not installed",))
    if state.status != "deployed":
        trouble = f"was left {state.status}" if state.status in PASSING else f"is {state.status}"
        reasons = (f"revision {state.revision} {trouble}", *_differences(wanted, state.stamp))
        return Decision(INSTALL if state.needs_install else UPGRADE, reasons)
    if state.stamp is None:
        return Decision(COMPARE)
    reasons = _differences(wanted, state.stamp)
    if state.stamp.revision != state.revision:
        reasons = (f"revision {state.revision} came from a rollback or from an upgrade by hand", *reasons)
    return Decision(UPGRADE if reasons else NONE, reasons)


def _differences(wanted: Fingerprint, stamp: Stamp | None) -> tuple[str, ...]:
    parts = zip(Fingerprint._fields, wanted, stamp.fingerprint) if stamp else ()
    return tuple(f"the {part} changed" for part, new, old in parts if new != old)
