"""Describes a release as the user wants it, with its inputs read and frozen."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from .._base.errors import Failure
from .chart import Chart
from .hosts import Hosts
from .layers import Values
from .manifest import Object
from .merge import digest, scalars
from .object_patch import Patch
from .policy import ReleasePolicy
from .record import Key
from .settings import Int64
from .stamp import Fingerprint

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


@dataclass(frozen=True, eq=False)
class ReleaseInputs:
    """These are the very bytes that Helm gets."""

    chart: Chart  # with the profile's files in it
    values: Values
    umbrella: Chart | None = None  # the chart that `chart` was cut from
    visible: Callable[[dict[str, Any]], dict[str, Any]] = dict  # picks the values that can affect `chart`
    digest: str | None = None  # stands for that of `chart` in the fingerprint
    written: tuple[Chart, Values] | None = None  # before `key+` and its kin were worked out, if a key has such a sign
    patches: tuple[Patch, ...] = ()
    places: Sequence[tuple[Object, str]] = field(default=(), repr=False)  # where each object of `manifests` was written

    @property
    def whole(self) -> Chart:
        return self.umbrella or self.chart

    @property
    def secret_texts(self) -> frozenset[str]:
        """Returns those of the values and of the patches."""
        return self.values.secret_texts.union(*(each.secrets for each in self.patches))

    @property
    def as_written(self) -> ReleaseInputs:
        if self.written is None:
            return self
        return replace(self, chart=self.written[0], values=self.written[1], written=None)


class Undoing(NamedTuple):
    """This is what a rollback knows of the run that it takes back."""

    first: int  # the run's first revision of the release
    began: float  # when that revision was stored, by the server's clock
    standing: int  # the release's latest revision when the rollback was decided on
    givers: frozenset[Key]  # the releases that give back what they took from this one in the run
    is_automatic: bool  # the run has failed and takes itself back, so nobody is there to be asked


@dataclass(frozen=True, eq=False)
class ReleaseSpec:
    key: Key
    policy: ReleasePolicy
    inputs: ReleaseInputs | None  # None if the release is to be absent
    marks: Mapping[str, str] = field(default_factory=dict)  # labels that say which stack or umbrella it belongs to
    needs: frozenset[Key] = frozenset()  # all that must come before it, however indirectly
    revision: int | None = None  # the stored one that it is to return to; it then has no inputs, but is not absent
    undoing: Undoing | None = None  # if it returns to `revision` because a whole run is taken back
    prune_reason: str | None = None  # if it is removed only because `marks` prove it to be ours
    has_unselected_siblings: bool = False  # `only` leaves out other releases of its umbrella
    is_of_a_partial_stack: bool = False  # the run does not deploy all entries of its stack
    own_inputs: ReleaseInputs | None = None  # as the task gave them, if `inputs` also has reused values
    hosts: Hosts = field(default_factory=Hosts)

    @property
    def pruned(self) -> bool:
        return self.prune_reason is not None

    @property
    def returns_unasked(self) -> bool:
        return bool(self.undoing and self.undoing.is_automatic)

    @property
    def stays(self) -> bool:
        return bool(self.inputs or self.revision)

    @property
    def waits(self) -> bool:
        return self.stays and bool(self.policy.wait_for or self.policy.helm.wait)

    @cached_property
    def fingerprint(self) -> Fingerprint | None:
        if self.inputs is None:
            return None
        values = self.inputs.values
        readings = [self.inputs.visible(reading) for reading in values.readings]
        whole_numbers = (
            [path for path, value in scalars(readings) if isinstance(value, Int64)] if values.settings else []
        )
        # Releases hold fingerprints with this part, from when Helm 4 lost the last line of these layers.
        cut_short = [index for index, layer in enumerate(values.layers) if layer.fills_helms_buffer]
        return Fingerprint(
            chart=digest(self.inputs.digest or self.inputs.chart.digest),
            # With the key in it, the digest does not even show that two releases have the same values.
            values=digest([self.key, readings, sorted(whole_numbers), *cut_short]),
            options=self.options_digest(self.inputs.patches),
        )

    def options_digest(self, patches: Sequence[Patch]) -> str:
        digests = [each.digest for each in patches]
        return digest([self.policy.digest, self.key, digests]) if digests else self.policy.digest
