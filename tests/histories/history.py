"""A history is plain data. Each step says all that it wants, so that any other step can be left out."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

VOLUME, SECRET, CONFIG = "PersistentVolumeClaim", "Secret", "ConfigMap"
NAMESPACE, CRD, RESOURCE, LEASE = "Namespace", "CustomResourceDefinition", "Widget", "Lease"
SERVICE, WORKLOAD, DATABASE = "Service", "Deployment", "StatefulSet"
AWKWARD = "awkward"  # Objects whose names end so are compared with the diff alone, and not with the twin.
KINDS = {
    "volume": VOLUME,
    "secret": SECRET,
    "config": CONFIG,
    "resource": RESOURCE,
    "namespace": NAMESPACE,
    "crd": CRD,  # in templates/
    "crds": CRD,  # in crds/
    "workload": WORKLOAD,  # It mounts the claim of its own name.
    "database": DATABASE,  # It has a claim template.
    "password": SECRET,  # Each render draws a new one.
    "volume-hook": VOLUME,
    "secret-hook": SECRET,
    "config-hook": CONFIG,
}
# The server refuses a hook before the objects, one of the objects, or a hook after them.
REFUSALS = ("before", "amid", "after")
# Helm does its part, but a workload is never ready, wait_for is never met, or a test fails.
GATES = ("wait", "wait_for", "test")
# An environment is written "<stack's name>@<the namespace that no namesake has>".
ENVIRONMENTS = ("shop@prod", "shop@staging", "tools@prod")
SHARED = ("shared", "common")
SPARE = "spare"  # Charts declare this namespace, but no release lives in it.
NAMESPACES = ("prod", "staging", *SHARED, SPARE)
UMBRELLA = "suite"  # A release of this name is split.
MANIFESTS = "manifests"  # Our modules get a release with this trait as manifests, and plain Helm as a chart of them.
UNDO = "undo"  # This action takes back a whole deployment.
TAG = "tester.test/"  # The tester's own labels and annotations start so.
CUT = "cut"  # This tag is on an object that a patch deletes, so it must never reach the cluster.


class Ref(NamedTuple):
    """An object's address, which is the same on both sides."""

    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


WIDGETS = Ref(CRD, "", "widgets")


class Item(NamedTuple):
    """An object of a chart, written "[subchart:]kind/name". A CRD has its edition in place of a name."""

    subchart: str
    kind: str
    name: str

    @staticmethod
    def parse(text: str) -> Item:
        subchart, _, rest = text.rpartition(":")
        return Item(subchart, *rest.split("/"))

    def __str__(self) -> str:
        return f"{self.subchart}:{self.kind}/{self.name}".lstrip(":")

    @property
    def hook(self) -> bool:
        return self.kind.endswith("-hook")

    def ref(self, namespace: str) -> Ref:
        kind = KINDS[self.kind]
        if kind == NAMESPACE:
            return Ref(kind, "", namespace if self.name == "own" else self.name)
        return WIDGETS if kind == CRD else Ref(kind, namespace, self.name)


@dataclass(frozen=True)
class Release:
    key: str  # namespace/name
    objects: tuple[str, ...] = ()
    fails: str = ""  # One of REFUSALS or GATES.
    dormant: tuple[str, ...] = ()  # The chart has a template for these objects, but its defaults switch them off.
    # With "revision" a template prints its revision. With "one-way" a rollback to this chart fails in a hook.
    traits: tuple[str, ...] = ()
    grown: int = 0  # Our modules get a chart whose claim templates are larger by so many Gi.
    cut: tuple[str, ...] = ()  # Our modules get a chart that has these objects too, and patches that delete them.

    @property
    def namespace(self) -> str:
        return self.key.partition("/")[0]

    @property
    def name(self) -> str:
        return self.key.partition("/")[2]

    @property
    def split(self) -> bool:
        return self.name == UMBRELLA

    @property
    def plain(self) -> bool:
        return MANIFESTS in self.traits

    @property
    def subcharts(self) -> list[str]:
        return sorted({Item.parse(text).subchart for text in (*self.objects, *self.dormant, *self.cut)} - {""})

    @property
    def items(self) -> list[Item]:
        return [Item.parse(text) for text in self.objects]

    @property
    def manifest(self) -> set[Ref]:
        """The objects that plain Helm counts as the release's."""
        return {item.ref(self.namespace) for item in self.items if item.kind != "crds" and not item.hook}

    @property
    def hooks(self) -> set[Ref]:
        return {item.ref(self.namespace) for item in self.items if item.hook}

    @property
    def templated(self) -> set[Ref]:
        """Reused defaults can switch on what is dormant."""
        return self.manifest | {Item.parse(text).ref(self.namespace) for text in self.dormant}

    @property
    def version(self) -> str:
        """The chart's version follows from its content, so a stored revision tells which step made it."""
        content = repr((self.key, self.objects, self.fails, *self.dormant, *self.traits, *(f"-{x}" for x in self.cut)))
        return f"1.{self.grown}.{zlib.crc32(content.encode())}"

    def __str__(self) -> str:
        dormant, failure = (f"({text})" for text in self.dormant), [f"fails-{self.fails}"] if self.fails else []
        growth = [f"+{self.grown}Gi"] if self.grown else []
        content = " ".join([*self.objects, *dormant, *(f"-{x}" for x in self.cut), *self.traits, *growth, *failure])
        return f"{self.key}[{content}]" if content else self.key


