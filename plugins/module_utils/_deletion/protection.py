"""Refuses a run that would lose protected data, and words the line that allows just that."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from .._model.manifest import Ref
from .._model.release import ReleaseSpec
from .guard import Fate, Verdict

_VERBS = {Fate.DELETED: "delete", Fate.STRANDED: "leave behind", Fate.REGENERATED: "draw a new password in"}
_WAYS_OUT = {
    Fate.DELETED: "To keep a volume, keep it and its name in the chart.",
    Fate.STRANDED: "To go on using a StatefulSet's volumes, keep its name.",
    Fate.REGENERATED: "To keep a password, give its present value in the values.",
}


def is_allowed(ref: Ref, allow_deletes: Iterable[str]) -> bool:
    return any(fnmatchcase(_entry(ref).lower(), each.lower()) for each in allow_deletes)


def forbidden(verdicts: Iterable[Verdict], release: ReleaseSpec) -> list[Verdict]:
    policy = release.policy
    if not policy.protect_data:
        return []
    return [each for each in verdicts if each.protected and not is_allowed(each.ref, policy.allow_deletes)]


def loss(verdict: Verdict) -> str:
    """Returns such a text as "delete PersistentVolumeClaim shop/data"."""
    return f"{_VERBS[verdict.fate]} {verdict.ref}" + (f", since {verdict.why}" if verdict.why else "")


def refusal(lost: Sequence[Verdict], release: ReleaseSpec) -> str:
    entries = dict.fromkeys([*release.policy.allow_deletes, *(_entry(each.ref) for each in lost)])
    where = "to the stack's defaults" if release.pruned else "to the release's options"
    return "\n".join(
        [
            "This run would lose data. It would:",
            *(f"  {each}" for each in dict.fromkeys(map(loss, lost))),
            " ".join(dict.fromkeys(_WAYS_OUT[each.fate] for each in lost)),
            f"If the loss is meant, add this line {where}. In the role, set app_allow_deletes to the list.",
            f"  allow_deletes: {json.dumps(list(entries))}",
        ]
    )


def _entry(ref: Ref) -> str:
    return f"{ref.kind}/{ref.name}"
