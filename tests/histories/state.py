"""What one side has in the cluster at one moment."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import yaml

from .history import CRD, NAMESPACE, RESOURCE, WIDGETS, Ref, whole

_EDIT = re.compile(r'# chartlayers.helm edited this[^"]*("[^\n]*")\n.*?# chartlayers.helm: end\n', re.DOTALL)


@dataclass(frozen=True)
class Live:
    uid: str  # A StatefulSet that is replaced for the sake of another size keeps its first one.
    owner: str = ""  # The release that its annotations name.
    keep: bool = False  # Its chart or a person marked it to be kept. A mark that the collection made does not count.
    edited: bool = False
    data: frozenset[str] = frozenset()  # Each is "path=value".


class Revision(NamedTuple):
    number: int
    uid: str
    status: str
    chart_version: str
    server_side: bool = False
    description: str = ""
    config: Mapping[str, Any] = MappingProxyType({})  # The values that Helm was given.
    manifest: str = ""
    one_way: bool = False  # A rollback to this revision fails in a hook.
    replacing: bool = False  # It holds the copy of a StatefulSet that is being replaced for the sake of another size.

    @property
    def rolled_back_to(self) -> int | None:
        number = self.description.removeprefix("Rollback to ")
        return int(number) if number.isdecimal() else None

    @property
    def is_edited(self) -> bool:
        return bool(_EDIT.search(self.manifest))

    @property
    def is_rollback(self) -> bool:
        return self.description.startswith("Rollback")


@dataclass(frozen=True)
class State:
    objects: Mapping[Ref, Live] = field(default_factory=dict)
    releases: Mapping[str, tuple[Revision, ...]] = field(default_factory=dict)  # The oldest revision is first.
    schema: frozenset[str] = frozenset()  # The CRD's versions and fields.
    resource_versions: Mapping[Ref, str] = field(default_factory=dict)  # Records and Leases are here too.
    contents: Mapping[Ref, frozenset[str]] = field(default_factory=dict)  # The awkward objects are here too.
    probes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # What each release's chart saw.
    stored_versions: tuple[str, ...] = ()  # The CRD's.
    sizes: Mapping[Ref, int] = field(default_factory=dict)  # In Gi, of each claim and each StatefulSet's template.
    tags: Mapping[Ref, Mapping[str, str]] = field(default_factory=dict)  # The tester's own labels and annotations.
    looks: Mapping[Ref, frozenset[str]] = field(default_factory=dict)  # What an undo must restore of each object.

    def lost_since(self, before: State) -> set[Ref]:
        """Returns the objects that are gone or have a new UID."""
        now = self.objects
        return {ref for ref, live in before.objects.items() if ref not in now or now[ref].uid != live.uid}

    def revised_since(self, before: State) -> set[str]:
        """Returns the releases that got a revision or were removed. An umbrella stands for its subcharts."""
        return {whole(key) for key in {*self.releases, *before.releases} if self._head(key) != before._head(key)}

    def added_since(self, before: State, key: str) -> list[Revision]:
        known = {revision.uid for revision in before.releases.get(key, ())}
        return [revision for revision in self.releases.get(key, ()) if revision.uid not in known]

    def written_since(self, before: State) -> list[Ref]:
        return sorted({ref for ref, _ in before.resource_versions.items() ^ self.resource_versions.items()})

    def deployed(self, key: str) -> str | None:
        """Returns the chart version of a release whose latest revision is deployed, as are those of its subcharts."""
        parts = [revisions[-1] for name, revisions in self.releases.items() if whole(name) == key]
        healthy = key in self.releases and all(part.status == "deployed" for part in parts)
        return self.releases[key][-1].chart_version if healthy else None

    def basis(self, key: str) -> tuple[str, ...]:
        """Returns the chart versions from which Helm's next command works: the deployed one, then the latest."""
        revisions = self.releases.get(key, ())
        return tuple(
            each.chart_version for each in (*(r for r in revisions if r.status == "deployed"), *revisions[-1:])
        )

    def _head(self, key: str) -> list[tuple[str, bool]]:
        return [(each.uid, each.status == "uninstalling") for each in self.releases.get(key, ())[-1:]]


def goes_with(ref: Ref, deleted: Iterable[Ref]) -> bool:
    """Tells whether the cluster deletes `ref` because its Namespace or its CRD is among `deleted`."""
    return any(
        (other.kind == NAMESPACE and other.name == ref.namespace) or (other.kind == CRD and ref.kind == RESOURCE)
        for other in deleted
    )


def stored_objects(key: str, revision: Revision) -> dict[Ref, Any]:
    """Returns the objects in a revision of that release. No hook is among them."""
    found = {}
    for body in _documents(revision.manifest):
        kind, name = body["kind"], body["metadata"]["name"]
        if kind == NAMESPACE:
            found[Ref(kind, "", name.partition("-")[2])] = body
        else:
            found[WIDGETS if kind == CRD else Ref(kind, key.partition("/")[0], name)] = body
    return found


@lru_cache(maxsize=64)
def _documents(manifest: str) -> list[Any]:
    """A killed run may have left an object withheld from Helm, in a comment."""
    restored = _EDIT.sub(lambda found: str(json.loads(found[1])), manifest)
    return list(filter(None, yaml.load_all(restored, yaml.CSafeLoader)))


def leaves(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, f"{path}.{name}" if path else name)
    else:
        yield f"{path}={value}"


def content(body: Any) -> frozenset[str]:
    """Returns what an object's chart decides, in a form that a masked diff has too."""
    spec = body.get("spec") or {}
    ports = (f"{each['port']}/{each.get('protocol', 'TCP')}" for each in spec.get("ports", ()))
    return frozenset({*(body.get("data") or ()), *ports, *images(body), *(leaves(spec) if "size" in spec else ())})


def images(body: Any) -> list[str]:
    pod = (body.get("spec") or {}).get("template", {}).get("spec", {})
    return [f"image={container['image']}" for container in pod.get("containers", ())]
