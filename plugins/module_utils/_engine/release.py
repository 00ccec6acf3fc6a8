"""A release as the user wants it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._chart.model import Chart
from .._cluster.clock import duration
from .._cluster.waiting import Gate
from .._drift.exemptions import Waiver
from .._errors import Failure
from .._helm.commands import Manner
from .._records.record import Key
from .._records.stamp import Fingerprint
from .._values.layers import Values
from .._values.merge import digest, scalars
from .._values.settings import Int64

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LONGEST_NAME, _LONGEST_NAMESPACE = 53, 63


def checked_key(namespace: str, name: str) -> Key:
    if len(name) > _LONGEST_NAME or not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name):
        raise Failure(
            f'"{name}" is not a valid release name. Use at most {_LONGEST_NAME} lower-case letters, digits, '
            "hyphens and dots, and start and end with a letter or digit."
        )
    if len(namespace) > _LONGEST_NAMESPACE or not re.fullmatch(_LABEL, namespace):
        raise Failure(
            f'"{namespace}" is not a valid namespace. Use at most {_LONGEST_NAMESPACE} lower-case letters, digits '
            "and hyphens, and start and end with a letter or digit."
        )
    return Key(namespace, name)


@dataclass(frozen=True)
class Policy:
    manner: Manner = field(default_factory=Manner)
    create_namespace: bool = False
    rollback_on_failure: bool = False
    protect_data: bool = False
    take_over_after: float | None = None
    strict_values: bool = False
    convert_legacy: bool = False
    crds: str = "upgrade"
    drift: str = "report"
    waivers: tuple[Waiver, ...] = ()
    gates: tuple[Gate, ...] = ()

    def digest(self) -> str:
        """Returns a digest of what shapes the result. It reads the post-renderer's program."""
        return digest([self.manner.shaping, self.convert_legacy, self.crds])

    @classmethod
    def of(cls, options: Mapping[str, Any], namespace: str) -> Policy:
        history_max = options["history_max"]
        if history_max is not None and not str(history_max).isdigit():
            raise Failure(f'history_max "{history_max}" is not a count. Give a number, or 0 for no limit.')
        manner = Manner(
            timeout=duration(options["timeout"], "timeout"),
            wait=options["wait"] or options["rollback_on_failure"],
            disable_hooks=options["disable_hooks"],
            force=options["force"],
            history_max=None if history_max is None else int(history_max),
            keep_history=not options["purge"],
            take_ownership=options["take_ownership"],
            skip_schema_validation=options["skip_schema_validation"],
            post_renderer=options["post_renderer"],
            extra_args=tuple(options["extra_args"] or ()),
        )
        patience = options["take_over_after"]
        gates = ({**gate, "namespace": gate["namespace"] or namespace} for gate in options["wait_for"] or ())
        return cls(
            manner=manner,
            create_namespace=options["create_namespace"],
            rollback_on_failure=options["rollback_on_failure"],
            protect_data=options["protect_data"],
            take_over_after=None if patience is None else duration(patience, "take_over_after"),
            strict_values=options["strict_values"],
            convert_legacy=options["convert_legacy"],
            crds="skip" if options["skip_crds"] else options["crds"],
            drift=options["drift"],
            waivers=tuple(Waiver(*(entry[part] for part in Waiver._fields)) for entry in options["drift_ignore"] or ()),
            gates=tuple(Gate(*(gate[part] for part in Gate._fields)) for gate in gates),
        )


@dataclass(frozen=True, eq=False)
class Content:
    """What a release is made from."""

    chart: Chart
    values: Values
    whole: Chart  # the umbrella that `chart` was cut from, or else `chart`
    visible: Callable[[dict[str, Any]], dict[str, Any]] = dict  # the values that can affect `chart`
    digest: str | None = None  # what stands for that of `chart` in the fingerprint


@dataclass(eq=False)
class Release:
    key: Key
    policy: Policy
    content: Content | None  # None if the release is to be absent
    marks: dict[str, str] = field(default_factory=dict)  # labels that say which stack or umbrella it belongs to
    needs: set[Release] = field(default_factory=set)  # all that must come before it, however indirectly
    pruned: bool = False  # it is removed only because `marks` prove it to be ours
    has_unselected_siblings: bool = False  # `only` leaves out other releases of its umbrella

    @cached_property
    def fingerprint(self) -> Fingerprint | None:
        if self.content is None:
            return None
        values = self.content.values
        readings = [self.content.visible(reading) for reading in values.readings]
        whole_numbers = (
            [path for path, value in scalars(readings) if isinstance(value, Int64)] if values.settings else []
        )
        cut_short = [index for index, layer in enumerate(values.layers) if layer.loses_last_line]
        return Fingerprint(
            chart=digest(self.content.digest or self.content.chart.digest),
            # With the key in it, the digest does not even show that two releases have the same values.
            values=digest([self.key, readings, sorted(whole_numbers), *cut_short]),
            options=self.policy.digest(),
        )
