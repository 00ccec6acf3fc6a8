"""The options that a step can have, and the pairs of them that cannot meet."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, product
from types import MappingProxyType
from typing import Any, NamedTuple

from .history import UNDO, Step

REGISTRY = "mirror.test/site"
REUSE = ("reuse_values", "reset_then_reuse_values", "keep_values")
_DEPLOY = ("deploy",)
_REMOVE = ("deploy", "absent")
_OPERATE = ("deploy", "rollback", UNDO)
_ALL = ("deploy", "absent", "rollback", UNDO)
_WHOLE = (*_REMOVE, UNDO)  # These act on a whole stack.


class Option(NamedTuple):
    # What the option adds to a release's arguments. arguments.py works out those that depend on the step.
    arguments: Mapping[str, Any] = MappingProxyType({})
    actions: tuple[str, ...] = _DEPLOY
    needs: str = ""  # "stack", "several" releases in a stack, "split", "role" or "helm 4"
    seeds: float = 0.25  # So many of the seeds have the option at all,
    steps: float = 0.6  # and then so many of the steps that can take it.


OPTIONS = {
    # These say how the step is run.
    "role": Option(actions=_WHOLE, seeds=0, steps=0.7),  # The seed's number decides.
    "ignore_errors": Option(actions=_REMOVE, needs="role", seeds=0.9),
    "broken_input": Option(seeds=0.25, steps=0.2),
    "check": Option(actions=_ALL, seeds=0.4, steps=0.25),
    "kill": Option(actions=_ALL, seeds=0.4, steps=0.4),
    "repeat": Option(actions=_ALL, seeds=1, steps=0.3),
    "saved_plan": Option(actions=_REMOVE, steps=0.5),
    # These bring values.
    "profile": Option(steps=0.9),
    "override_files": Option(seeds=0.5, steps=0.9),
    "umbrella_files": Option(needs="stack", seeds=0.4, steps=0.9),
    "values": Option(actions=("deploy", "helm upgrade"), seeds=0.5, steps=0.9),
    "hotfix": Option(needs="role", seeds=0.9),
    "set_values": Option(steps=0.9),
    "extra_args": Option(),
    "tpl": Option(seeds=0.35, steps=0.9),
    "reuse_values": Option({"reuse_values": True}, ("deploy", "helm upgrade"), seeds=0.35, steps=0.5),
    "reset_then_reuse_values": Option({"reset_then_reuse_values": True}),
    "keep_values": Option({"reset_values": False}),
    "secret_name": Option(),
    "secret_keys": Option({"secret_keys": ["login.dsn"]}),
    "secret_values": Option(actions=_OPERATE),
    "sops": Option(),
    "vault": Option(needs="role", seeds=0.8),
    # These decide what may be deleted or taken.
    "protect_data": Option({"protect_data": True}, _ALL),
    "unprotected": Option({"protect_data": False}, _ALL, seeds=0.4),
    "allow_deletes": Option(actions=_ALL),
    "take_ownership": Option({"take_ownership": True}, ("deploy", "helm upgrade"), seeds=0.5, steps=0.3),
    "take_over_after": Option({"take_over_after": "1s"}, _ALL),
    "keep_history": Option({"purge": False}, _REMOVE),
    "history_max": Option({"history_max": 2}, _OPERATE),
    # These are the gates, and what follows a failure.
    "wait": Option({"wait": True, "wait_for_jobs": True}, _OPERATE),
    "wait_for": Option(actions=_OPERATE),
    "fail_fast": Option({"fail_fast": True}, _OPERATE),
    "test": Option({"test": True}),
    "rollback_on_failure": Option({"rollback_on_failure": True}, seeds=0.5, steps=0.3),
    "cleanup_on_fail": Option({"cleanup_on_fail": True}),
    # These change what Helm gets, or how it applies that.
    "image_registry": Option({"image_registry": REGISTRY, "ignore_images": ["other.test/*"]}, seeds=0.35, steps=0.8),
    "convert_legacy": Option({"convert_legacy": True}),
    "post_renderer": Option(),
    "disable_hooks": Option({"disable_hooks": True}, _ALL),
    "force": Option({"force": True}, _OPERATE),
    "no_validation": Option({"server_validation": False}),
    "server_side": Option({"server_side": "true"}, needs="helm 4", seeds=0.5),
    "client_side": Option({"server_side": "false"}, needs="helm 4", seeds=0.5),
    "keep_conflicts": Option({"force_conflicts": False}, needs="helm 4", seeds=0.45),
    "create_crds": Option({"crds": "create"}),
    "skip_crds": Option({"skip_crds": True}, steps=0.5),
    "repair_drift": Option({"drift": "repair"}, seeds=0.4),
    "ignore_drift": Option({"drift_ignore": [{"kind": "ConfigMap", "name": "a"}]}),
    # These are for stacks and split umbrellas.
    "prune": Option(needs="stack", seeds=1, steps=0.8),
    "parallel": Option(actions=_WHOLE, needs="several", seeds=0.6, steps=0.8),
    "needs": Option(actions=_REMOVE, needs="several", seeds=0.55),
    "enabled": Option(actions=_REMOVE, needs="several", seeds=0.6, steps=0.4),
    "only": Option(actions=_WHOLE, needs="several", seeds=0.6, steps=0.4),
    "defaults": Option(actions=_REMOVE, needs="stack", seeds=0.5, steps=0.9),
    "instance": Option(actions=_WHOLE, needs="stack", seeds=0.4, steps=1),
    "split_order": Option(needs="split", seeds=0.9),
    "only_subcharts": Option(needs="split", seeds=0.9, steps=0.4),
}
# draw_layering.py draws these, which version 1.1.0 lacks.
LAYERING = {
    "edits": Option(seeds=0.6, steps=0.8),
    "option_layers": Option(actions=_REMOVE, needs="role", seeds=0.9, steps=0.8),
    "patches": Option(seeds=0.4, steps=0.8),
    "namespace_labels": Option(seeds=0.4, steps=0.8),
}
# draw_undo.py draws these, which version 1.1.0 lacks too.
UNDOING = {
    "rollback_all": Option(seeds=0.4, steps=0.6),
    "record": Option(actions=_ALL, seeds=0.5, steps=0.8),
}
# A step has these by its releases. In the pairs they count as options.
SHAPES = ("stack", "split", "manifests")

_CONFLICTS = (
    (("protect_data",), ("unprotected",), "They are two values of protect_data."),
    (("server_side",), ("client_side",), "They are two values of server_side."),
    (("server_side",), ("force",), "Helm 4 cannot replace objects server-side."),
    (("split", "split_order", "only_subcharts"), REUSE, "A split umbrella cannot reuse values."),
    (("check", "broken_input"), ("kill",), "No Helm command writes, so there is no moment for a kill."),
    (("check", "broken_input"), ("repeat",), "Only a step that did its work is repeated."),
)
CANNOT_MEET = {frozenset(pair): why for some, others, why in _CONFLICTS for pair in product(some, others)}


def features(step: Step) -> set[str]:
    shapes = {"stack": step.stack, "split": any(release.split for release in step.active)}
    shapes["manifests"] = any(release.plain for release in step.active)
    return {*step.options, *(name for name in SHAPES if shapes[name])}


def pairs(names: set[str]) -> set[frozenset[str]]:
    return set(map(frozenset, combinations(names, 2)))


def possible_pairs() -> set[frozenset[str]]:
    return pairs({*OPTIONS, *LAYERING, *UNDOING, *SHAPES}) - CANNOT_MEET.keys()
