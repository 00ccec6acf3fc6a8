"""All that is to be done with a release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._drift.scan import Drift
from .._errors import Failure, as_failure
from .._helm.manifest import Object, Ref, name_of, objects_of
from .._records.record import History
from .._values.secrecy import Redactor, secrets_in
from .context import Context
from .decide import INSTALL, NONE, REPAIR, UPGRADE
from .release import Release

if TYPE_CHECKING:
    from .definitions import Change, Held
    from .guard import Verdict
    from .rendition import Rendition


@dataclass(eq=False)
class Plan:
    release: Release
    history: History
    action: str
    reasons: tuple[str, ...]
    rendition: Rendition | None = None  # of an install or upgrade, unless it must wait for earlier releases
    crd_changes: list[Change] = field(default_factory=list)
    held_crds: list[Held] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)  # on the objects that leave the release
    existing: dict[Ref, Object] = field(default_factory=dict)  # the objects that join it and are already there
    kept_crds: list[str] = field(default_factory=list)  # those that it gives up
    capabilities: str | None = None  # of a release that needs no new revision

    @property
    def deferred(self) -> bool:
        """Says whether it can be rendered only after the releases that it needs."""
        return self.deploys and self.rendition is None

    @property
    def deploys(self) -> bool:
        return self.action in (INSTALL, UPGRADE)

    @property
    def objects(self) -> list[Object]:
        """Those that the release will hold, hooks aside."""
        if self.action in (NONE, REPAIR) and self.history.current:
            return objects_of(self.history.current.manifest)
        return self.rendition.objects if self.rendition else []

    def identified(self, objects: Sequence[Object], context: Context) -> list[tuple[Ref, Object]]:
        return [(context.cluster.ref(item, self.release.key.namespace), item) for item in objects]

    def describe(self, error: Exception) -> str:
        """Returns the error's message without the release's secrets."""
        try:
            redactor = self.redactor()
        except Failure:  # the record that cannot be read may be the very error
            redactor = self.release.content.values.redactor if self.release.content else Redactor(())
        return redactor.scrub(str(as_failure(error)))

    def redactor(self, with_data: bool = True) -> Redactor:
        """Knows the secrets of the new and the stored values and, `with_data`, those in the objects."""
        standing, content = self.history.standing, self.release.content
        stored = [each for record in standing for each in (*record.manifest, *record.hooks)]
        objects = objects_of([*stored, *(self.rendition.documents if self.rendition else ())])
        found = {*secrets_in([record.payload.get("config") for record in standing])}
        found.update(content.values.redactor.secrets if content else ())
        if with_data:
            data = [item.get(key) for item in objects if item.get("kind") == "Secret" for key in ("data", "stringData")]
            found.update(secrets_in(data, secret=True), secrets_in(objects))
        # A Secret often holds a name, such as "postgres". Masking that would hide which object is meant.
        names = " ".join([*self.release.key, *map(name_of, objects)])
        return Redactor(secret for secret in found if secret not in names)
