"""Holds what rendering a release gave."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._model.chart import Chart
from .._model.manifest import TEST_EVENTS, Document, Object, objects_of
from .._model.object_patch import Patch
from .._templates.preview import Probed


@dataclass(frozen=True)
class Render:
    source: Chart  # the chart that was rendered
    raw: list[Document]  # before the post-renderer
    plain: list[Document]  # as plain Helm would store them
    documents: list[Document]  # what Helm will hold: converted, patched, and without CRDs
    whole: list[Document]  # `documents` with the CRDs, and with the files of crds/
    probed: Probed
    crds: list[Object]  # CRDs, and whatever else is in crds/. We apply these, not Helm.
    templated_crds: list[Object]  # those of `crds` that plain Helm would put in the manifest
    conversions: list[dict[str, Any]]
    capabilities: str | None
    moves_images: bool  # `documents` has some in another registry than `plain` has
    patches: dict[Patch, list[Object]]  # the objects that each of the release's patches was applied to

    @property
    def objects(self) -> list[Object]:
        return objects_of(each for each in self.documents if not each.hooks)

    @property
    def applied_patches(self) -> list[Patch]:
        return [patch for patch, objects in self.patches.items() if objects]

    def hooks(self, action: str) -> list[Document]:
        return [each for each in self.documents if each.hooks & {f"pre-{action}", f"post-{action}"}]


@dataclass(frozen=True)
class RenderedRelease(Render):
    chart: Chart  # the very one that Helm gets
    generated: bool  # `chart` holds rendered text in place of templates
    manifest: list[Document]  # what Helm will store: `documents`, with the fields and CRDs that must stay as they are


def without_tests(documents: list[Document]) -> list[Document]:
    return [each for each in documents if not (each.hooks and each.hooks <= TEST_EVENTS)]
