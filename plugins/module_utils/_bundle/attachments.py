"""Finds the signatures, attestations and other referrers of images. Each travels as one more image of the bundle."""

from __future__ import annotations

import json
from typing import Any

from .._base.errors import Failure, Warn
from .._model.images import COSIGN_SUFFIXES, ImageName
from .crane import Crane, CraneFailure, is_rate_limit
from .manifests import checked_digest
from .registry_api import RegistryApi


class Attachments:
    def __init__(self, crane: Crane, warn: Warn) -> None:
        self._crane, self._api, self._warn = crane, RegistryApi(crane), warn
        self._only_by_crane: set[str] = set()  # the repositories that we cannot ask ourselves

    def of(self, subject: ImageName) -> list[ImageName]:
        """`subject` names one manifest by its digest."""
        stem = str(subject.digest).replace(":", "-")
        referrers = self._listed_by_api(subject)
        if referrers is None:
            referrers = self._listed_by_tag(subject._replace(tag=stem, digest=None))
        tags = (subject._replace(tag=stem + suffix, digest=None) for suffix in COSIGN_SUFFIXES)
        # A list under a tag still names the referrers that were deleted.
        return list(filter(self._exists, [*tags, *(subject.pinned(checked_digest(each)) for each in referrers)]))

    def _listed_by_api(self, subject: ImageName) -> list[dict[str, Any]] | None:
        if subject.repository in self._only_by_crane:
            return None
        try:
            return self._api.referrers(subject)
        except Failure as error:
            if is_rate_limit(error):
                raise
            self._only_by_crane.add(subject.repository)
            self._warn(
                f"The referrers of {subject.repository} cannot be listed: {error}. "
                "The bundle has only those signatures and attestations of it that have a tag."
            )
            return None

    def _listed_by_tag(self, name: ImageName) -> list[dict[str, Any]]:
        """Clients keep this list where a registry lacks the API. crane writes it anew as it pushes each referrer."""
        if not self._exists(name):
            return []
        return list(json.loads(self._crane.manifest(name)).get("manifests") or ())

    def _exists(self, name: ImageName) -> bool:
        """Most of these tags do not exist, and crane would take a process and four requests for each."""
        if name.repository not in self._only_by_crane:
            try:
                return self._api.has(name)
            except Failure:
                pass  # crane tries several times
        try:
            return self._crane.digest(name, or_hidden=True) is not None
        except CraneFailure as error:
            if is_rate_limit(error):
                raise
            self._warn(
                f"The registry of {name.repository} will not say which signatures it has, so some may be missing."
            )
            return False
