"""Holds a task's options as typed values. Nothing in them has been read from a file or a cluster yet."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .archives import Archives
from .download_flags import WITH_PATH
from .layers import Values
from .listed import Listed
from .lock import DEVEL, Pin, ReleaseLock
from .merge import digest
from .policy import ReleasePolicy
from .record import Key
from .urls import is_url, shown_url


@dataclass(frozen=True)
class ReleaseRequest:
    """This is a helm_install task, or one entry of a stack."""

    key: Key
    present: bool
    sources: Sources
    policy: ReleasePolicy
    split: SplitOptions
    needs: tuple[str, ...] = ()
    selected: bool = True  # by `enabled` and `only`; the others are left alone
    enabled: bool = True


@dataclass(frozen=True)
class SplitOptions:
    enabled: bool = False
    keep_layout: bool = False
    order: tuple[tuple[str, ...], ...] = ()
    policies: Mapping[str, ReleasePolicy] = field(default_factory=dict)  # by subchart
    only: tuple[str, ...] | None = None
    prune: bool = False


@dataclass(frozen=True)
class StackRequest:
    releases: tuple[ReleaseRequest, ...] = ()
    name: str | None = None
    instance: str | None = None
    host: str | None = None  # of the inventory; it stands in for a missing instance
    only: tuple[str, ...] | None = None
    prune: bool = False
    prune_policy: ReleasePolicy = field(default_factory=ReleasePolicy)  # for a release that has left the stack


@dataclass(frozen=True)
class RepositoryAccess:
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    insecure: bool = False
    plain_http: bool = False
    pass_credentials: bool = False
    cert_file: str | None = None
    key_file: str | None = None
    flags: tuple[tuple[str, str], ...] = ()  # further ones for `helm pull`, each with its value

    def flag(self, name: str) -> str | None:
        return dict(self.flags).get(name)

    def opened_by(self, place: Callable[[str], str]) -> RepositoryAccess:
        """Returns this access with each of its files where `place` says that it is."""
        ca, cert, key = (path and place(path) for path in (self.ca_file, self.cert_file, self.key_file))
        flags = tuple((flag, place(value) if flag in WITH_PATH else value) for flag, value in self.flags)
        return replace(self, ca_file=ca, cert_file=cert, key_file=key, flags=flags)


@dataclass(frozen=True)
class ChartSource:
    reference: str | None
    version: str | None = None
    repo_url: str | None = None
    tree: str | None = None
    dependency_update: bool = False
    access: RepositoryAccess = field(default_factory=RepositoryAccess)
    bundle: str | None = None  # the chart then comes from there alone
    bundle_checksum: str | None = None
    lock: ReleaseLock | None = None
    is_dependency: bool = False  # of a local chart
    archives: Archives = field(default_factory=Archives, compare=False, repr=False)

    @property
    def repository(self) -> str | None:
        """A path or a URL says where the chart is, although a stack's defaults may name a repository."""
        reference = self.reference or ""
        in_registry = str(self.repo_url).startswith("oci://") and not is_url(reference)  # there a name may have steps
        return (
            None if reference.startswith(("/", ".", "~")) or ("/" in reference and not in_registry) else self.repo_url
        )

    @property
    def place(self) -> str:
        """Says where the chart comes from, in words that are the same on every machine, and hold no login."""
        reference = self.reference or ""
        if self.repository and not self.tree:
            return f"{shown_url(self.repository).rstrip('/')}/{reference}"
        if not is_url(reference):
            return os.path.normpath(reference)
        query = reference.partition("?")[2]  # it may choose the version, and may hold a token
        return shown_url(reference) + (f"?{digest(query)[:8]}" if query else "")

    @property
    def chart_name(self) -> str:
        """This is the name by which a repository or a registry knows the chart."""
        return self.place.rpartition("/")[2]

    @property
    def names_version(self) -> bool:
        """The URL of an archive leaves no version open, and nor does an oci:// reference with a tag or a digest."""
        if self.place.startswith("oci://"):
            return any(mark in self.chart_name for mark in ":@")
        return is_url(self.reference or "")

    @property
    def range(self) -> str:
        return self.version or (DEVEL if self.access.flag("--devel") else "*")

    @property
    def open_range(self) -> str | None:
        return None if self.names_version else self.range

    def pin(self) -> Pin | None:
        """Returns None without a lock, and fails if the lock has no pin that suits this remote chart."""
        return self.lock.pin_for(self.place, self.open_range, self.is_dependency) if self.lock else None


class SentFile(NamedTuple):
    """This is the text of a file on the controller, or what the controller made of a template."""

    content: str
    secret: bool = False


@dataclass(frozen=True)
class Sources:
    """These say where a release's chart and layers come from. The layers are listed lowest first."""

    chart: ChartSource
    profile: str | None = None
    override_files: tuple[str, ...] = ()
    umbrella_files: tuple[str, ...] = ()
    section: str = ""  # the key of umbrella_files that applies
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    top_values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    given: Values = field(default_factory=Values, repr=False)  # the --set options, and what is known of the layers
    sent_files: Mapping[str, SentFile] = field(default_factory=dict, repr=False)  # by the path on the controller
    offered_keys: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by file, a key that no chart must take
    sops_path: str | None = None
    may_reuse: bool = False  # the values of the last revision may come to lie below these layers
    manifests: tuple[Listed, ...] | None = None  # they stand in place of the chart and the layers
    patches: tuple[Listed, ...] = ()


@dataclass(frozen=True)
class Connection:
    kubeconfig: str | Mapping[str, Any] | None = field(default=None, repr=False)
    context: str | None = None
    host: str | None = None
    api_key: str | None = field(default=None, repr=False)
    ca_cert: str | None = None
    validate_certs: bool | None = None
    kubectl_path: str | None = None