@dataclass(frozen=True)
class Step:
    action: str
    releases: tuple[Release, ...] = ()
    stack: str = ""  # An environment. Without one, the step is a helm_install task.
    options: tuple[str, ...] = ()  # Names from options.OPTIONS.
    back: int = 0  # A rollback goes so many revisions back. An undo passes over so many deployments.
    target: str = ""  # A hand edit's object is written "namespace/kind/name".
    idle: str = ""  # The options "enabled" and "only" leave this release out.
    values: int = 0  # The content of the layers follows from this number.
    salt: int = (
        0  # Smaller choices follow from this one, such as the order of parallel releases and the moment of a kill.
    )
    note: str = ""  # What the step was drawn as. Only the summary reads it.

    @property
    def by_module(self) -> bool:
        return self.action in ("deploy", "absent", "rollback", UNDO)

    @property
    def rolls_back(self) -> bool:
        """Whether a failure of this deployment is followed by a rollback."""
        return self.has("rollback_on_failure", "rollback_all")

    @property
    def home(self) -> str:
        """The environment's own namespace also names its inventory host."""
        return self.stack.partition("@")[2] or "prod"

    @property
    def active(self) -> tuple[Release, ...]:
        if not self.has("enabled", "only"):
            return self.releases
        return tuple(release for release in self.releases if release.key != self.idle)

    @property
    def keys(self) -> set[str]:
        return {release.key for release in self.active}

    @property
    def listed(self) -> set[str]:
        return {release.key for release in self.releases}

    @property
    def diff(self) -> bool:
        """Three steps in five ask for a diff. The others take the path that most runs do, which renders less."""
        return self.salt % 5 < 3

    def has(self, *options: str) -> bool:
        """Tells whether the step has any of these options."""
        return any(option in self.options for option in options)

    def failure(self, release: Release) -> str:
        """Returns the planted failure, if the step's options let it happen."""
        if release.fails in ("before", "after") and self.has("disable_hooks"):
            return ""
        return "" if release.fails in GATES and not self.by_module else release.fails

    @property
    def valid(self) -> bool:
        """An environment always lists a release in its own namespace."""
        if self.stack:
            return bool(self.active) and self.home in {release.namespace for release in self.releases}
        return bool(self.releases or self.target)

    def __str__(self) -> str:
        words = [self.action, self.stack, *map(str, self.releases), self.target, *(f"+{o}" for o in self.options)]
        words += [f"-{key}" for key in sorted(self.listed - self.keys)]
        return " ".join([*filter(None, words), *([f"-{self.back}"] if self.back else [])])


@dataclass(frozen=True)
class History:
    seed: int
    helm: int
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return "; ".join(map(str, self.steps))

    def save(self, path: Path) -> None:
        """Writes JSON with one step on each line."""
        steps = ",\n".join(f"  {json.dumps(step, default=_set_fields)}" for step in self.steps)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{{"seed": {self.seed}, "helm": {self.helm}, "steps": [\n{steps}\n]}}\n')

    @staticmethod
    def load(path: Path) -> History:
        saved = json.loads(path.read_text())
        for step in saved["steps"]:
            step["releases"] = [Release(**_frozen(release)) for release in step.get("releases", ())]
        return History(saved["seed"], saved["helm"], tuple(Step(**_frozen(step)) for step in saved["steps"]))


def whole(key: str) -> str:
    """Returns the umbrella's key for a subchart's release, and any other key as it is."""
    namespace, _, name = key.partition("/")
    return f"{namespace}/{UMBRELLA}" if name.startswith(f"{UMBRELLA}-") else key


def _set_fields(value: object) -> dict[str, Any]:
    assert is_dataclass(value)
    return {field.name: getattr(value, field.name) for field in fields(value) if getattr(value, field.name)}


def _frozen(saved: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
