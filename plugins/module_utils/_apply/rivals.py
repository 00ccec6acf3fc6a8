"""Explains a failure of Helm at objects that someone else created after the release was planned."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._base.errors import Failure
from .._helm.client import HelmFailure
from .._plan.adoptions import find_existing, refused_adoptions
from .._plan.plan import ReleasePlan
from .context import Run

# Helm says the first if the object was there when it looked, and the second if it lost the race to create it.
_SIGNS = ("invalid ownership metadata", "already exists")


@contextmanager
def naming_rivals(plan: ReleasePlan, run: Run) -> Iterator[None]:
    """Two hosts that deploy to one cluster at once do not see each other's objects when they plan."""
    try:
        yield
    except HelmFailure as error:
        problems: list[str] = []
        if any(sign in str(error) for sign in _SIGNS):
            with suppress(Failure):  # then Helm's message must do
                existing = find_existing(plan.change, run.cluster)
                new = {ref: live for ref, live in existing.items() if ref not in plan.existing}
                problems += refused_adoptions(plan.change, new, dict(run.changes), run.cluster, run.store)
        if problems:
            raise Failure("\n".join(["someone else created its objects during this run.", *problems])) from None
        raise
