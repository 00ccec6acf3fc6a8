"""Renders a release as Helm is about to, sets its CRDs apart, converts old APIs, applies patches and moves images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from .._base.errors import Failure, Warn, gather
from .._change.decide import INSTALL
from .._change.rendered import Render, without_tests
from .._explain.schema import schema_findings
from .._helm.client import Helm, HelmFailure
from .._helm.post_renderer import split_post_renderer
from .._helm.render import install_flags, render, show_crd_hooks
from .._images.lookalikes import listed, lookalikes
from .._images.mentions import at_site
from .._kube.cluster import Cluster
from .._kustomize.patching import Patched, patched
from .._legacy.chart import modernise
from .._legacy.convert import is_removed
from .._legacy.in_place import convert_in_place
from .._legacy.spellings import spellings_of
from .._legacy.stored import removed_apis
from .._model import stamp
from .._model.chart import Chart
from .._model.layers import Values
from .._model.manifest import Document, Object, dig, is_crd, name_of, objects_of, owned_by
from .._model.object_patch import Patch
from .._model.record import History, Key, Record
from .._model.release import ReleaseInputs, ReleaseSpec
from .._secrets.given import given_secrets
from .._secrets.release import ReleaseSecrets
from .._sources.bundled import bundled_images
from .._templates.preview import for_preview, split_probe, with_probe
from .capabilities import capabilities_digest
from .post_render import post_rendered
from .resume import resumed

_METADATA_MAPS = (("metadata", "labels"), ("metadata", "annotations"))
_POSITION = re.compile(r"\d+")


class Renderer:
    def __init__(self, release: ReleaseSpec, inputs: ReleaseInputs, cluster: Cluster, helm: Helm, warn: Warn) -> None:
        self._release, self._key, self._policy, self._inputs = release, release.key, release.policy, inputs
        self._cluster, self._helm, self._warn = cluster, helm, warn

    @property
    def merged_values(self) -> dict[str, Any]:
        return self._inputs.values.merged(self._helm.major)

    def render(self, history: History, upgrade: bool) -> Render:
        """Renders the revision that would follow `history`."""
        resumes = not upgrade and history.current is not None
        return self._render(self._revision(history, upgrade), upgrade, history if resumes else None)

    def render_again(self, record: Record, as_upgrade: bool = False) -> Render:
        """Renders a stored revision as it would come out now."""
        was_upgrade = record.revision > 1 and not (record.stamp and record.labels.get(stamp.ACTION) == INSTALL)
        return self._render(record.revision if was_upgrade else 1, was_upgrade or as_upgrade)

    def _render(self, revision: int, upgrade: bool, failed_install: History | None = None) -> Render:
        capabilities = capabilities_digest(self._inputs, self._cluster)
        subchart_notes = {"--render-subchart-notes", "--render-subchart-notes=true"} & {*self._policy.helm.extra_args}
        preview = with_probe(for_preview(self._chart, revision), bool(subchart_notes))
        raw, probed = split_probe(self._template(preview, upgrade))
        plain = self.post_rendered(raw, upgrade)
        conversions: list[dict[str, Any]] = []
        converted, matches = self._patched(plain, conversions)

        def again(as_upgrade: bool) -> list[Document]:
            output, _ = split_probe(self._template(preview, as_upgrade))
            return self._patched(self.post_rendered(output, as_upgrade), []).documents

        if failed_install:
            converted = resumed(converted, again, self._key, failed_install, self._cluster, self._warn)
        if not self._policy.convert_legacy:
            self._refuse_removed(converted)
        _refuse_malformed(converted)
        unmoved, converted = converted, self._relocated(converted)
        self._warn_of_lookalikes(converted)
        ordinary = [each for each in converted if not each.in_crds_folder]
        return Render(
            source=self._chart,
            raw=[each for each in raw if not each.in_crds_folder],
            plain=[each for each in plain if not each.in_crds_folder],
            documents=[each.holding(item for item in each.objects if not is_crd(item)) for each in ordinary],
            whole=converted,
            probed=probed,
            crds=[item for each in converted for item in _crds_in(each, self._key)],
            templated_crds=[item for each in ordinary if not each.hooks for item in each.objects if is_crd(item)],
            conversions=conversions,
            capabilities=capabilities,
            moves_images=unmoved != converted,
            patches=matches,
        )

    def render_with(self, values: Values, history: History, upgrade: bool) -> list[Document]:
        """Render other values, which no schema judges."""
        output = self._run_without_schema(values, self._revision(history, upgrade), upgrade)
        return self.transformed(self._post_render(output))

    def _run_without_schema(self, values: Values, revision: int, upgrade: bool) -> list[Document]:
        chart = self._chart.edit_templates(lambda _path, _text: b"{}", "values.schema.json")
        return self._run(for_preview(chart, revision), values, upgrade)

    def transformed(self, documents: list[Document]) -> list[Document]:
        return self._relocated(self._patched(documents, []).documents)

    def matching_patches(self, history: History, upgrade: bool) -> list[Patch]:
        """Returns the patches that match an object of an install, or of an upgrade."""
        output = self._run(for_preview(self._chart, self._revision(history, upgrade)), self._inputs.values, upgrade)
        return [patch for patch, objects in self._patched(self._post_render(output), []).matches.items() if objects]

    def _patched(self, documents: list[Document], log: list[dict[str, Any]]) -> Patched:
        """A patch is written for the API that the cluster serves, so the conversion comes first."""
        return patched(self._in_served_apis(documents, log), self._inputs.patches, self._key.namespace, self._helm)

    def _in_served_apis(self, documents: list[Document], log: list[dict[str, Any]]) -> list[Document]:
        if not self._policy.convert_legacy:
            return documents
        siblings = objects_of(documents)
        return gather(partial(each.holding, self._converted(each, siblings, log)) for each in documents)

    def _revision(self, history: History, upgrade: bool) -> int:
        """Helm renders every install as revision 1, also one that follows a failed install."""
        if not upgrade:
            return 1
        base = history.base
        if self._policy.convert_legacy and base and removed_apis(base, self._cluster):
            return history.next_revision + 1  # a revision with the converted manifest comes first
        return history.next_revision

    def post_rendered(self, documents: list[Document], upgrade: bool) -> list[Document]:
        """A post-renderer that fails may quote its input, so the secrets are traced in that."""
        try:
            return self._post_render(documents)
        except HelmFailure as error:
            again = partial(self._run_without_schema, revision=1, upgrade=upgrade)
            secrets = ReleaseSecrets(self._release, (), documents, [], again, lambda: self._helm.major)
            raise HelmFailure(secrets.for_messages.mask_text(str(error))) from None

    def _post_render(self, documents: list[Document]) -> list[Document]:
        return post_rendered(documents, self._key, self._policy.helm, self._chart.name, self._cluster, self._helm)

    def _relocated(self, documents: list[Document]) -> list[Document]:
        policy = self._policy.images
        if not policy.registry:
            return documents
        bundled = bundled_images(policy, self._helm)
        return [each.holding(at_site(item, policy, bundled) for item in each.objects) for each in documents]

    def _warn_of_lookalikes(self, documents: list[Document]) -> None:
        registry, ignored = self._policy.images.registry, self._policy.images.ignored
        if registry and (found := lookalikes(objects_of(documents), lambda name: name.at(registry) == name, ignored)):
            self._warn(
                f"Release {self._key}: these look like images, but image_registry cannot move them: "
                f"{given_secrets(self._inputs.values).mask_text(listed(found))}. "
                "Bundle them with extra_images, set them in the values, or list them in ignore_images."
            )

    @cached_property
    def _chart(self) -> Chart:
        return show_crd_hooks(modernise(self._inputs.chart) if self._policy.convert_legacy else self._inputs.chart)

    def _run(self, chart: Chart, values: Values, upgrade: bool) -> list[Document]:
        _, flags = split_post_renderer(install_flags(self._policy.helm, self._helm))
        flags += self._cluster.helm_flags(self._key)
        flags += ["--is-upgrade"] if upgrade else []
        return render(chart, values, self._helm, self._key.name, self._key.namespace, flags, live=True)

    def _template(self, chart: Chart, upgrade: bool) -> list[Document]:
        inputs = self._inputs
        try:
            return self._run(chart, inputs.values, upgrade)
        except HelmFailure as error:
            traced = schema_findings(str(error), inputs.whole, inputs.values, self._helm.major)
            old = not self._policy.convert_legacy and self._conversion_helps(chart, upgrade, str(error))
            hint = ["Its templates use what only Helm 2 allowed. convert_legacy: true rewrites that."] if old else []
            raise HelmFailure("\n".join([str(error), *map(str, traced), *hint])) from None

    def _conversion_helps(self, chart: Chart, upgrade: bool, error: str) -> bool:
        modern = modernise(chart)
        try:
            return modern is not chart and self._run(modern, self._inputs.values, upgrade) is not None
        except HelmFailure as other:
            return _POSITION.sub("", str(other)) != _POSITION.sub("", error)

    def _converted(self, document: Document, siblings: list[Object], log: list[dict[str, Any]]) -> Iterator[Object]:
        for item, spellings in zip(document.objects, spellings_of(document)):
            conversion = convert_in_place(item, self._key, self._cluster, siblings, spellings)
            if conversion.changes or conversion.warnings:
                what = {"kind": item.get("kind"), "name": name_of(item), "source": document.source}
                log.append({**what, "changes": conversion.changes, "warnings": conversion.warnings})
            for warning in conversion.warnings:
                self._warn(f"Release {self._key}: {item.get('kind')} {name_of(item)}: {warning}")
            if conversion.item is not None:
                yield conversion.item

    def _refuse_removed(self, documents: list[Document]) -> None:
        hooks_run = not self._policy.helm.disable_hooks
        applied = (x for d in without_tests(documents) for x in d.objects if hooks_run or not d.hooks or is_crd(x))
        removed = [f"{x['kind']} {name_of(x)} ({x['apiVersion']})" for x in applied if is_removed(x, self._cluster)]
        if removed:
            raise Failure(
                f"The cluster no longer serves the APIs of {', '.join(removed)}. "
                "Set convert_legacy: true to convert them."
            )


def _refuse_malformed(documents: list[Document]) -> None:
    for document in without_tests(documents):
        for item in document.objects:
            own = {"Secret": [("data",), ("stringData",)], "CustomResourceDefinition": [("spec",)]}
            for path in (("metadata",), *_METADATA_MAPS, *own.get(str(item.get("kind")), ())):
                if not isinstance(dig(item, *path) or {}, dict):
                    raise Failure(
                        f"{document.source}: {'.'.join(path)} of {item.get('kind')} {name_of(item)} is not a map. "
                        "Correct the template or its values."
                    )


def _crds_in(document: Document, key: Key) -> list[Object]:
    if document.in_crds_folder:
        return list(document.objects)
    # Marked as the release's, a templated CRD lets plain Helm upgrade the release too.
    return [item if document.hooks else owned_by(item, *key) for item in document.objects if is_crd(item)]
