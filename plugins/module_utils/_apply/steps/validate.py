"""Asks the server about the objects that had to wait for a CRD or an earlier release."""

from __future__ import annotations

from ..._base.errors import combined
from ..._plan.dry_run import ask_server
from ..operation import Operation

_SCHEMA_LAG = 1  # seconds; for a moment after a CRD is written, the server may still check against the old one


def validate(operation: Operation) -> None:
    run, plan = operation.run, operation.plan
    waiting = {each.ref for each in plan.not_validated if each.later}
    if not waiting:
        return
    run.cluster.rediscover()
    checked, problems = ask_server(plan, (), (), run.cluster, run.helm.major, run.warn, waiting)
    if problems or checked.client_side != plan.client_side:
        run.helm.runner.pause(_SCHEMA_LAG)
        checked, problems = ask_server(plan, (), (), run.cluster, run.helm.major, run.warn, waiting)
    if problems:
        raise combined(problems)
    operation.plan = run.planner.with_masked_answers(checked)
