"""Describes how a release is deployed, apart from what it is made of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from .drift_rules import DriftIgnoreRule
from .images import ImagePolicy
from .manifest import Ref
from .merge import digest, matches_key

# These flags govern how a change is made, not what comes of it.
_WITHOUT_EFFECT = ("--wait", "--qps=", "--burst-limit=", "--hide-notes")
# Nothing is found as last_line_dropped or encoding, but a playbook's ignore_findings may name them.
FINDING_KINDS = (
    *("unknown_key", "dotted_key", "null_removes_nothing", "empty_map_clears_nothing", "map_replaced"),
    *("number_spelling", "quoted_boolean", "overruled", "duplicate_key", "multiple_documents", "last_line_dropped"),
    *("encoding", "vault_in_file", "schema_violation", "boolean_spelling", "unresolved_reference"),
)


class Reuse(Enum):
    """This says what an upgrade takes from the last revision."""

    NOTHING = auto()
    UNLESS_GIVEN = auto()  # its values, if the task gives none; this is what Helm does without any flag
    VALUES = auto()
    VALUES_AND_DEFAULTS = auto()

    def applies(self, has_values: bool) -> bool:
        return self != Reuse.NOTHING and not (self == Reuse.UNLESS_GIVEN and has_values)


class WaitCondition(NamedTuple):
    """This is an entry of wait_for."""

    kind: str
    name: str
    namespace: str
    api_version: str | None = None
    condition: str | None = None  # "Available", or "Ready=False"
    field: str | None = None  # "status.phase"
    value: str | int | None = None  # a boolean too


class WaitIgnoreRule(NamedTuple):
    """This is an entry of wait_ignore. Each part is a glob, and one that is None matches all."""

    kind: str | None
    name: str | None

    def covers(self, ref: Ref) -> bool:
        return fnmatchcase(ref.kind.lower(), (self.kind or "*").lower()) and fnmatchcase(ref.name, self.name or "*")


class FindingRule(NamedTuple):
    """This is an entry of ignore_findings. A part that is None matches all."""

    kind: str | None
    key: str | None

    def covers(self, kind: str, key: str) -> bool:
        return self.kind in (None, kind) and (self.key is None or matches_key([self.key], key))


@dataclass(frozen=True)
class HelmOptions:
    """These options become flags of Helm."""

    timeout: float = 300
    wait: bool = False
    disable_hooks: bool = False
    force: bool = False
    history_max: int | None = None
    keep_history: bool = False
    take_ownership: bool = False
    skip_schema_validation: bool = False
    post_renderer: str | None = None
    post_renderer_digest: str | None = None
    extra_args: tuple[str, ...] = ()
    force_conflicts: bool = True

    def applies_server_side(self, so_far: bool) -> bool:
        """Says what Helm 4 will do with a release that `so_far` was applied in that way, or not."""
        chosen = [word for word in self.extra_args if word in ("--server-side=true", "--server-side=false")]
        return not self.force and (chosen[-1].endswith("true") if chosen else so_far)


@dataclass(frozen=True)
class ReleasePolicy:
    helm: HelmOptions = field(default_factory=HelmOptions)
    create_namespace: bool = False
    namespace_labels: Mapping[str, str] = field(default_factory=dict)
    images: ImagePolicy = field(default_factory=ImagePolicy)
    reuse: Reuse = Reuse.NOTHING
    rollback_on_failure: bool = False
    rollback_all_on_failure: bool = False  # of the whole run
    fail_fast_after: float | None = None  # None without fail_fast
    test: bool = False
    cleanup_on_fail: bool = False
    protect_data: bool = True
    allow_deletes: tuple[str, ...] = ()  # each is Kind/name, with globs
    take_over_after: float | None = None
    strict_values: bool = False
    has_hotfix: bool = False  # the variable `override` came from -e
    ignore_findings: tuple[FindingRule, ...] = ()
    has_secret_keys: bool = False
    server_validation: bool = True
    convert_legacy: bool = False
    crds: str = "upgrade"
    drift: str = "report"
    drift_ignore: tuple[DriftIgnoreRule, ...] = ()
    wait_for: tuple[WaitCondition, ...] = ()
    wait_ignore: tuple[WaitIgnoreRule, ...] = ()

    @property
    def namespace_labels_digest(self) -> str | None:
        return digest(self.namespace_labels) if self.namespace_labels else None

    @property
    def digest(self) -> str:
        """The digest covers the options that can change what is deployed."""
        flags = [word for word in self.helm.extra_args if not word.startswith(_WITHOUT_EFFECT)]
        helm = [self.helm.disable_hooks, self.helm.post_renderer_digest, flags]
        images = [self.images.registry, sorted(self.images.ignored)] if self.images.registry else []
        return digest([helm, self.convert_legacy, self.crds, *images])
