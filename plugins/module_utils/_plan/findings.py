"""Adds findings to what is known of a release, and warns of them or fails as the release's options say."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from .._base.errors import Failure, Warn
from .._change.facts import Facts
from .._explain.exponents import exponent_finding, printed_exponents
from .._explain.finding import OVERRULED, Finding, without_ignored
from .._explain.misread import refuse_exponents
from .._explain.stack import lost_values
from .._model.layers import HOTFIX
from .._model.manifest import Object
from .._model.release import ReleaseInputs
from .edits import warn_of_idle_removals

_UNREAD = ("unknown_key", "dotted_key")  # the kinds of finding whose value no template reads


def with_findings(facts: Facts, findings: Iterable[Finding], warn: Warn) -> Facts:
    policy, known = facts.release.policy, {each[:3] for each in facts.findings}
    new = [each for each in without_ignored(findings, policy.ignore_findings) if each[:3] not in known]
    if policy.strict_values and (serious := [str(each) for each in new if each.kind != OVERRULED]):
        advice = "Correct them, or list them in ignore_findings."
        raise Failure("\n".join(["strict_values is set, and the values have these findings:", *serious, advice]))
    if policy.has_hotfix:
        _refuse_unread_hotfix(new)
    for finding in new:
        warn(str(finding))
    return facts._replace(findings=(*facts.findings, *new)) if new else facts


def _refuse_unread_hotfix(findings: Iterable[Finding]) -> None:
    unread = [each for each in findings if each.kind in _UNREAD and (each.variable or each.layer) == HOTFIX]
    if unread:
        lines = dict.fromkeys(f"{each.key}: {each.hint}" for each in unread)
        rules = json.dumps([{"key": key} for key in dict.fromkeys(each.key for each in unread)])
        advice = f"Correct the keys. If the chart does read them, set the option ignore_findings: {rules}"
        raise Failure("\n".join(["-e override has keys that would have no effect:", *lines, advice]))


def with_exponents(
    facts: Facts, inputs: ReleaseInputs, objects: Sequence[Object], helm_major: int, warn: Warn
) -> Facts:
    leaves = printed_exponents(objects, inputs.values, helm_major)
    refuse_exponents(leaves, inputs.whole, facts.release.policy.ignore_findings)
    return with_findings(facts, map(exponent_finding, leaves), warn)


def with_stack_findings(facts: Facts, warn: Warn) -> Facts:
    inputs = facts.release.inputs
    if inputs is None:
        return facts
    warn_of_idle_removals(inputs.values, warn)
    return with_findings(facts, lost_values(inputs.values), warn)
