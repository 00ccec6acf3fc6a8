"""A plan is a change that has passed its checks, with what those found out. It is immutable."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .._change.changes import Change
from .._deletion.guard import Verdict
from .._model.manifest import Object, Ref
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .refusals import Validation
from .resizes import Resize


class ReleasePlan(NamedTuple):
    change: Change
    verdicts: tuple[Verdict, ...]  # on the objects that leave the release, and on other data at stake
    existing: Mapping[Ref, Object]  # the objects that join the release and are already there
    validation: Validation
    resizes: tuple[Resize, ...] = ()  # the StatefulSets that are replaced before Helm starts

    @property
    def key(self) -> Key:
        return self.change.key

    @property
    def release(self) -> ReleaseSpec:
        return self.change.release

    @property
    def history(self) -> History:
        return self.change.history

    @property
    def action(self) -> str:
        return self.change.action

    @property
    def deletes(self) -> tuple[Verdict, ...]:
        return tuple({each.ref: each for each in self.verdicts if each.goes}.values())


Plan = Mapping[Key, ReleasePlan]
