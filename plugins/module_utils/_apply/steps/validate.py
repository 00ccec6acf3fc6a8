"""Asks the server about the objects that had to wait for a CRD or an earlier release."""

from __future__ import annotations

from collections.abc import Container

from ..._base.errors import combined
from ..._change.changes import Deploy
from ..._model.manifest import Ref
from ..._plan.dry_run import ask_server
from ..._plan.refusals import Validation
from ..context import Run

_SCHEMA_LAG = 1  # seconds; for a moment after a CRD is written, the server may still check against the old one


def validate(change: Deploy, earlier: Validation, resized: Container[Ref], run: Run) -> Validation:
    if not any(each.later for each in earlier.not_validated):
        return earlier
    run.cluster.rediscover()
    validation, problems = ask_server(change, {}, run.cluster, run.helm, run.warn, earlier, resized)
    if problems or validation.client_side != earlier.client_side:
        run.helm.runner.pause(_SCHEMA_LAG)
        validation, problems = ask_server(change, {}, run.cluster, run.helm, run.warn, earlier, resized)
    if problems:
        raise combined(problems)
    return validation
