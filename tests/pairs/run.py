"""Runs one pair through plain Helm and through the collection, and compares the verdicts."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from tests.histories import product

from .draw import Pair
from .side import RELEASE, Side


class Kind(Enum):
    BOTH_DEPLOY = "both deploy"
    ONLY_WE_DEPLOY = "Helm fails, and we deploy"
    REFUSED = "Helm fails, and check mode refuses"
    LISTED = "both fail, at what check mode lists as not validated"
    UNLIKE = "not compared, since a race within Helm set the two sides up differently"
    FALSE_REFUSAL = "WRONG: Helm deploys, and check mode refuses"
    FALSE_FAILURE = "WRONG: Helm deploys, and our run fails"
    FALSE_PASS = "WRONG: check mode passes, and our run fails"
    CRASH = "WRONG: a module or the tester crashed"

    @property
    def is_wrong(self) -> bool:
        return self.value.startswith("WRONG")


class Outcome(NamedTuple):
    pair: Pair
    kind: Kind
    helm_said: str = ""
    we_said: str = ""
    not_validated: tuple[str, ...] = ()


def run_pair(pair: Pair, twin: Side, ours: Side, environment: Mapping[str, str]) -> Outcome:
    """Plain Helm sets both sides up alike, so that the two verdicts are on the same state."""
    ours.set_up()
    force, adopts = "force" in pair.options, "take_ownership" in pair.options
    # Whatever data the change loses, plain Helm loses it too. So no refusal is excused.
    arguments: dict[str, Any] = {"name": RELEASE, "namespace": ours.namespace, "force": force, "protect_data": False}
    if pair.wanted is None:
        module, arguments["revision"] = "release_rollback", 1
    else:
        module = "helm_install"
        arguments.update(chart=str(ours.chart(pair.wanted)), take_ownership=adopts)
        if "client_side" in pair.options:
            arguments["server_side"] = "false"

    result = preview = product.run(module, {**arguments, "_ansible_check_mode": True}, environment, lambda: None).result
    if preview.get("failed"):  # A real run would stop at the same check. The side is untouched, so Helm can have it.
        twin = ours
    else:
        result = product.run(module, arguments, environment, ours.act_as_controllers).result
        twin.set_up()
    if pair.wanted is None:
        helm_said = twin.roll_back(force)
    else:
        if adopts:
            twin.hand_over(pair.wanted)
        helm_said = twin.deploy(pair.wanted, force=force)
    listed = preview.get("not_validated") or ()
    we_said = str(result.get("crashed") or result.get("exception") or result.get("msg") or "")
    reasons = tuple(f"{each['name']}: {each['reason']}" for each in listed)
    kind = _judge(helm_said, preview, result)
    if kind == Kind.FALSE_FAILURE and twin.setbacks != ours.setbacks:  # Helm installs all objects of a kind at once
        kind = Kind.UNLIKE
    return Outcome(pair, kind, helm_said, we_said, reasons)


def _judge(helm_said: str, preview: product.Result, result: product.Result) -> Kind:
    message = str(result.get("msg"))
    if "crashed" in result or "Traceback" in str(result):
        return Kind.CRASH
    if not result.get("failed"):
        return Kind.ONLY_WE_DEPLOY if helm_said else Kind.BOTH_DEPLOY
    if preview.get("failed"):
        return Kind.REFUSED if helm_said else Kind.FALSE_REFUSAL
    if not helm_said:
        return Kind.FALSE_FAILURE
    # Another object's place on the list is no excuse. Helm names no object when it cannot compute a patch.
    listed = [each["name"] for each in preview.get("not_validated") or ()]
    is_excused = any(name in message for name in listed) or (listed and "failed to create patch" in message)
    return Kind.LISTED if is_excused else Kind.FALSE_PASS
