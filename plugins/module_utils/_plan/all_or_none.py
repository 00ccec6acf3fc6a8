"""Says what rollback_all_on_failure changes about a plan: every release is waited for, and removals come last."""

from __future__ import annotations

from dataclasses import replace

from .._base.errors import combined
from .._change.changes import Uninstall
from .._model.record import Key
from .._model.release import ReleaseSpec
from .plan import Plan


def with_rollback_all(release: ReleaseSpec) -> ReleaseSpec:
    """Without a wait, a release whose pods crash would count as a success."""
    helm = replace(release.policy.helm, wait=release.policy.helm.wait or release.stays)
    return replace(release, policy=replace(release.policy, helm=helm, rollback_all_on_failure=True))


def refuse_early_removals(plan: Plan) -> None:
    removed = {key for key, each in plan.items() if isinstance(each.change, Uninstall) and each.history.current}
    problems = [
        f"Release {key} needs {need} to be removed first, but rollback_all_on_failure removes nothing until all else "
        f"has succeeded. Take {need.name} out of its needs, or turn that option off for this run."
        for key, each in plan.items()
        if each.release.stays
        for need in sorted(each.release.needs & removed)
    ]
    if problems:
        raise combined(problems)


def removals_last(plan: Plan) -> dict[Key, frozenset[Key]]:
    """Returns, for each release, those that must be done before it starts."""
    staying = frozenset(key for key, each in plan.items() if each.release.stays)
    return {key: x.release.needs & staying if key in staying else x.release.needs | staying for key, x in plan.items()}
