"""All that is to be done with a release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._drift.scan import Drift
from .._helm.manifest import Object, Ref, name_of, objects_of
from .._records.record import History
from .._values.secrecy import Redactor, secrets_in
from .context import Context
from .decide import INSTALL, NONE, REPAIR, UPGRADE
from .release import Release

if TYPE_CHECKING:
    from .definitions import Change
    from .rendition import Rendition


@dataclass(eq=False)
class Plan:
    release: Release
    history: History
    action: str
    reasons: tuple[str, ...]
    rendition: Rendition | None = None  # of an install or upgrade, unless it must wait for earlier releases
    crd_changes: list[Change] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)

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
